"""Stopping `oa approve` at each stage of a merge, and approving again."""

import json
import os
from itertools import cycle, product
from signal import SIGINT, SIGKILL

import pytest

from tests.core.git.merges import (
    Pause,
    assert_edits_kept,
    assert_merged_once,
    assert_nothing_left,
    hook,
    running,
    state,
    waiting_merge,
    write,
)
from tests.core.workers.crew import eventually, is_running, refusal
from tests.support import STRESS

HOOKS = ["pre-commit", "commit-msg", "post-merge"]
FAST_FORWARD = ["writing the files", "prepared", "committed"]


def signals_at(*moments):
    """The two signals take turns. Under stress, each moment gets both."""
    signals = (SIGKILL, SIGINT)
    cases = product(moments, signals) if STRESS else zip(moments, cycle(signals))
    return pytest.mark.parametrize(("moment", "signal"), list(cases))


@pytest.fixture
def crew(scratch):
    return waiting_merge(scratch)


@pytest.fixture
def pause(tmp_path):
    pause = Pause(tmp_path)
    yield pause
    pause.resume()


def pause_at(scratch, pause, moment):
    if moment in HOOKS:
        hook(scratch, moment, pause.script)
    elif moment in ("prepared", "committed"):
        about_main = f'[ "$1" = {moment} ] && grep -q refs/heads/main'
        hook(scratch, "reference-transaction", f"if {about_main}; then {pause.script}; fi")
    else:
        # Git filters z.last after it has written the other files. Only the user's .git is a folder.
        place = {"writing the files": "-d", "making the worktree": "-f"}[moment]
        hook(scratch, "slow", f"if [ {place} .git ]; then {pause.script}; fi; cat")
        write(scratch.root, {".git/info/attributes": "z.last filter=slow\n"})
        scratch.git("config", "filter.slow.smudge", f"'{scratch.root}/.git/hooks/slow'")


def approving(crew):
    return running(crew.scratch, "approve", crew.pending[0]["id"])


def kill_everything(crew, pause, moment):
    """Kill oa and all that it started, as a power cut would."""
    pause_at(crew.scratch, pause, moment)
    with approving(crew) as process:
        group = pause.wait()
        for each in dict.fromkeys([process.pid, group]):
            os.killpg(each, SIGKILL)
    eventually(lambda: not is_running(group))


@signals_at("making the worktree", "pre-commit", "commit-msg")
def test_a_stop_before_the_fast_forward_changes_nothing(crew, scratch, pause, moment, signal):
    pause_at(scratch, pause, moment)
    before = state(scratch)
    with approving(crew) as process:
        pause.wait()
        os.killpg(process.pid, signal)
        assert process.wait() != 0
    assert state(scratch) == before
    if signal == SIGINT:
        assert_nothing_left(scratch)
    crew.approve()
    assert_merged_once(crew)


@signals_at(*FAST_FORWARD, "post-merge")
def test_a_fast_forward_that_has_begun_finishes_without_oa(crew, scratch, pause, moment, signal):
    pause_at(scratch, pause, moment)
    with approving(crew) as process:
        group = pause.wait()
        os.killpg(process.pid, signal)
        pause.resume()
        process.wait()
    eventually(lambda: not is_running(group))
    assert scratch.git("show", "main:z.last") == "theirs"
    assert_edits_kept(scratch)
    crew.approve()
    assert_merged_once(crew)


def test_git_left_running_by_a_killed_oa_does_not_disturb_the_repeat(crew, scratch, pause):
    pause_at(scratch, pause, "pre-commit")
    with approving(crew) as process:
        group = pause.wait()
        process.kill()
    crew.approve()
    pause.resume()
    eventually(lambda: not group_exists(group))
    assert_merged_once(crew)


def group_exists(group):
    listing = os.popen("ps -A -o pgid= -o stat=").read().splitlines()
    return any(int(pgid) == group and stat[0] != "Z" for pgid, stat in map(str.split, listing))


@pytest.mark.parametrize("moment", FAST_FORWARD)
def test_a_fast_forward_that_was_itself_killed_is_repeated(crew, pause, moment):
    kill_everything(crew, pause, moment)
    crew.approve()
    assert_merged_once(crew)


def test_the_repeat_works_after_the_user_removed_the_lock_as_git_advises(crew, pause):
    kill_everything(crew, pause, "writing the files")
    (crew.root / ".git/index.lock").unlink()
    write(crew.root, {"z.last": ""})  # Created, and never filled.
    crew.approve()
    assert_merged_once(crew)


def test_an_edit_made_after_the_kill_is_kept(crew, scratch, pause):
    kill_everything(crew, pause, "writing the files")
    write(crew.root, {"app.py": "their"})
    assert refusal(crew.approve)["check"] == "local_changes"
    assert (crew.root / "app.py").read_text() == "their"
    assert (crew.root / "gone.py").exists() and not (crew.root / "lib").exists()
    assert_nothing_left(scratch)


def test_a_checkout_that_moved_on_after_the_kill_is_left_alone(crew, scratch, pause):
    kill_everything(crew, pause, "writing the files")
    (crew.root / ".git/index.lock").unlink()
    scratch.git("switch", "-qc", "mine")
    scratch.git("add", "lib")
    scratch.git("commit", "-qm", "Mine now", "lib")
    files = state(scratch)[1:]
    crew.approve()
    assert state(scratch)[1:] == files


def test_oa_puts_the_files_back_if_only_the_fast_forward_dies(crew, scratch, pause):
    pause_at(scratch, pause, "writing the files")
    before = state(scratch)
    with approving(crew) as process:
        os.kill(pause.wait(), SIGKILL)
        assert "cut short" in json.load(process.stdout)["reason"]
    assert state(scratch) == before
    assert_nothing_left(scratch)
