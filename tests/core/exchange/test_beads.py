import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.exchange import beads
from oa_tui.core.files import jsontext
from oa_tui.core.models.task import DEP_TYPES, PRIORITIES, STATUSES, TYPES
from oa_tui.core.storage import taskline


def issue(key="bd-1", **fields):
    return {
        "id": key,
        "title": "Till",
        "created_at": "2025-01-01T10:00:00.123456789+02:00",
    } | fields


def translate(*issues):
    return beads.translate("\n".join(map(json.dumps, issues)).encode())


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
        ({"issue_type": "molecule"}, "type molecule became task"),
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
    assert beads.translate(json.dumps(issues, indent=2).encode()) == translate(*issues)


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


@given(st.binary())
def test_any_bytes_are_read_without_a_crash(data):
    assert beads.translate(data)[0] == []
