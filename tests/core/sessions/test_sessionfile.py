import json
import os
from datetime import UTC, datetime

import pytest

from oa_tui.core.base.files import disk
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import todos
from oa_tui.core.store.reader import Reader
from tests.core.boards import refusal
from tests.support import items


def save(scratch, data, name="s.json"):
    scratch.project.todos.mkdir(parents=True, exist_ok=True)
    path = scratch.project.todos / name
    path.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return path


def snapshot(scratch):
    return take_snapshot(Reader(scratch.project))


def test_the_full_form_is_read_even_with_a_bom_and_crlf(scratch):
    record = {
        "sessionId": "s",
        "agent": "cy",
        "title": "Café",
        "taskId": "a",
        "updatedAt": "2025-01-01T00:00:00.000Z",
        "todos": items("completed", "in_progress", "cancelled", "pending"),
    }
    save(scratch, json.dumps(record, indent=2).replace("\n", "\r\n").encode("utf-8-sig"))
    session = snapshot(scratch).sessions["s"]
    assert {key: session.to_json()[key] for key in record} == record
    assert (session.progress, session.current.id) == ((1, 3), "2")


def test_a_bare_array_takes_its_id_and_time_from_the_file(scratch):
    os.utime(save(scratch, items("pending"), "night.run.json"), (1e9, 1e9))
    session = snapshot(scratch).sessions["night.run"]
    assert session.updated_at == datetime.fromtimestamp(1e9, UTC)
    assert session.to_json()["todos"] == items("pending")


def test_loosely_written_items_get_distinct_ids_and_the_usual_spelling(scratch):
    loose = [
        {"content": "a", "status": "In Progress", "priority": "HIGH"},
        {"id": 1, "content": "b", "status": "canceled"},
        {"id": "1", "content": "c", "status": None},
    ]
    save(scratch, loose)
    assert [(t.id, t.status, t.priority) for t in snapshot(scratch).sessions["s"].todos] == [
        ("2", "in_progress", "high"),
        ("1", "cancelled", "medium"),
        ("3", "pending", "medium"),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"todos": [{"con', "broken JSON"),
        (b"7", "expected an object"),
        (b'{"todos": "none"}', "todos: should be a list"),
        (b'[{"id": "1"}]', "content is missing"),
        ("[]".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_damaged_list_is_reported_and_never_written_over(scratch, data, cause):
    scratch.write_session("good", items("pending"))
    save(scratch, data)
    state = snapshot(scratch)
    assert list(state.sessions) == ["good"]
    assert [(p.file, cause in p.message) for p in state.problems] == [("local/todos/s.json", True)]
    assert cause in refusal(scratch.store(), todos.add, "s", "More").reason


def test_an_edit_keeps_unknown_fields_and_the_file_that_others_named(scratch):
    item = items("pending")[0] | {"activeForm": "Stepping", "meta": {"n": None}}
    path = save(scratch, {"sessionId": "s", "cwd": "/x", "todos": [item]}, "theirs.json")
    scratch.store().apply(todos.move, "s", "1", "in_progress")
    assert list(scratch.project.todos.iterdir()) == [path]
    stored = scratch.session("theirs")
    assert (stored["cwd"], stored["todos"]) == ("/x", [item | {"status": "in_progress"}])


def test_a_bare_array_is_found_under_a_name_that_oa_would_have_escaped(scratch):
    path = save(scratch, items("pending"), "my list.json")
    scratch.store().apply(todos.move, "my list", "1", "in_progress")
    assert list(scratch.project.todos.iterdir()) == [path]


def test_the_search_for_a_session_opens_no_link_pipe_or_huge_file(scratch, tmp_path):
    record = {"sessionId": "wanted", "todos": []}
    folder = save(scratch, record, "z.json").parent
    (outside := tmp_path / "outside").write_text(json.dumps(record))
    (folder / "link.json").symlink_to(outside)
    os.mkfifo(folder / "pipe.json")
    (folder / "folder.json").mkdir()
    save(scratch, record | {"title": "x" * disk.MAX_SMALL}, "huge.json")
    assert disk.files_with(folder, sorted(os.listdir(folder)), b"wanted") == {"z.json"}


def test_any_session_id_gets_a_file_of_its_own_in_the_folder(scratch):
    ids = ["../up", "a/b", "a%2Fb", ".", "..", ".hidden", "nul\0", "é", "x" * 300, "x" * 301]
    for id in ids:
        scratch.store().apply(todos.add, id, f"For {id}")
    assert len(list(scratch.project.todos.iterdir())) == len(ids)
    found = {id: [t.content for t in s.todos] for id, s in snapshot(scratch).sessions.items()}
    assert found == {id: [f"For {id}"] for id in ids}
