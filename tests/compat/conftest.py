import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import Scratch

VERSIONS = sorted(Path(__file__).parent.glob("v*"))


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def version(request):
    return request.param


@pytest.fixture
def stored(version, tmp_path):
    return restore(version, tmp_path / "stored")


def restore(version, root):
    """Lays a stored project out, in its repository if it was stored with one."""
    scratch = Scratch(root)
    has_repository = (version / "repository.txt").exists()
    if has_repository:
        load_repository(version / "repository.txt", root)
        scratch.git("reset", "--hard")
        for branch in scratch.git("branch", "--list", "task/*").split():
            scratch.git("worktree", "add", branch.replace("task", ".oa-worktrees"), branch)
        shutil.copytree(version / "safe-copy", root / ".git" / "oa")
    if (version / "records").exists():
        restore_records(version, root)
    shutil.copytree(version / "project", scratch.project.folder, dirs_exist_ok=True)
    # Stored as they are, these would hide their folders from our own git.
    for folder in (scratch.project.local, root / ".oa-worktrees"):
        if folder.is_dir():
            (folder / ".gitignore").write_text("*\n")
    return scratch


def restore_records(version, root):
    """Lays out what is kept beside git's records of each worktree, and in the user's home."""
    shutil.copytree(version / "worktrees", root / ".git/worktrees", dirs_exist_ok=True)
    token = root / ".git/oa/clone"
    clone = f"{token.read_text()}-{token.stat().st_ino}"
    shutil.copytree(version / "records", Path.home() / ".local/state/oa/clones" / clone / "board")
    load_repository(version / "origin.txt", origin := root.with_suffix(".git"), "--bare")
    for words in (["remote", "add", "-f", "origin", origin], ["branch", "-u", "origin/main"]):
        Scratch(root).git(*words)


def load_repository(exported, folder, *options):
    """Makes a repository from the output of `git fast-export`."""
    subprocess.run(["git", "init", "--quiet", *options, folder], check=True)
    load = ["git", "-C", folder, "fast-import", "--quiet"]
    subprocess.run(load, input=exported.read_bytes(), check=True)
