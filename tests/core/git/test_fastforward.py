"""A move that finds the repository changed, and the recovery from each state that a kill leaves."""

import json

import pytest

from oa_tui.core.git import fastforward
from oa_tui.core.git.fastforward import BranchMove
from oa_tui.core.git.repo import Repo
from tests.core.git.merges import write
from tests.core.workers.crew import refusal


@pytest.fixture
def move(scratch):
    """A move of main, in its checkout, to a commit that adds the file `new`."""
    old = scratch.commit()
    write(scratch.root, {"new": "work"})
    new = scratch.commit()
    scratch.git("reset", "-q", "--hard", old)
    return BranchMove("main", old, new, str(scratch.root))


def run(scratch, move):
    return fastforward.run(Repo(scratch.root), move)


def recover(scratch, move):
    write(scratch.root, {".git/oa-fast-forward.json": json.dumps(move)})
    fastforward.recover(Repo(scratch.root))


def test_a_move_leaves_a_fresh_index_and_says_where_it_began(scratch, move):
    assert run(scratch, move)
    assert (scratch.git("diff-files"), scratch.git("rev-parse", "ORIG_HEAD")) == ("", move.old)


def test_a_crash_of_the_move_is_reported_with_its_cause(scratch, move):
    assert "cut short: TypeError" in refusal(run, scratch, move._replace(checkout=1))["reason"]


def test_a_branch_that_has_been_checked_out_meanwhile_is_not_moved(scratch, move):
    assert not run(scratch, move._replace(checkout=None))
    assert scratch.git("rev-parse", "main") == move.old


def test_a_checkout_that_has_left_the_branch_is_not_touched(scratch, move):
    scratch.git("switch", "-qc", "mine")
    assert not run(scratch, move)
    assert scratch.git("rev-parse", "main") == move.old and not (scratch.root / "new").exists()


def test_a_branch_that_has_moved_meanwhile_stays_where_it_is(scratch, move):
    mine = scratch.commit("Mine")
    scratch.git("switch", "-q", "--detach")
    assert not run(scratch, move._replace(checkout=None))
    assert scratch.git("rev-parse", "main") == mine


def test_a_branch_that_moves_while_the_files_are_written_gets_them_taken_back(scratch, move):
    mine = scratch.git("commit-tree", "-p", "main", "-m", "Mine", "main^{tree}")
    write(scratch.root, {".git/info/attributes": "new filter=racing\n"})
    race = f"git symbolic-ref HEAD refs/heads/mine; git update-ref refs/heads/main {mine}; cat"
    scratch.git("branch", "mine")
    scratch.git("config", "filter.racing.smudge", race)
    scratch.git("update-ref", "ORIG_HEAD", mine)
    assert not run(scratch, move)
    assert scratch.git("rev-parse", "ORIG_HEAD") == mine and not (scratch.root / "new").exists()


def test_the_rebase_of_another_branch_is_no_obstacle(scratch, move):
    scratch.git("switch", "-qc", "mine", move.new)
    scratch.git("rebase", "--exec", "false", "main", check=False)
    assert (scratch.root / ".git/rebase-merge").is_dir()
    assert run(scratch, move._replace(checkout=None))


@pytest.mark.parametrize("checkout", [None, "removed"])
def test_recovery_needs_no_checkout(scratch, move, checkout):
    write(scratch.root, {".git/refs/heads/main.lock": move.new})
    recover(scratch, move._replace(checkout=checkout and str(scratch.root.with_name(checkout))))
    assert not list(scratch.root.glob(".git/refs/heads/*.lock"))


@pytest.mark.parametrize("has_head_lock", [False, True])
@pytest.mark.parametrize("is_ours", [False, True])
def test_recovery_removes_only_our_own_locks(scratch, move, is_ours, has_head_lock):
    locks = {".git/refs/heads/main.lock": move.new if is_ours else move.old}
    write(scratch.root, locks := locks | ({".git/HEAD.lock": ""} if has_head_lock else {}))
    recover(scratch, move)
    assert {(scratch.root / name).exists() for name in locks} == {not is_ours}


def test_recovery_finishes_a_move_whose_branch_has_moved(scratch, move):
    write(scratch.root, {"new": "work"})
    scratch.git("update-ref", "refs/heads/main", move.new)
    recover(scratch, move)
    assert scratch.git("status", "--porcelain") == ""


def test_recovery_keeps_what_the_user_has_staged_since(scratch, move):
    scratch.git("update-ref", "refs/heads/main", move.new)
    write(scratch.root, {"new": "mine"})
    scratch.git("add", "new")
    index = (scratch.root / ".git/index").stat().st_ino
    recover(scratch, move)
    assert scratch.git("show", ":new") == "mine"
    assert (scratch.root / ".git/index").stat().st_ino == index


def test_recovery_leaves_a_checkout_that_is_at_another_commit(scratch, move):
    scratch.commit("Mine")
    recover(scratch, move)
    assert scratch.git("status", "--porcelain") == ""
