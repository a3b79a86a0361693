"""Other tools refuse a whole file over one value outside their schema, so we write none."""

import pytest

from oa_tui.core.store.commands import tasks
from tests.core.boards import refusal
from tests.support import task


@pytest.mark.parametrize(
    "fields",
    [
        {"title": " "},
        {"title": None},
        {"title": "x" * 501},
        {"title": "🙂" * 251},
        {"status": "parked"},
        {"status": ""},
        {"type": "story"},
        {"type": ""},
        {"priority": 5},
        {"priority": -1},
        {"priority": True},
        {"labels": [1]},
        {"deps": [{"id": "b", "type": "needs"}]},
        {"closedAt": "soon"},
        {"estimatedMinutes": float("nan")},
        {"id": "other"},
        {"titel": "x"},
    ],
    ids=lambda fields: ascii(fields)[:40],
)
def test_a_value_outside_the_schema_is_refused(scratch, fields):
    store = scratch.write(task("a"), task("b")).store()
    assert refusal(store, tasks.update, "a", fields).check == "schema"
    assert refusal(store, tasks.create, {"title": "New"} | fields).check == "schema"


def test_other_spellings_are_written_in_the_usual_one(scratch):
    fields = {"title": "x" * 500, "priority": "P1", "type": "Bug", "status": "In Progress"}
    stored = scratch.store().apply(tasks.create, fields).id
    usual = {"title": "x" * 500, "priority": 1, "type": "bug", "status": "in_progress"}
    assert {key: scratch.tasks[stored][key] for key in fields} == usual


def test_odd_values_that_others_wrote_do_not_stop_an_edit(scratch):
    odd = {"title": "x" * 600, "status": "parked", "type": "story", "priority": 9}
    scratch.write(task("a", blocks=["gone"], **odd)).store().apply(tasks.relabel, "a", ["ui"])
    assert {key: scratch.tasks["a"][key] for key in (*odd, "labels")} == odd | {"labels": ["ui"]}


def test_optional_fields_are_left_out_instead_of_null(scratch):
    store = scratch.store("aux", "s1")
    id = store.apply(tasks.create, {"title": "New", "assignee": None, "notes": None}).id
    created = scratch.tasks[id]
    assert created.keys() == {*task(id), "comments"}
    store.apply(tasks.start, id)
    store.apply(tasks.close, id, "Done")
    store.apply(tasks.reopen, id)
    store.apply(tasks.update, id, {"assignee": None, "parentId": None, "labels": None})
    apart = {"updatedAt": "", "comments": []}
    assert scratch.tasks[id] | apart == created | apart
