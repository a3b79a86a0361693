import re

import pytest

from oa_tui.mcp.methods import METHODS, description
from tests.support import task
from tests.wholeboards import each_board


def test_the_one_tool_declares_every_method_and_no_other(agent):
    [tool] = agent.tools()
    assert tool.name == "execute"
    assert set(tool.input_schema["properties"]) == {"code", "session"}
    assert tool.input_schema["required"] == ["code"]
    assert set(re.findall(r"^([\w.]+)\(", tool.description, re.MULTILINE)) == set(METHODS)
    assert agent.run(f"return [{', '.join(METHODS)}].every(f => typeof f === 'function')")


def test_the_description_declares_every_field_of_a_task(agent, shop):
    declared = "".join(re.findall(r"(?:type Task =|A Task also has) .*", description()))
    declared = re.sub(r"/\*.*?\*/", "", declared)
    tasks = agent.run("await tasks.start('m.2'); return tasks.list()")
    assert set(re.findall(r"[{;] (\w+)", declared)) == {key for task in tasks for key in task}
    declared = re.search(r"type Detail = .*", description())[0]
    more = agent.run("return tasks.get('m.2')").keys() - {key for task in tasks for key in task}
    assert set(re.findall(r"(?:& {|;) (\w+)", declared)) == more


def test_ordinary_work_needs_only_the_part_of_the_description_that_every_client_keeps(agent):
    whole = agent.tools()[0].description
    kept = whole.encode()[:2048].decode()
    declared = re.findall(r"^([\w.]+)\(.*\n", kept, re.MULTILINE)
    for_workers = {"tasks.package", "tasks.validate", *(m for m in METHODS if "proposals." in m)}
    assert set(METHODS) - set(declared) <= for_workers | {"help", "learnings.list"}
    used = set(re.findall(r"\b[A-Z]\w+(?=\[\]|\?|\||\))", kept))
    assert used == set(re.findall(r"^type (\w+)", kept, re.MULTILINE))
    assert "`return help()`" in whole[:100]  # OpenCode 2 shows little more than that.
    assert agent.run("return help()") == whole


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("list()", "m launch m.1 m.1.1 m.1.2 m.2 old"),
        ("list({ ready: true })", "m m.1 m.1.1 m.2"),
        ("list({ ready: false, completed: false })", "launch m.1.2"),
        ("list({ completed: true })", "old"),
        ("list({ parentId: 'm' })", "m.1 m.2"),
        ("list({ parentId: 'm.1', ready: true })", "m.1.1"),
        ("list({ depth: 0 })", "m launch old"),
        ("list({ type: 'milestone' })", "m launch old"),
        ("list({ depth: 1 })", "m.1 m.2"),
        ("list({ type: 'task' })", "m.1 m.2"),
        ("list({ depth: 2, ready: undefined })", "m.1.1 m.1.2"),
        ("list({ type: 'subtask' })", "m.1.1 m.1.2"),
        ("search('REFUND')", "m.1.2"),
        ("search('gateway')", "m.1 old"),
        ("search('zebra')", ""),
    ],
)
def test_filters_and_searches_choose_the_right_tasks(agent, shop, call, expected):
    assert agent.ids(f"tasks.{call}") == expected.split()


def test_a_task_says_whether_it_waits_for_review(agent, scratch):
    review = {"round": 1, "result": "Charges work"}
    scratch.write(
        task("handed-in", status="commit_pending", review=review),
        task("sent-back", status="in_progress", review=review),
        task("uncommitted", status="commit_pending"),
    )
    assert agent.run("return tasks.get('handed-in')")["inReview"] is True
    assert agent.ids("tasks.list({ inReview: true })") == ["handed-in"]
    assert agent.ids("tasks.list({ inReview: false })") == ["sent-back", "uncommitted"]
    assert agent.run("return tasks.list()")[1]["inReview"] is False


def test_a_tree_nests_children_under_their_containers(agent, shop):
    shape = "const shape = ({ task, children }) => [task.id, ...children.map(shape)];"
    milestone = ["m", ["m.1", ["m.1.1"], ["m.1.2"]], ["m.2"]]
    assert agent.run(shape + "return shape(await tasks.tree('m'))") == milestone
    everything = agent.run(shape + "return (await tasks.tree()).map(shape)")
    assert everything == [milestone, ["launch"], ["old"]]


def test_progress_counts_the_board_or_one_milestone(agent, shop):
    assert agent.run("return [await tasks.progress(), await tasks.progress('m')]") == [
        {"total": 7, "completed": 1, "ready": 4, "blocked": 2},
        {"total": 5, "completed": 0, "ready": 4, "blocked": 1},
    ]


def test_next_ready_keeps_to_a_milestone_and_claims_nothing(agent, shop):
    before = shop.data
    assert agent.run("return tasks.nextReady('m')")["context"]["milestone"] == "Cards only"
    assert agent.run("return tasks.nextReady('launch')") is None
    assert shop.data == before


def test_an_update_changes_only_what_it_names(agent, shop):
    before = shop.tasks["m.2"]
    agent.run("await tasks.update('m.2', { description: 'Invoices', context: 'PDF', priority: 0 })")
    after = shop.tasks["m.2"]
    changes = {"title": "Invoices", "description": "PDF", "priority": 0}
    assert after == before | changes | {"updatedAt": after["updatedAt"]}


def test_a_comment_is_stored_under_the_agents_name_and_read_back(agent, shop):
    shop.oa("comment:add", "m.2", "Use the new logo", "--as", "dev")
    comments = agent.run(
        "await tasks.comment('m.2', 'Which one?'); return (await tasks.get('m.2')).comments"
    )
    said = [(comment["author"], comment["text"]) for comment in comments]
    assert said == [("dev", "Use the new logo"), ("claude", "Which one?")]
    assert comments == shop.tasks["m.2"]["comments"]


