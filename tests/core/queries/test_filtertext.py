import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.queries import filtertext
from tests.core.boards import board
from tests.support import task

BOARD = board(
    task("t1", "Fix login page", priority=0, type="bug", labels=["Auth", "good first"]),
    task("t2", "Login [WIP] limits", priority=1, status="in_progress", assignee="Claude"),
    task("t3", "Straße names", type="feature", labels=["db"], blocks=["t1"]),
    task("t4", "Document http://x", priority=4, status="closed", assignee="aux"),
)


def matches(text):
    return "".join(
        found.id[1] for found in filtertext.parse(text, BOARD).select(BOARD.tasks.values())
    )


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
    "is:unassigned": "13",
    "login is:ready -@claude p:0": "1",
}


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_what_a_filter_matches(text, expected):
    assert matches(text) == expected
    assert filtertext.parse(text, BOARD).hint == ""


@pytest.mark.parametrize("text", ["label:", "@", "#", "p:", "is:", "-is:", "type:,"])
def test_a_term_with_no_value_yet_hides_nothing(text):
    assert matches(text) == "1234"


@pytest.mark.parametrize(("text", "hint"), [("p:9", "0 to 4"), ("is:late", "ready")])
def test_a_term_that_can_match_nothing_says_what_it_takes(text, hint):
    assert matches(text) == ""
    assert hint in filtertext.parse(text, BOARD).hint


fragments = st.sampled_from(["label:", "type:", "p:", "is:", *'@#-," :04\\(']) | st.text(max_size=3)


@given(st.lists(fragments, max_size=10).map("".join))
def test_any_text_is_a_filter_and_another_term_only_narrows_it(text):
    assert set(matches(f"login {text}")) == set(matches(text)) & set("12")
