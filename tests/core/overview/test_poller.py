"""One thread looks at all the projects that are not open."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from oa_tui.core.overview import poller
from tests.core.store.sync.fleet import eventually


@pytest.fixture
def follow(monkeypatch):
    """Starts to wait for the first news that a function gives, and returns that as a future."""
    monkeypatch.setattr(poller, "TICK", 0.01)
    shared, stop = poller.SharedPoller(), threading.Event()
    with ThreadPoolExecutor(5) as pool:
        yield lambda has_news: pool.submit(next, shared.wakeups(has_news, stop), "stopped")
        stop.set()


def test_a_look_that_hangs_is_not_repeated_and_holds_up_no_other(follow):
    answering, looks = threading.Event(), []
    hung = follow(lambda turn: looks.append(turn) or answering.wait(60))
    eventually(lambda: looks)
    assert follow(lambda turn: turn > looks[0] + 3).result(30) is None
    assert len(looks) == 1 and not hung.done()
    answering.set()
    assert hung.result(30) is None


def test_those_behind_a_look_that_hangs_still_get_that_turn(follow):
    answering, first, second = threading.Event(), [], []

    def hangs_once_both_are_watched(turn):
        first.append(turn)
        return bool(second) and answering.wait(60)

    follow(hangs_once_both_are_watched)
    eventually(lambda: first)
    follow(second.append)
    eventually(lambda: second and second[-1] > first[-1] + 3)
    answering.set()
    assert first[-1] in second


def test_a_look_that_fails_fails_its_own_reader_alone(follow):
    with pytest.raises(ZeroDivisionError):
        follow(lambda turn: 1 / 0).result(30)
    assert follow(lambda turn: True).result(30) is None
