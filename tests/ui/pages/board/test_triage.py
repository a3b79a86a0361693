"""Ordering, shelving and removing tasks, and what containers look like on the board."""

import pytest

from oa_tui.core.store.commands import tasks
from tests.support import task
from tests.ui.driver import NARROW, WIDE, unchanged


@pytest.fixture
def four(scratch):
    labelled = [task(key, labels=["odd"] if key in "ac" else []) for key in "abc"]
    return scratch.write(*labelled, task("d", priority=3))


@pytest.fixture
def milestone(scratch):
    """Has two groups of two tasks, of which one is done."""
    return scratch.write(
        task("m", "Launch", priority=1),
        *(task(key, priority=1) for key in ("m.1", "m.2")),
        task("m.1.1", status="closed"),
        *(task(key) for key in ("m.1.2", "m.2.1", "m.2.2")),
    )


def ready(ui):
    return "".join(ui.nav.scene.columns.ready)


@pytest.mark.parametrize("views", ["", "v", "vv"], ids=["board", "tree", "list"])
def test_a_task_moves_within_its_priority_and_stays_selected(four, open_ui, views):
    ui = open_ui(four).type(views)
    assert ready(ui.press("J", "J")) == "bcad" and ui.selected == "a"
    with unchanged(four):
        assert "Already last of P2" in ui.press("J")
    assert ready(ui.press("K")) == "bacd"
    assert four.store("aux").dry_run(tasks.claim_next).id == "b"
    assert ready(ui.press("u", "u", "u")) == "abcd"


def test_a_move_passes_what_the_filter_hides(four, open_ui):
    assert ready(open_ui(four).type("/#odd").press("enter", "J")) == "bcad"


def test_in_the_tree_a_task_moves_past_a_whole_branch(milestone, open_ui):
    ui = open_ui(milestone).press("v").select("m.1").press("J")
    assert [child.id for child in ui.nav.scene.board.children("m")] == ["m.2", "m.1"]


def test_a_list_in_another_order_says_why_nothing_moves(four, open_ui):
    with unchanged(four):
        assert "by priority first" in open_ui(four).type("vvOtitle").press("enter", "J")


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_delete_selects_a_neighbour_and_undo_restores_the_links(shop, open_ui, size):
    before = shop.tasks
    ui = open_ui(shop, size).press("delete")
    assert "oa-cart" not in shop.tasks and shop.tasks["oa-ship"]["deps"] == []
    assert ui.nav.task and "Deleted (u undoes)" in ui
    assert ui.press("u").selected == "oa-cart"
    assert shop.tasks["oa-cart"] == before["oa-cart"]
    assert shop.tasks["oa-ship"]["deps"] == before["oa-ship"]["deps"]


def test_deleting_in_details_closes_them(four, open_ui):
    ui = open_ui(four).press("enter", "ctrl+x")
    assert (ui.view, ui.selected) == ("board", "b")


def test_marked_tasks_are_deleted_as_one_change(four, open_ui):
    ui = open_ui(four).press("space", "space", "delete")
    assert list(four.tasks) == ["c", "d"]
    assert ui.press("u") and sorted(four.tasks) == list("abcd")


def test_delete_asks_before_it_takes_children(milestone, open_ui):
    ui = open_ui(milestone).select("m.2")
    with unchanged(milestone):
        assert "2 tasks inside" in ui.press("delete").dialog
    milestone.store("aux").apply(tasks.create, {"title": "Late", "parentId": "m.2"})
    with unchanged(milestone):
        assert "Late" in ui.press("d").dialog
    ui.press("escape").catch_up().press("delete", "d")
    assert list(milestone.tasks) == ["m", "m.1", "m.1.1", "m.1.2"]


def test_delete_asks_before_it_stops_an_agent(shop, ui):
    with unchanged(shop):
        assert "claude is working on" in ui.select("oa-auth").press("delete").dialog


def test_a_closed_task_is_archived(shop, ui):
    ui.select("oa-node").command("archive task")
    assert "oa-node" not in shop.tasks and "Pin Node" in shop.project.archive.read_text()
    assert ui.nav.task


def test_old_tasks_are_archived_from_the_palette(shop, ui):
    ui.press("x").command("archive all")
    assert "oa-node" not in shop.tasks and "oa-cart" in shop.tasks
    assert "Nothing was closed over" in ui.command("archive all")


