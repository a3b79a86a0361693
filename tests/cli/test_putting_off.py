"""A task that is put off waits, and turns ready by itself when its time comes."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from oa_tui.core.base import clock
from oa_tui.core.store.commands import tasks
from oa_tui.core.tasks.rules import ready
from tests.core.plans.reading import bring
from tests.support import task
from tests.ui.conftest import open_ui  # noqa: F401


def ready_ids(store):
    return [each.id for each in ready.ready(store.board())]


@pytest.mark.parametrize("filler", [0, 400], ids=["small", "indexed"])
def test_it_waits_with_what_it_holds_and_is_ready_then_with_no_write(scratch, monkeypatch, filler):
    done = [task(f"done{n}", status="closed") for n in range(filler)]
    scratch.write(task("a"), task("a.1"), task("b"), *done)
    scratch.oa("update", "a", "--defer", "2h")
    store, stored = scratch.store("aux"), scratch.data
    assert ready_ids(store) == ["b"]
    assert "put off until" in scratch.refused("update", "a.1", "--status", "in_progress")["reason"]
    later = clock.now() + timedelta(hours=3)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert ready_ids(store) == ready_ids(scratch.store()) == ["a", "a.1", "b"]
    assert scratch.data == stored
    assert store.apply(tasks.claim_next).id == "a.1"


def test_one_whose_time_has_come_can_be_claimed(scratch):
    scratch.write(task("a", deferUntil="2020-01-01T00:00:00.000Z"))
    assert scratch.oa("next")["id"] == "a" and "deferUntil" not in scratch.tasks["a"]


@pytest.mark.parametrize("kind", [{"issue_type": "task", "status": "deferred"}, {"key": "a"}])
def test_an_import_puts_a_task_off(scratch, kind):
    bring(scratch, [{"id": "a", "title": "A", "defer_until": "2099-01-01T00:00:00Z", **kind}])
    (stored,) = scratch.tasks.values()
    assert (stored["status"], stored["deferUntil"]) == ("open", "2099-01-01T00:00:00.000Z")
    assert scratch.oa("ready") == []


@pytest.mark.parametrize(
    ("task_id", "when", "cause"),
    [
        ("a", "01/02/2099", "is not a length"),
        ("a", "2020-01-01", "has come"),
        ("b", "1d", "progress"),
    ],
)
def test_a_time_that_is_unclear_or_past_or_a_started_task_is_refused(scratch, task_id, when, cause):
    scratch.write(task("a"), task("b", status="in_progress"))
    assert cause in scratch.refused("update", task_id, "--defer", when)["reason"]


@pytest.mark.parametrize(
    ("text", "day"), [("tomorrow", 3), ("Mon", 8), ("tuesday", 9), ("2027-03-20", 20)]
)
def test_a_day_begins_as_this_machines_clock_has_it(monkeypatch, text, day):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "XXX-9")
        time.tzset()
        found = clock.until(text, datetime(2027, 3, 1, 20, tzinfo=UTC))  # Tuesday, there.
    time.tzset()
    assert clock.iso(found) == f"2027-03-{day - 1:02}T15:00:00.000Z"


def test_the_dashboard_puts_it_off_and_brings_it_back(scratch, open_ui):  # noqa: F811
    ui = open_ui(scratch.write(task("a")))
    assert "put off until 2099-01-05" in ui.command("put off").press(*"2099-01-05", "enter")
    ui.command("put off").press("ctrl+u", "enter")
    assert "deferUntil" not in scratch.tasks["a"]
