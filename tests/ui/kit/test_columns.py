from hypothesis import example, given
from hypothesis import strategies as st

from oa_tui.core.storage import taskline
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.queries import columns
from oa_tui.ui.kit.state.filtered import Filtered
from tests.core.tasks.test_board import IDS, TASKS
from tests.support import line, task


@given(st.lists(TASKS, max_size=7), st.lists(TASKS | IDS, max_size=8))
@example([task("a"), task("b", blocks=["a"]), task("b.1")], [task("a", status="closed"), "a"])
def test_patched_columns_equal_those_built_afresh(records, edits):
    def parsed(record):
        return taskline.parse_line(line(record).encode())

    board = Board({record["id"]: parsed(record) for record in records})
    columns.of(board)
    for edit in edits:
        key = edit if isinstance(edit, str) else edit["id"]
        board = board.with_edits({key: None if edit is key else parsed(edit)})
        assert columns.of(board) == columns.of(Board(dict(board.tasks)))


_TYPED = ["a", "b", "p", "is", "label", "0", "1", "done", " ", "-", ",", ":", "#", "@", '"', None]


@given(st.lists(st.sampled_from(_TYPED), max_size=10))
@example(["-", "a", "b"])
@example(["p", ":", "0", ",", "1", None, None])
@example(["label", ":", "a"])
def test_a_filter_typed_key_by_key_matches_what_it_would_at_once(keys):
    records = [
        task("1", "a p", priority=0, labels=["b"]),
        task("2", "ab is", priority=1, assignee="a", blocks=["1"]),
        task("3", "b a-b", labels=["a"], status="closed"),
    ]
    board = Board({r["id"]: taskline.parse_line(line(r).encode()) for r in records})
    every = columns.of(board)
    typing, text = Filtered(board, every), ""
    for key in keys:
        text = text[:-1] if key is None else text + key
        assert typing.by(text) == Filtered(board, every).by(text)
