import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.base import clock
from oa_tui.core.tasks.queries import filtertext
from tests.core.boards import board, gate
from tests.support import task

TODAY = clock.iso(clock.now())
BOARD = board(
    task("t1", "Fix login page", priority=0, type="bug", labels=["Auth", "good first"]),
    task("t2", "Login [WIP] limits", priority=1, status="in_progress", assignee="Claude"),
    task("t3", "Straße names", type="feature", labels=["db"], blocks=["t1"], updatedAt=TODAY),
    task("t4", "Document http://x", priority=4, status="closed", resolution="wont_do"),
)


def matches(text):
    return "".join(found[1] for found in filtertext.parse(text, BOARD).select(BOARD.tasks))


CASES = {
    "": "1234",
    "LOGIN": "12",
    "page login": "1",
    '"page login"': "",
    '"login page': "1",
    "-login": "34",
    "t3": "3",
    "[wip]": "2",
    ".*": "",
    "STRASSE": "3",
    "http://x": "4",
    "label:auth": "1",
    "#au,db": "13",
    'label:"good first"': "1",
    "type:bug": "1",
    "p:0,1": "12",
    "p:1-4": "234",
    "p:P4": "4",
    "@claude": "2",
    "is:ready": "12",
    "is:waiting": "3",
    "is:done": "4",
    "is:unassigned": "134",
    "is:wontdo": "4",
    "is:stale": "",
    "ＬＯＧＩＮ\u3000ｐ：０": "1",
    '"p:0"': "",
    "updated:2d": "3",
    "updated:<1w": "3",
    "updated:>2d": "124",
    "-updated:48h": "124",
    "updated:2025-01-03": "3",
    "updated:<2025-01-03": "124",
    "login is:ready -@claude p:0": "1",
}


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_what_a_filter_matches(text, expected):
    assert matches(text) == expected
    assert filtertext.parse(text, BOARD).hint == ""


@pytest.mark.parametrize("text", ["label:", "@", "#", "p:", "is:", "-is:", "type:,", "updated:>"])
def test_a_term_with_no_value_yet_hides_nothing(text):
    assert matches(text) == "1234"


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("p:9", "0 to 4"),
        ("p:10", "0 to 4"),
        ("is:late", "ready"),
        ("type:story", "bug"),
        ("updated:soon", "7d"),
        ("updated:2025-13-01", "7d"),
        ("parent:nope", "children"),
        ("status:open", "no filter term"),
    ],
)
def test_a_term_that_can_match_nothing_says_what_it_takes(text, hint):
    assert matches(text) == ""
    assert hint in filtertext.parse(text, BOARD).hint


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("m1", "m1.1 m1.1.1 gated"),
        ("m1.1", "m1.1.1"),
        ("launch", "m12.1"),
        ("m1.1,m12", "m1.1.1 m12.1"),
    ],
)
def test_parent_matches_all_that_the_tree_shows_under_a_task(value, expected):
    plain = map(task, ["m1", "m1.1", "m1.1.1", "m12.1"])
    tree = board(*plain, task("m12", "Launch"), task("gated", deps=gate("m1")))
    found = filtertext.parse(f"parent:{value}", tree).select(tree.tasks)
    assert found == expected.split()


fragments = st.sampled_from(
    ["label:", "parent:", "updated:", ">", "type:", "p:", "is:", *'@#-," :04\\(']
) | st.text(max_size=3)


@given(st.lists(fragments, max_size=10).map("".join))
def test_any_text_is_a_filter_and_another_term_only_narrows_it(text):
    assert set(matches(f"login {text}")) == set(matches(text)) & set("12")
