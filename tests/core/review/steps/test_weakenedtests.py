"""Which changes to tests are flagged, in several languages."""

import pytest

from oa_tui.core.review.steps import weakenedtests
from oa_tui.core.work.patch import FileDiff


def found(**bodies):
    files = [
        FileDiff(f"tests/{name}", body="@@ -1 +1 @@\n" + body.replace("|", "\n"))
        for name, body in bodies.items()
    ]
    return [weakened.what for weakened in weakenedtests.find(files)]


@pytest.mark.parametrize(
    ("body", "what"),
    [
        ("-def test_a():|-    pass", "test_a is deleted"),
        ("-func TestA(t *testing.T) {", "TestA is deleted"),
        ("-  it('adds up', () => {", '"adds up" is deleted'),
        ("+@pytest.mark.skip(reason='later')| def test_a():", "test_a is skipped"),
        ("+@pytest.mark.xfail| def test_a():", "test_a is skipped"),
        ("+@pytest.mark.skipif(True)| def test_a():", "test_a is skipped"),
        (" def test_a():|+    pytest.skip()", "test_a is skipped"),
        ('-test("adds", () => {|+test.skip("adds", () => {', '"adds" is skipped'),
        (" func TestA(t *testing.T) {|+\tt.Skip()", "TestA is skipped"),
        ("+#[ignore]| fn test_a() {", "test_a is skipped"),
        ("+@Disabled| void testA() {", "testA is skipped"),
        (
            "-def test_a():|-    a()| | x = 1|+def test_b():|+    b()",
            "test_a is deleted",
        ),
        ("-def test_a():|+def test_b():|     pass|-def test_c():|-    c()", "test_c is deleted"),
        ("-def test_a():|-    assert a()|+def test_b():|+    b.check(2)", "test_a is deleted"),
        ("-#[test]|-fn adds_up() {|-}", "adds_up is deleted"),
        (" @Test|-void addsUp() {|-}", "addsUp is deleted"),
        (
            "-@unittest.skip| def test_a():|+@unittest.skip| def test_b():",
            "test_b is skipped",
        ),
    ],
)
def test_a_test_that_is_deleted_or_skipped_is_named(body, what):
    assert found(a=body) == [what]


@pytest.mark.parametrize(
    "bodies",
    [
        {"a": "-def test_a():|+def test_better():"},
        {"a": "-def test_a():", "b": "+def test_a():"},
        {"a": "+@pytest.mark.skipif(WINDOWS)|+def test_new():"},
        {"a": "+def test_new():|+    if WINDOWS:|+        pytest.skip()"},
        {"a": "-@pytest.mark.skip|+    @pytest.mark.skip| def test_a():"},
        {"a": "-def test_a():|-    assert a()", "b": "+def test_better():|+    assert a()"},
        {"a": "-def test_a():|-    assert a(1) == 2|+def test_b():|+    assert a(1) == 3"},
        {"a": " def test_a():|     pass|+def need_git():|+    if NO_GIT:|+        pytest.skip()"},
        {"a": "-@pytest.mark.skip|-def test_a():", "b": "+@pytest.mark.skip|+def test_a():"},
        {"a": "+# we once used @pytest.mark.skip here"},
    ],
)
def test_one_that_is_renamed_moved_or_new_is_not(bodies):
    assert found(**bodies) == []


def test_code_that_is_no_test_is_not_looked_at():
    assert weakenedtests.find([FileDiff("cart.py", body="@@ -1 +1 @@\n-def test_mode():")]) == []


@pytest.mark.parametrize(
    ("file", "facts"),
    [
        (FileDiff("tests/test_a.py", "deleted", hidden="huge"), ["all of it is deleted"]),
        (FileDiff("tests/big.json", "deleted", hidden="huge"), []),
        (FileDiff("tests/test_a.py.off", "renamed", "tests/test_a.py"), ["no longer named as"]),
        (FileDiff("tests/old_a.py", "renamed", "tests/test_a.py"), ["no longer named as"]),
        (FileDiff("tests/a_test.py", "renamed", "tests/test_a.py"), []),
    ],
)
def test_a_whole_file_of_tests_can_go_with_no_line_in_the_diff(file, facts):
    found = weakenedtests.find([file])
    assert len(found) == len(facts)
    assert all(fact in each.what for fact, each in zip(facts, found, strict=True))
