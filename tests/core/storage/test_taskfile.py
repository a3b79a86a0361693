"""Reading tasks.jsonl."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.storage import taskfile, taskline
from tests.core.boards import parse
from tests.support import line, task

A, B = line(task("a")), line(task("b", "Café"))
LATER = "2025-02-01T00:00:00.000Z"


def read(data, previous=None):
    return taskfile.parse("tasks.jsonl", data, previous)


def kinds(file):
    return [(problem.kind, problem.line) for problem in file.problems]


@pytest.mark.parametrize(
    "form",
    [
        "\ufeff{a}\n{b}\n",
        "{a}\r\n{b}\r\n",
        "\n{a}\n\n \t\n{b}\n\n",
        "{a}\n{b}",
        "  {a} \n\t{b}\t\n",
        "\ufeff{a}\r\n\r\n\ufeff{b}",
    ],
)
def test_a_file_saved_another_way_reads_as_the_clean_one(form):
    file = read(form.format(a=A, b=B).encode())
    assert (file.tasks, file.problems) == (parse(A, B).tasks, ())


@pytest.mark.parametrize(
    ("key", "spelling", "usual"),
    [
        ("priority", "P1", 1),
        ("priority", "p1", 1),
        ("priority", "1", 1),
        ("priority", 1.0, 1),
        ("status", "In Progress", "in_progress"),
        ("status", "in-progress", "in_progress"),
        ("status", "OPEN", "open"),
        ("status", "closed ", "closed"),
        ("type", "Bug", "bug"),
        ("labels", "ui, db", ["ui", "db"]),
        ("deps", ["b"], [{"id": "b", "type": "blocks"}]),
        ("deps", [{"id": "b", "type": "PARENT_CHILD"}], [{"id": "b", "type": "parent-child"}]),
    ],
)
def test_a_value_spelt_another_way_reads_as_the_usual_one(key, spelling, usual):
    assert parse(task("a", **{key: spelling})).tasks == parse(task("a", **{key: usual})).tasks


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-03-04T00:00:00Z",
        "2025-03-04T00:00:00.000000000Z",
        "2025-03-04T00:00:00,0Z",
        "2025-03-04t00:00:00z",
        "2025-03-04 00:00:00",
        "2025-03-04T00:00Z",
        "2025-03-04T05:30:00+05:30",
        "2025-03-03T19:00:00-0500",
        "2025-03-04T02+02",
        "2025-03-03T24:00:00Z",
        "2025-03-04",
        "20250304",
        "20250304T000000Z",
        "2025-063",
        "2025063",
        "2025-W10-2",
    ],
)
def test_any_iso_8601_spelling_is_the_same_moment(spelling):
    file = parse(task("a", createdAt=spelling))
    assert file.problems == ()
    assert file.tasks["a"].created_at == datetime(2025, 3, 4, tzinfo=UTC)


def test_optional_fields_may_be_absent_or_null():
    bare = {"id": "a", "title": "Bare"}
    nulls = dict.fromkeys([*task("a"), "assignee", "comments", "parentId", "session"]) | bare
    assert parse(nulls).tasks == parse(bare).tasks
    found = parse(bare).tasks["a"]
    assert (found.status, found.priority, found.deps) == ("open", 2, ())


@pytest.mark.parametrize("text", ["a\u2028b", "a\u2029b", "a\x85b", "a\rb", "}\r{", "[/", "../ x"])
def test_ids_and_titles_are_any_string_and_only_a_newline_ends_a_line(text):
    file = parse(task(text, text), B)
    assert (list(file.tasks), file.tasks[text].title, file.problems) == ([text, "b"], text, ())


def test_fields_and_statuses_beyond_the_spec_are_kept():
    comment = {"id": "c", "text": "Hi", "author": "aux", "createdAt": LATER, "mood": "good"}
    record = task("a", status="parked", comments=[comment], pendingCommit={"files": [None]})
    assert parse(record).tasks["a"].to_json() == record


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (A[:40].encode(), "broken JSON"),
        (f"{A}{A}".encode(), "broken JSON"),
        (f"{A}\r{A}".encode(), "bare CR"),
        (b"[1]", "not a JSON object"),
        (b'{"title":"x"}', "id is missing"),
        (b'{"id":"x"}', "title is missing"),
        (b'{"id":"x","title":"caf\xe9"}', "not UTF-8"),
        (b'{"id":"x","title":"x","priority":"high"}', "priority"),
        (b'{"id":"x","title":"x","createdAt":"01/02/2025"}', "createdAt"),
        (b'{"id":"x","title":"x","cost":NaN}', "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_with_its_cause_and_the_rest_loads(bad, cause):
    file = read(b"\n".join([A.encode(), b"", bad, B.encode(), b""]))
    assert (list(file.tasks), kinds(file)) == (["a", "b"], [("unreadable_line", 3)])
    assert str(file.problems[0]).startswith("tasks.jsonl line 3: ")
    assert cause in file.problems[0].message


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        ({"updatedAt": LATER}, {"status": "closed"}, 1),
        ({}, {"updatedAt": LATER}, 2),
        ({}, {"updatedAt": "2025-01-01T08:00:00+09:00"}, 1),
        ({}, {"updatedAt": None}, 1),
        ({"status": "closed"}, {}, 1),
        ({}, {}, 2),
    ],
)
def test_of_two_copies_the_newest_wins_then_the_closed_then_the_later(first, second, winner):
    file = parse(task("a", "1", **first), task("a", "2", **second))
    assert (file.tasks["a"].title, kinds(file)) == (str(winner), [("duplicate_id", winner)])


def test_one_id_with_two_creation_times_is_a_collision():
    assert kinds(parse(A, task("a", createdAt=LATER))) == [("id_collision", 2)]
    assert kinds(parse(A, task("a", createdAt="2025-01-01T01:00+01:00"))) == [("duplicate_id", 2)]


@pytest.mark.parametrize("base", [[], ["||||||| base", A]], ids=["merge", "diff3"])
def test_both_sides_of_a_conflict_are_read(base):
    ours = task("a", "Ours", updatedAt=LATER)
    file = parse(B, "<<<<<<< HEAD", ours, *base, "=======\r", A, task("c"), ">>>>>>> topic")
    assert {id: found.title for id, found in file.tasks.items()} == {
        "b": "Café",
        "a": "Ours",
        "c": "Task c",
    }
    assert file.conflicted
    assert kinds(file) == [("conflict_markers", 2), ("duplicate_id", 3)]


def test_only_the_changed_line_is_parsed_again():
    records = [task(f"t{n}") for n in range(50)]
    old = parse(*records)
    new = read(old.data.replace(b"Task t25", b"Changed"), old)
    assert [id for id in new.tasks if new.tasks[id] is not old.tasks[id]] == ["t25"]


PIECES = [
    *(f"{line(task(id, description='x' * size))}\n" for id in "abc" for size in (0, 5000)),
    *(A, A[:70], "\n", "\n" * 70, "\r\n", "\ufeff", "=======\n"),
]
pieces = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda parts: "".join(parts).encode())
cuts = st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 64, 230, 6000]), st.booleans(), pieces)


@given(pieces, st.lists(cuts, min_size=1, max_size=8))
def test_parsing_again_after_any_edit_equals_a_fresh_parse(data, edits):
    file = read(data)
    for where, length, whole_lines, inserted in edits:
        start = int(where * len(data))
        if whole_lines:
            start = data.rfind(b"\n", 0, start) + 1
        data = data[:start] + inserted + data[start + length :]
        previous, file, fresh = file, read(data, file), read(data)
        assert (list(file.entries), file.entries.table) == (
            list(fresh.entries),
            fresh.entries.table,
        )
        was, now = previous.tasks, fresh.tasks
        differing = {key for key in {*was, *now} if was.get(key) != now.get(key)}
        assert taskfile.differing_ids(previous, file) == differing
        assert taskfile.differing_ids(previous, fresh) == differing
        assert (file.tasks, file.problems) == (fresh.tasks, fresh.problems)


def test_each_task_knows_which_fields_its_own_line_gave():
    lines = [line({"id": "a", "title": "A", key: "x"}).encode() for key in ("notes", "session") * 2]
    first, *others = map(taskline.parse_line, lines)
    first.model_copy(update={"priority": 0})
    given = [task.model_fields_set - {"id", "title"} for task in (first, *others)]
    assert given == [{"notes"}, {"session"}] * 2
