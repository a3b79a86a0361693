from hypothesis import given

from oa_tui.core.overview import events
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import tasks, todos
from oa_tui.core.store.reader import Reader
from tests.core.boards import fresh_project, graphs
from tests.support import items, task


def published(scratch, change):
    reader = Reader(scratch.project)
    before = take_snapshot(reader)
    change()
    return [event.to_json() for event in events.between(before, take_snapshot(reader))]


def test_an_outside_write_is_published_as_what_changed(scratch):
    scratch.write(task("a"), task("b"), task("c"))
    found = published(scratch, lambda: scratch.write(task("a", priority=0), task("c"), task("d")))
    assert [(event["type"], event["id"], event["task"]["id"]) for event in found] == [
        ("task.updated", "a", "a"),
        ("task.created", "d", "d"),
        ("task.deleted", "b", "b"),
    ]
    assert (found[0]["before"], found[0]["after"]) == ({"priority": 2}, {"priority": 0})


def test_our_own_writes_are_published_the_same_way(scratch):
    def change(draft):
        tasks.close(draft, "a")
        todos.add(draft, "s", "Step 1")

    closed, listed = published(scratch.write(task("a")), lambda: scratch.store().apply(change))
    assert (closed["type"], closed["after"]["status"]) == ("task.updated", "closed")
    assert listed == {"type": "todo.updated", "sessionId": "s", "todos": items("pending")}


def test_a_deleted_list_is_published_as_empty(scratch):
    scratch.write_session("s", items("pending"))
    found = published(scratch, (scratch.project.todos / "s.json").unlink)
    assert found == [{"type": "todo.updated", "sessionId": "s", "todos": []}]


def test_reordering_or_respelling_is_no_event(scratch):
    def change():
        scratch.write("", task("b", status="OPEN"), task("a", priority="P2"))
        scratch.write_session("s", items("Pending"), title="Renamed")

    scratch.write(task("a"), task("b")).write_session("s", items("pending"))
    assert published(scratch, change) == []


@given(graphs(), graphs())
def test_events_are_exactly_the_difference_between_any_two_boards(first, second):
    old, new = ({record["id"]: record for record in records} for records in (first, second))
    expected = [("task.created", id) for id in new.keys() - old.keys()]
    expected += [("task.deleted", id) for id in old.keys() - new.keys()]
    expected += [("task.updated", id) for id in old.keys() & new.keys() if old[id] != new[id]]
    with fresh_project() as scratch:
        found = published(scratch.write(*first), lambda: scratch.write(*second))
    assert sorted((event["type"], event["id"]) for event in found) == sorted(expected)
