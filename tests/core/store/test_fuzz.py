"""Whatever a file or a caller holds, the only thing ever raised is our own error."""

import json
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from oa_tui.core.base.errors import OaError
from oa_tui.core.overview import events, findings
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import tasks, todos
from oa_tui.core.tasks.inputs import FIELDS
from oa_tui.core.tasks.rules import ready
from tests.core.boards import fresh_project, parse
from tests.support import items, line, task

EDGES = ["", " ", "a", "a.1", "\ud83d", "\0", "closed", "0001-01-01T00:00+14:00", 10**30, -1e18]
EDGES += ["9999-12-31T23:59:59-14:00", "9999-366", float("nan"), float("inf")]
names = st.sampled_from(["id", "type", "text", "content", "status", "createdAt", "name", "x"])
scalars = st.sampled_from(EDGES) | st.none() | st.booleans() | st.integers() | st.text(max_size=5)
objects = st.dictionaries(names, scalars, max_size=3)
values = scalars | objects | st.lists(scalars | objects, max_size=3)

FULL_TASK = task("a", blocks="b", comments=[{"text": "Hi"}], assignee="aux")
TASK_KEYS = [*FULL_TASK, "parentId", "session", "startedAt", "learnings", "source", "created_at"]
SESSION = {"sessionId": "s", "agent": "cy", "updatedAt": "2025-01-01", "todos": items("pending")}


def damaged(record, keys):
    """A record with some members replaced, or with some of its bytes, or mere noise."""
    clean = line(record).encode()
    members = st.dictionaries(st.sampled_from(list(keys)), values, min_size=1, max_size=2)
    bytewise = st.tuples(st.integers(0, len(clean)), st.integers(0, 9), st.binary(max_size=3))
    return st.one_of(
        members.map(lambda changes: json.dumps(record | changes).encode()),
        bytewise.map(lambda cut: clean[: cut[0]] + cut[2] + clean[cut[0] + cut[1] :]),
        values.map(lambda value: json.dumps(value).encode()),
        st.binary(max_size=20),
    )


def read_and_edit(name, data, *commands):
    with fresh_project() as scratch:
        store = scratch.write(task("a"), task("b")).store("aux")
        scratch.project.todos.mkdir(parents=True)
        first = take_snapshot(store.reader)
        if name == "tasks.jsonl":
            scratch.write_bytes(data + f"\n{line(task('b'))}\n".encode())
        else:
            (scratch.project.folder / name).write_bytes(data)
        state = take_snapshot(store.reader)
        ready.ready(state.board)
        found = [
            *findings.find(state),
            *findings.stale_claims(state),
            *events.between(first, state),
        ]
        json.dumps([each.to_json() for each in found], allow_nan=False)
        for command in commands:
            with suppress(OaError):
                store.apply(*command)
        assert len(take_snapshot(store.reader).problems) <= len(state.problems)


@given(st.lists(damaged(FULL_TASK, TASK_KEYS), min_size=1, max_size=2).map(b"\n".join))
@example(b'{"id":"a","title":"x","deps":[{"id":"b","weight":NaN}]}')
@example(b'{"id":"a","title":"x","updatedAt":"9999-12-31T23:59:59.999Z"}')
@example(b'{"id":"a","title":"cut \\ud83d","x":' + b"9" * 5000 + b"}")
def test_any_task_line(data):
    read_and_edit(
        "tasks.jsonl",
        data,
        (tasks.comment, "a", "Hello"),
        (tasks.add_dependency, "a", "b", "related"),
        (tasks.claim_next,),
        (tasks.close, "a"),
    )


@given(damaged(SESSION, [*SESSION, "title", "taskId", "state"]))
def test_any_todo_file(data):
    edits = (todos.add, "s", "More"), (todos.switch, "s", "1"), (todos.write, "s", [])
    read_and_edit("local/todos/s.json", data, *edits)


@given(damaged({"version": 1}, ["projectId", "idPrefix", "staleMinutes", "testCommands"]))
def test_any_project_settings(data):
    read_and_edit("project.json", data, (tasks.create, {"title": "New"}))


@given(damaged({"wipLimit": 1}, ["agents", "name", "wipLimit", "permissions", "aux"]))
def test_any_agent_settings(data):
    read_and_edit("agents.json", data, (tasks.start, "a"), (todos.add, "s", "More"))


@given(damaged({"ts": "2025-01-01", "event": "x", "task": "a"}, ["ts", "user", "before", "after"]))
def test_any_ledger(data):
    read_and_edit("local/ledger.jsonl", data, (tasks.start, "a"))


@given(st.dictionaries(st.sampled_from(list(FIELDS)), values, min_size=1, max_size=2), values)
def test_any_input_leaves_readable_files(fields, given_todos):
    read_and_edit(
        "agents.json",
        b"{}",
        (tasks.update, "a", fields),
        (tasks.create, {"title": "New"} | fields),
        (todos.write, "s", given_todos),
    )


@given(st.dictionaries(st.sampled_from(TASK_KEYS), values, max_size=2))
def test_a_space_before_a_line_never_changes_how_it_reads(changes):
    text = json.dumps(FULL_TASK | changes)
    plain, indented = (
        {id: found.to_json() for id, found in parse(each).tasks.items()}
        for each in (text, f" {text}")
    )
    assert plain == indented
