"""Neither tidying nor a worker deletes anything that someone made."""

import subprocess
import sys
import time

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.git.repo import Repo
from oa_tui.core.work import keeping, removing
from oa_tui.core.work.worktree import TaskWorktree
from oa_tui.core.workers.workspace import WorkerWorkspace
from tests.core.dispatch.shop import set_agents
from tests.core.work.doers import by_either
from tests.core.workers.crew import eventually, is_running
from tests.support import OA, Scratch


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


@by_either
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


@by_either
def test_a_folder_that_was_moved_in_is_kept(shop, tree, home):
    (home / "old").mkdir()
    (home / "old/only.txt").write_text("the only copy")
    set_up = next(shop.root.glob(".git/worktrees/*/oa-set-up"))
    time.sleep(0.05)
    set_up.touch()
    time.sleep(0.05)
    (home / "old").rename(tree / "nested")
    shop.oa("review", "a", "--accept")
    assert kept(shop) == {"only.txt": "the only copy"}


def test_of_node_modules_only_what_was_written_after_the_install_is_kept(shop, tree):
    (shop.root / ".git/info/exclude").write_text("node_modules/\n")
    for name in ("lib/index.js", ".package-lock.json", "lib/patched.js", ".cache/built"):
        (tree / "node_modules" / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / "node_modules" / name).write_text("made")
        time.sleep(0.05)
    shop.oa("review", "a", "--accept")
    assert kept(shop) == {"patched.js": "made"}


def test_a_submodules_ignored_files_and_stash_are_not_deleted(shop, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/.gitignore").write_text("*.db\n")
    Scratch(tmp_path / "lib").commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../lib", "lib")
    shop.commit()
    (shop.hand_in("a", new="work") / "lib/notes.db").write_text("made")
    shop.oa("review", "a", "--accept")
    assert kept(shop) == {"notes.db": "made"}
    module = Scratch(shop.hand_in("c", other="work") / "lib")
    (module.root / ".gitignore").write_text("edited")
    module.git("stash")
    assert "a stash" in shop.run("review", "c", "--accept").stderr and module.root.is_dir()


@by_either
def test_a_copied_secret_is_no_work_though_git_no_longer_ignores_it(shop, tree):
    shop.hand_in("c", **{".gitignore": "", ".env": "KEY=edited"})
    assert [file["path"] for file in shop.oa("review", "c")["files"]] == [".gitignore"]
    shop.oa("review", "c", "--accept")
    assert "KEY" not in shop.git("log", "-p", "--all") and kept(shop)[".env"] == "KEY=edited"


@pytest.mark.parametrize("shop", ["worker"], indirect=True)
def test_what_a_worker_left_is_kept_aside_when_an_agent_takes_over(shop, tree):
    for name in ("half", "data.db"):
        (tree / name).write_text("the worker's")
    shop.oa("release", "a")
    done = shop.run("dispatch", "a", "--agent", "plain", "--print")
    assert "are kept for 14 days" in done.stderr and set(kept(shop)) == {"half", "data.db"}
    assert (tree / "new").exists() and not (tree / "half").exists()


def test_worktrees_stay_out_of_git_after_a_clean(shop):
    shop.prepare("a")
    shop.git("clean", "-fdx")
    assert ".oa-worktrees" not in shop.git("status", "--porcelain")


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
@by_either
def test_a_worktree_that_is_locked_or_holds_another_stays(shop, tree, words, said):
    Scratch(tree).git("worktree", *words)
    assert said in shop.run("review", "a", "--accept").stderr
    assert shop.status("a") == "closed" and (tree / "new").exists()


@by_either
def test_a_worktree_in_which_a_server_runs_stays_and_the_server_is_named(shop, tree):
    with subprocess.Popen(["sleep", "100"], cwd=tree / "notes") as server:
        said = shop.run("review", "a", "--accept").stderr
        server.terminate()
    assert f"process {server.pid}" in said and tree.is_dir()


def test_a_server_that_the_agent_started_is_ended(shop, tmux, home):
    server = f"{sys.executable} -c 'import os, time; os.setsid(); time.sleep(100)'"
    serve = f"{server} & echo $! > {home}/pid; echo work > new; {OA} close a; cat"
    set_agents(server=["sh", "-c", serve])
    shop.oa("dispatch", "a", "--agent", "server")
    eventually(lambda: shop.status("a") == "commit_pending")
    shop.oa("review", "a", "--accept")
    assert not is_running((home / "pid").read_text().strip()) and shop.traces == []


def test_a_worker_carries_on_from_an_agents_commits_without_what_was_lent_to_it(shop, tree):
    Scratch(tree).git("add", "new")
    Scratch(tree).git("commit", "-qm", "Work")
    (tree / "data.db").write_text("made")
    opened = WorkerWorkspace(shop.project, "a", "main").open(shop.store().board())
    assert (opened.top / "new").exists() and not (opened.top / ".env").exists()
    assert kept(shop) == {"data.db": "made"}


def test_a_workers_reset_spares_a_worktree_that_an_agent_has_taken_over(shop):
    workspace = WorkerWorkspace(shop.project, "a", "main").open(shop.store().board())
    (shop.prepare("a") / "new").write_text("uncommitted")
    workspace.tidy()
    workspace.remove()
    with pytest.raises(OaError, match="given to an agent"):
        workspace.commit("Work")
    assert (shop.tree("a") / "new").read_text() == "uncommitted"


def test_no_agent_is_given_a_worktree_in_which_a_worker_runs(shop):
    top = WorkerWorkspace(shop.project, "a", "main").open(shop.store().board()).top
    with subprocess.Popen(["sleep", "100"], cwd=top) as worker:
        refusal = shop.refused("dispatch", "a", "--agent", "plain", "--print")
        worker.terminate()
    assert refusal["check"] == "checkout_in_use" and shop.status("a") == "open"


def test_edits_in_a_workers_worktree_are_kept_aside_and_no_link_is_followed(shop, home):
    (shop.root / "folder").mkdir()
    (shop.root / "folder/file").write_text("tracked")
    shop.commit()
    workspace = WorkerWorkspace(shop.project, "a", "main").open(shop.store().board())
    (workspace.top / "shared").write_text("edited")
    (workspace.top / "new").write_text("made")
    workspace.tidy()
    assert kept(shop) == {"shared": "edited", "new": "made"}
    (home / "file").write_text("outside")
    (workspace.top / "link").symlink_to(home)
    keeping.keep_files(Repo(shop.root), "a", workspace.top, ["link/file"])
    assert (home / "file").exists()


def test_a_worker_never_resets_what_an_agent_left_in_its_checkout(shop):
    WorkerWorkspace(shop.project, "a", "main").open(shop.store().board())
    tree = shop.prepare("a")
    (tree / "new").write_text("uncommitted")
    shop.oa("release", "a")
    with pytest.raises(OaError, match="is not committed: new"):
        WorkerWorkspace(shop.project, "a", "main").open(shop.store().board()).tidy()
    assert (shop.tree("a") / "new").read_text() == "uncommitted"


def test_a_worktree_with_edits_is_never_removed(shop):
    tree = shop.prepare("a")
    worktree = TaskWorktree(shop.project, "a", "main")
    fresh = worktree.state(tree).tree
    (tree / "new").write_text("work")
    assert "not merged" in removing.remove(worktree, fresh) and (tree / "new").exists()
