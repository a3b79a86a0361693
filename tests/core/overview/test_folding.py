"""What the activity feed says was said, and which of its acts share a row."""

import pytest

from oa_tui.core.base import clock
from oa_tui.core.overview import activity, events
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import tasks, todos
from tests.core.plans.reading import bring
from tests.support import items, task


@pytest.fixture
def scratch(scratch):
    return scratch.write(task("a"), task("b", priority=3), task("c"))


def rows(scratch, looked=None):
    acts = activity.feed(take_snapshot(scratch.store().reader), ())
    return [(r.act.what, r.act.said, "".join(r.tasks)) for r in activity.fold(acts, looked)]


def to_each(scratch, keys, command, *arguments):
    scratch.store("dev").apply(lambda draft: [command(draft, key, *arguments) for key in keys])


def test_comments_results_and_reasons_are_shown(scratch):
    store = scratch.store("aux")
    store.apply(tasks.comment, "a", "long " * 300)
    store.apply(tasks.comment, "a", "Use the\nnew key")
    store.apply(tasks.close, "b", "Adds up")
    store.apply(lambda draft: draft.set("c", {"status": "blocked", "blockedReason": "Rain"}))
    assert rows(scratch)[:3] == [
        ("marked blocked", "Rain", "c"),
        ("closed", "Adds up", "b"),
        ("commented", "Use the new key", "a"),
    ]


def test_like_edits_fold_only_if_they_were_one_change(scratch):
    to_each(scratch, "ab", tasks.update, {"priority": 0})
    to_each(scratch, "c", tasks.update, {"priority": 0})
    to_each(scratch, "ab", tasks.close, "Swept")
    assert rows(scratch) == [
        ("closed · 2 tasks", "Swept", "ab"),
        ("priority 2 → 0", "", "c"),
        ("priority → 0 · 2 tasks", "", "ab"),
    ]


def test_unlike_edits_of_one_change_keep_their_rows(scratch):
    scratch.store("dev").apply(tasks.start, "a")
    scratch.store("dev").apply(tasks.switch, "b", ["a"])
    assert [what for what, *_ in rows(scratch)] == ["started", "released", "started"]


def test_each_sessions_ticks_fold_until_it_does_something_else(scratch):
    def tick(name, item):
        for status in ("in_progress", "completed"):
            scratch.store(name, name).apply(todos.move, name, item, status)

    for name in ("one", "two"):
        scratch.write_session(name, items("pending", "pending", "pending"))
        tick(name, "1")
    scratch.store("two", "two").apply(tasks.comment, "a", "Half way")
    looked = clock.now()
    tick("one", "2")
    tick("two", "2")
    assert [what for what, *_ in rows(scratch)] == [
        'completed "Step 2", and 1 earlier TODO edit',
        'completed "Step 2", and 3 earlier TODO edits',
        "commented",
        'completed "Step 1", and 1 earlier TODO edit',
    ]
    assert len(rows(scratch, looked)) == 5


def test_an_import_is_one_row_however_large(scratch):
    before = take_snapshot(scratch.store().reader)
    issues = [{"number": n, "title": "T", "createdAt": clock.iso(clock.at(n))} for n in range(400)]
    bring(scratch, issues, "issues.json")
    assert [what for what, *_ in rows(scratch)] == ["imported 400 tasks from issues.json"]
    after = take_snapshot(scratch.store().reader)
    seen = [activity.of_event(event, clock.now()) for event in events.between(before, after)]
    assert activity.unlogged(seen, after.recent) == []


def test_an_edit_larger_than_the_feed_is_not_miscounted(scratch):
    keys = [f"t{n}" for n in range(320)]
    to_each(scratch.write(*map(task, keys)), keys, tasks.close)
    assert [what for what, *_ in rows(scratch)] == ["closed · at least 300 tasks"]
