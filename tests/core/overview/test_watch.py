import queue
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import islice

import pytest

from oa_tui.core.base.files import notices
from oa_tui.core.overview import watch
from oa_tui.core.overview.watch import Feed
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.reader import Reader
from tests.support import Scratch, items, line, task


def names(events):
    return [f"{event.type} {event.id}" for event in events or ()]


@pytest.fixture
def feed(scratch, monkeypatch):
    monkeypatch.setattr(watch, "GRACE", 3600)
    scratch.write(task("a"), task("b")).write_session("s", items("pending"))
    return Feed(Reader(scratch.project))


def test_a_poll_with_nothing_new_says_so(feed):
    assert feed.poll() is None


def test_a_board_saved_in_place_never_shows_half_written(scratch, feed):
    data = scratch.data.replace(b"Task b", b"Edited")
    for size in (0, 30, data.index(b"\n"), data.index(b"\n") + 1, len(data) - 9):
        scratch.project.tasks.write_bytes(data[:size])
        assert feed.poll() is None
    scratch.project.tasks.write_bytes(data)
    assert names(feed.poll()) == ["task.updated b"]


@pytest.mark.parametrize("name", ["local/todos/s.json", "local/todos/new.json", "project.json"])
def test_other_half_written_files_keep_their_last_good_version_for_a_while(
    scratch, feed, monkeypatch, name
):
    (scratch.project.folder / name).write_text('{"todos": [{"con')
    assert feed.poll() is None
    monkeypatch.setattr(watch, "GRACE", 0)
    feed.poll()
    assert [problem.file for problem in feed.snapshot.problems] == [name]


def test_a_board_that_stays_cut_short_is_believed(scratch, feed, monkeypatch):
    scratch.write_bytes(scratch.data[:-9])
    assert feed.poll() is None
    monkeypatch.setattr(watch, "GRACE", 0)
    assert names(feed.poll()) == ["task.deleted b"]
    assert [problem.line for problem in feed.snapshot.problems] == [2]


def test_a_deletion_of_our_own_shows_at_once(scratch, feed):
    scratch.store().apply(lambda draft: draft.remove("b"))
    assert names(feed.poll(trust=True)) == ["task.deleted b"]


@contextmanager
def following(scratch):
    """Yields a function that waits for the next event."""
    feed, stop, seen = Feed(Reader(scratch.project)), threading.Event(), queue.Queue()
    thread = threading.Thread(target=lambda: [*map(seen.put, feed.follow(stop))], daemon=True)
    thread.start()
    try:
        yield lambda: names([seen.get(timeout=30)])[0]
    finally:
        stop.set()
        thread.join(30)
    assert not thread.is_alive()
    assert seen.empty()


def silent(_, stop):
    while not stop.wait(0.05):
        yield False


def out_of_watches(*_):
    raise OSError("OS file watch limit reached")


def test_a_folder_whose_path_is_not_utf8_still_gets_its_ticks(tmp_path):
    assert next(notices.listen([tmp_path / "caf\udce9"], threading.Event())) is False


LEFT_LISTENING = """
import sys, threading
from pathlib import Path
from oa_tui.core.base.files import notices

def listen():
    for _ in notices.listen([Path(sys.argv[1])], threading.Event()):
        listening.set()

class SlowToGo:
    def __del__(self, sleep=__import__("time").sleep):
        sleep(0.2)  # The watcher wakes several times while Python is shutting down.

listening = threading.Event()
threading.Thread(target=listen, daemon=True).start()
listening.wait()
sys.slow = SlowToGo()
"""


def test_a_program_exits_cleanly_while_a_thread_is_still_listening(tmp_path):
    command = [sys.executable, "-c", LEFT_LISTENING, tmp_path]
    done = subprocess.run(command, capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_write_is_noticed_and_a_read_is_not(scratch):
    scratch.write(task("a"))
    heard = notices.listen([scratch.project.folder], stop := threading.Event())
    assert next(heard) is False
    scratch.project.tasks.read_bytes()
    assert next(heard) is False
    scratch.write(task("b"))
    assert any(islice(heard, 20))
    stop.set()
    assert list(heard) == []


@pytest.mark.parametrize("watcher", [notices._source, silent, out_of_watches])
def test_every_kind_of_write_arrives_whatever_the_watcher_does(scratch, monkeypatch, watcher):
    monkeypatch.setattr(notices, "_source", watcher)
    monkeypatch.setattr(watch, "_IDLE_FULL_SCAN", 0.3)
    with following(scratch.write(task("a"))) as next_event:
        for priority in (0, 1, 3):
            scratch.write(task("a", priority=priority))
            assert next_event() == "task.updated a"
        with scratch.project.tasks.open("a") as file:
            file.write(line(task("b")) + "\n")
        assert next_event() == "task.created b"
        scratch.store().apply(tasks.close, "b")
        assert next_event() == "task.updated b"
        for status in ("pending", "in_progress"):
            scratch.write_session("s", items(status))
            assert next_event() == "todo.updated s"


def test_the_folder_may_come_late_go_and_come_back(tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "GRACE", 0.1)
    scratch = Scratch(tmp_path)
    with following(scratch) as next_event:
        for id in "ab":
            Scratch.create(tmp_path).write(task(id))
            assert next_event() == f"task.created {id}"
            scratch.write(task(id, priority=0))
            assert next_event() == f"task.updated {id}"
            shutil.rmtree(scratch.project.folder)
            assert next_event() == f"task.deleted {id}"
