"""The filter, the palette and the help."""

import pytest

from oa_tui.ui.kit.state.rows import Ref
from tests.ui.driver import NARROW


def shown(ui, scratch):
    return {key[3:] for key, task in scratch.tasks.items() if task["title"] in ui}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("THE fix", {"cart"}),
        ("label:api", {"page", "auth"}),
        ("type:bug", {"cart"}),
        ("p:3", {"docs"}),
        ("@claude", {"auth"}),
        ("is:ready label:web", {"cart"}),
        ("node", {"node"}),
    ],
)
def test_the_filter_narrows_as_it_is_typed(shop, open_ui, text, expected):
    assert shown(open_ui(shop, NARROW).type(f"/{text}"), shop) == expected


def test_enter_keeps_the_filter_and_escape_clears_it(shop, ui):
    ui.type("/guide").press("enter")
    assert (ui.selected, shown(ui, shop)) == ("oa-docs", {"docs"})
    ui.press("escape")
    assert (ui.selected, len(shown(ui, shop))) == ("oa-docs", 6)


def test_a_filter_that_matches_nothing_says_why_and_can_be_cleared(shop, ui):
    assert "is: takes ready" in ui.type("/is:zzz")
    ui.press("enter", "enter")
    assert len(shown(ui, shop)) == 6
    assert ui.selected == "oa-cart"


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("oa-docs", "oa-docs"),
        ("paginate", "oa-page"),
        ("pin node", "oa-node"),
        ("auth flow", Ref("session", "s1")),
        ("s1", Ref("session", "s1")),
    ],
)
def test_the_palette_finds_tasks_and_sessions(shop, open_ui, text, key):
    ui = open_ui(shop, NARROW).press("ctrl+p", *text, "enter")
    assert ui.selected == key
    assert "▌" in ui


def test_the_palette_offers_what_fits_with_its_key(ui):
    assert "Start task s" in ui.press(":").dialog
    assert "Reopen task" not in ui.dialog
    assert "Start TODO s" in ui.press("escape", "t", ":").dialog
    assert "Start task" not in ui.dialog


def test_enter_on_no_match_does_nothing(ui):
    assert "Nothing matches" in ui.command("zzz").dialog


def test_q_closes_a_page_and_then_quits(ui):
    assert ui.press("?", "q").running
    assert not ui.press("q").running
