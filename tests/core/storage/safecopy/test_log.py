"""A damaged line of the safe copy's logs costs that entry alone."""

import json

import pytest

from oa_tui.core.storage.safecopy import log

TIME = "2026-03-02T09:14:00.000Z"
CHANGE = log.LoggedChange(
    2, "a", True, TIME, [{"priority": 2}, {"priority": 0}, {}], ["codex", None]
)
TOMBSTONE = log.LoggedRemoval("a", 3, True, TIME, None)


def around(damaged, entry):
    return b"[" * 100_000 + b"\n" + json.dumps(damaged).encode() + b"\n" + log.encode([entry])


@pytest.mark.parametrize(
    "damage",
    [{"number": "2"}, {"task": []}, {"stamp": "2026-03-92"}, {"edit": [{}, {}]}, {"claim": 7}],
    ids=str,
)
def test_a_change_of_the_wrong_shape_is_skipped(damage):
    assert log.changes(around(CHANGE._replace(**damage), CHANGE)) == [CHANGE]


@pytest.mark.parametrize(
    "damage", [{"task": []}, {"number": None}, {"created": "x"}, {"updated": 7}], ids=str
)
def test_a_tombstone_of_the_wrong_shape_is_skipped(damage):
    damaged = TOMBSTONE._replace(**{"task": "b"} | damage)
    assert log.tombstones(around(damaged, TOMBSTONE)) == {"a": TOMBSTONE}
