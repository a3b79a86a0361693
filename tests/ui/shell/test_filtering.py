"""What the filter line finds, and what it says."""

from itertools import chain

import pytest

from oa_tui.core.store.commands import tasks
from tests.support import needs_samples, task
from tests.ui.driver import NARROW


def shown(ui):
    return sorted(chain(*ui.nav.scene.shown))


@pytest.fixture
def texts(scratch):
    return scratch.write(
        task("a", "Mend the cafe\u0301 door"),
        task("b", description="The door of the CAFÉ sticks"),
        task("c", comments=[{"text": "Ask at the café about the hinge"}]),
        task("d", notes="door", status="closed", closeReason="Oiled"),
        task("e", status="blocked", blockedReason="No hinge", assignee="doorman"),
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("café", "abc"),
        ("cafe\u0301", "abc"),
        ("door", "abd"),
        ("hinge", "ce"),
        ("oil\u3000door", "d"),
    ],
)
def test_the_filter_finds_what_search_finds(texts, open_ui, text, expected):
    assert shown(open_ui(texts).type(f"/{text}")) == list(expected)
    assert sorted(found["id"] for found in texts.oa("search", text)) == list(expected)


@needs_samples
def test_they_agree_on_a_real_board(scratch, open_ui):
    scratch.use_sample("large")
    searched = sorted(found["id"] for found in scratch.oa("search", "timeout"))
    assert searched and shown(open_ui(scratch).type("/timeout")) == searched


def test_a_row_shows_the_words_around_a_match_that_is_not_in_its_title(texts, open_ui):
    ui = open_ui(texts, NARROW).type("/café")
    assert "…the CAFÉ sticks" in ui and ui.text.count("…the") == 2


def test_the_filter_sees_text_that_is_added_later(texts, open_ui):
    ui = open_ui(texts).type("/hinge")
    texts.store("aux").apply(tasks.comment, "a", "It is the hinge.")
    ui.until(lambda: shown(ui) == list("ace"))


@pytest.mark.parametrize("views", ["", "v", "vv"], ids=["board", "tree", "list"])
def test_stale_claims_are_found_in_each_view(shop, open_ui, views):
    shop.write(*shop.tasks.values(), task("oa-old", status="in_progress", assignee="gone"))
    ui = open_ui(shop).type(f"{views}/is:stale @gone")
    assert ui.selected == "oa-old" and "Fix the cart" not in ui


def test_an_unknown_term_says_so_even_where_tasks_match(ui):
    assert "is: takes ready" in ui.type("/-is:late").lines[-1] and len(shown(ui)) == 6
    assert "is: takes ready" in ui.press("enter").lines[-1]
    assert "status: is no filter term" in ui.press("escape").type("/status:open").lines[-1]
