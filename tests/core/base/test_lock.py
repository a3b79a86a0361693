import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from oa_tui.core.base.files import lock
from oa_tui.core.store.commands import tasks
from tests.core.boards import refusal
from tests.core.processes import spawn
from tests.support import task


def test_a_holder_that_hangs_delays_writers_for_a_bounded_time_and_readers_not_at_all(scratch):
    def hang(draft):
        tasks.close(draft, "a")
        os.kill(os.getpid(), signal.SIGSTOP)

    store = scratch.write(task("a")).store(wait=0.1)
    holder = spawn(lambda: store.apply(hang))
    try:
        os.waitpid(holder.pid, os.WUNTRACED)
        error = refusal(store, tasks.start, "a")
        assert (error.error, error.check) == ("timeout", "lock")
        assert store.board().task("a").status == "open"
    finally:
        os.kill(holder.pid, signal.SIGKILL)
        holder()
    assert store.apply(tasks.start, "a").status == "in_progress"


def test_threads_that_share_a_store_take_turns(scratch):
    store = scratch.write(task("a")).store()
    labels = [f"l{n}" for n in range(20)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda label: store.apply(tasks.relabel, "a", [label]), labels))
    assert sorted(scratch.tasks["a"]["labels"]) == sorted(labels)


@pytest.mark.parametrize("value", ["soon", "-1", "nan", "inf"])
def test_a_wait_that_has_no_bound_is_refused(scratch, monkeypatch, value):
    monkeypatch.setenv("OA_LOCK_TIMEOUT", value)
    assert "OA_LOCK_TIMEOUT" in refusal(scratch.store(), tasks.create, {"title": "New"}).reason


def test_a_passing_lock_leaves_no_file_and_is_still_held_by_one_at_a_time(tmp_path):
    inside, seen = [], set()

    def take_turns():
        for _ in range(200):
            with lock.passing(tmp_path / "a.lock", 60):
                inside.append(1)
                time.sleep(0)
                seen.add(len(inside))
                inside.pop()

    with ThreadPoolExecutor(4) as threads:
        for turn in [threads.submit(take_turns) for _ in range(4)]:
            turn.result()
    assert seen == {1} and not (tmp_path / "a.lock").exists()
