"""`start` and `complete` when they race, and when agents share a checkout."""

import json
from contextlib import ExitStack

import pytest

from tests.core.git.merges import Pause, hook, running, write
from tests.support import OA, STRESS, Scratch, task


@pytest.fixture
def shop(scratch):
    scratch.write(task("a"), task("b")).commit()
    return scratch


@pytest.fixture
def side(shop, tmp_path):
    shop.git("worktree", "add", "-q", "--detach", str(tmp_path / "side"))
    return Scratch(tmp_path / "side")


def together(shop, *commands):
    """The answers of commands that run at the same time."""
    with ExitStack() as stack:
        processes = [stack.enter_context(running(shop, *each.split())) for each in commands]
        return [json.load(process.stdout) for process in processes]


def refused(shop, *arguments):
    before = shop.git("show-ref", "--head"), shop.git("status", "--porcelain", "--branch")
    error = shop.refused(*arguments)
    assert (shop.git("show-ref", "--head"), shop.git("status", "--porcelain", "--branch")) == before
    return error


def committed(shop):
    return shop.git("show", "--name-only", "--format=").split()


@pytest.mark.parametrize("attempt", range(20 if STRESS else 1))
@pytest.mark.parametrize("ids", ["aaa", "ab"])
def test_of_racing_starts_one_wins_and_keeps_its_branch(shop, ids, attempt):
    hook(shop, "post-checkout", "sleep 0.3")
    answers = together(shop, *(f"start {key} --session s{n}" for n, key in enumerate(ids)))
    [winner] = [answer for answer in answers if "error" not in answer]
    assert {each.get("check") for each in answers} <= {None, "already_claimed", "checkout_in_use"}
    assert shop.git("branch").split() == ["main", "*", winner["bookmark"]]
    assert len(shop.git("reflog").splitlines()) == 2
    assert [t["session"] for t in shop.tasks.values() if "session" in t] == [winner["session"]]


def test_a_start_that_is_overtaken_does_not_delete_the_branch(shop, tmp_path, monkeypatch):
    pause = Pause(tmp_path)
    # `git status` calls this, after `start` has seen that the task is free and has no branch.
    hook(shop, "fsmonitor", f"{pause.script}; exit 1")
    shop.git("config", "core.fsmonitor", ".git/hooks/fsmonitor")
    with running(shop, "start", "a", "--session", "slow") as slow:
        pause.wait()
        monkeypatch.setenv("OA_LOCK_TIMEOUT", "0.1")
        quick = shop.run("start", "a", "--session", "quick")
        pause.resume()
        assert sorted([slow.wait(), quick.returncode]) == [0, 1]
    assert shop.git("branch", "--show-current") == shop.tasks["a"]["bookmark"]


def test_racing_completes_make_one_commit(shop):
    shop.oa("start", "a")
    write(shop.root, {"app.py": "work"})
    hook(shop, "pre-commit", "sleep 0.3")
    answers = together(shop, "complete a", "complete a")
    assert [answer["commits"] for answer in answers] == [[shop.git("rev-parse", "task/a")]] * 2
    assert shop.git("rev-list", "--count", "HEAD") == "2"


@pytest.mark.parametrize(
    ("first", "name", "second"),
    [
        ("complete a --as ann", "post-commit", "start b --as ann --session other"),
        ("complete a --as ann", "pre-commit", "complete b --as bob"),
        ("start b --as bob", "post-checkout", "complete a --as ann"),
    ],
)
def test_one_command_at_a_time_runs_git_in_a_checkout(
    shop, tmp_path, monkeypatch, first, name, second
):
    if first.startswith("complete"):
        write(shop.root, {"app.py": "work"})
    pause = Pause(tmp_path)
    hook(shop, name, pause.script)
    with running(shop, *first.split()) as process:
        pause.wait()
        monkeypatch.setenv("OA_LOCK_TIMEOUT", "0.1")
        assert refused(shop, *second.split())["check"] == "checkout_busy"
        shop.oa("create", "The board is not locked")
        pause.resume()
        assert process.wait() == 0


