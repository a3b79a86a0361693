"""An agent's own TODO tool is mirrored into the store."""

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.base.files import disk
from oa_tui.core.overview.snapshot import take_snapshot
from tests.hooks.driver import Hooked, short_form
from tests.support import task


@pytest.mark.parametrize("name", catalog.built_in())
def test_each_whole_list_replaces_the_last(scratch, name):
    agent = Hooked(scratch, name)
    agent.write(">cart tax pay")
    agent.write("+cart >pay")
    assert agent.shown == "+cart >pay"
    assert (agent.session.agent, agent.session.state) == (name, "working")
    agent.write("")
    assert agent.shown == ""


def test_items_keep_their_ids_by_content_then_by_position(scratch):
    agent = Hooked(scratch)
    agent.write("cart tax pay")
    agent.write("pay vat cart mail")
    assert [todo.id for todo in agent.session.todos] == ["3", "2", "1", "4"]


def test_a_list_that_breaks_the_rules_is_stored_as_it_comes(scratch):
    agent = Hooked(scratch, "gemini")
    agent.write(">cart >tax !pay")
    assert agent.shown == ">cart >tax !pay"


@pytest.mark.parametrize(
    ("sent", "kept"),
    [("Café 購物車 🛒", None), ("[/b]\x1b[31m\0\n", None), ("cut \ud83d", "cut \ufffd")],
    ids=["letters", "controls", "half a pair"],
)
def test_any_text_arrives(scratch, sent, kept):
    (agent := Hooked(scratch)).tool("TodoWrite", {"todos": [{"content": sent}]})
    assert agent.shown == (kept or sent)


def test_claudes_tasks_are_created_changed_and_deleted_one_by_one(scratch):
    agent = Hooked(scratch)
    for number, subject in enumerate(["cart", "tax", "pay"], 1):
        agent.create(str(number), subject)
    agent.update("1", status="completed")
    agent.update("2", status="deleted")
    agent.update("3", status="in_progress", subject="charge")
    assert agent.shown == "+cart >charge"


def test_a_new_task_that_reuses_an_id_starts_out_pending(scratch):
    agent = Hooked(scratch)
    agent.create("1", "cart")
    agent.update("1", status="completed")
    agent.create("1", "tax")
    assert agent.shown == "tax"


def test_a_task_listing_corrects_the_list_and_keeps_what_was_done(scratch):
    agent = Hooked(scratch)
    agent.create("1", "cart")
    agent.update("1", status="completed")
    agent.create("2", "tax")
    agent.tool("TaskList", {}, {"tasks": [{"id": "3", "subject": "pay", "status": "pending"}]})
    assert agent.shown == "+cart pay"


def test_a_failed_tool_call_changes_nothing(scratch):
    claude, gemini = Hooked(scratch), Hooked(scratch, "gemini", "s2")
    claude.create("1", "cart")
    claude.tool("TaskUpdate", {"taskId": "1", "status": "completed"}, {"success": False})
    gemini.write("cart")
    gemini.tool("write_todos", {"todos": []}, {"error": {"message": "refused"}})
    assert claude.shown == gemini.shown == "cart"


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_subagents_list_nests_under_its_parents(scratch, name):
    parent, child = Hooked(scratch, name), Hooked(scratch, name, agent_id="a7", agent_type="Scout")
    parent.write(">cart")
    child.write(">search")
    child.send("SubagentStop")
    nested = take_snapshot(scratch.store().reader).sessions["s1.a7"]
    assert (nested.parent_id, nested.agent, nested.state) == ("s1", "Scout", "ended")
    assert short_form(nested) == ">search"
    assert (parent.shown, parent.session.state) == (">cart", "working")


def test_a_subagent_with_no_list_shows_only_as_its_parent(scratch):
    child = Hooked(scratch, "opencode", "child", parent_id="s1")
    child.prompt()
    child.tool()
    assert list(scratch.store().reader.sessions()) == ["s1.json"]


def test_a_claimed_task_has_its_sessions_progress(scratch):
    scratch.write(task("a"))
    Hooked(scratch).write("+cart >tax pay")
    scratch.oa("next", "--as", "claude", "--session", "s1")
    snapshot = take_snapshot(scratch.store().reader)
    session = snapshot.session_of(snapshot.board.tasks["a"])
    assert (session.progress, session.current.content) == ((1, 3), "tax")


def test_the_project_is_found_from_a_subfolder_of_a_worktree(scratch, tmp_path):
    scratch.commit()
    scratch.git("worktree", "add", "-q", tmp_path / "side")
    (tmp_path / "side/src").mkdir()
    agent = Hooked(scratch, cwd=str(tmp_path / "side/src"))
    agent.write(">cart")
    assert agent.shown == ">cart"
    assert scratch.git("status", "--porcelain") == ""


def test_a_hook_never_reads_the_board(scratch, monkeypatch):
    scratch.project.config.write_text('{"stopGuard": ["claude"]}')
    paths, read = [], disk.read
    monkeypatch.setattr(disk, "read", lambda path, *more: paths.append(path) or read(path, *more))
    agent = Hooked(scratch)
    agent.send("SessionStart")
    agent.prompt()
    agent.write(">cart")
    assert agent.is_sent_on()
    assert scratch.project.config in paths
    assert scratch.project.tasks not in paths
