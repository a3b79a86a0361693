from oa_tui.core.commands.repair import repair
from tests.support import line, task

LATER = "2025-02-01T00:00:00.000Z"


def test_a_sound_board_is_left_alone(scratch):
    assert scratch.write(task("a")).store().apply(repair) == ([], None)
    assert scratch.ledger == []


def test_the_newest_copy_stays_with_the_comments_of_the_others(scratch):
    old, new = ({"id": key, "text": key, "author": "aux"} for key in ("old", "new"))
    scratch.write(task("a", "New", updatedAt=LATER, comments=[new]), task("a", comments=[old]))
    scratch.store().apply(repair)
    assert scratch.data.count(b"\n") == 1
    assert (scratch.tasks["a"]["title"], scratch.tasks["a"]["comments"]) == ("New", [new, old])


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
