import pytest

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import milestones
from oa_tui.core.tasks.queries import hierarchy
from tests.support import task

HELD = {"status": "in_progress", "assignee": "bot"}
MINE = {"status": "in_progress", "assignee": "aux"}


def gated(id, parent, **fields):
    return task(id, deps=[{"id": parent, "type": "parent-child"}], **fields)


def closed(scratch):
    return [id for id, record in scratch.tasks.items() if record["status"] == "closed"]


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([], None),
        ([task("a"), task("a.1"), task("a.1.1"), task("a.2")], "a.1.1"),
        ([task("a", priority=1), task("a.1", priority=4), task("b", priority=2)], "a.1"),
        ([task("a"), task("a.1", status="closed")], "a"),
        ([task("a", blocks=["b"]), task("a.1"), task("b")], "b"),
        ([task("a", status="blocked"), task("a.1")], None),
        ([task("a", **HELD), task("b", assignee="bot"), task("c")], "c"),
        ([task("a"), task("b", **MINE)], "b"),
        ([task("a", status="closed"), task("a.1")], "a.1"),
        ([task("a", parentId="b"), task("b", parentId="a"), task("a.1")], "a.1"),
    ],
)
def test_next_ready_is_the_first_leaf_that_can_be_worked_on(scratch, records, expected):
    found = hierarchy.next_ready(scratch.write(*records).store().board(), Actor("aux"))
    assert (found and found.id) == expected


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([task("a"), task("a.1", status="closed"), task("a.2"), task("a.2.1")], "a.2.1"),
        ([task("a", blocks=["b"]), task("b", blocks=["c"]), task("c"), task("c.1")], "c.1"),
        ([task("a", parentId="m"), task("m", blocks=["b"]), task("b")], "b"),
        ([task("a", blocks=["b", "c"]), task("b", **HELD), task("c")], "c"),
        ([task("a"), task("a.1"), task("a.2", **MINE)], "a.2"),
        ([gated("a", "b"), task("b")], "b"),
    ],
)
def test_starting_goes_to_the_work_in_the_way(scratch, records, expected):
    started = scratch.write(*records).store("aux").apply(milestones.start_towards, "a")
    assert (started.id, started.status, started.assignee) == (expected, "in_progress", "aux")


@pytest.mark.parametrize(
    ("records", "check"),
    [
        ([task("a", blocks=["gone"])], "dependencies_ready"),
        ([task("a", blocks=["b"]), task("b", blocks=["a"])], "dependencies_ready"),
        ([task("a"), task("a.1", **HELD)], "nothing_startable"),
        ([task("a", **HELD)], "already_claimed"),
        ([task("a", status="blocked")], "start_from_open"),
        ([task("a"), task("a.1"), task("b", **MINE)], "single_in_progress"),
    ],
)
def test_starting_obeys_the_rules(scratch, records, check):
    with pytest.raises(OaError) as caught:
        scratch.write(*records).store("aux").apply(milestones.start_towards, "a")
    assert caught.value.check == check


@pytest.mark.parametrize(
    ("fields", "others", "expected"),
    [
        ({}, [], ["m", "m.1", "m.1.1"]),
        ({}, [task("m.2")], ["m.1", "m.1.1"]),
        ({}, [task("m.1.2")], ["m.1.1"]),
        ({}, [gated("after", "m")], ["m", "m.1", "m.1.1"]),
        ({"blocks": ["b"]}, [task("b")], ["m.1.1"]),
        ({"status": "blocked"}, [], ["m.1.1"]),
    ],
)
def test_completion_rises_through_finished_unblocked_containers(scratch, fields, others, expected):
    scratch.write(task("m", **fields), task("m.1"), task("m.1.1"), *others)
    scratch.store("aux").apply(milestones.finish, "m.1.1")
    assert closed(scratch) == expected


def test_learnings_go_once_to_the_task_and_its_parent_only(scratch):
    store = scratch.write(task("m"), task("m.1"), task("m.1.1")).store("aux")
    for _ in range(2):
        store.apply(milestones.finish, "m.1.1", learnings=["Cache it", " Cache it ", ""])
    assert {
        id: [(each["content"], each["sourceTaskId"]) for each in record.get("learnings", ())]
        for id, record in scratch.tasks.items()
    } == {"m": [], "m.1": [("Cache it", "m.1.1")], "m.1.1": [("Cache it", None)]}


def test_the_milestone_is_the_top_however_deep_the_task(scratch):
    board = scratch.write(*map(task, ["m", "m.1", "m.1.1", "m.1.1.1"])).store().board()
    chain = hierarchy.inheritance(board, board.task("m.1.1.1"))
    assert [source.id for source in chain.values()] == ["m.1.1.1", "m.1.1", "m"]


def test_the_outline_shows_gates_and_containment_with_closed_tasks_last(scratch):
    scratch.write(task("m"), task("m.1", status="closed"), task("m.2"), gated("g", "m"))
    outline = hierarchy.outline(scratch.store().board())
    [top] = outline.tops
    assert [(t.id, depth) for t, depth in outline.walk(top)] == [
        ("m", 0),
        ("g", 1),
        ("m.2", 1),
        ("m.1", 1),
    ]
    assert outline.score(top) == (1, 3)


def test_the_outline_shows_each_task_of_a_loop_once(scratch):
    scratch.write(
        task("a", parentId="b"), task("b", parentId="c"), gated("c", "b"), gated("d", "d")
    )
    outline = hierarchy.outline(scratch.store().board())
    assert sorted(t.id for top in outline.tops for t, _ in outline.walk(top)) == list("abcd")
    assert all(map(outline.to_json, outline.tops))
