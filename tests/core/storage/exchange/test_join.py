"""The join gives one task, in any order and any number of times."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oa_tui.core.base import clock
from oa_tui.core.storage import tombstones
from oa_tui.core.storage.exchange.join import comment, comments_on_losses, join, with_comments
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


def changed(on, **fields):
    """A copy whose fields were all set on one day."""
    return version(updatedAt=day(on), changedAt=dict.fromkeys(fields, day(on)), **fields)


def labelled(labels, **days):
    """A copy whose list last changed with the latest of these members."""
    times = {f"labels:{name}": day(on) for name, on in days.items()}
    return version(labels=list(labels), changedAt=times | {"labels": max(times.values())})


def note(name, on):
    return {"id": name, "text": name, "author": "aux", "createdAt": day(on)}


def losses(one, other):
    return [each["text"].partition("newer ")[2] for each in comments_on_losses(one, other)]


def test_a_deletion_wins_over_an_edit_of_the_same_moment():
    assert tombstones.is_one(join(changed(2, title="Edited"), deleted(2)))


def test_each_field_keeps_its_latest_change_and_that_time():
    both = join(changed(1, title="Early", priority=0), changed(2, priority=1))
    assert (both.task.title, both.task.priority) == ("Early", 1)
    assert both.record["changedAt"] == {"title": day(1), "priority": day(2), "_replaced": []}


def test_the_later_update_time_is_kept_even_from_the_older_copy():
    newer = version(updatedAt=day(2), changedAt={"title": day(4)})
    for on, kept in ((1, 2), (3, 3)):
        assert join(version(updatedAt=day(on)), newer).record["updatedAt"] == day(kept)


def test_a_line_that_lacks_nothing_keeps_its_own_spelling():
    shared = {"labels": ["l"], "updatedAt": day(1)}
    older = version(**shared, assignee=None, changedAt={"assignee": day(1)})
    record = task("t", **shared, changedAt={"title": day(2), "assignee": day(1)})
    newer = Version.of(json.dumps(record | {"updatedAt": "2025-02-01T00:00:00Z"}).encode())
    assert join(older, newer).line == newer.line


def test_a_field_that_both_copies_understand_alike_is_not_rewritten():
    older = version(assignee=None, changedAt={"status": day(1)})
    assert "assignee" not in join(older, changed(2, title="New")).record


def test_a_status_wins_with_its_whole_claim():
    claimed = changed(1, status="in_progress", assignee="aux")
    both = join(claimed, changed(2, status="blocked"))
    assert (both.task.status, both.task.assignee) == ("blocked", None)
    assert "assignee" not in both.record["changedAt"]


def test_a_close_wins_a_tie_of_the_status_and_of_nothing_else():
    both = join(changed(1, status="closed", title="A"), changed(1, status="open", title="Z"))
    assert (both.task.status, both.task.title) == ("closed", "Z")


def overruled_claim():
    times = dict.fromkeys(("status", "assignee", "title", f"overruled:{day(2)}"), day(2))
    return version(status="in_progress", assignee="late", title="Late", changedAt=times)


def test_an_overruled_status_loses_and_the_rest_of_its_copy_does_not():
    both = join(overruled_claim(), changed(1, status="in_progress", assignee="first", title="A"))
    assert (both.task.assignee, both.task.title) == ("first", "Late")


def test_an_overruled_status_gets_no_second_comment():
    first = changed(1, status="in_progress", assignee="first")
    retitled = join(first, changed(3, title="Latest"))
    assert losses(overruled_claim(), retitled) == ["title. The other side had: Late"]


def test_a_removed_member_stays_away_and_added_ones_go_in_order_of_time():
    one, other = labelled("zn", z=1, n=4, gone=2), labelled(["gone", "m"], gone=1, m=3)
    assert join(one, other).task.labels == ("z", "m", "n")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (labelled("nml", l=1, m=2, n=3), labelled("lm", l=1, m=2)),
        (labelled("nml", l=1, m=2, n=3), labelled("l", l=4)),
    ],
)
def test_a_list_that_lacks_nothing_keeps_its_order(one, other):
    assert join(one, other).task.labels == ("n", "m", "l")


def test_of_two_orders_of_one_list_the_later_wins():
    assert join(labelled("lm", l=1, m=2), labelled("ml", l=1, m=3)).task.labels == ("m", "l")


def test_comments_from_both_copies_go_in_order_of_writing():
    one, other = version(comments=[note("p", 1), note("r", 3)]), version(comments=[note("q", 2)])
    assert [each.id for each in join(one, other).task.comments] == ["p", "q", "r"]


def test_a_member_keeps_the_spelling_that_it_was_stored_with():
    theirs = note("p", 1) | {"createdAt": "2025-02-01T00:00:00Z"}
    both = join(version(comments=[theirs]), version(comments=[note("q", 2)]))
    assert both.record["comments"] == [theirs, note("q", 2)]


def test_a_value_that_lost_unseen_is_kept_in_a_comment():
    early, late = changed(1, title="Early", priority=0), changed(2, title="Late", priority=1)
    assert losses(early, late) == [
        *("title. The other side had: Early", "priority. The other side had: 0")
    ]
    assert losses(early, join(early, late)) == []


def test_a_value_that_lost_a_tie_is_kept_in_a_comment():
    assert losses(changed(1, title="A"), changed(1, title="Z")) == ["title. The other side had: A"]


def test_no_comment_is_made_for_a_value_that_is_the_same_or_was_never_set():
    assert losses(changed(1, title="Same"), changed(2, title="Same")) == []
    assert losses(version(title="A"), version(title="Z")) == []
    claimed = changed(2, status="in_progress", assignee="aux")
    assert losses(changed(1, status="closed", closedAt=day(1)), claimed) == [
        "status. The other side had: closed"
    ]


def test_a_deletion_makes_no_comment():
    edited, stone = changed(1, title="Edited"), deleted(2)
    stone = stone.with_fields({"changedAt": {"title": day(2)}})
    assert losses(edited, stone) == losses(stone, edited) == []


def test_a_comment_is_added_once():
    said = [comment("oa merge", "Lost", clock.parse(day(1)))]
    once = with_comments(version(comments=[note("later", 2)]), said)
    assert [each.text for each in once.task.comments] == ["Lost", "later"]
    assert with_comments(once, said) is once


def test_a_removal_wins_even_if_the_other_list_changed_later():
    assert join(labelled([], gone=2), labelled(["gone", "m"], gone=1, m=3)).task.labels == ("m",)


def test_a_list_that_lacks_nothing_keeps_its_own_spelling():
    newer = version(labels="l, m", updatedAt=day(2))
    assert join(version(labels=["l"]), newer).line == newer.line


def test_a_list_that_is_stored_as_text_or_not_at_all_is_joined_by_its_members():
    both = join(version(labels="l, m"), version(labels=["n"], comments=[note("p", 1)]))
    assert (sorted(both.task.labels), len(both.task.comments)) == (["l", "m", "n"], 1)


def test_a_list_that_cannot_be_read_is_joined_as_it_was_last_understood():
    unreadable = labelled("l", l=1).with_fields({"labels": ["l", {}]})
    assert join(unreadable, labelled("m", m=2)).task.labels == ("l", "m")


def test_a_comment_that_is_stored_as_text_goes_first():
    both = join(version(comments=[note("p", 1)]), version(comments=["Just words"]))
    assert both.record["comments"] == ["Just words", note("p", 1)]


def test_a_value_that_is_no_text_is_kept_as_json():
    assert losses(changed(1, mine={"k": None}), changed(2, mine=1)) == [
        'mine. The other side had: {"k":null}'
    ]


def test_two_deletions_give_the_later_one_with_nothing_unseen():
    assert join(deleted(1), deleted(2)) == deleted(2)
