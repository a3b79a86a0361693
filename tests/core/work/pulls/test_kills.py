"""oa is killed after each step that changes anything, and the next run carries on."""

import itertools
import os
import shutil
import subprocess

import pytest

from tests.core.work.pulls.steps import hand_in_again
from tests.forges.github import git
from tests.support import OA

_WRAPPER = """#!/bin/sh
'{real}' "$@"; status=$?
case " $* " in *" api "*|*" push "*|*" commit "*|*" update-ref "*|*" fetch "*)
    if [ "$PPID" = "$(cat ~/victim)" ]; then
        echo >> ~/steps
        [ "$(wc -l < ~/steps)" -lt "$KILL_AFTER" ] || kill -9 "$PPID"
    fi
esac
exit $status
"""


@pytest.fixture
def killed(shop, server, home):
    """Runs a command, and kills it after its nth step. Returns whether it had that many."""
    (folder := home / "wrappers").mkdir()
    for name in ("git", "gh"):
        (folder / name).write_text(_WRAPPER.format(real=shutil.which(name)))
        (folder / name).chmod(0o755)

    def run(steps, *words):
        (home / "steps").write_text("")
        variables = {"PATH": f"{folder}:{os.environ['PATH']}", "KILL_AFTER": str(steps)}
        command = ["sh", "-c", 'echo $$ > ~/victim; exec "$@"', "sh", OA, *words]
        done = subprocess.run(
            command, cwd=shop.root, env=os.environ | variables, capture_output=True
        )
        assert done.returncode in (0, -9), done.stderr
        return done.returncode == -9

    return run


def tasks_in_turn(shop):
    """Yields a number from 1, with a task that is handed in and changes a file of its own."""
    for number in itertools.count(1):
        task_id = shop.oa("create", f"Gadget {number}")["id"]
        shop.hand_in(task_id, **{task_id: "1"})
        yield number, task_id


def test_a_killed_accept_leaves_one_pull_request_of_one_commit(shop, hub, killed):
    for steps, task_id in tasks_in_turn(shop):
        was_killed = killed(steps, "review", task_id, "--accept")
        assert (
            shop.oa("review", task_id, "--accept")["pullRequest"]["number"]
            == len(hub.pulls)
            == steps
        )
        assert git(hub.bare, "rev-list", "--count", f"main..task/{task_id}") == "1"
        if not was_killed:
            break
    assert steps > 5


def test_a_killed_second_round_is_pushed_and_answered_once(shop, hub, killed):
    for steps, task_id in tasks_in_turn(shop):
        shop.oa("review", task_id, "--accept")
        thread = hub.pulls[-1].start_thread("Use words")
        shop.oa("review", task_id, "--refresh")
        shop.oa("pr", task_id, "--send")
        hand_in_again(shop, task_id, **{task_id: "one"})
        was_killed = killed(steps, "review", task_id, "--accept")
        shop.oa("review", task_id, "--accept")
        assert git(hub.bare, "rev-list", "--count", f"main..task/{task_id}") == "2"
        assert len(hub.pulls) == steps and len(thread["said"]) == 2 and thread["isResolved"]
        assert hub.tip(f"task/{task_id}") in thread["said"][1]["body"]
        if not was_killed:
            break
    assert steps > 5


def test_a_killed_merge_is_finished_by_the_next(shop, hub, killed):
    for steps, task_id in tasks_in_turn(shop):
        shop.oa("review", task_id, "--accept")
        was_killed = killed(steps, "pr", task_id, "--merge")
        if hub.pulls[-1].state == "OPEN":
            shop.oa("pr", task_id, "--merge")
        shop.oa("review", "--refresh")
        assert (
            shop.tasks[task_id]["commits"] == [hub.tip("main")] == [shop.git("rev-parse", "main")]
        )
        assert shop.status(task_id) == "closed" and not shop.tree(task_id).exists()
        if not was_killed:
            break
    assert steps > 5
