"""Keeping a number of agents busy."""

import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import pairwise

from oa_tui.core.dispatch import launchers
from oa_tui.core.dispatch.keeper import Keeper
from oa_tui.core.overview.snapshot import take_snapshot
from tests.core.dispatch.shop import only_on_the_path, set_agents
from tests.core.work.test_base import block_on_unmerged_work
from tests.hooks.standin import standing_in
from tests.support import OA, task
from tests.tmux import eventually


@contextmanager
def keeping(shop, size, agent="plain", *options):
    command = [OA, "dispatch", "--keep", str(size), "--agent", agent, *options]
    with subprocess.Popen(command, cwd=shop.root, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def hears(keeper, words):
    assert any(words in line for line in keeper.stderr)


def started(shop):
    time.sleep(2.5)  # Long enough for it to launch one more, if it wrongly would.
    return sorted(key for key, stored in shop.tasks.items() if stored["status"] != "open")


def test_it_counts_other_agents_leaves_p0_and_pauses_while_reviews_wait(shop, tmux):
    shop.write(task("urgent", priority=0), *(task(name) for name in "abcd"))
    with standing_in(shop) as by_hand, ExitStack() as stack:
        by_hand.prompt()
        keeper = stack.enter_context(keeping(shop, 2))
        hears(keeper, "Gave a")
        assert started(shop) == ["a"]
        assert "Another oa" in shop.run("dispatch", "--keep", "1", "--agent", "plain").stderr
        by_hand.send("Stop")
        hears(keeper, "Gave b")
        shop.oa("close", "a", "b")
        hears(keeper, "Paused, with 2 reviews")
        assert started(shop) == ["a", "b"]
        shop.oa("review", "a", "--accept")
        hears(keeper, "Gave d")
    assert keeper.returncode == 0 and shop.status("urgent") == "open"
    assert len(tmux("list-windows").split("\n")) == 4  # Its own, and those of b, c and d.


def test_a_silent_or_dead_agent_is_not_replaced(shop, tmux):
    old = {"assignee": "codex", "session": "gone", "dispatch": {"agent": "codex"}}
    shop.write(task("slow", status="in_progress", **old), task("a"), task("b"))
    with keeping(shop, 2) as keeper:
        hears(keeper, "Gave a")
        assert started(shop) == ["a", "slow"] and shop.tasks["slow"]["session"] == "gone"


def test_it_stops_after_three_failed_launches(shop, tmux, home):
    set_agents(broken=["sh", "-c", f"echo >> {home}/tries; sleep 1; echo No key; exit 1"])
    done = shop.run("dispatch", "--keep", "1", "--agent", "broken")
    assert done.returncode == 1 and "after 3 failed launches" in done.stderr
    assert "No key" in done.stderr and (home / "tries").read_text() == "\n" * 3
    eventually(lambda: shop.traces == [])
    # Were a task freed first, a fourth launch could begin before the third failure was logged.
    for freed, failed in pairwise(shop.ledger):
        if failed["event"] == "dispatch.failed":
            assert (freed["after"]["status"], freed["change"]) == ("open", failed["change"])


def test_a_task_whose_base_lacks_its_blockers_code_waits_and_ends_no_run(shop, tmux):
    block_on_unmerged_work(shop)
    with keeping(shop, 1) as keeper:
        hears(keeper, "Idle: 1 without a blocker's code")
        shop.oa("create", "Another")
        hears(keeper, "Gave")
    assert keeper.returncode == 0 and shop.status("b") == "open"


def test_a_task_that_was_put_off_is_tried_again_though_the_board_is_as_it_was(
    shop, tmux, monkeypatch
):
    monkeypatch.setattr("oa_tui.core.dispatch.keeper._WAIT_FOR_CODE", 1.5)
    store, stop = block_on_unmerged_work(shop).store(person=True), threading.Event()
    unchanged, said = take_snapshot(store.reader), []

    def say(news):
        said.append(news)
        if news.startswith("Idle"):
            shop.git("merge", "-q", "theirs")
        elif news.startswith("Gave"):
            stop.set()

    (too_late := threading.Timer(30, stop.set)).start()
    Keeper(store, 1, [launchers.find("plain")], say).run(stop, lambda: unchanged)
    too_late.cancel()
    assert said[0].startswith("Put off b") and said[-1].startswith("Gave b")


def test_it_needs_tmux(shop, home, monkeypatch):
    monkeypatch.setenv("PATH", only_on_the_path(home, "git", "sh"))
    assert shop.refused("dispatch", "--keep", "2", "--agent", "plain")["check"] == "tmux"
