"""Looks after the submodules of a worker's workspace."""

import shutil
from pathlib import Path

from oa_tui.core.base.checkouts import checkout_of
from oa_tui.core.base.errors import io_errors
from oa_tui.core.git import submodules
from oa_tui.core.git.repo import Repo
from oa_tui.core.work import leftovers


def drop_foreign(workspace: Repo) -> None:
    """Empties each submodule whose git folder is not the one that we made for it.

    A sandboxed worker could have written its settings, and our git would run what they name.
    """
    for folder in submodules.folders(workspace).values():
        found = checkout_of(folder) if (folder / ".git").is_file() else None
        is_ours = found and found.private.is_relative_to(workspace.git_folder() / "modules")
        if is_ours and workspace.at(folder).ask("rev-parse", "--show-toplevel") == str(folder):
            drop_foreign(workspace.at(folder))
        else:
            _empty(folder)


def uncommitted(workspace: Repo) -> list[str]:
    """Lists the files that are new or changed in the submodules."""
    found: list[str] = []
    for name, folder in submodules.folders(workspace).items():
        if submodules.is_checked_out(folder):
            module = workspace.at(folder)
            found += (f"{name}/{n}" for n in (*leftovers.uncommitted(module), *uncommitted(module)))
        else:
            found += (f"{name}/{path.name}" for path in folder.iterdir())
    return found


def put_back(home: Repo, workspace: Repo) -> None:
    """Returns each submodule to the commit that the workspace records, with no edits."""
    for name, folder in submodules.folders(workspace).items():
        if not submodules.is_checked_out(folder):
            _empty(folder)
            continue
        commit = workspace.run("rev-parse", f":0:{name}")
        module, source = workspace.at(folder), home.at(home.top() / name)
        if module.ask("cat-file", "-e", commit) is None:
            module.attempt(
                "fetch", "--quiet", "--no-recurse-submodules", str(source.folder), commit
            )
        module.run("checkout", "--quiet", "--force", "--detach", commit)
        module.run("clean", "--quiet", "-ffd")
        if submodules.is_checked_out(source.folder):
            put_back(source, module)


def keep_commits(home: Repo, workspace: Repo, branch: str) -> None:
    """Copies a worker's commits in a submodule to the project's own, to outlast the worktree."""
    for name, folder in submodules.folders(workspace).items():
        module, source = workspace.at(folder), home.at(home.top() / name)
        if submodules.is_checked_out(folder) and submodules.is_checked_out(source.folder):
            if source.ask("cat-file", "-e", module.run("rev-parse", "HEAD")) is None:
                options = ("--quiet", "--no-tags", "--no-recurse-submodules")
                source.run("fetch", *options, str(folder), f"+HEAD:refs/oa/{branch}")
            keep_commits(source, module, branch)


def _empty(folder: Path) -> None:
    with io_errors("empty", folder):
        shutil.rmtree(folder)
        folder.mkdir()