def test_part_of_a_hierarchy_is_not_archived(milestone, open_ui):
    with unchanged(milestone):
        assert (
            "they move together"
            in open_ui(milestone).select("m.1.1").command("archive task").dialog
        )


def test_a_blocked_task_shows_its_reason_until_it_is_reopened(shop, pane):
    assert "blocked: No key yet" in pane.type("bNo key yet").press("enter")
    pane.select("oa-cart").type("b!").press("enter")
    assert shop.tasks["oa-cart"]["blockedReason"] == "No key yet!"
    pane.select("oa-cart").press("-")
    assert "blockedReason" not in shop.tasks["oa-cart"]


def test_wont_do_is_told_from_done(shop, ui):
    ui.type("XOut of scope").press("enter").select("oa-cart")
    assert "✗ won't do" in ui and "Out of scope" in ui
    for _tree_and_list in range(2):
        assert "✗ P" in ui.press("v").select("oa-cart") and "✗ ✗" not in ui


def test_a_refused_reason_is_not_lost(milestone, open_ui):
    with unchanged(milestone):
        dialog = open_ui(milestone).select("m").type("XToo big").press("enter").dialog
    assert "pending children" in dialog and "Too big" in dialog


def test_a_card_counts_several_blockers_and_names_an_inherited_one(scratch, open_ui):
    scratch.write(
        task("a", "Dig"), task("b", "Pour", blocks=["a", "gone"]), task("b.1", "Mix", priority=3)
    )
    ui = open_ui(scratch, (70, 30))
    assert "waits on 2: Dig, gone (missing)" in ui and "in Pour: waits on 2" in ui


def test_ready_has_only_work_that_can_start_and_one_count(milestone, open_ui):
    ui = open_ui(milestone, NARROW)
    assert ui.nav.scene.columns.ready == ["m.1.2", "m.2.1", "m.2.2"]
    assert "Launch 1/6 done" in ui and "1/6" in ui.press("v")
    assert "Launch  1/6" in milestone.run("tree").stdout
    assert milestone.oa("status")["ready"] == 3
    assert ui.type("/is:waiting").nav.scene.shown.waiting == ["m", "m.1", "m.2"]


def test_a_container_is_ready_once_its_children_are_done(milestone, open_ui):
    assert "m.1" in open_ui(milestone).press("x").nav.scene.columns.ready


def test_starting_a_container_starts_the_first_task_in_it(milestone, open_ui):
    ui = open_ui(milestone).select("m").press("s")
    started = [key for key, found in milestone.tasks.items() if found["status"] == "in_progress"]
    assert started == ["m.1.2"]
    with unchanged(milestone):
        assert "Nothing more in it" in ui.press("s")


@pytest.mark.parametrize("first", [[], ["enter"]], ids=["board", "details"])
def test_four_subtasks_are_siblings_with_their_parents_priority(shop, ui, first):
    ui.press(*first)
    for title in ("Part", "Part", "Part", "Last p3"):
        ui.command("new subtask").press(*title, "enter")
    made = {key: found["priority"] for key, found in shop.tasks.items() if "." in key}
    assert made == {"oa-cart.1": 1, "oa-cart.2": 1, "oa-cart.3": 1, "oa-cart.4": 3}


@pytest.mark.parametrize("size", [WIDE, NARROW])
@pytest.mark.parametrize("then", [[], ["enter"], ["w"]], ids=["board", "details", "why"])
def test_undoing_a_creation_selects_a_neighbour(four, open_ui, size, then):
    ui = open_ui(four, size).type("nMistake").press("enter", *then, "u")
    assert (ui.view, ui.selected) == ("board", "d")


def test_an_edit_that_takes_a_task_out_of_the_filter_selects_a_neighbour(four, open_ui):
    assert open_ui(four).type("/p:2").press("enter", "0").selected == "b"


def test_a_change_that_is_saved_with_a_warning_is_no_refusal(shop, ui):
    def warn(draft):
        draft.warnings.append("Mind the gap.")
        tasks.close(draft, "oa-cart")

    ui.app.call_later(ui.app.dashboard.context.write, warn, lambda _: None)
    assert "Done, with a warning" in ui.sees("Mind the gap.").dialog
    assert "Not done" not in ui and shop.tasks["oa-cart"]["status"] == "closed"
