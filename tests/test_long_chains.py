"""A long chain of containers costs each reader work in proportion to its length.

Work is counted in function calls, which, unlike seconds, are the same on every machine.
"""

import sys
from dataclasses import replace
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.cli import root
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.files import disk
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.queries import hierarchy
from oa_tui.core.tasks.rules import ready
from oa_tui.main import FrontEnds
from oa_tui.mcp import methods
from oa_tui.ui.kit.state.page import ViewSize
from oa_tui.ui.kit.state.scene import prepare
from oa_tui.ui.pages.board.view import board_view
from oa_tui.ui.pages.details import view as details
from oa_tui.ui.pages.graph import view as graph
from oa_tui.ui.pages.listing import view as listing
from oa_tui.ui.pages.pulse import view as pulse
from oa_tui.ui.pages.tree import view as tree
from oa_tui.ui.settings import Settings
from tests.core.boards import board
from tests.core.storage.test_index import indexing_from
from tests.support import STRESS, task

SIZE = 100 if STRESS else 50


def chain(size):
    """Each task contains the next. `last` is the innermost."""
    names = ["first", *(f"t{n}" for n in range(size - 2)), "last"]
    return [task(name, parentId=above) for above, name in zip([None, *names], names, strict=False)]


def held_at_the_top(size):
    first, *rest = chain(size)
    return [first | {"deps": [{"id": "gate"}]}, *rest, task("gate", assignee="other")]


def loop(size):
    first, *rest = chain(size)
    return [first | {"parentId": "last"}, *rest]


def half_closed(size):
    tasks = [t | {"assignee": "other"} for t in chain(size)]
    return [t | {"status": "closed"} if n % 2 else t for n, t in enumerate(tasks)]


def many_knots(size):
    """Every other task waits on the one that it contains, which makes a cycle of each pair."""
    tasks = chain(size)
    for outer, inner in zip(tasks[::2], tasks[1::2], strict=True):
        outer["deps"] = [{"id": inner["id"]}]
    return tasks


def many_dependencies(size):
    return [task("first"), task("last", parentId="first", blocks=[f"x{n}" for n in range(size)])]


SHAPES = [chain, held_at_the_top, loop, half_closed, many_knots, many_dependencies]
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)


def calls(work):
    count = 0

    def note(_frame, _event, _argument):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        # A file that was written a moment ago takes another path, so the count would vary by time.
        with mock.patch.object(disk, "has_settled", lambda _: True):
            work()
    finally:
        sys.setprofile(None)
    return count


def assert_linear(scratch, shape, work):
    counts = []
    # Two runs pay for imports, as only the second meets a board that oa has already written.
    for size in (10, 20, SIZE, 2 * SIZE, 4 * SIZE):
        scratch.write(*shape(size))
        with indexing_from(1):  # Or else only the largest board would pay for its index.
            counts.append(calls(work))
    # Each doubling adds twice what the last did if the work is linear, and four times if quadratic.
    small, middle, large = counts[-3:]
    assert large - middle <= 2.3 * (middle - small), counts


@each_shape
@pytest.mark.parametrize(
    "command",
    ["ready", "list", "next", "tree", "show last", "progress", "doctor", "status", "start first"],
)
def test_a_command_is_linear(scratch, shape, command):
    arguments = [*command.split(), "--dir", str(scratch.root), "--as", "claude"]
    assert_linear(scratch, shape, lambda: root.run(arguments, FrontEnds()))


@each_shape
def test_finding_the_next_leaf_is_linear(scratch, shape):
    def work():
        hierarchy.next_ready(scratch.store().board(), Actor("claude"))

    assert_linear(scratch, shape, work)


VIEWS = {
    "board": board_view(),
    "list": listing.LIST,
    "tree": tree.TREE,
    "pulse": pulse.PULSE,
    "details": details.details("last"),
    "why the first": graph.graph_view("first"),
    "why the last": graph.graph_view("last"),
}


@each_shape
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_launch_and_a_view_are_linear(scratch, shape, view):
    def work():
        scene = prepare(take_snapshot(Reader(scratch.project)), Settings())
        for lane in view.lanes(scene, ViewSize(160, 45, columns=True)):
            for key in lane.keys:
                lane.draw(key, 80)

    assert_linear(scratch, shape, work)


def test_listing_over_mcp_is_linear(scratch):
    def work():
        methods.dispatch(methods.Caller(scratch.store(), None, 0), "tasks.list", [{"depth": 2}])

    assert_linear(scratch, chain, work)


def test_grouping_by_epic_and_patching_the_columns_are_linear(scratch):
    def work():
        scene = replace(prepare(take_snapshot(Reader(scratch.project)), Settings()), group="epic")
        listing.LIST.lanes(scene, ViewSize(160, 45))
        scene.board.with_changes(scratch.store().board().tasks, list(scene.board.tasks)[:1])

    assert_linear(scratch, chain, work)


_NUMBERS = st.integers(0, 7)


@given(st.lists(st.tuples(_NUMBERS, st.sampled_from(["open", "open", "blocked"])), max_size=7))
def test_the_indexes_agree_with_walking_up_from_each_task(links):
    state = board(
        *(task(f"t{n}", parentId=f"t{up}", status=status) for n, (up, status) in enumerate(links))
    )
    for key, found in state.tasks.items():
        above = state.ancestors(key)
        assert state.depth(key) == len(above)
        assert state.top(key) == (above[-1] if above else None)
        assert state.contains_itself(key) == (state.containers.get([found, *above][-1].id) == key)
        wait = ready.held_back(state, found)
        assert (wait and wait.source) == next((t for t in above if t.status == "blocked"), None)
