import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.store.commands import tasks, todos, undo
from oa_tui.core.tasks.abridge import abridge, earlier_value
from tests.core.boards import refusal
from tests.support import items, task

PADDING = ["padding"] * 200
LISTS = st.lists(st.integers(0, 3), max_size=6)


@given(LISTS, LISTS, LISTS, LISTS, st.booleans())
def test_the_old_value_can_be_had_back_from_the_new(old_start, old_end, start, end, as_text):
    old, new = old_start + PADDING + old_end, start + PADDING + end
    if as_text:
        old, new = ("".join(map(str, value)) for value in (old, new))
    assert earlier_value(abridge({"k": old}, {"k": new}), "k", new) == old


def test_a_value_that_has_changed_since_is_refused():
    with pytest.raises(ValueError, match="changed since"):
        earlier_value(abridge({"k": [*PADDING, 1]}, {"k": PADDING}), "k", [0, *PADDING])


def test_short_values_stay_whole():
    assert abridge({"k": [1]}, {"k": [1, 2]}) == ({"k": [1]}, {"k": [1, 2]}, {})


def test_a_comment_among_thousands_is_logged_alone_and_can_be_undone(scratch):
    comments = [{"id": f"c{n}", "text": "Said before", "author": "aux"} for n in range(5000)]
    store = scratch.write(task("a", comments=comments)).store("dev", person=True)
    store.apply(tasks.comment, "a", "One more")
    assert scratch.project.ledger.stat().st_size < 600
    assert [comment["text"] for comment in scratch.ledger[0]["after"]["comments"]] == ["One more"]
    store.apply(undo.undo)
    assert scratch.tasks["a"]["comments"] == comments
    store.apply(undo.redo)
    assert scratch.tasks["a"]["comments"][-1]["text"] == "One more"


def test_a_long_text_that_changed_again_is_not_spliced_by_undo(scratch):
    store = scratch.write(task("a", description="x" * 2000 + "end")).store("dev", person=True)
    store.apply(tasks.update, "a", {"description": "x" * 2000})
    scratch.store("aux").apply(tasks.update, "a", {"description": "y" * 2000})
    assert refusal(store, undo.undo).check == "changed_since"


def test_a_tick_in_a_long_list_is_logged_alone_and_can_be_undone_after_other_ticks(scratch):
    scratch.write_session("s", items("in_progress", *["pending"] * 499))
    store = scratch.store("dev", person=True)
    store.apply(todos.move, "s", "400", "cancelled")
    assert scratch.project.ledger.stat().st_size < 600
    scratch.store("claude").apply(todos.move, "s", "1", "completed")
    assert store.apply(undo.undo).what == 'cancelled "Step 400"'
    assert scratch.statuses("s") == ["completed", *["pending"] * 499]
