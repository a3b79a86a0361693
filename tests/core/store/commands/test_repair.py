import time

from oa_tui.core.store.commands import tasks
from oa_tui.core.store.commands.repair import repair
from tests.support import Scratch, line, task

LATER = "2025-02-01T00:00:00.000Z"


def test_a_sound_board_is_left_alone(scratch):
    assert scratch.write(task("a")).store().apply(repair) == ([], None)
    assert scratch.ledger == []


def test_the_newest_copy_stays_with_the_comments_of_the_others(scratch):
    old, new = ({"id": key, "text": key, "author": "aux"} for key in ("old", "new"))
    scratch.write(task("a", "New", updatedAt=LATER, comments=[new]), task("a", comments=[old]))
    scratch.store().apply(repair)
    assert scratch.data.count(b"\n") == 1
    *comments, loss = scratch.tasks["a"]["comments"]
    assert (scratch.tasks["a"]["title"], comments) == ("New", [new, old])
    assert loss["text"].endswith("title. The other side had: Task a")


def test_the_newer_of_two_tasks_with_one_id_gets_the_next_free_one(scratch):
    scratch.write(task("p"), task("p.1", "Newer", createdAt=LATER), task("p.1"), task("p.2"))
    scratch.store().apply(repair)
    assert (scratch.tasks["p.1"]["title"], scratch.tasks["p.3"]["title"]) == ("Task p.1", "Newer")


def test_markers_go_and_every_other_line_keeps_its_bytes(scratch):
    a, b = (line(task(key)).encode() for key in "ab")
    lines = [b"<<<<<<< ours", a, b"=======", b, b">>>>>>> theirs", b"{cut", b""]
    scratch.write_bytes(before := b"\r\n".join(lines))
    assert scratch.store().apply(repair).backup.read_bytes() == before
    assert scratch.data == b"\r\n".join([a, b, b"{cut", b""])
    assert [entry["event"] for entry in scratch.ledger] == ["board.repaired"]


def conflicted(scratch, before, theirs, ours):
    """Repairs what git leaves when two clones have edited one task, theirs first."""
    sides = []
    scratch.write(task("a")).store().apply(tasks.update, "a", before)
    for number, fields in enumerate((theirs, ours)):
        clone = Scratch.create(scratch.root.with_name(f"clone{number}"))
        clone.write_bytes(scratch.data)
        time.sleep(0.002)  # Times are kept to the millisecond.
        clone.store().apply(tasks.update, "a", fields)
        sides.append(clone.data.decode().strip())
    merged = Scratch.create(scratch.root.with_name("merged"))
    merged.write("<<<<<<< HEAD", sides[1], "=======", sides[0], ">>>>>>> theirs")
    merged.store().apply(repair)
    found = merged.tasks["a"]
    return found, [comment["text"] for comment in found.get("comments", ())]


def test_a_conflict_keeps_both_sides_edits_to_different_fields(scratch):
    found, said = conflicted(scratch, {"notes": "Both"}, {"title": "Theirs"}, {"priority": 0})
    assert (found["title"], found["priority"], found["notes"], said) == ("Theirs", 0, "Both", [])


def test_a_conflict_over_one_field_keeps_the_earlier_value_in_a_comment(scratch):
    found, said = conflicted(scratch, {"notes": "Both"}, {"title": "Theirs"}, {"title": "Ours"})
    assert found["title"] == "Ours"
    assert said == ["A merge kept the newer title. The other side had: Theirs"]


def test_a_value_that_one_side_replaced_gets_no_comment(scratch):
    before = {"title": "First", "notes": "Both"}
    found, said = conflicted(scratch, before, {"priority": 0}, {"title": "Ours"})
    assert (found["title"], found["priority"], said) == ("Ours", 0, [])


def test_a_close_outlives_a_later_edit_of_another_field_with_all_that_came_with_it(scratch):
    closing = {"status": "closed", "closeReason": "Shipped"}
    found, said = conflicted(scratch, {"notes": "Both"}, closing, {"title": "Ours"})
    assert (found["status"], found["closeReason"], found["title"]) == ("closed", "Shipped", "Ours")
    assert found["closedAt"] and not said
