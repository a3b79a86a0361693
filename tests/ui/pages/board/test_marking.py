"""Marking tasks, and editing them as one change."""

import pytest

from tests.support import task
from tests.ui.driver import NARROW, unchanged


def having(scratch, field, value):
    return [key for key, record in scratch.tasks.items() if record.get(field) == value]


@pytest.mark.parametrize(
    ("keys", "field", "value"),
    [
        (["4"], "priority", 4),
        ([*":assign", "enter", *"codex", "enter"], "assignee", "codex"),
        ([*":type", "enter", *"chore", "enter"], "type", "chore"),
        (["b", "enter"], "status", "blocked"),
    ],
)
def test_marked_tasks_change_together(shop, pane, keys, field, value):
    assert "2 marked" in pane.press("space", "j", "space")
    pane.press(*keys)
    assert having(shop, field, value) == ["oa-cart", "oa-docs"]
    assert len({entry["change"] for entry in shop.ledger}) == 1
    assert "marked" not in pane.lines[0]


def test_a_range_runs_from_the_last_mark(shop, ui):
    ui.press("G", "space", "g").command("mark a range").press("0")
    assert having(shop, "priority", 0) == ["oa-cart", "oa-page", "oa-docs"]


def test_all_that_match_the_filter_gain_and_lose_a_label(shop, pane):
    pane.press(*"/#api", "enter", "*", *"#v2", "enter")
    assert having(shop, "labels", ["api", "v2"]) == ["oa-page", "oa-auth"]
    pane.press("*", *"#api", "enter")
    assert having(shop, "labels", ["v2"]) == ["oa-page", "oa-auth"]


def test_with_no_filter_closed_tasks_are_not_marked(shop, ui):
    ui.press("*", "4")
    assert shop.tasks.keys() - having(shop, "priority", 4) == {"oa-node"}


def test_one_refusal_leaves_every_task_and_mark(shop, pane):
    with unchanged(shop):
        assert pane.press("space", "space", "s").dialog
    assert "2 marked" in pane.press("escape")
    assert "marked" not in pane.press("escape")


def test_a_container_closes_together_with_its_children(scratch, open_ui):
    scratch.write(task("oa-1", priority=0), task("oa-1.1"), task("oa-1.2"))
    ui = open_ui(scratch, NARROW).press("*", "x")
    assert len(having(scratch, "status", "closed")) == 3
    assert "Undid: the change to 3 tasks" in ui.press("u")
    assert len(having(scratch, "status", "open")) == 3


def test_a_marked_task_that_vanishes_is_left_out(shop, ui):
    ui.press("space", "space")
    shop.write(*(record for key, record in shop.tasks.items() if key != "oa-cart"))
    ui.catch_up().press("0")
    assert having(shop, "priority", 0) == ["oa-page"]