def test_long_text_is_stored_whole(agent, shop):
    agent.run("await tasks.update('m', { context: 'é'.repeat(90_000) + 'x'.repeat(90_000) })")
    assert shop.tasks["m"]["description"] == "é" * 90_000 + "x" * 90_000


@pytest.mark.parametrize(("parent", "depth"), [("'m.1'", 2), ("null", 0)])
def test_a_moved_task_keeps_its_id(agent, shop, parent, depth):
    moved = agent.run(f"return tasks.update('m.2', {{ parentId: {parent} }})")
    assert (moved["id"], moved["depth"]) == ("m.2", depth)
    assert agent.ids("tasks.list({ parentId: 'm' })") == ["m.1"]


def test_blocking_a_container_holds_back_all_that_is_in_it(agent, shop):
    assert agent.run("return tasks.block('m.1', 'm.2')") is None
    assert agent.run("return tasks.get('m.1.1')")["effectivelyBlocked"]
    assert agent.run("return tasks.get('m.2')")["blocks"] == ["m.1"]
    agent.run("await tasks.unblock('m.1', 'm.2')")
    assert not agent.run("return tasks.get('m.1.1')")["effectivelyBlocked"]


def test_a_missing_blocker_can_be_removed(agent, scratch):
    scratch.write(task("a", blocks=["gone"]))
    agent.run("await tasks.unblock('a', 'gone')")
    assert scratch.tasks["a"]["deps"] == []


def test_reopening_a_child_reopens_its_container(agent, shop):
    assert agent.run("""
        for (const id of ["m.1.1", "m.1.2"]) await tasks.close(id, { result: "Done" })
        const was = await tasks.get("m.1"), child = await tasks.reopen("m.1.2")
        return [was.completed, child.completedAt, child.result, (await tasks.get("m.1")).completed]
    """) == [True, None, None, False]


def test_deleting_takes_the_contents_and_frees_what_waited(agent, shop):
    agent.run("await tasks.delete('m')")
    assert list(shop.tasks) == ["launch", "old"]
    assert agent.ids("tasks.list({ ready: true })") == ["launch"]


def test_the_id_of_a_deleted_task_does_not_name_a_longer_one(agent, scratch):
    scratch.write(task("m"), task("m.1"), task("m.10"))
    error = agent.fails("await tasks.delete('m.1'); await tasks.delete('m.1')")
    assert error["error"] == "not_found"
    assert list(scratch.tasks) == ["m", "m.10"]


def test_claiming_releasing_and_closing_leave_git_alone(agent, shop):
    (shop.root / "draft.txt").write_text("half done")
    refs = shop.git("show-ref", "--head")
    assert agent.run("""
        const claimed = await tasks.claimNext(), released = await tasks.release(claimed.id)
        const closed = await tasks.close(claimed.id)
        return [claimed.id, claimed.assignee, released.status, closed.status, closed.commitSha]
    """) == ["m.1.1", "claude", "open", "closed", None]
    assert shop.git("show-ref", "--head") == refs


@pytest.mark.parametrize(
    ("call", "kind", "check"),
    [
        ("close('m')", "validation_failed", "pending_children"),
        ("get('zzz')", "not_found", None),
        ("get()", "validation_failed", "schema"),
        ("get(7)", "validation_failed", "schema"),
        ("list({ depth: 0, type: 'task' })", "validation_failed", "schema"),
        ("create({ title: 'Wrong word' })", "validation_failed", "schema"),
        ("create({ description: 'x', priority: true })", "validation_failed", "schema"),
        ("create({ description: 'x', priority: NaN })", "validation_failed", "schema"),
        ("update('m.2', { status: 'closed' })", "validation_failed", "schema"),
        ("start('old')", "validation_failed", "start_from_open"),
    ],
)
def test_a_refusal_is_an_error_with_our_fields_caught_or_not(agent, shop, call, kind, check):
    before = shop.data
    is_error, message, fields = agent.run(
        f"return tasks.{call}.catch(e => [e instanceof Error, e.message, {{ ...e }}])"
    )
    assert is_error and message == fields["reason"]
    assert (fields["error"], fields.get("check")) == (kind, check)
    assert fields.items() <= agent.fails(f"await tasks.{call}").items()
    assert shop.data == before


def test_a_cycle_is_refused_with_its_path(agent, shop):
    assert "m.1.1" in agent.fails("await tasks.block('m', 'm.1.1')")["reason"]


def test_tasks_with_few_fields_or_odd_ones_are_shown(agent, scratch):
    scratch.write(
        {"id": "bare", "title": "Bare", "status": "closed"},
        task("odd", status="parked", learnings=[{"content": "Half a record"}]),
        "{cut short",
    )
    answer = agent.call("return Promise.all(['bare', 'odd'].map(id => tasks.get(id)))")
    assert not answer.is_error, answer.content[0].text
    assert "line 3" in answer.content[1].text


def test_a_project_made_after_the_server_started_is_found(server, scratch, tmp_path):
    (folder := tmp_path / "new").mkdir()
    assert server.visit(folder).fails("await tasks.list()")["check"] == "project"
    scratch.oa("init", cwd=folder)
    assert server.run("return tasks.list()") == []


@each_board()
def test_whole_boards_give_the_right_ready_tasks(agent, scratch, name, use_board):
    ready = use_board(scratch)
    assert agent.ids("tasks.list({ ready: true })") == ready
    assert agent.run("await tasks.tree(); return tasks.progress()")["ready"] == len(ready)
