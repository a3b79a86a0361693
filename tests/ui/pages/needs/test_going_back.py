"""The dashboard while git has put an older copy over the board."""

import pytest

from oa_tui.core.store.commands import tasks
from tests.core.storage.safecopy.repos import committed, shown, work
from tests.ui.driver import NARROW


@pytest.fixture
def stashed(scratch):
    work(committed(scratch))
    scratch.git("stash")
    return scratch


def test_the_board_stays_and_the_person_is_told(scratch, open_ui):
    work(committed(scratch))
    ui = open_ui(scratch, NARROW)
    scratch.git("reset", "--hard")
    ui.sees("an older copy")
    assert "Third" in ui and "Working 1" in ui
    scratch.store("bot").apply(tasks.create, {"title": "Fourth"})
    ui.sees("Fourth")


@pytest.mark.parametrize("keys", [(*":repair", "enter"), ("!", "a")])
def test_one_key_writes_the_changes_in(stashed, open_ui, keys):
    ui = open_ui(stashed, NARROW).press(*keys)
    assert stashed.tasks["a"]["status"] == "in_progress" and "older copy" not in ui


def test_one_key_goes_back_and_names_the_backup(stashed, open_ui):
    ui = open_ui(stashed, NARROW).press("!")
    assert "I meant to go back" in ui
    assert "backups" in ui.press("X").dialog.replace(" ", "")  # The path may wrap anywhere.
    assert shown(stashed)["a"]["status"] == "open"


def test_an_edit_by_key_leaves_the_file_alone_until_it_comes_back(stashed, open_ui):
    ui, before = open_ui(stashed, NARROW), stashed.data
    ui.select("z").press("0")
    assert stashed.data == before and shown(stashed)["z"]["priority"] == 0
    stashed.git("stash", "pop")
    ui.until(lambda: stashed.tasks["z"]["priority"] == 0).loses("▲")


def test_what_a_clean_cost_is_told_and_can_be_dismissed(scratch, open_ui):
    work(committed(scratch))
    scratch.git("clean", "-fdx")
    ui = open_ui(scratch, NARROW).press("!")
    assert "No task was lost" in ui
    assert "Needs you" not in ui.press("r")
