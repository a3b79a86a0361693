"""The help, and what a key says when it can do nothing."""

from dataclasses import replace

import pytest

from oa_tui.ui.pages import table
from oa_tui.ui.pages.help import sections
from oa_tui.ui.pages.table import ACTIONS
from tests.ui.driver import NARROW, unchanged, write_settings

WORDS = {
    name: words
    for lines in (table.BRIEF, *sections.LEADING.values())
    for ids, words in lines.items()
    for name in ids.split()
}


def test_the_brief_words_name_only_actions_that_exist():
    assert WORDS.keys() <= {action.id for action in ACTIONS}


def test_help_has_every_action_with_its_key():
    lines = [line for part in sections.sections(ACTIONS).values() for line in part]
    for action in (action for action in ACTIONS if action.keys):
        keys = [keys for keys, words in lines if words == WORDS.get(action.id, action.label)]
        assert any(action.key in each.replace("0-4", "0 1 2 3 4").split() for each in keys)


@pytest.mark.parametrize("more", [0, 12])
def test_help_fits_one_screen_and_has_the_loop_after_the_rows_keys(
    shop, open_ui, monkeypatch, more
):
    label = "Do a new thing, whose name takes a second line"
    added = [
        replace(ACTIONS[0], id=f"new{n}", keys=(f"f{n + 1}",), label=label, group=f"New {n // 6}")
        for n in range(more)
    ]
    monkeypatch.setattr(table, "PAGES", table.PAGES._replace(actions=(*ACTIONS, *added)))
    ui = open_ui(shop).press("?")
    left, loop = ui.find("From plan to merge")
    assert ui.find("For this row") == (left, 2) and "New task" in ui.lines[loop + 1]
    assert ui.text.count("Do a new thing") == more
    before = ui.text
    assert ui.press("G").text == before, "There is nothing to scroll to."
    assert ui.press("?").view == "board"


def test_help_shows_the_persons_own_keys_and_none_that_is_unbound(shop, open_ui):
    write_settings('[keys]\nclose = "f2"\nredo = []\n')
    ui = open_ui(shop, NARROW).press("?")
    assert "s f2 Start, close the task" in ui and "u Undo" in ui and "redo" not in ui


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("-", "- needs a task in progress."),
        ("o", "o needs an agent, or its task."),
        ("a", "a needs a row of Needs you."),
        ("r", "r needs a need that can be dismissed."),
        ("]", "] needs a task's details."),
        ("~", "~ does nothing. ? lists the keys."),
        ("tb", "b needs an unfinished task."),
    ],
)
def test_a_key_that_does_not_fit_says_why(shop, pane, keys, said):
    with unchanged(shop):
        assert pane.type(keys).lines[-1].strip() == said


def test_in_the_sidebar_it_is_the_todo_that_is_missing(ui):
    assert ui.type("tkks").lines[-1].strip() == "s needs a TODO to be selected."


def test_the_pages_open_with_no_key_bound_to_anything(shop, open_ui):
    write_settings("[keys]\n" + "".join(f'"{action.id}" = []\n' for action in ACTIONS))
    shop.write_bytes(shop.data + b"{broken\n")
    ui = open_ui(shop)
    assert ui.press("L").lines[-1].strip() == "L does nothing."
    for name in ("pulse", "help", "needs", "activity", "agents"):
        ui.app.call_later(ui.app.dashboard.context.run, name)
        assert ui.settle().view == name


def test_a_page_with_no_hint_left_still_opens(shop, open_ui):
    write_settings("[keys]\nhelp = []\npalette = []\nback = []\n")
    ui = open_ui(shop).press("L")
    assert ui.view == "activity" and "help" not in ui.lines[-1]
