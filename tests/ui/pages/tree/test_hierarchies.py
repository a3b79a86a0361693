"""The tree, the graph, and what details show of a task's place."""

import pytest

from tests.support import task
from tests.ui.driver import NARROW


@pytest.fixture
def ui(scratch, open_ui):
    learnt = [{"content": "Amounts are in cents"}]
    scratch.write(
        task("oa-e", "Payments", type="epic", description="Keep no cards", learnings=learnt),
        task("oa-e.1", "Choose", status="closed", bookmark="task/oa-e.1", commits=["3f2a9c1"]),
        task("oa-e.2", "Charge", blocks=["oa-key"]),
        task("oa-e.3", "Refund", blocks=["oa-e.2"]),
        task("oa-key", "Get a key"),
    )
    return open_ui(scratch, NARROW)


def test_the_tree_shows_progress_and_takes_the_edit_keys(scratch, ui):
    assert ui.press("v").view == "tree" and "1/3" in ui
    assert "2/3" in ui.select("oa-e.2").press("0", "x")
    assert (scratch.tasks["oa-e.2"]["priority"], scratch.tasks["oa-e.2"]["status"]) == (0, "closed")


def test_folding_a_leaf_goes_to_its_parent_and_then_folds_that(ui):
    assert ui.press("v").select("oa-e.3").press("h").selected == "oa-e"
    assert "Refund" not in ui.press("h") and "▸ P2 Payments" in ui
    assert "Refund" in ui.press("l")


def test_a_filtered_tree_keeps_the_parents(ui):
    assert ui.press(*"v/refund", "enter").selected == "oa-e.3"
    assert "Payments" in ui and "Choose" not in ui


def test_a_subtask_is_made_and_a_task_moved_in(scratch, ui):
    ui.select("oa-e").command("new subtask").press(*"Report", "enter")
    assert scratch.tasks["oa-e.4"]["title"] == "Report"
    ui.select("oa-key").command("another parent").press(*"Payments", "enter")
    assert scratch.tasks["oa-key"]["parentId"] == "oa-e"


def test_details_show_what_is_inherited_and_the_git_work(ui):
    ui.select("oa-e.1").press("enter")
    for text in ("Keep no cards", "Amounts are in cents (from oa-e)", "task/oa-e.1", "3f2a9c1"):
        assert text in ui


def test_the_graph_is_walked_by_key_and_its_tasks_can_be_started(scratch, ui):
    assert ui.select("oa-e.3").press("w").nav.task.id == "oa-key"
    assert ui.lines[1].startswith(" Why, and what next")
    assert "Closing it unblocks" in ui.press("k", "w")
    ui.press("s")
    assert scratch.tasks["oa-key"]["status"] == "in_progress"
    assert ui.press("escape", "escape").selected == "oa-e.3"


def test_a_task_with_further_blockers_is_not_shown_as_simply_unblocked(scratch, open_ui):
    scratch.write(task("oa-1"), task("oa-2"), task("oa-3", blocks=["oa-1", "oa-2"]))
    assert "waits on 2 oa-3" in open_ui(scratch, NARROW).press("w")


def test_a_task_that_is_only_marked_blocked_says_so(scratch, open_ui):
    ui = open_ui(scratch.write(task("oa-1", status="blocked")), NARROW)
    assert "Nothing is in its way, but it is blocked." in ui.press("w")


def test_an_epic_shows_its_longest_chain_and_a_card_what_it_unblocks(ui):
    assert "unblocks 1" in ui.lines[ui.find("Get a key")[1]]
    ui.select("oa-e").press("w")
    assert "Longest remaining chain: 2" in ui and "1 ◌ Charge" in ui and "2 ◌ Refund" in ui
