from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.storage import taskfile
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.queries import columns
from oa_tui.core.tasks.rules import cycles
from tests.support import line, task

IDS = st.sampled_from(["a", "b", "c", "a.1", "a.1.1", "b.2", "d"])
TASKS = st.builds(
    task,
    IDS,
    status=st.sampled_from(["open", "in_progress", "closed", "blocked"]),
    priority=st.integers(0, 2),
    parentId=st.none() | IDS | st.just(""),
    deps=st.lists(
        st.fixed_dictionaries({"id": IDS, "type": st.sampled_from(["blocks", "parent-child"])}),
        max_size=3,
    ),
)


def indexes(board):
    linked = {key: found for key in board.links if (found := board.dependents(key))}
    lists = [list(tasks) for tasks in (board.unfinished, board.in_progress, board.closed)]
    return lists, board.containers, linked, columns.of(board), cycles.find_all(board)


@given(st.lists(st.lists(TASKS, max_size=7), min_size=2, max_size=5))
def test_a_patched_board_equals_one_built_afresh(versions):
    file, board = None, None
    for records in versions:
        data = "".join(line(record) + "\n" for record in records).encode()
        previous, file = file, taskfile.parse("tasks.jsonl", data, file)
        if board is None:
            board = Board(file.tasks)
        else:
            board = board.with_changes(file.tasks, taskfile.touched_ids(previous, file))
        assert indexes(board) == indexes(Board(taskfile.parse("tasks.jsonl", data).tasks))
