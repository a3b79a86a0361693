import json
import os
import shutil

import pytest

from oa_tui.core.agents.claude import store as claude_store
from tests.core.agents.stores import ClaudeTasks, Looker


@pytest.fixture
def store(home, scratch):
    store = ClaudeTasks(home)
    store.save("s1", scratch.root, {})
    return store


@pytest.fixture
def looker(scratch):
    return Looker(scratch.root)


def test_deleted_task_files_leave_what_was_done(scratch, store, looker):
    store.save("s1", scratch.root, {"cart": "completed", "tax": "completed"})
    looker.lists()
    shutil.rmtree(store.folder / "tasks")
    assert looker.lists() == {"s1": "+cart +tax"}


def test_tasks_deleted_before_we_looked_are_rebuilt_from_the_transcript(scratch, store, looker):
    store.call("s1", scratch.root, "TaskCreate", {"subject": "cart"}, {"task": {"id": "1"}})
    store.call("s1", scratch.root, "TaskUpdate", {"taskId": "1", "status": "completed"}, {})
    assert looker.lists() == {"s1": "+cart"}


def test_tasks_are_in_the_order_of_their_numbers(scratch, store, looker):
    store.save("s1", scratch.root, dict.fromkeys("abcdefghijk", "pending"))
    assert looker.lists() == {"s1": "a b c d e f g h i j k"}


def test_the_older_todos_folder_is_read(store, looker):
    (store.folder / "todos").mkdir()
    (store.folder / "todos/s1-agent-s1.json").write_text('[{"content": "cart"}]')
    assert looker.lists() == {"s1": "cart"}


def test_a_subagents_calls_leave_the_parents_list(scratch, store, looker):
    store.call("s1", scratch.root, "TodoWrite", {"todos": [{"content": "cart"}]})
    store.call("s1", scratch.root, "TodoWrite", {"todos": []}, isSidechain=True)
    assert looker.lists() == {"s1": "cart"}


def test_a_custom_title_outranks_a_generated_one(scratch, store, looker):
    for kind, key, title, shown in [
        ("ai-title", "aiTitle", "Cart work", "Cart work"),
        ("custom-title", "customTitle", "Mine", "Mine"),
        ("ai-title", "aiTitle", "Tax work", "Mine"),
    ]:
        store.append("s1", scratch.root, {"type": kind, key: title})
        assert looker.sessions()["s1"].title == shown


def test_a_half_written_line_is_read_once_it_is_whole(scratch, store, looker):
    line = json.dumps({"type": "ai-title", "aiTitle": "Cart work"})
    with open(store.path("s1", scratch.root), "a", buffering=1) as file:
        print("not JSON", line[:25], sep="\n", end="", file=file, flush=True)
        assert looker.sessions()["s1"].title == "Checkout"
        print(line[25:], file=file)
    assert looker.sessions()["s1"].title == "Cart work"


def test_only_the_end_of_a_huge_transcript_is_read(scratch, store, looker, monkeypatch):
    monkeypatch.setattr(claude_store, "_TAIL", 2000)
    store.call("s1", scratch.root, "TaskCreate", {"subject": "cart"}, {"task": {"id": "1"}})
    store.append("s1", scratch.root, {"padding": "x" * 5000})
    store.call("s1", scratch.root, "TaskCreate", {"subject": "tax"}, {"task": {"id": "2"}})
    assert looker.lists() == {"s1": "tax"}


def test_a_session_with_no_list_says_that_the_tool_is_off(store, looker):
    assert looker.sessions()["s1"].todo_tool_off


def test_an_old_session_with_no_list_is_left_out(scratch, store, looker):
    os.utime(store.path("s1", scratch.root), (1e9, 1e9))
    assert looker.lists() == {}
