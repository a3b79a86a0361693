from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.board import Board
from oa_tui.core.files import taskline
from oa_tui.ui.state import columns
from tests.core.test_board import IDS, TASKS
from tests.support import line


@given(st.lists(TASKS, max_size=7), st.lists(TASKS | IDS, max_size=8))
def test_patched_columns_equal_those_built_afresh(records, edits):
    def parsed(record):
        return taskline.parse_line(line(record).encode())

    board = Board({record["id"]: parsed(record) for record in records})
    shown = columns.build(board)
    for edit in edits:
        key = edit if isinstance(edit, str) else edit["id"]
        tasks = {k: task for k, task in board.tasks.items() if k != key}
        old, board = board, Board(tasks if edit is key else tasks | {key: parsed(edit)})
        shown = columns.patch(shown, old, board, [key])
        assert shown == columns.build(board)
