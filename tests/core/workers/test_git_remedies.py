"""Repositories in unusual states: the merge works, or the error says what does."""

import shutil

import pytest

from oa_tui.core.git.repo import Repo
from tests.core.git.merges import waiting_merge
from tests.core.workers.crew import refusal
from tests.support import Scratch


@pytest.fixture
def crew(scratch):
    return waiting_merge(scratch)


@pytest.fixture
def elsewhere(crew, tmp_path):
    """A linked worktree that has main."""
    crew.scratch.git("switch", "-qc", "mine")
    crew.scratch.git("worktree", "add", "-q", str(tmp_path / "elsewhere"), "main")
    return tmp_path / "elsewhere"


def test_a_push_goes_to_the_upstream_whatever_its_name(crew, tmp_path):
    git, remote = crew.scratch.git, Scratch(tmp_path / "remote.git")
    git("init", "-q", "--bare", str(remote.root))
    git("remote", "add", "hub", str(remote.root))
    git("push", "-qu", "hub", "main:trunk")
    crew.configure(allowPush=True)
    crew.agree()
    crew.approve()
    branches = remote.git("branch", "--format=%(refname:short) %(objectname)")
    assert branches == f"trunk {git('rev-parse', 'main')}"


@pytest.mark.parametrize("emptied", [False, True])
def test_a_deleted_worktree_on_main_is_not_in_the_way(crew, elsewhere, emptied):
    shutil.rmtree(elsewhere)
    if emptied:
        elsewhere.mkdir()
    crew.approve()
    assert crew.scratch.git("show", "main:app.py") == "theirs"


def test_a_missing_worktree_that_is_locked_gets_a_remedy(crew, elsewhere):
    crew.scratch.git("worktree", "lock", str(elsewhere))
    shutil.rmtree(elsewhere)
    assert f"git worktree unlock {elsewhere}" in refusal(crew.approve)["remediation"]
    assert crew.scratch.git("show", "main:app.py") == "base"


def test_a_repository_that_git_distrusts_gets_gits_own_remedy(crew):
    repo = Repo(crew.root, variables={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
    remedy = refusal(repo.require)["remediation"]
    assert f"safe.directory {crew.root}" in remedy and "git init" not in remedy


def test_without_git_the_remedy_is_to_install_it(crew, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "installed" in refusal(Repo(crew.root).require)["remediation"]
