"""The loop, the queue and the throttle that the dashboard's background work runs on."""

import queue
import threading
from functools import partial
from types import SimpleNamespace

import pytest

from oa_tui.ui.live import background

PATIENCE = 30


def test_a_loop_sleeps_until_woken_and_ends_when_stopped():
    steps = queue.SimpleQueue()
    loop = background.Loop("test", lambda: steps.put("step"))
    thread = background.start("test", loop.run)
    steps.get(timeout=PATIENCE)
    loop.wake()
    steps.get(timeout=PATIENCE)
    loop.stop()
    thread.join(PATIENCE)
    assert not thread.is_alive() and steps.empty()


def test_a_wake_during_a_step_is_not_lost():
    def step():
        steps.pop(0)()

    loop = background.Loop("test", step)
    steps = [loop.wake, loop.stop]
    background.start("test", loop.run).join(PATIENCE)
    assert steps == []


def test_stopping_cuts_a_rest_short():
    loop = background.Loop("test", lambda: None)
    assert loop.rest(0)
    loop.stop()
    assert not loop.rest(3600)


def test_a_bug_in_a_step_is_reported():
    crashes = queue.SimpleQueue()
    background.Loop("test", lambda: 1 / 0, crashes.put).start()
    assert isinstance(crashes.get(timeout=PATIENCE), ZeroDivisionError)


def test_jobs_take_turns_and_a_failure_stops_no_other():
    jobs, order = background.JobQueue("test"), []
    jobs.submit(partial(order.append, 1))
    failed = jobs.submit(lambda: 1 / 0)
    jobs.submit(partial(order.append, 2)).result(PATIENCE)
    assert order == [1, 2]
    with pytest.raises(ZeroDivisionError):
        failed.result()


def test_a_burst_shares_one_later_call(monkeypatch):
    calls, delays, clock = [], [], SimpleNamespace(monotonic=lambda: 100.0)

    def timer(delay, _call):
        return SimpleNamespace(start=partial(delays.append, delay))

    monkeypatch.setattr(background, "time", clock)
    monkeypatch.setattr(background, "threading", SimpleNamespace(Timer=timer, Lock=threading.Lock))
    throttle = background.Throttle(2, lambda: calls.append(clock.monotonic()))
    for _ in range(5):
        throttle.soon()
    assert (calls, delays) == ([100], [2])
    clock.monotonic = lambda: 104.0
    throttle.soon()
    throttle.now()
    assert (calls, delays) == ([100, 104, 104], [2])
