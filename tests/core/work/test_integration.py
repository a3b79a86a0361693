"""A merge beside a remote, a branch that moves, and work that has landed already."""

import pytest

from oa_tui.core.base import authority
from oa_tui.core.base.files import lock
from oa_tui.core.work import integration
from tests.core.git.merges import commit_on, hook, tip, write
from tests.core.workers.crew import refusal
from tests.trust.outside import add_remote


@pytest.fixture
def remote(repo, tmp_path):
    return add_remote(repo, tmp_path / "remote.git")


def teammate_pushes(repo, name):
    theirs = commit_on(repo, "main", name)
    repo.git("push", "-q", "origin", f"{theirs}:main")
    return theirs


def merge(repo, commit="work", branch="main", **options):
    """Returns the warnings."""
    said = []
    integration.run(
        repo.project, integration.Merge(commit, branch, "It", warn=said.append, **options)
    )
    return said


def test_a_missing_branch_is_named(repo):
    assert "no branch gone" in refusal(merge, repo, branch="gone")["reason"]


def test_an_option_or_an_unprintable_name_never_reaches_git(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    for name in ("missing", "--odd", "\todd"):
        assert "There is no commit" in refusal(merge, repo, name)["reason"]
    assert "missing^" in trace.read_text() and "odd^" not in trace.read_text()


def test_work_that_is_merged_is_not_tested_or_merged_again(repo):
    repo.git("merge", "-q", "work")
    tested = []
    merge(repo, check=tested.append)
    assert (tested, tip(repo)) == ([], repo.git("rev-parse", "work"))


def test_a_merge_that_fails_without_a_conflict_gives_gits_words(repo):
    hook(repo, "pre-merge-commit", "echo not today; exit 1")
    assert "not today" in refusal(merge, repo)["reason"]


def test_a_conflict_is_named(repo):
    repo.git("merge", "-q", commit_on(repo, "main", "new", "mine"))
    assert refusal(merge, repo)["conflicts"] == ["new"]


def test_one_commit_is_judged_by_its_own_changes_and_a_merge_by_all(repo):
    work = commit_on(repo, commit_on(repo, "main", ".openagents/extra"), "new")
    repo.commit("Meanwhile")
    repo.git("merge", "-q", commit_on(repo, "main", ".openagents/extra"))
    assert refusal(merge, repo, work)["check"] == "board_would_change"
    merge(repo, work, as_one_commit=True)
    assert (repo.root / "new").exists()


def test_set_up_runs_for_a_commit_only_if_there_are_hooks(repo):
    readied = []
    merge(repo, as_one_commit=True, set_up=readied.append)
    assert readied == []
    hook(repo, "pre-commit", "true")
    merge(repo, commit_on(repo, "main", "more"), as_one_commit=True, set_up=readied.append)
    assert len(readied) == 1


def test_what_a_killed_merge_left_is_removed_as_far_as_it_can_be(repo):
    left = authority.to_write(repo.root, "merges")
    write(left, {"stray": "", "tree/file": ""})
    integration.clear_up(repo.project)
    assert not (left / "tree").exists()


@pytest.mark.parametrize("is_set", [True, False])
def test_the_wait_for_another_merge_is_its_own_unless_one_is_set(repo, monkeypatch, is_set):
    def merge_meanwhile(_tree):
        # The wait that must not be used is None, which fails at once.
        monkeypatch.setattr(integration, "_TURN_SECONDS", None if is_set else 0)
        monkeypatch.setattr(lock, "DEFAULT_WAIT", None)
        if is_set:
            monkeypatch.setenv("OA_LOCK_TIMEOUT", "0")
        integration.clear_up(repo.project)

    assert "another merge" in refusal(merge, repo, check=merge_meanwhile)["reason"]


def test_the_post_merge_hook_runs_in_the_checkout(repo):
    hook(repo, "post-merge", "touch ran")
    merge(repo)
    assert (repo.root / "ran").exists()


def test_a_failed_fetch_is_a_warning(repo, remote):
    remote.root.rename(remote.root.with_name("gone"))
    (warning,) = merge(repo)
    assert "could not be fetched" in warning and (repo.root / "new").exists()


def test_a_branch_that_is_behind_is_brought_up_to_date_and_not_pushed_unasked(repo, remote):
    theirs = teammate_pushes(repo, "theirs")
    assert merge(repo) == []
    assert repo.git("rev-parse", "main^1") == tip(remote) == theirs


@pytest.mark.parametrize("builds_on_it", [False, True])
def test_an_upstream_that_changes_the_board_stops_a_push_and_work_that_needs_it(
    repo, remote, builds_on_it
):
    theirs = teammate_pushes(repo, ".openagents/extra")
    work = commit_on(repo, theirs, "new") if builds_on_it else "work"
    assert refusal(merge, repo, work, push=not builds_on_it)["check"] == "behind_upstream"


def test_other_work_lands_beside_an_upstream_that_changes_the_board(repo, remote):
    before = tip(repo)
    teammate_pushes(repo, ".openagents/extra")
    merge(repo)
    assert repo.git("rev-parse", "main^1") == before


def test_with_no_remote_there_is_nothing_to_push_or_to_say(repo):
    assert merge(repo, push=True) == [] and (repo.root / "new").exists()


def test_a_push_goes_to_the_upstream_whatever_its_names(repo, remote):
    repo.git("remote", "rename", "origin", "team")
    repo.git("push", "-qu", "team", "main:trunk")
    assert merge(repo, push=True) == []
    assert remote.git("rev-parse", "trunk") == tip(repo) != tip(remote)


def test_a_branch_with_no_upstream_or_checkout_is_pushed_to_origin(repo, remote):
    repo.git("branch", "--unset-upstream")
    repo.git("switch", "-qc", "mine")
    merge(repo, push=True)
    assert remote.git("show", "main:new") == "work"


def test_nothing_is_pushed_that_an_edit_would_keep_from_landing(repo, remote):
    write(repo.root, {"new": "mine"})
    assert refusal(merge, repo, push=True)["check"] == "local_changes"
    assert tip(remote) == tip(repo)


def test_nothing_is_pushed_from_a_branch_that_moved_during_the_tests(repo, remote):
    before, mine = tip(repo), commit_on(repo, "main", "mine")
    (warning,) = merge(repo, push=True, check=lambda _: repo.git("merge", "-q", mine))
    assert "not pushed" in warning
    assert (tip(remote), repo.git("rev-parse", "main^1")) == (before, mine)


def test_a_persons_own_commit_of_the_work_does_not_become_ours_to_push(repo, remote):
    before = tip(repo)
    repo.git("merge", "-q", "--squash", "work")
    mine = repo.commit("By hand")
    assert merge(repo, as_one_commit=True, push=True) == []
    assert tip(repo) == mine and not (repo.root / ".git/oa-checkout.lock").exists()
    (warning,) = merge(repo, commit_on(repo, "main", "more"), push=True)
    assert "By hand" in warning and tip(remote) == before
