"""What a write does to the file."""

import os

import pytest

from oa_tui.core.store.commands import tasks, todos
from tests.core.boards import refusal
from tests.core.processes import spawn
from tests.support import STRESS, line, task

FUTURE = "2999-01-01T00:00:00.000Z"


def test_an_edit_changes_one_line_and_every_other_keeps_its_bytes(scratch):
    lines = [
        b'\xef\xbb\xbf{ "id": "a", "title": "\\u00e9", "status": "parked" }\r',
        b"",
        b'{"id":"cut","tit\xff',
        line(task("b")).encode(),
        b'{"id":"c","title":"No last newline","priority":"P1"}',
    ]
    scratch.write_bytes(b"\n".join(lines))
    scratch.store().apply(tasks.update, "b", {"priority": 0})
    after = scratch.data.split(b"\n")
    assert after[:3] + after[4:] == lines[:3] + lines[4:]
    assert b'"priority":0' in after[3]


def test_the_edited_line_keeps_its_key_order_and_unknown_fields_in_compact_json(scratch):
    scratch.write(
        '{"z": {"b": [1.50, 1e3, null], "a": "\\u00e9 "}, "priority": 2, "id": "a", '
        f'"updatedAt": "{FUTURE}", "title": "é, \\"x\\": y"}}'
    )
    scratch.store().apply(tasks.update, "a", {"priority": 0, "notes": "ü"})
    then = scratch.tasks["a"]["updatedAt"]
    assert FUTURE < then < "2999-01-01T00:01"
    assert scratch.data.decode().replace(then, "THEN") == (
        '{"z":{"b":[1.50,1e3,null],"a":"\\u00e9 "},"priority":0,"id":"a",'
        '"updatedAt":"THEN","title":"é, \\"x\\": y","notes":"ü",'
        '"changedAt":{"notes":"THEN","priority":"THEN","_replaced":[]}}\n'
    )


def test_unknown_fields_inside_an_edited_member_stay(scratch):
    link, comment = {"id": "b", "type": "blocks", "why": "x"}, {"text": "Hi", "likes": 2}
    record = task("a", deps=[link], comments=[comment], source={"repo": "r", "n": 1})
    store = scratch.write(record, task("b"), task("c")).store("aux")
    store.apply(tasks.add_dependency, "a", "c")
    store.apply(tasks.comment, "a", "Hello")
    store.apply(tasks.update, "a", {"source": {"repo": "s"}})
    stored = scratch.tasks["a"]
    assert stored["deps"] == [link, {"id": "c", "type": "blocks"}]
    assert (stored["comments"][0], stored["comments"][1]["author"]) == (comment, "aux")
    assert stored["source"] == {"repo": "s", "n": 1}


def test_a_bom_and_crlf_are_kept_and_new_lines_follow_them(scratch):
    scratch.write_bytes(f"{line(task('a'))}\r\n".encode("utf-8-sig"))
    scratch.store().apply(tasks.close, "a")
    scratch.store().apply(tasks.create, {"title": "New"})
    assert scratch.data.startswith(b'\xef\xbb\xbf{"id":"a"')
    assert scratch.data.count(b"\r\n") == scratch.data.count(b"\n") == 2


@pytest.mark.parametrize("last", [line(task("b")), '{"id":"b","tit'], ids=["whole", "cut"])
def test_a_new_task_never_joins_an_unfinished_last_line(scratch, last):
    scratch.write_bytes(before := f"{line(task('a'))}\n{last}".encode())
    id = scratch.store().apply(tasks.create, {"title": "New"}).id
    assert scratch.data.startswith(before + f'\n{{"id":"{id}"'.encode())


def test_a_large_description_and_odd_characters_survive_an_edit(scratch):
    record = task("a", "one\u2028two", description="long\n" * 400_000)
    scratch.write(record).store().apply(tasks.update, "a", {"priority": 0})
    assert scratch.tasks["a"] | {"updatedAt": ""} == record | {"priority": 0, "updatedAt": ""}


