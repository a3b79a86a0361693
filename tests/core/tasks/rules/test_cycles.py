from itertools import pairwise

import pytest
from hypothesis import example, given

from oa_tui.core.overview import findings
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import tasks
from oa_tui.core.tasks.rules import cycles, ready
from tests.core.boards import board, gate, graphs, refusal
from tests.model import BoardModel
from tests.support import task


@pytest.mark.parametrize(
    ("records", "link", "path"),
    [
        ([task("a")], "a a", "a a"),
        ([task("a"), task("b", blocks="a"), task("c", blocks="b")], "a c", "a c b a"),
        ([task("a"), task("b", deps=gate("a"))], "a b", "a b a"),
        ([task("a"), task("a.1")], "a a.1", "a a.1 a"),
        ([task("a"), task("a.1")], "a.1 a", "a.1 a a.1"),
        ([task("a"), task("a.1"), task("b", blocks="a")], "a.1 b", "a.1 b a a.1"),
    ],
)
def test_a_dependency_that_closes_a_loop_is_refused_with_the_path(scratch, records, link, path):
    error = refusal(scratch.write(*records).store(), tasks.add_dependency, *link.split())
    assert (error.check, error.details["path"]) == ("no_cycles", path.split())
    assert " → ".join(path.split()) in error.reason


def test_a_container_cannot_move_into_its_own_child(scratch):
    store = scratch.write(task("a"), task("a.1")).store()
    assert refusal(store, tasks.update, "a", {"parentId": "a.1"}).check == "no_cycles"


def test_leaving_a_container_turns_its_gate_on_and_that_can_close_a_loop(scratch):
    scratch.write(
        task("a", blocks="z"), task("b", parentId="a", deps=gate("a")), task("z", blocks="b")
    )
    assert refusal(scratch.store(), tasks.update, "b", {"parentId": None}).check == "no_cycles"


def test_a_loop_that_others_wrote_is_flagged_and_stops_no_other_work(scratch):
    store = scratch.write(task("a", blocks="b"), task("b", blocks="a"), task("c")).store("aux")
    assert [found.kind for found in findings.find(take_snapshot(store.reader))] == ["cycle"]
    assert store.apply(tasks.claim_next).id == "c"
    store.apply(tasks.add_dependency, "a", "c")
    store.apply(tasks.remove_dependency, "a", "b")
    assert findings.find(take_snapshot(store.reader)) == []


@given(graphs())
@example([task("a"), task("b", status="closed", parentId="a", blocks="a")])
def test_loops_are_found_exactly_where_the_model_has_them(records):
    model = BoardModel(records)
    on_loops = {(first[1], then[1]) for first, then in model.waits_on_loops()}
    found = cycles.find_all(board(*records))
    assert bool(found) == any(model.status(id) != "closed" for id, _ in on_loops)
    for loop in found:
        assert loop[0] == loop[-1]
        assert set(pairwise(loop)) <= on_loops


def test_a_chain_of_ten_thousand_dependencies_overflows_no_stack(scratch):
    chain = [task(f"t{n}", blocks=[f"t{n - 1}"] if n else []) for n in range(10_000)]
    store = scratch.write(*chain).store()
    assert [found.id for found in ready.ready(store.board())] == ["t0"]
    assert findings.find(take_snapshot(store.reader)) == []
    error = refusal(store, tasks.add_dependency, "t0", "t9999")
    assert len(error.details["path"]) == 10_001
    assert len(error.reason) < 300


def test_containers_ten_thousand_deep_overflow_no_stack():
    state = board(task("t0"), *(task(f"t{n}", parentId=f"t{n - 1}") for n in range(1, 10_000)))
    assert ready.is_ready(state, state.task("t9999"))
    assert len(list(state.subtree("t0"))) == 10_000
    assert cycles.find_all(state) == []
