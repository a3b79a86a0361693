"""Each row of Needs you, and its one-key remedy."""

import pytest

from oa_tui.core.base import clock
from oa_tui.core.hosts.tmux import TmuxPane
from tests.support import items, needs_samples, task
from tests.ui import boards
from tests.ui.driver import NARROW, WIDE, propose, unchanged

both_layouts = pytest.mark.parametrize("size", [NARROW, WIDE], ids=["narrow", "wide"])


def held(key, **fields):
    return task(key, status="in_progress", assignee="codex") | fields


def just_now():
    return {"updatedAt": clock.iso(clock.now())}


def test_a_calm_board_has_no_count(scratch, open_ui):
    ui = open_ui(scratch.write(task("oa-1")), NARROW)
    assert "▲" not in ui
    assert "Nothing needs you." in ui.press("!")
    ui = open_ui(scratch)
    assert "Nothing needs you." in ui.press("!")
    assert ui.press("!").view == "board"


def test_the_header_counts_and_the_page_has_a_title(shop, pane):
    propose(shop, "plan", "oa-page", steps=["Do it"])
    assert "▲ 1" in pane.catch_up().lines[0]
    assert pane.press("!").lines[1].startswith(" Needs you 1")
    assert "enter read it" in pane and pane.press("enter").view == "proposal"


@both_layouts
def test_a_doubled_yes_on_its_row_approves_no_proposal(shop, open_ui, size):
    propose(shop, "plan", "oa-page", steps=["Do it"])
    with unchanged(shop):
        assert "Read it first" in open_ui(shop, size).press("!", "a", "a")


@both_layouts
def test_the_remedy_moves_on_to_the_next_row(scratch, open_ui, size):
    ui = open_ui(scratch.write(held("oa-1"), held("oa-2", assignee="claude")), size)
    assert "▲" not in ui.press("!", "a", "a")
    assert [(t["status"], t.get("assignee")) for t in scratch.tasks.values()] == [
        ("open", None)
    ] * 2


@both_layouts
def test_a_claim_that_revives_is_not_released(scratch, open_ui, size):
    ui = open_ui(scratch.write(held("oa-1"), held("oa-2", assignee="claude")), size).press("!")
    scratch.write(held("oa-1", **just_now()), held("oa-2", assignee="claude"))
    with unchanged(scratch):
        ui.catch_up().press("a")


@pytest.mark.parametrize("state", ["waiting", "stalled"])
@both_layouts
def test_an_agent_with_no_pane_is_dismissed(scratch, open_ui, size, state):
    scratch.write_session("s1", items("pending"), state=state, **just_now())
    ui = open_ui(scratch, size).press("!")
    assert "r dismiss" in ui and "its pane" not in ui
    assert "▲" not in ui.press("r")
    assert scratch.session("s1")["state"] == "idle"


@both_layouts
def test_an_agent_with_a_pane_is_gone_to_or_dismissed(scratch, open_ui, monkeypatch, size):
    jumps = []
    monkeypatch.setattr(TmuxPane, "show", lambda pane: jumps.append(pane.id))
    scratch.write_session(
        "s1", items("pending"), state="waiting", pane="%3 /server,1", **just_now()
    )
    ui = open_ui(scratch, size).press("!")
    assert "o go to its pane" in ui
    ui.press("o")
    assert (jumps, scratch.session("s1")["state"]) == (["%3"], "waiting")
    ui.press("r")
    assert scratch.session("s1")["state"] == "idle"


def test_a_link_to_a_missing_task_is_removed(scratch, open_ui):
    open_ui(scratch.write(task("oa-1", blocks=["oa-2", "oa-9"]), task("oa-2"))).press("!", "a")
    assert scratch.tasks["oa-1"]["deps"] == [{"id": "oa-2", "type": "blocks"}]


def test_a_cycle_is_broken_where_the_person_chooses(scratch, open_ui):
    scratch.write(task("oa-1", blocks=["oa-2"]), task("oa-2", blocks=["oa-1"]))
    open_ui(scratch, NARROW).press("!", "a", "down", "enter")
    assert [len(record["deps"]) for record in scratch.tasks.values()] == [1, 0]


def test_a_closed_container_is_reopened(scratch, open_ui):
    open_ui(scratch.write(task("oa-1", status="closed"), task("oa-1.1"))).press("!", "a")
    assert scratch.tasks["oa-1"]["status"] == "open"


def test_an_agent_over_its_limit_loses_one_task(scratch, open_ui):
    scratch.write(held("oa-1", **just_now()), held("oa-2", **just_now()))
    open_ui(scratch).press("!", "a")
    assert [record["status"] for record in scratch.tasks.values()] == ["open", "in_progress"]


def test_extra_todos_in_progress_are_put_back(scratch, open_ui):
    scratch.write_session("s1", items("in_progress", "in_progress"))
    open_ui(scratch).press("!", "a")
    assert scratch.statuses("s1") == ["in_progress", "pending"]


def test_an_unreadable_line_opens_in_the_editor(scratch, open_ui, monkeypatch, tmp_path):
    monkeypatch.setenv("EDITOR", f"echo > {tmp_path}/opened")
    open_ui(scratch.write(task("oa-1"), "{broken")).press("!", "a")
    assert (tmp_path / "opened").read_text() == f"+2 {scratch.project.tasks}\n"


@both_layouts
def test_the_warning_leads_to_a_repair_with_a_backup(scratch, open_ui, size):
    scratch.write("<<<<<<< ours", task("oa-1"), "=======", task("oa-2"), ">>>>>>> theirs")
    damaged, ui = scratch.data, open_ui(scratch, size)
    assert ("! to review" if size == WIDE else "Needs you") in ui
    assert "a repair, keeping a backup" in ui.press("!")
    assert "▲" not in ui.press("a")
    assert list(scratch.tasks) == ["oa-1", "oa-2"]
    assert [p.read_bytes() for p in (scratch.project.local / "backups").iterdir()] == [damaged]


@pytest.mark.parametrize(
    ("board", "task_id", "title"),
    [(boards.duplicated, "oa-twice", "Renamed"), (boards.conflicted, "oa-both", "Theirs")],
)
def test_a_repair_keeps_the_later_version_of_a_task(scratch, open_ui, board, task_id, title):
    ready = board(scratch)
    ui = open_ui(scratch).command("repair")
    assert not ui.nav.scene.problems
    assert sorted(scratch.tasks) == [*ready, "oa-wait"]
    assert len(scratch.tasks) == len(scratch.data.splitlines())
    assert scratch.tasks[task_id]["title"] == title


@needs_samples
@pytest.mark.parametrize("name", ["duplicate-line", "conflict-markers"])
def test_a_real_damaged_board_is_repaired(scratch, open_ui, name):
    scratch.use_sample(name)
    ui = open_ui(scratch).command("repair")
    assert not ui.nav.scene.problems
    assert len(scratch.tasks) == len(scratch.data.splitlines())
