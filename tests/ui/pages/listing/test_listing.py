"""The list view, saved filters, Pulse, and what is remembered."""

import pytest

from tests.support import Scratch, task
from tests.ui.driver import NARROW


def rows(ui):
    keys = ui.nav.main.viewport.lane.keys
    return [key if isinstance(key, str) else key.id for key in keys if key[0] != "text"]


def test_the_list_is_sorted_as_chosen(pane):
    pane.press(*"Otitle", "enter")
    assert "List by title" in pane
    assert rows(pane)[1:] == ["oa-auth", "oa-cart", "oa-page", "oa-node", "oa-ship", "oa-docs"]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("label", "#web oa-cart #api oa-auth oa-page No label oa-ship oa-docs Done"),
        ("assignee", "@claude oa-auth @aux oa-docs No assignee oa-cart oa-page oa-ship Done"),
    ],
)
def test_groups_keep_closed_tasks_folded_apart(pane, by, expected):
    assert " ".join(rows(pane.press("=", *by, "enter"))) == expected


def test_a_filter_groups_closed_tasks_too(pane):
    pane.press(*"=label", "enter", *"/is:done", "enter")
    assert rows(pane) == ["No label", "oa-node"]


def test_a_long_heading_keeps_its_count(scratch, open_ui):
    scratch.write(task("oa-e", "A very long name " * 5, type="epic"), task("oa-e.1"))
    assert "… 2" in open_ui(scratch, NARROW).press(*"=epic", "enter")


def test_a_task_in_two_groups_is_edited_from_either(scratch, open_ui):
    scratch.write(task("oa-1", labels=["api", "web"]))
    open_ui(scratch, NARROW).press(*"=label", "enter", "G", "0")
    assert scratch.tasks["oa-1"]["priority"] == 0


def test_a_filter_is_saved_used_after_a_restart_and_forgotten(shop, open_ui):
    ui = open_ui(shop).press(*"/#api", "enter").command("saved filters")
    ui.press("enter", *"backend", "enter", "escape").close()
    ui = open_ui(shop, NARROW)
    assert "Fix the cart" in ui
    ui.command("saved filters").press("enter")
    assert "Fix the cart" not in ui and "Paginate orders" in ui
    ui.command("saved filters").press(*"forget", "enter", "escape")
    assert "Type a filter first" in ui.command("saved filters")


def test_the_view_and_filter_are_remembered_per_project(shop, open_ui, tmp_path):
    open_ui(shop).press(*"=label", "enter", *"/orders", "enter").close()
    ui = open_ui(shop, NARROW)
    assert (ui.view, rows(ui), ui.selected) == ("list", ["#api", "oa-page"], "oa-page")
    other = open_ui(Scratch.create(tmp_path / "other" / "shop").write(task("oa-1")))
    assert (other.view, other.selected) == ("board", "oa-1")


@pytest.mark.parametrize("text", ["{broken", '{"view": 3, "sort": "x", "looked": [], "tasks": 1}'])
def test_a_damaged_memory_is_done_without(shop, open_ui, home, text):
    open_ui(shop).press("v").close()
    stored = list(home.rglob("projects/*/*.json"))
    assert len(stored) == 2
    for path in stored:
        path.write_text(text)
    assert open_ui(shop).view == "board"


def test_pulse_keeps_old_history_in_view_after_work_today(pane):
    pane.press("x").command("pulse")
    assert pane.lines[1].startswith(" Pulse")
    assert "6 in " in pane and "2 in " in pane and "a week or more with no work" in pane
    assert "claude" in pane.lines[pane.find("In progress, by agent")[1] + 1]
