import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.storage import taskfile
from oa_tui.core.storage.exchange import merge
from tests.support import line, task


def day(number):
    return f"2025-02-{number:02}T00:00:00.000Z"


def file(records):
    text = "".join(f"{r if isinstance(r, str) else line(r)}\n" for r in records)
    return taskfile.parse("tasks.jsonl", text.encode())


def merged(base, one, other):
    """The tasks after a merge, which must be the same in both directions."""
    there, back = (
        taskfile.parse("tasks.jsonl", merge.merge(file(base), file(a), file(b)).data)
        for a, b in ((one, other), (other, one))
    )
    assert there.tasks == back.tasks
    assert there.problems == back.problems == ()
    return {key: found.to_json() for key, found in there.tasks.items()}


def edited(base, older, newer):
    sides = ([task("t", **base | e, updatedAt=day(n))] for n, e in enumerate((older, newer), 1))
    return merged([task("t", **base)], *sides)["t"]


def test_edits_to_different_fields_both_stay():
    result = edited({"gone": 1}, {"title": "New", "mine": [1], "gone": None}, {"priority": 0})
    assert (result["title"], result["mine"], result["priority"]) == ("New", [1], 0)
    assert (result.get("gone"), result["comments"], result["updatedAt"]) == (None, [], day(2))


def test_the_newer_edit_of_one_field_wins_and_the_other_becomes_a_comment():
    result = edited({}, {"title": "Older"}, {"title": "Newer"})
    assert result["title"] == "Newer"
    assert [c["text"].rpartition(": ")[2] for c in result["comments"]] == ["Older"]


@pytest.mark.parametrize(
    ("key", "item"),
    [
        ("labels", str),
        ("commits", str),
        ("deps", lambda name: {"id": name, "type": "related"}),
        ("comments", lambda name: {"id": name, "text": name, "author": "aux"}),
    ],
)
def test_lists_take_both_sides_additions_and_removals(key, item):
    sides = ({key: [item(name) for name in names]} for names in ("abc", "bcd", "ace"))
    assert sorted(edited(*sides)[key], key=str) == [item(name) for name in "cde"]


def test_rival_claims_are_never_mixed():
    older = {"status": "in_progress", "assignee": "aux", "session": "s1", "heldByPerson": True}
    result = edited({}, older, {"status": "in_progress", "assignee": "bot"})
    assert result["assignee"] == "bot"
    assert not {"session", "heldByPerson"} & result.keys()


def test_a_close_that_loses_takes_its_time_and_reason_with_it():
    older = {"status": "closed", "closedAt": day(1), "closeReason": "Done"}
    result = edited({}, older, {"status": "blocked"})
    assert (result["status"], result["closedAt"]) == ("blocked", None)
    assert "closeReason" not in result and "Done" in result["comments"][1]["text"]


def test_a_deletion_holds_unless_the_other_side_edited_the_task():
    assert list(merged([task("a"), task("b")], [], [task("a"), task("b", priority=0)])) == ["b"]


def test_the_newer_of_two_colliding_tasks_is_renumbered_with_its_references():
    theirs = [
        task("p.1", "Newer", createdAt=day(2)),
        task("p.1.1", createdAt=day(3)),
        task("x", blocks=["p.1"]),
    ]
    ours = [task("p.1", "Older", createdAt=day(1)), task("y", blocks=["p.1"])]
    result = merged([task("p")], [task("p"), *ours], [task("p"), *theirs])
    assert (result["p.1"]["title"], result["p.2"]["title"]) == ("Older", "Newer")
    assert (result["x"]["deps"][0]["id"], result["y"]["deps"][0]["id"]) == ("p.2", "p.1")
    assert result["p.1.1"]["parentId"] == "p.2"


def test_untouched_and_unreadable_lines_keep_their_bytes():
    spaced = json.dumps(task("a"))
    sides = ([spaced], [spaced, "{ours"], [spaced, "{theirs", task("b")])
    lines = merge.merge(*map(file, sides)).data.decode().splitlines()
    assert lines == [spaced, "{ours", "{theirs", line(task("b"))]


# No list here holds one member twice, as a merge counts that as one.
IDS = st.sampled_from(["a", "b", "a.1", "a.2", "a.1.1", "a.1.1.1"])
EDITS = st.fixed_dictionaries(
    {},
    optional={
        "title": st.sampled_from("xyz"),
        "status": st.sampled_from(["open", "closed", "In Progress"]),
        "assignee": st.sampled_from([None, "aux", "bot"]),
        "session": st.sampled_from([None, "s1"]),
        "labels": st.lists(st.sampled_from("lmn"), unique=True) | st.just("l, m"),
        "deps": st.lists(IDS, max_size=2, unique=True) | IDS.map(lambda key: [{"id": key}]),
        "comments": st.lists(
            st.sampled_from(["hi", {"text": "ho", "createdAt": day(1)}]), unique_by=str
        ),
        "parentId": IDS,
        "updatedAt": st.none() | st.integers(1, 3).map(day),
        "mine": st.sampled_from([None, 1, {"k": []}]),
    },
)


