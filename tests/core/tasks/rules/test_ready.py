import pytest
from hypothesis import given, settings

from oa_tui.core.base.actor import Actor
from oa_tui.core.store.commands import tasks
from oa_tui.core.tasks.rules import ready
from tests.core.boards import board, gate, graphs
from tests.model import BoardModel, Who
from tests.support import line, task
from tests.wholeboards import DAMAGED, each_board

plenty = settings(max_examples=3 * settings.default.max_examples)


def ready_ids(state):
    return [found.id for found in ready.ready(state)]


CASES = {
    "an open blocker": ([task("a"), task("b", blocks="a")], "a"),
    "a closed blocker": ([task("a", status="closed"), task("b", blocks="a")], "b"),
    "a missing blocker": ([task("b", blocks="a")], ""),
    "a related task": ([task("a"), task("b", deps=[{"id": "a", "type": "related"}])], "a b"),
    "a discovery": ([task("b", deps=[{"id": "a", "type": "discovered-from"}])], "b"),
    "a gate": ([task("a"), task("b", deps=gate("a"))], "a"),
    "a gate on the container": ([task("a"), task("a.1", deps=gate("a"))], "a a.1"),
    "a blocked container": ([task("a", status="blocked"), task("a.1"), task("a.1.1")], ""),
    "a waiting container": ([task("a", blocks="z"), task("b", parentId="a"), task("z")], "z"),
    "parentId over a dotted id": (
        [task("a", status="blocked"), task("b"), task("a.1", parentId="b")],
        "a.1 b",
    ),
    "a dotted id with no parent": ([task("a.1")], "a.1"),
    "other statuses": (
        [task(s, status=s) for s in ("in_progress", "blocked", "commit_pending", "parked")],
        "in_progress",
    ),
    "priority, then age, then id": (
        [task("b"), task("a"), task("c", createdAt="2024-01-01T00:00Z"), task("d", priority=0)],
        "d c a b",
    ),
}


@pytest.mark.parametrize(("records", "expected"), CASES.values(), ids=CASES)
def test_what_is_ready(records, expected):
    assert ready_ids(board(*records)) == expected.split()
    assert BoardModel(records).ready() == expected.split()


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ([task("t", blocks="a"), task("a")], "waits on a"),
        ([task("t", blocks="a")], "waits on a (missing)"),
        ([task("t", status="parked")], "status parked"),
        ([task("t", parentId="a"), task("a", status="blocked")], "in a: marked blocked"),
    ],
)
def test_a_waiting_task_says_why(records, reason):
    state = board(*records)
    waiting = state.task("t")
    assert ready.describe(state, waiting, ready.why_waiting(state, waiting)) == reason


def test_an_archived_task_counts_as_a_closed_dependency(scratch):
    scratch.write(task("b", blocks="a"))
    scratch.project.archive.write_text(line(task("a", status="closed")) + "\n")
    assert scratch.store("aux").apply(tasks.claim_next).id == "b"


@plenty
@given(graphs())
def test_any_graph_agrees_with_the_model(records):
    state, model = board(*records), BoardModel(records)
    assert ready_ids(state) == model.ready()
    for name in ("aux", None):
        picked = ready.pick_next(state, Actor(name))
        assert (picked and picked.id) == model.next_for(Who(name))
    for id in model.tasks:
        assert state.containers.get(id) == model.container(id)
        assert [above.id for above in state.ancestors(id)] == model.above(id)
        assert {child.id for child in state.children(id)} == set(model.children(id))


@plenty
@given(graphs())
def test_every_waiting_task_gives_a_true_reason(records):
    state, model = board(*records), BoardModel(records)
    for id in model.tasks.keys() - model.ready():
        wait = ready.why_waiting(state, state.task(id))
        source, text = wait.source.id, ready.describe(state, state.task(id), wait)
        assert source in (id, *model.above(id))
        if wait.blockers:
            assert set(wait.blockers) == model.unmet(source)
            assert wait.blockers[0] in text
        else:
            assert model.status(source) not in ("open", "in_progress")
            assert model.status(source) in text


@each_board()
def test_whole_boards_have_the_expected_ready_list(scratch, name, use_board):
    expected = use_board(scratch)
    warnings = []
    assert ready_ids(scratch.store(warn=warnings.append).board()) == expected
    assert bool(warnings) == (name in DAMAGED)