def test_an_edit_to_a_repeated_task_still_wins_over_a_copy_from_a_fast_clock(scratch):
    loser = task("a", updatedAt=FUTURE)
    store = scratch.write(task("a", status="closed", updatedAt=FUTURE), loser).store()
    store.apply(tasks.reopen, "a")
    store.apply(tasks.update, "a", {"title": "Mine"})
    assert store.board().task("a").title == "Mine"
    assert scratch.data.endswith(f"\n{line(loser)}\n".encode())


def test_conflict_markers_refuse_task_edits_but_not_todo_edits(scratch):
    store = scratch.write(task("a"), "<<<<<<< HEAD", "=======", task("b"), ">>>>>>> x").store()
    for command in ((tasks.close, "a"), (tasks.create, {"title": "New"})):
        error = refusal(store, *command)
        assert error.check == "conflict_markers" and "line 2" in error.reason
    store.apply(todos.add, "s", "Resolve it")
    assert scratch.statuses("s") == ["pending"]


def test_an_edit_that_changes_nothing_writes_nothing(scratch):
    scratch.write(task("a", priority="P1")).store().apply(tasks.update, "a", {"priority": 1})
    assert (scratch.project.tasks.stat().st_mtime, scratch.ledger) == (1e9, [])


def test_a_change_with_one_bad_part_is_refused_whole(scratch):
    def change(draft):
        todos.add(draft, "s", "Step")
        tasks.close(draft, "a")
        tasks.start(draft, "b")

    scratch.write(task("a"), task("b", blocks=["gone"]))
    assert refusal(scratch.store(), change).error == "dependency_unmet"


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_write_keeps_the_mode_and_goes_through_a_symlink(scratch, tmp_path, mode):
    real = scratch.write(task("a")).project.tasks.rename(tmp_path / "real.jsonl")
    real.chmod(mode)
    scratch.project.tasks.symlink_to(os.path.relpath(real, scratch.project.folder))
    scratch.oa("trust", "--yes")
    scratch.store().apply(tasks.close, "a")
    assert scratch.project.tasks.is_symlink()
    assert (real.stat().st_mode & 0o777, scratch.tasks["a"]["status"]) == (mode, "closed")


def test_git_sees_only_the_board_change(scratch):
    scratch.write(task("a")).commit()
    scratch.store().apply(tasks.close, "a")
    scratch.store().apply(todos.add, "s", "Step")
    assert scratch.git("status", "--porcelain") == "M .openagents/tasks.jsonl"


def test_a_long_lived_store_keeps_what_was_pulled_meanwhile(scratch):
    store = scratch.write(task("t1"), task("t2")).store()
    store.board()
    scratch.write(task("t1", status="closed"), task("t2"), task("t9"))
    store.apply(tasks.update, "t2", {"priority": 0})
    found = [(r["id"], r["status"], r["priority"]) for r in scratch.tasks.values()]
    assert found == [("t1", "closed", 2), ("t2", "open", 0), ("t9", "open", 2)]


def test_an_edit_from_an_outdated_view_is_refused_only_for_the_same_field(scratch):
    store = scratch.write(task("a")).store()
    seen = store.board().task("a")
    store.apply(tasks.update, "a", {"title": "Theirs"})
    assert refusal(store, tasks.update, "a", {"title": "Mine"}, seen).check == "edited_meanwhile"
    assert store.apply(tasks.update, "a", {"priority": 0}, seen).title == "Theirs"


def test_many_processes_at_once_lose_nothing(scratch):
    count = 100 if STRESS else 20
    store = scratch.write(task("a")).store(wait=100)
    commands = [(tasks.relabel, "a", [f"l{n}"]) for n in range(count)]
    commands += [(tasks.create, {"title": f"New {n}"}) for n in range(count)]
    for wait in [spawn(lambda command=command: store.apply(*command).id) for command in commands]:
        assert wait().keys() == {"result"}
    assert set(scratch.tasks["a"]["labels"]) == {f"l{n}" for n in range(count)}
    assert (len(scratch.tasks), len(scratch.ledger)) == (count + 1, 2 * count)
