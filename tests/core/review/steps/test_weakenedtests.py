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
        {"a": "+# we once used @pytest.mark.skip here"},
    ],
)
def test_one_that_is_renamed_moved_or_new_is_not(bodies):
    assert found(**bodies) == []


def test_code_that_is_no_test_is_not_looked_at():
    assert weakenedtests.find([FileDiff("cart.py", body="@@ -1 +1 @@\n-def test_mode():")]) == []
