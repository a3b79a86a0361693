"""The default branch that a new project records."""

import pytest

from tests.core.agents.cli import oa
from tests.support import Scratch


def recorded(repo):
    oa(repo.root, "init")
    return repo.store().reader.config().default_branch


@pytest.mark.parametrize(
    ("branches", "expected"),
    [
        (["master"], "master"),
        (["master", "fix-cart"], "master"),
        (["main", "master"], "master"),
        (["develop"], "develop"),
    ],
)
def test_it_is_the_repositorys_own(tmp_path, branches, expected):
    repo = Scratch(tmp_path)
    repo.git("init", "-b", branches[0])
    repo.commit()
    for branch in branches[1:]:
        repo.git("switch", "-c", branch)
    assert recorded(repo) == expected


def test_before_the_first_commit_it_is_the_current_branch(tmp_path):
    repo = Scratch(tmp_path)
    repo.git("init", "-b", "master")
    assert recorded(repo) == "master"


def test_in_a_clone_it_is_the_remotes(tmp_path):
    origin = Scratch(tmp_path)
    origin.git("init", "-b", "stable")
    origin.commit()
    origin.git("clone", ".", "clone")
    clone = Scratch(tmp_path / "clone")
    clone.git("switch", "-c", "main")
    assert recorded(clone) == "stable"


def test_with_no_repository_it_is_main(tmp_path):
    assert recorded(Scratch(tmp_path)) == "main"
