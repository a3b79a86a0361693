"""A task that was read, edited and sent back whole is accepted by each front end's `update`."""

import json

import pytest

from oa_tui import api
from tests.mcp.client import connected
from tests.support import task


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with connected(tmp_path_factory.mktemp("server"), "codex") as agent:
        yield agent


@pytest.fixture(params=["cli", "python", "mcp"])
def send(request, scratch):
    """Sends a task to `update` as `codex`, and returns the error, if there is one."""

    def by_cli(copy):
        done = scratch.run("update", "--json-input", "--as", "codex", "--session", "s2", stdin=copy)
        return json.loads(done.stdout) if done.returncode else None

    def by_python(copy):
        try:
            api.TaskService(scratch.root, actor="codex", session="s2").update(copy["id"], **copy)
        except api.OaError as error:
            return error.to_json()
        return None

    def by_mcp(copy):
        call = f"tasks.update('{copy['id']}', {json.dumps(copy)})"
        agent = request.getfixturevalue("server").visit(scratch.root)
        return agent.run(f"return {call}.then(() => null, error => error)", session="s2")

    return {"cli": by_cli, "python": by_python, "mcp": by_mcp}[request.param]


@pytest.fixture
def board(scratch):
    """Task `a` has what other tools write, and `held` is another session's."""
    theirs = {
        "comments": [{"id": "c1", "text": "Soon", "author": "dev", "mood": "calm"}],
        "deps": [{"id": "gone", "type": "related", "addedBy": "importer"}],
        "external_ref": "web-7",
        "reason": "Asked for twice",
        "design": {"pages": 2},
        "sprint": None,
    }
    claim = {"status": "in_progress", "assignee": "claude", "session": "s1"}
    return scratch.write(task("a") | theirs, task("b"), task("held") | claim)


def listed(board, task_id):
    return next(found for found in board.oa("list") if found["id"] == task_id)


def changes(before, after):
    keys = (before.keys() | after.keys()) - {"updatedAt", "changedAt"}
    return {key: after.get(key) for key in keys if before.get(key) != after.get(key)}


def test_only_what_was_edited_changes(board, send):
    before, copy = board.data, listed(board, "a")
    assert send(copy) is None and board.data == before
    stored, link = board.tasks["a"], {"id": "b", "type": "blocks"}
    edits = {"title": "Renamed", "priority": 0, "deps": [*copy["deps"], link]}
    assert send(copy | edits) is None
    assert changes(stored, board.tasks["a"]) == edits


def test_editing_anothers_task_neither_claims_it_nor_ends_the_claim(board, send):
    stored = board.tasks["held"]
    assert send(listed(board, "held") | {"priority": 0}) is None
    assert changes(stored, board.tasks["held"]) == {"priority": 0}


def test_a_task_in_review_stays_there(scratch, send):
    waiting = {"status": "commit_pending", "dispatch": {"agent": "claude"}, "review": {"round": 1}}
    stored = scratch.write(task("a", assignee="claude") | waiting).tasks["a"]
    assert send(listed(scratch, "a") | {"labels": ["late"]}) is None
    assert changes(stored, scratch.tasks["a"]) == {"labels": ["late"]}


def test_an_edited_status_brings_the_fields_that_go_with_it(board, send):
    assert send(listed(board, "b") | {"status": "closed", "closeReason": "Done"}) is None
    assert board.tasks["b"]["closedAt"]
    assert send(listed(board, "b") | {"status": "open"}) is None
    assert board.tasks["b"]["closedAt"] is None and "closeReason" not in board.tasks["b"]


@pytest.mark.parametrize("edit", [{"comments": []}, {"external_ref": "x"}, {"titel": "x"}])
def test_an_edit_to_a_field_that_cannot_be_set_is_refused_by_name(board, send, edit):
    before = board.data
    error = send(listed(board, "a") | {"priority": 0} | edit)
    assert (error["error"], [error["field"]]) == ("validation_failed", list(edit))
    assert board.data == before


def test_an_old_copy_does_not_undo_a_later_edit(board, send):
    copy = listed(board, "b")
    board.oa("update", "b", "--title", "Newer")
    before = board.data
    error = send(copy | {"priority": 0})
    assert (error["error"], error["check"]) == ("conflict", "edited_meanwhile")
    assert board.data == before


def test_a_copy_from_before_anothers_claim_does_not_pass_for_a_claim(board, send):
    copy = listed(board, "b") | {"status": "in_progress"}
    board.oa("update", "b", "--status", "in_progress", "--as", "gemini", "--session", "s3")
    assert send(copy)["check"] == "edited_meanwhile"
    del copy["updatedAt"]
    assert send(copy)["holder"] == "s3"


@pytest.mark.parametrize("read", ["tasks.get('a')", "tasks.list().then(all => all[0])"])
def test_a_script_sends_back_a_task_in_its_own_shape(board, server, read):
    agent, stored = server.visit(board.root), board.tasks["a"]
    agent.run(f"""
        const task = await {read}
        task.description = "Renamed"
        if (task.context) task.context.own = "In full"
        else task.context = "In full"
        await tasks.update(task.id, task)
    """)
    assert changes(stored, board.tasks["a"]) == {"title": "Renamed", "description": "In full"}
    error = agent.fails(f"await tasks.update('a', {{ ...await {read}, completed: true }})")
    assert error["field"] == "completed"