def test_a_hook_that_calls_complete_does_not_wait_for_its_own_caller(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("OA_LOCK_TIMEOUT", "1000")
    write(shop.root, {"app.py": "work"})
    hook(shop, "post-commit", f"'{OA}' complete a --json > '{tmp_path}/said'")
    assert shop.oa("complete", "a")["status"] == "closed"
    assert json.loads((tmp_path / "said").read_text())["check"] == "checkout_busy"


@pytest.mark.parametrize(
    ("first", "second"),
    [("--as ann", "--as bob"), ("--as ann --session 1", "--as ann --session 2"), ("", "")],
)
def test_a_second_agent_is_sent_to_a_worktree(shop, side, first, second):
    shop.oa("start", "a", *first.split())
    error = refused(shop, "start", "b", *second.split())
    assert error["check"] == "checkout_in_use" and "git worktree add" in error["remediation"]
    side.oa("start", "b", *second.split())


@pytest.mark.parametrize("ending", ["complete", "release"])
def test_the_checkout_is_free_once_the_claim_ends(shop, ending):
    shop.oa("start", "a", "--as", "ann")
    shop.oa(ending, "a", "--as", "ann")
    assert shop.oa("start", "b", "--as", "bob")["bookmark"] == "task/b"


def test_a_holder_who_may_have_two_tasks_can_switch_between_them(shop):
    shop.project.agents.write_text('{"ann": {"wipLimit": 2}}')
    for key in "aba":
        shop.oa("start", key, "--as", "ann")
        assert shop.git("branch", "--show-current") == f"task/{key}"


@pytest.mark.parametrize("key", ["a", "b"])
def test_complete_does_not_commit_another_holders_files(shop, key):
    shop.oa("start", "a", "--as", "ann")
    shop.oa("next", "--as", "bob")
    write(shop.root, {"anns.py": "half done"})
    assert refused(shop, "complete", key, "--as", "bob")["check"] == "checkout_in_use"


def test_an_agent_completes_its_task_in_a_new_session(shop):
    shop.oa("start", "a", "--as", "ann", "--session", "1")
    write(shop.root, {"app.py": "work"})
    shop.oa("complete", "a", "--as", "ann", "--session", "2")
    assert committed(shop) == ["app.py"]


@pytest.mark.parametrize("other", ["ann", None])
def test_complete_refuses_when_it_cannot_tell_whose_files_they_are(shop, other):
    if other:
        shop.oa("next", "--as", other)
    write(shop.root, {"app.py": "work"})
    done = shop.run("complete", "b", "--as", "bob")
    assert done.returncode == bool(other)
    assert ("ann may be working" in done.stderr) is bool(other)


def test_a_task_is_completed_where_its_work_is(shop, side):
    side.oa("start", "a", "--as", "ann")
    write(side.root, {"app.py": "work"})
    write(shop.root, {"mine.txt": "the user's"})
    assert str(side.root) in refused(shop, "complete", "a", "--as", "ann")["reason"]
    side.commit()
    assert refused(shop, "complete", "a", "--as", "ann")["check"] == "other_checkout"
    (shop.root / "mine.txt").unlink()
    shop.git("merge", "task/a")
    assert shop.oa("complete", "a", "--as", "ann")["commits"] == [side.git("rev-parse", "HEAD")]


def test_a_worktree_inside_the_checkout_is_not_committed(shop):
    shop.oa("start", "a")
    shop.git("worktree", "add", "-q", "--detach", "bobs")
    assert refused(shop, "complete", "a")["check"] == "nested_repository"


def test_resuming_a_branch_does_not_overwrite_an_ignored_file(shop):
    shop.git("switch", "-qc", "task/a")
    write(shop.root, {".env": "example"})
    shop.commit()
    shop.git("switch", "-q", "main")
    write(shop.root, {".env": "mine", ".git/info/exclude": ".env\n"})
    assert ".env" in refused(shop, "start", "a")["reason"]
    assert (shop.root / ".env").read_text() == "mine"
