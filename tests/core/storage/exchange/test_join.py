"""The join gives one task, in any order and any number of times."""

import json

from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.base import clock
from oa_tui.core.storage import tombstones
from oa_tui.core.storage.exchange.join import join
from oa_tui.core.storage.taskline import Version
from tests.support import line, task


def day(number):
    return f"2025-02-{number:02}T00:00:00.000Z"


def version(**fields):
    return Version.of(line(task("t", **fields)).encode())


def deleted(when):
    return tombstones.make(version().task, clock.parse(day(when)))


# So few days that ties are common.
DAYS = st.integers(1, 4).map(day)
VALUES = {
    "title": st.sampled_from("xyz"),
    "priority": st.integers(0, 2),
    "status": st.sampled_from(["open", "in_progress", "closed"]),
    "assignee": st.sampled_from([None, "aux", "bot"]),
    "labels": st.lists(st.sampled_from("lmn"), unique=True),
    "comments": st.lists(st.sampled_from("pq"), unique=True).map(
        lambda names: [{"id": name, "text": name, "author": "aux"} for name in names]
    ),
    "mine": st.sampled_from([1, {"k": []}]),
    "updatedAt": DAYS,
}
THINGS = ("title", "priority", "status", "assignee", "mine", "labels:l", "labels:m", "id")
TIMES = st.dictionaries(st.sampled_from(THINGS), DAYS)
TASKS = st.fixed_dictionaries({"changedAt": TIMES}, optional=VALUES).map(lambda f: version(**f))
COPIES = TASKS | TASKS | st.integers(1, 5).map(deleted)


def meaning(copy):
    """All but the order of a list's members, which no rule goes by."""
    found = copy.task.to_json()
    for key in ("labels", "comments"):
        found[key] = sorted(map(json.dumps, found.get(key, [])))
    times = dict(copy.record.get("changedAt", {}), _replaced=None)
    unseen = tombstones.unseen(copy)
    return found | {"changedAt": times, "unseen": unseen and meaning(unseen)}


@given(COPIES, COPIES)
def test_the_join_is_commutative(one, other):
    assert join(one, other).line == join(other, one).line


@given(COPIES, COPIES, COPIES)
def test_the_join_is_associative(a, b, c):
    assert meaning(join(join(a, b), c)) == meaning(join(a, join(b, c)))


@given(COPIES, COPIES)
def test_the_join_is_idempotent(one, other):
    both = join(one, other)
    assert join(one, one) == one
    assert meaning(join(both, other)) == meaning(both)


def test_a_deletion_hides_an_earlier_edit_but_no_later_one():
    edited = version(title="Edited", updatedAt=day(3), changedAt={"title": day(3)})
    assert tombstones.is_one(join(edited, deleted(4)))
    assert join(edited, deleted(2)) == edited


def test_a_later_edit_brings_a_task_back_with_the_edits_that_its_deleter_never_saw():
    early = version(title="Early", updatedAt=day(1), changedAt={"title": day(1)})
    late = version(priority=0, updatedAt=day(3), changedAt={"priority": day(3)})
    back = join(join(early, deleted(2)), late).task
    assert (back.id, back.title, back.priority) == ("t", "Early", 0)


def test_a_time_that_nothing_could_follow_counts_for_nothing():
    stuck = version(title="Old", changedAt={"title": "9999-01-01T00:00:00.000Z"})
    assert join(stuck, version(title="New", changedAt={"title": day(1)})).task.title == "New"


def test_a_tombstone_brings_back_no_other_task():
    other = Version.of(line(task("other", updatedAt=day(9))).encode())
    assert tombstones.is_one(join(tombstones.with_unseen(deleted(2), other), version()))
