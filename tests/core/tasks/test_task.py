"""The fields that oa adds to a task, when another tool has used their names for something else."""

import pytest

from oa_tui.core.storage import taskline
from tests.support import line, task


def parsed(**fields):
    return taskline.parse_line(line(task("a", **fields)).encode())


@pytest.mark.parametrize(
    ("key", "attribute", "ours", "when_foreign"),
    [
        ("rank", "rank", 1.5, None),
        ("blockedReason", "blocked_reason", "No key", None),
        ("resolution", "stored_resolution", "wont_do", None),
        ("machine", "machine", "laptop", None),
        ("steps", "steps", [{"content": "Test", "status": "pending"}], []),
        ("review", "review", {"round": 1}, {}),
        ("imported", "imported", {"plan": "plan.md"}, {}),
        ("source", "source", {"externalRef": "gh-1"}, None),
        ("pendingCommit", "pending_commit", {"message": "Fix"}, None),
    ],
)
def test_a_value_of_another_type_is_kept_and_ignored(key, attribute, ours, when_foreign):
    assert getattr(parsed(status="blocked", **{key: ours}), attribute) == ours
    foreign = parsed(status="blocked", **{key: [7]})
    assert getattr(foreign, attribute) == when_foreign
    assert foreign.to_json()[key] == [7]


def test_times_of_another_type_are_ignored():
    assert parsed(changedAt="yesterday").changed_at is None


def test_only_another_tools_rank_or_steps_are_foreign():
    theirs, ours = parsed(rank="high", steps=["Test"]), parsed(rank=0, steps=[])
    assert theirs.has_foreign_rank and theirs.has_foreign_steps
    for each in (ours, parsed()):
        assert not each.has_foreign_rank and not each.has_foreign_steps
