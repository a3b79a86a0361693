import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import ranking, tasks
from tests.core.boards import board
from tests.model import BoardModel
from tests.support import Scratch, task


def in_order(store):
    return [found.id for found in store.board().unfinished]


def made_on(day):
    return {"createdAt": f"2025-01-{day:02}T00:00:00.000Z"}


def test_a_move_changes_one_line_and_next_follows_it(scratch):
    store = scratch.write(*(task(key, **made_on(n)) for n, key in enumerate("abc", 1))).store()
    store.apply(ranking.put_next_to, "c", "a", above=True)
    assert [key for key, record in scratch.tasks.items() if "rank" in record] == ["c"]
    assert BoardModel(scratch.tasks.values()).ready() == list("cab")
    assert store.apply(tasks.claim_next).id == "c"


def test_a_new_task_comes_after_one_that_was_moved_to_the_end(scratch):
    store = scratch.write(task("a"), task("b")).store()
    store.apply(ranking.put_next_to, "a", "b", above=False)
    new = store.apply(tasks.create, {"title": "New"})
    assert in_order(store) == ["b", "a", new.id]


def test_among_tasks_made_at_once_only_the_nearer_end_is_ranked(scratch):
    store = scratch.write(*(task(f"t{n:03}") for n in range(200))).store()
    store.apply(ranking.put_next_to, "t000", "t001", above=False)
    assert in_order(store)[:3] == ["t001", "t000", "t002"] and len(scratch.ledger) == 2


def test_moving_into_the_same_gap_never_runs_out_of_room(scratch):
    store = scratch.write(*(task(key, rank=n / 1000) for n, key in enumerate("abcd"))).store()
    for mover, other in ["cb", "bc"] * 12:
        store.apply(ranking.put_next_to, mover, other, above=True)
        assert in_order(store) == ["a", mover, other, "d"]


_PLACES = [made_on(1), made_on(2), {"createdAt": None}, {"rank": 1}, {"rank": 9e14}]
_INDEX = st.integers(0, 4)


@settings(max_examples=30, deadline=None)
@given(
    st.lists(st.sampled_from(_PLACES), min_size=5, max_size=5),
    st.lists(st.tuples(_INDEX, _INDEX, st.booleans()), max_size=5),
)
def test_moves_do_to_any_board_what_they_do_to_a_list(tmp_path_factory, places, moves):
    scratch = Scratch.create(tmp_path_factory.mktemp("ranked"))
    store = scratch.write(*(task(str(n), **place) for n, place in enumerate(places))).store()
    expected = in_order(store)
    for mover, other, above in ((str(a), str(b), up) for a, b, up in moves if a != b):
        expected.remove(mover)
        expected.insert(expected.index(other) + (0 if above else 1), mover)
        store.apply(ranking.put_next_to, mover, other, above=above)
        assert in_order(store) == expected


@pytest.mark.parametrize("value", ["0|hzzzzz:", True, [1], {"n": 1}, 10**400, -1e300])
def test_another_tools_rank_orders_nothing_and_is_not_overwritten(scratch, value):
    records = [task("a", **made_on(1)), task("b", rank=value, **made_on(2))]
    assert [found.id for found in board(*records).unfinished] == ["a", "b"]
    with pytest.raises(OaError, match="another tool"):
        scratch.write(*records).store().apply(ranking.put_next_to, "b", "a", above=True)


@pytest.mark.parametrize(("other", "cause"), [("a", "itself"), ("b", "is P1"), ("c", "closed")])
def test_a_move_needs_another_unfinished_task_of_that_priority(scratch, other, cause):
    store = scratch.write(task("a"), task("b", priority=1), task("c", status="closed")).store()
    with pytest.raises(OaError, match=cause):
        store.apply(ranking.put_next_to, "a", other, above=True)
