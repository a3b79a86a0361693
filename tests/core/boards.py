"""Boards for tests: written out by hand, or drawn at random."""

from contextlib import contextmanager
from tempfile import TemporaryDirectory

import pytest
from hypothesis import strategies as st

from oa_tui.core.base.errors import OaError
from oa_tui.core.storage import taskfile
from oa_tui.core.tasks.board import Board
from tests.support import Scratch, line, task

IDS = ("a", "b", "c", "d", "a.1", "a.2", "a.1.1", "a.1.1.1", "b.1", "e.1", "b.x")
KINDS = ("blocks", "parent-child", "related", "discovered-from")
_STATUSES = ("open",) * 5 + (
    "in_progress",
    "closed",
    "closed",
    "blocked",
    "commit_pending",
    "parked",
)
# As text, the last sorts after the others; as a time, it comes first.
_TIMES = ("2025-01-01T00:00:00.000Z", "2025-01-02T00:00:00.000Z", "2025-01-02T01:00:00+09:00")


def parse(*records):
    text = "".join(f"{r if isinstance(r, str) else line(r)}\n" for r in records)
    return taskfile.parse("tasks.jsonl", text.encode())


def board(*records):
    return Board(parse(*records).tasks)


def gate(on):
    return [{"id": on, "type": "parent-child"}]


@st.composite
def graphs(draw):
    """Any board that others might leave: loops, missing tasks and unknown statuses included."""
    ids = draw(st.lists(st.sampled_from(IDS), min_size=2, max_size=8, unique=True))
    targets = st.sampled_from([*ids, "gone"])
    links = st.lists(st.tuples(targets, st.sampled_from(KINDS)), max_size=2, unique=True)
    records = []
    for id in ids:
        fields = {
            "status": draw(st.sampled_from(_STATUSES)),
            "priority": draw(st.integers(1, 2)),
            "createdAt": draw(st.sampled_from(_TIMES)),
            "deps": [{"id": on, "type": kind} for on, kind in draw(links)],
        }
        if draw(st.integers(0, 3)) == 3:
            fields["parentId"] = draw(targets)
        if assignee := draw(st.sampled_from([None, None, "aux", "bot"])):
            fields["assignee"] = assignee
        records.append(task(id, **fields))
    return records


@contextmanager
def fresh_project():
    """For tests that need more projects than the one that the fixture gives."""
    with TemporaryDirectory() as folder:
        yield Scratch.create(f"{folder}/shop")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(store, command, *arguments):
    """The error of a change that must be refused, and leave every file as it was."""

    def files():
        found = contents(store.project.folder)
        return {p: data for p, data in found.items() if p.name not in ("lock", ".gitignore")}

    before = files()
    with pytest.raises(OaError) as caught:
        store.apply(command, *arguments)
    assert files() == before
    assert caught.value.reason and caught.value.remediation
    return caught.value
