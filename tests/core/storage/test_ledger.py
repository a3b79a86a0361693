from oa_tui.core.storage import ledger
from oa_tui.core.store.commands import removal, tasks, todos
from tests.support import items, line, task


def entry(number, task_id="a", padding=0):
    fields = {"ts": "2025-01-01T00:00:00Z", "event": "x", "desc": str(number), "task": task_id}
    return line(fields | {"padding": "x" * padding}) + "\n"


def test_an_edit_is_logged_with_who_when_and_the_fields_before_and_after(scratch):
    store = scratch.write(task("a", notes="Old")).store("aux", "s1")
    store.apply(tasks.update, "a", {"priority": 0, "title": "Task a", "notes": None})
    (logged,) = scratch.ledger
    assert (logged["user"], logged["session"], logged["task"]) == ("aux", "s1", "a")
    assert (logged["event"], logged["ts"]) == ("task.updated", scratch.tasks["a"]["updatedAt"])
    assert logged["before"] == {"priority": 2, "notes": "Old", "updatedAt": task("a")["updatedAt"]}
    assert logged["after"] == {"priority": 0, "updatedAt": logged["ts"]}
    assert "priority" in logged["desc"]


def test_creating_and_deleting_log_the_whole_task(scratch):
    id = scratch.store().apply(tasks.create, {"title": "New"}).id
    record = scratch.tasks[id]
    scratch.store().apply(lambda draft: draft.remove(id))
    assert [(e["event"], e["before"], e["after"]) for e in scratch.ledger] == [
        ("task.created", None, record),
        ("task.deleted", record, None),
    ]


def test_a_todo_edit_logs_the_list_before_and_after(scratch):
    scratch.write_session("s", items("pending"), taskId="a")
    scratch.store().apply(todos.move, "s", "1", "in_progress")
    (logged,) = scratch.ledger
    assert (logged["event"], logged["list"], logged["task"]) == ("todo.updated", "s", "a")
    assert logged["before"] == {"todos": items("pending")}
    assert logged["after"] == {"todos": items("in_progress")}


def test_the_entries_of_one_change_share_its_id(scratch):
    store = scratch.write(task("a"), task("b")).store("aux")
    store.apply(tasks.start, "a")
    store.apply(tasks.switch, "b", ["a"])
    first, second, third = (logged["change"] for logged in scratch.ledger)
    assert first != second == third


def test_a_ledger_cut_short_spoils_no_later_entry(scratch):
    scratch.project.local.mkdir()
    scratch.project.ledger.write_text(entry(1) + entry(2)[:30])
    scratch.write(task("a")).store().apply(tasks.close, "a")
    assert [e.event for e in ledger.newest_first(scratch.project.ledger)] == ["task.updated", "x"]


def test_a_change_with_half_an_emoji_can_be_read_back(scratch):
    scratch.write('{"id":"a","title":"cut \\ud83d"}')
    scratch.store().apply(tasks.update, "a", {"title": "Whole"})
    assert [e.after["title"] for e in ledger.of_task(scratch.project.ledger, "a")] == ["Whole"]


def test_a_long_ledger_is_read_backwards_whole(tmp_path):
    path = tmp_path / "ledger.jsonl"
    sizes = [900_000 if n == 300 else n * 7 for n in range(600)]
    path.write_text("".join(entry(n, "ab"[n % 2], size) for n, size in enumerate(sizes)))
    assert [int(e.desc) for e in ledger.newest_first(path)] == list(range(599, -1, -1))
    assert [int(e.desc) for e in ledger.of_task(path, "a")] == list(range(598, -1, -2))


def test_the_tail_follows_a_ledger_that_grows_or_is_replaced(tmp_path):
    path = tmp_path / "ledger.jsonl"
    for numbers in ([1], [1, 2, 3], [7], [8, 9, 10, 11], []):
        path.write_text("".join(map(entry, numbers)))
        assert [int(e.desc) for e in ledger.load_tail(path)] == numbers[::-1]


def test_a_long_ledger_keeps_its_end_its_deletions_and_the_history_of_the_board(
    scratch, monkeypatch
):
    store = scratch.write(task("kept"), task("gone"), task("busy")).store()
    for task_id in ("kept", "gone"):
        store.apply(tasks.update, task_id, {"title": "Old"})
    store.apply(removal.delete, "gone")
    for name, size in (("WHOLE", 2000), ("KEPT_OF_THE_REST", 5000), ("LARGEST", 6000)):
        monkeypatch.setattr(ledger, name, size)
    events = set()
    for number in range(80):
        store.apply(tasks.update, "busy", {"title": f"Take {number}"})
        events.add(tuple((entry["task"], entry["event"]) for entry in scratch.ledger[:2]))
    assert (("kept", "task.updated"), ("gone", "task.deleted")) in events
    assert scratch.project.ledger.stat().st_size <= 7000
    assert scratch.ledger[-1]["after"]["title"] == "Take 79"