@st.composite
def histories(draw):
    """A base and two descendants. Each task has a `mark`, by which it is found afterwards."""

    def grown(records, name):
        new = draw(st.sets(IDS, max_size=4)) - {record["id"] for record in records}
        born = {
            key: day(draw(st.integers(1, 9))).replace("00Z", f"0{name}Z") for key in sorted(new)
        }
        return records + [
            task(key, **draw(EDITS), createdAt=when, mark=f"{name} {key}")
            for key, when in born.items()
        ]

    def descendant(name):
        kept = [record | draw(EDITS) for record in base if draw(st.integers(0, 5))]
        return grown(kept, name)

    base = grown([], 0)
    return base, descendant(1), descendant(2)


def marks(records):
    return {record["mark"] for record in records}


@given(histories())
def test_no_merge_loses_or_doubles_a_task(history):
    base, one, other = map(marks, history)
    result = merged(*history).values()
    assert (one & other) | ((one | other) - base) <= marks(result) <= one | other
    assert len(marks(result)) == len(result)


@given(histories())
def test_merging_a_side_in_again_changes_nothing(history):
    def without_nulls(tasks):
        """To a merge, a null says the same as a field that is left out.

        A task that has no `updatedAt` last changed when it was created.
        """
        return {
            key: {"updatedAt": t["createdAt"]} | {k: v for k, v in t.items() if v is not None}
            for key, t in tasks.items()
        }

    result = merged(*history)
    for side in history[1:]:
        assert without_nulls(merged(side, list(result.values()), side)) == without_nulls(result)


def test_an_update_dated_before_a_task_was_made_does_not_make_a_board_look_older():
    gone, undated = task("gone"), task("t", createdAt=day(9), updatedAt=None)
    backdated = undated | {"updatedAt": day(1)}
    assert list(merged([gone, undated], [backdated], [gone, undated])) == ["t"]


@given(st.lists(st.lists(st.text() | EDITS.map(lambda e: task("a", **e))), min_size=3, max_size=3))
def test_any_three_files_merge(sides):
    result = taskfile.parse("tasks.jsonl", merge.merge(*map(file, sides)).data)
    assert not result.conflicted and not result.duplicates


def stamped(when, **fields):
    """The fields as oa writes them on that day."""
    return fields | {"changedAt": dict.fromkeys(fields, day(when)), "updatedAt": day(when)}


def then_labelled(fields, when):
    times = fields.get("changedAt", {}) | {"labels": day(when)}
    return fields | {"labels": ["later"], "changedAt": times, "updatedAt": day(when)}


def three_way(one, other):
    return merged([task("t")], [task("t", **one)], [task("t", **other)])["t"]


def test_a_later_edit_of_another_field_does_not_make_an_earlier_value_win():
    result = three_way(then_labelled(stamped(1, title="First"), 3), stamped(2, title="Second"))
    assert (result["title"], result["labels"], result["updatedAt"]) == ("Second", ["later"], day(3))
    assert [c["text"].rpartition(": ")[2] for c in result["comments"]] == ["First"]


@pytest.mark.parametrize("records_times", [True, False])
def test_a_label_added_after_a_claim_beats_neither_a_later_claim_nor_a_close(records_times):
    def written(when, **fields):
        record = stamped(when, **fields)
        if not records_times:
            del record["changedAt"]
        return record

    first = written(1, status="in_progress", assignee="aux", session="s1", startedAt=day(1))
    first = then_labelled(first, 3)
    second = three_way(first, written(2, status="in_progress", assignee="bot", startedAt=day(2)))
    assert (second["assignee"], second["startedAt"], second.get("session")) == ("bot", day(2), None)
    closed = three_way(first, written(2, status="closed", closedAt=day(2), closeReason="Done"))
    assert (closed["status"], closed["closedAt"], closed["closeReason"]) == (
        "closed",
        day(2),
        "Done",
    )


def test_the_times_of_both_sides_survive_for_the_next_merge():
    sides = (
        [task("t")],
        [task("t", **stamped(1, title="A"))],
        [task("t", **stamped(3, priority=0))],
    )
    once = json.loads(merge.merge(*map(file, sides)).data)
    assert (once["changedAt"]["title"], once["changedAt"]["priority"]) == (day(1), day(3))
    assert merged(sides[0], [once], [task("t", **stamped(2, title="B"))])["t"]["title"] == "B"


def test_a_task_that_has_an_archived_tasks_id_is_renumbered_past_every_used_id():
    archived = file([task("p.1", "Archived", status="closed")]).tasks.values()
    sides = ([], [], [task("p.1", "New", createdAt=day(1))])
    outcome = merge.merge(*map(file, sides), archived, used={"p.2"})
    assert outcome.renumbered == [("p.1", "p.3")]


def test_many_colliding_ids_are_each_tried_once():
    class Counting(set):
        asked = 0

        def __contains__(self, item):
            self.asked += 1
            return False

    sides = ([task(f"p.{n}", createdAt=day(d)) for n in range(1, 301)] for d in (1, 2))
    outcome = merge.merge(file([]), *map(file, sides), used=(used := Counting()))
    assert (len(outcome.renumbered), used.asked) == (300, 300)


def test_an_older_copy_that_one_side_committed_undoes_nothing():
    base = stamped(2, status="closed", labels=["kept"]) | {"closedAt": day(2)}
    edited = base | {"title": "New", "updatedAt": day(3)}
    result = merged([task("t", **base)], [task("t", priority=0)], [task("t", **edited)])["t"]
    assert (result["status"], result["closedAt"], result["labels"]) == ("closed", day(2), ["kept"])
    assert (result["title"], result["priority"]) == ("New", 0)
