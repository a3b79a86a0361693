"""Projects that are not open are looked at in turns, and none holds up another."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from oa_tui.core.overview import watch
from oa_tui.core.overview.sessions import SessionWatch
from oa_tui.core.store.reader import Reader
from tests.core.store.sync.fleet import eventually


@pytest.fixture
def feeds(scratch, monkeypatch):
    monkeypatch.setattr(watch, "TURN", 0.01)
    return [watch.Feed(Reader(scratch.store("dev").project)) for _ in range(2)]


@pytest.fixture
def follow():
    """Starts to wait for a feed's first two wakeups, and returns them as a future."""
    stop = threading.Event()
    with ThreadPoolExecutor(5) as pool:
        yield lambda feed, on_look: pool.submit(list, islice(feed.quiet_wakeups(stop, on_look), 2))
        stop.set()


def test_a_look_that_hangs_is_not_repeated_and_holds_up_no_other(feeds, follow):
    slow, other = feeds
    looks = []
    with slow.reader.shared(SessionWatch):  # Its look has to wait for this.
        hung = follow(slow, lambda: looks.append(None))
        eventually(watch._ONE_AT_A_TIME.locked)
        assert len(follow(other, list).result(30)) == 2
        assert len(looks) == 1 and not hung.done()
    assert len(hung.result(30)) == 2


def test_a_look_that_fails_fails_its_own_reader_alone(feeds, follow, monkeypatch):
    broken, other = feeds
    monkeypatch.setattr(broken.reader, "shared", lambda _make: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        follow(broken, list).result(30)
    assert not watch._ONE_AT_A_TIME.locked()
    assert len(follow(other, list).result(30)) == 2
