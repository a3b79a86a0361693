"""Neither tidying nor a worker deletes anything that someone made."""

import subprocess

import pytest

from oa_tui.core.errors import OaError
from oa_tui.core.git.repo import Repo
from oa_tui.core.work import keeping
from oa_tui.core.work.worktree import TaskWorktree
from oa_tui.core.workers.workspace import Workspace
from tests.support import Scratch


@pytest.fixture
def tree(shop):
    (shop.root / ".gitignore").write_text("notes/\n.env*\n*.db\nnested/\n__pycache__/\n")
    (shop.root / ".worktreeinclude").write_text("notes/\n.env*\n")
    shop.commit()
    (shop.root / "notes").mkdir()
    for name in ("notes/old.md", ".env", ".env.untouched"):
        (shop.root / name).write_text("copied")
    return shop.hand_in("a", new="work")


def kept(shop):
    files = (path for path in shop.root.glob(".git/oa/kept/*/**/*") if path.is_file())
    return {path.name: path.read_text() for path in files}


def test_ignored_files_that_changed_since_set_up_are_kept_and_found(shop, tree):
    (tree / "__pycache__").mkdir()
    for name in ("notes/report.md", ".env", "data.db", "__pycache__/cache"):
        (tree / name).write_text("made")
    said = shop.run("review", "a", "--accept").stderr
    assert kept(shop) == {
        "report.md": "made",
        ".env": "made",
        "data.db": "made",
        "old.md": "copied",
    }
    (place,) = shop.root.glob(".git/oa/kept/*")
    assert str(place) in said and str(place) in shop.oa("review", "a")["warnings"][0]
    assert shop.traces == []


def test_what_was_only_staged_is_kept(shop, tree):
    (tree / "staged").write_text("precious")
    Scratch(tree).git("add", "staged")
    (tree / "staged").unlink()
    shop.oa("review", "a", "--accept")
    assert "precious" in shop.git("log", "-p", "--glob=refs/oa/kept")


def test_what_is_kept_goes_after_its_days(shop, tree, monkeypatch):
    Scratch(tree).commit()
    (tree / "data.db").write_text("made")
    shop.oa("review", "a", "--accept")
    keeping.expire(Repo(shop.root))
    assert kept(shop) and shop.git("for-each-ref", "refs/oa")
    monkeypatch.setattr(keeping, "DAYS", -1)
    keeping.expire(Repo(shop.root))
    assert not kept(shop) and not shop.git("for-each-ref", "refs/oa")


@pytest.mark.parametrize(
    ("words", "said"),
    [(["lock", "."], "it is locked"), (["add", "--detach", "nested"], "another worktree")],
)
def test_a_worktree_that_is_locked_or_holds_another_stays(shop, tree, words, said):
    Scratch(tree).git("worktree", *words)
    assert said in shop.run("review", "a", "--accept").stderr
    assert shop.status("a") == "closed" and (tree / "new").exists()


def test_a_worktree_in_which_a_server_runs_stays_and_the_server_is_named(shop, tree):
    with subprocess.Popen(["sleep", "100"], cwd=tree / "notes") as server:
        said = shop.run("review", "a", "--accept").stderr
        server.terminate()
    assert f"process {server.pid}" in said and tree.is_dir()


def test_a_worker_never_resets_what_an_agent_left_in_its_checkout(shop):
    Workspace(shop.project, "a", "main").open()
    tree = shop.prepare("a")
    (tree / "new").write_text("uncommitted")
    shop.oa("release", "a")
    with pytest.raises(OaError, match="may hold someone else's work"):
        Workspace(shop.project, "a", "main").open().tidy()
    assert (shop.tree("a") / "new").read_text() == "uncommitted"


def test_a_worktree_with_edits_is_never_removed(shop):
    tree = shop.prepare("a")
    worktree = TaskWorktree(shop.project, "a", "main")
    fresh = worktree.state(tree).tree
    (tree / "new").write_text("work")
    assert "not merged" in worktree.remove(fresh) and (tree / "new").exists()
