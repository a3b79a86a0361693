import json
import subprocess

import pytest

from oa_tui.core.project.paths import locate
from oa_tui.core.store.commands import config, tasks
from tests.support import OA, Scratch, task


@pytest.fixture
def repo(scratch):
    scratch.write(task("t1")).commit()
    return scratch


@pytest.fixture
def bare(repo, tmp_path):
    repo.git("clone", "--bare", ".", str(tmp_path / "bare.git"))
    return Scratch(tmp_path / "bare.git")


def worktree(repo, name):
    repo.git("worktree", "add", "--detach", str(folder := repo.root.parent / name))
    return Scratch(folder)


def test_siblings_race_for_one_task_on_the_main_checkouts_board(repo):
    siblings = [worktree(repo, name) for name in ("one", "two")]
    racers = [
        subprocess.Popen([OA, "next", "--json"], cwd=sibling.root, stdout=subprocess.PIPE)
        for sibling in siblings
    ]
    results = [json.loads(racer.communicate()[0]) for racer in racers]
    assert [result["id"] for result in results if result] == ["t1"]
    assert repo.tasks["t1"]["status"] == "in_progress"
    assert [sibling.git("status", "--porcelain") for sibling in siblings] == ["", ""]


def test_init_in_a_worktree_makes_the_board_in_the_main_checkout(tmp_path):
    (tmp_path / "plain").mkdir()
    (main := Scratch(tmp_path / "plain")).commit()
    linked = worktree(main, "one")
    assert linked.oa("init")["tasksPath"] == str(main.project.tasks)
    assert locate(linked.root) == main.project


def test_a_board_in_a_subfolder_is_shared_with_its_twin(repo):
    inner = Scratch.create(repo.root / "web")
    repo.commit()
    assert locate(worktree(repo, "one").root / "web") == inner.project


@pytest.mark.parametrize("value", [False, "no"])
def test_a_setting_keeps_worktrees_apart(repo, value):
    linked = worktree(repo, "one")
    repo.store().apply(config.set_value, "shareWorktrees", value)
    linked.oa("close", "t1")
    assert (repo.tasks["t1"]["status"], linked.tasks["t1"]["status"]) == ("open", "closed")


def test_a_bare_repository_keeps_its_first_home(bare):
    first = worktree(bare, "middle")
    first.oa("close", "t1")
    assert worktree(bare, "earlier").oa("ready") == []


def test_the_home_may_be_moved_or_removed(bare):
    first = worktree(bare, "middle")
    first.store().apply(tasks.close, "t1")
    other, moved = worktree(bare, "earlier"), first.root.with_name("moved")
    bare.git("worktree", "move", str(first.root), str(moved))
    assert locate(other.root).root == moved
    bare.git("worktree", "remove", "--force", str(moved))
    assert locate(other.root).root == other.root


def test_a_submodule_keeps_its_own_board(repo, tmp_path):
    (library := Scratch.create(tmp_path / "library")).commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "lib")
    assert locate(repo.root / "lib").root == repo.root / "lib"


def test_an_empty_git_folder_is_no_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "plain").mkdir()
    assert locate(tmp_path / "plain").root == tmp_path / "plain"
