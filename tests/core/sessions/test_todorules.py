from itertools import product

import pytest

from oa_tui.core.store.commands import todos
from tests.core.boards import refusal
from tests.support import items

STATUSES = ("pending", "in_progress", "completed", "cancelled")
FORBIDDEN = {
    ("pending", "completed"),
    ("completed", "in_progress"),
    ("completed", "cancelled"),
    ("cancelled", "in_progress"),
    ("cancelled", "completed"),
}


@pytest.mark.parametrize(("was", "status"), list(product(STATUSES, STATUSES)))
def test_an_item_moves_only_by_the_allowed_steps(scratch, was, status):
    scratch.write_session("s", items(was))
    if (was, status) in FORBIDDEN:
        assert refusal(scratch.store(), todos.move, "s", "1", status).check == "todo_transition"
    else:
        scratch.store().apply(todos.move, "s", "1", status)
        assert scratch.statuses("s") == [status]


def test_a_second_item_cannot_start_but_a_switch_can(scratch):
    scratch.write_session("s", items("in_progress", "pending"))
    store = scratch.store()
    assert refusal(store, todos.move, "s", "2", "in_progress").check == "single_in_progress"
    store.apply(todos.switch, "s", "2")
    assert scratch.statuses("s") == ["pending", "in_progress"]


@pytest.mark.parametrize(
    "given",
    [
        items("in_progress", "in_progress"),
        items("someday"),
        items("pending") * 2,
        [{"content": " "}],
        [{"status": "pending"}],
        [{"content": "x", "priority": "urgent"}],
        [{"content": "x", "staus": "pending"}],
        ["x"],
        {"content": "x"},
    ],
)
def test_a_bad_whole_list_is_refused(scratch, given):
    scratch.write_session("s", items("pending"))
    error = refusal(scratch.store(), todos.write, "s", given)
    assert error.error in ("validation_failed", "conflict")


def test_a_whole_list_is_only_warned_about_a_skipped_step_or_a_dropped_item(scratch):
    scratch.write_session("s", items("pending", "pending"))
    warnings = []
    scratch.store(warn=warnings.append).apply(todos.write, "s", items("completed"))
    assert scratch.statuses("s") == ["completed"]
    assert sorted(("Step 1" in text, "Step 2" in text) for text in warnings) == [
        (False, True),
        (True, False),
    ]


def test_items_without_ids_keep_theirs_when_reordered(scratch):
    scratch.write_session("s", items("pending", "pending"))
    given = [{"content": text} for text in ("New", "Step 2", "Step 1")]
    session = scratch.store().apply(todos.write, "s", given)
    assert [todo.id for todo in session.todos] == ["3", "2", "1"]


def test_a_mirrored_list_is_stored_as_it_comes_and_can_then_be_improved(scratch):
    store, broken = scratch.store(), items("in_progress", "in_progress", "pending")
    store.apply(lambda draft: draft.set_session("s", {"todos": broken}, "mirror"))
    assert scratch.session("s")["todos"] == broken
    assert refusal(store, todos.move, "s", "3", "in_progress").check == "single_in_progress"
    store.apply(todos.edit, "s", "3", {"content": "Reworded"})
    store.apply(todos.move, "s", "1", "completed")
    assert scratch.statuses("s") == ["completed", "in_progress", "pending"]


def test_an_agent_without_the_permission_cannot_write_but_a_person_can(scratch):
    scratch.project.agents.write_text('{"agents": {"cy": {"permissions": ["todoread"]}}}')
    scratch.write_session("s", items("pending"), agent="cy")
    assert refusal(scratch.store("cy"), todos.add, "s", "x").error == "permission_denied"
    scratch.store("dev", person=True).apply(todos.add, "s", "x")
    assert scratch.statuses("s") == ["pending", "pending"]
