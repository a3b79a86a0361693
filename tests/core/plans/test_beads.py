import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.base import clock
from oa_tui.core.base.files import jsontext
from oa_tui.core.overview import needs
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.plans import beads, formats
from oa_tui.core.storage import taskline
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import DEP_TYPES, PRIORITIES, STATUSES, TYPES
from tests.core.plans.reading import bring


def issue(key="bd-1", **fields):
    return {
        "id": key,
        "title": "Till",
        "created_at": "2025-01-01T10:00:00.123456789+02:00",
    } | fields


def translate(*issues):
    found = beads.read((f"line {n}", each) for n, each in enumerate(issues, 1))
    return found.tasks, found.notes


def linked(key, *links, **fields):
    dependencies = [{"depends_on_id": target, "type": kind} for kind, target in links]
    return issue(key, dependencies=dependencies, **fields)


def test_fields_links_and_comments_are_carried_over():
    links = [
        {"depends_on_id": "bd-2", "type": "blocks"},
        {"depends_on_id": "bd-3", "type": "parent-child"},
    ]
    comments = [{"id": 7, "author": "aux", "text": "Hi", "created_at": "2025-01-02T00:00:00Z"}]
    given = issue(issue_type="bug", priority=0, dependencies=links, comments=comments)
    [task], notes = translate(given | {"external_ref": "gh-9", "acceptance_criteria": "Adds up"})
    assert notes == []
    assert (task["type"], task["priority"], task["acceptanceCriteria"]) == ("bug", 0, "Adds up")
    assert task["createdAt"] == task["updatedAt"] == "2025-01-01T08:00:00.123Z"
    assert (task["deps"], task["parentId"]) == ([{"id": "bd-2", "type": "blocks"}], "bd-3")
    assert (task["comments"][0]["text"], task["source"]) == ("Hi", {"externalRef": "gh-9"})


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"status": "deferred"}, "status deferred became blocked"),
        ({"issue_type": "decision"}, "type decision became task"),
        ({"priority": 7}, "priority 7 became 4"),
        ({"dependencies": [{"depends_on_id": "x", "type": "tracks"}]}, "became related"),
        ({"due_at": "soon"}, "the field due_at has no place here"),
        ({"status": "tombstone"}, "skipped: it was deleted"),
        ({"title": " "}, "skipped: title is missing"),
    ],
)
def test_what_does_not_map_is_reported(fields, note):
    [said] = translate(issue(**fields))[1]
    assert note in said


def test_a_long_title_is_cut_to_the_limit_and_kept_in_the_description():
    [task], _ = translate(issue(title="😀" * 300))
    assert (task["title"], task["description"]) == ("😀" * 249 + "…", "😀" * 300)


def test_the_newer_of_two_copies_is_taken():
    [task], _ = translate(issue(title="New", updated_at="2025-03-01"), issue(title="Old"))
    assert task["title"] == "New"


def test_an_array_reads_like_lines():
    issues = [issue("bd-1"), issue("bd-2")]
    lines = "\r\n".join(map(json.dumps, issues)).encode("utf-16")
    assert formats.read(json.dumps(issues, indent=2).encode()) == formats.read(lines)


def test_a_memory_and_a_start_time_are_kept():
    memory = {"_type": "memory", "key": "tax", "value": "Round last"}
    [task, kept], notes = translate(issue(started_at="2025-02-01", _type="issue"), memory)
    assert (task["startedAt"], notes) == ("2025-02-01T00:00:00.000Z", [])
    assert (kept["status"], kept["description"]) == ("closed", "Round last")


IN_A = ("parent-child", "a")


@pytest.mark.parametrize(
    ("issues", "expected"),
    [
        ([issue("a", status="done"), issue("b", status="completed"), issue("c", status="qa")], ""),
        ([issue("a", pinned=True), issue("b", wisp=True), issue("c", issue_type="gate")], ""),
        ([issue("a", defer_until="2099-01-01"), linked("b", IN_A)], ""),
        ([issue("a", defer_until="2020-01-01"), issue("b", pinned=False)], "a b"),
        ([issue("a", issue_type="molecule"), linked("a.1", IN_A)], "a.1"),
        ([linked("a", ("blocks", "c"), pinned=True), linked("b", IN_A), issue("c")], "c"),
        ([linked("a", ("conditional-blocks", "c")), linked("b", IN_A), issue("c")], "c"),
        ([issue("a"), linked("b", IN_A), linked("c", ("waits-for", "a"))], "a b"),
        ([issue("a"), linked("b", IN_A, status="closed"), linked("c", ("waits-for", "a"))], "a c"),
        ([issue("a", status="tombstone"), linked("b", ("blocks", "a"), IN_A)], "b"),
        ([linked("a", ("blocks", "external:shop:till"), ("blocks", "gone"))], "a"),
        ([linked("a", ("blocks", "a.1")), issue("a.1")], "a.1"),
        ([issue("a", status="closed"), linked("b", IN_A)], "b"),
        ([issue(key, status="hooked", assignee="aux") for key in "ab"], "a b"),
    ],
)
def test_what_is_ready_in_beads_is_ready_here_and_nothing_is_found_wrong(scratch, issues, expected):
    bring(scratch, issues)
    snapshot = take_snapshot(Reader(scratch.project))
    assert " ".join(task.id for task in ready.ready(snapshot.board)) == expected
    assert needs.needs(snapshot, clock.now()) == []
    again = bring(scratch, issues)
    assert again.tasks == [] and not any("differs" in note for note in again.notes)


KEYS = st.sampled_from(
    [
        "id",
        "title",
        "status",
        "priority",
        "issue_type",
        "labels",
        "created_at",
        "updated_at",
        "closed_at",
        "dependencies",
        "comments",
        "depends_on_id",
        "type",
        "text",
        "author",
        "external_ref",
        "estimated_minutes",
        "design",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=3), min_size=2, max_size=5))
def test_every_issue_becomes_a_valid_task_or_a_note(changes):
    issues = [issue(f"bd-{number}") | change for number, change in enumerate(changes)]
    tasks, notes = translate(*issues)
    assert len(tasks) + sum("skipped: " in n or "is repeated" in n for n in notes) == len(issues)
    for record in tasks:
        task = taskline.parse_line(jsontext.compact(record).encode())
        assert task.status in STATUSES and task.type in TYPES and task.priority in PRIORITIES
        assert all(dep.type in DEP_TYPES for dep in task.deps)
