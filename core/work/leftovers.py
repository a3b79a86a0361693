"""Finds what someone has made in a worktree, and a landing would not take along."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.base.files import disk
from oa_tui.core.git import setupfiles, submodules
from oa_tui.core.git.repo import Repo

_TOOL_CACHES = r"(__pycache__|\.(mypy|pytest|ruff)_cache|node_modules/\.(cache|vite[\w-]*))/"
"""What tools make by themselves, and make again."""
_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
"""A package manager writes one of these in `node_modules` when it has finished."""


@cache
def _caches() -> re.Pattern[str]:
    """Returns the pattern that finds a tool's or an agent's cache in a path."""
    patterns = [_TOOL_CACHES]
    for paths in catalog.ask_each(lambda agent: agent.caches).values():
        patterns += (re.escape(path) + ("" if path.endswith("/") else "$") for path in paths)
    return re.compile(f"(^|/)({'|'.join(patterns)})")


def outside_git(repo: Repo, set_up_ns: int) -> list[str]:
    """Lists the ignored files and the person's private ones that have changed since set-up."""
    own = repo.git_folder()
    lent_names = setupfiles.untouched(repo, own)
    names = (n for n in (*_ignored(repo), *setupfiles.exposed(repo, own)) if n not in lent_names)
    found: list[str] = []
    for name in names:
        path = repo.folder / name
        installed = max(disk.modified_ns(path / record) for record in _INSTALL_RECORDS)
        if path.name == "node_modules" and installed > 0 and not path.is_symlink():
            changed = _changed_since(path, max(installed, set_up_ns))
            made = (each for each in changed if each.name not in _INSTALL_RECORDS)
            found += (str(each.relative_to(repo.folder)) for each in made)
        elif any(_changed_since(path, set_up_ns)):
            found.append(name)
    return found


def _ignored(repo: Repo) -> list[str]:
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    found = dict.fromkeys(n for n in repo.names("ls-files", *options) if not _caches().search(n))
    # Git names a folder that holds only ignored files, and those files too.
    names = [n for n in found if not any(f"{above}/" in found for above in Path(n).parents)]
    for name, folder in submodules.folders(repo).items():
        if submodules.is_checked_out(folder):
            names += (f"{name}/{inner}" for inner in _ignored(submodules.enter(repo, folder)))
    return names


def _changed_since(path: Path, moment_ns: int) -> Iterator[Path]:
    """Yields each file that was written after a moment, and each folder that was moved in."""
    if not os.path.lexists(path):
        return
    status = path.lstat()
    is_new = status.st_ctime_ns > moment_ns
    if path.is_symlink() or not path.is_dir():
        if is_new:
            yield path
    elif is_new and status.st_ctime_ns != status.st_mtime_ns:  # A new entry would move both.
        yield path
    elif os.access(path, os.R_OK | os.X_OK):
        for inner in path.iterdir():
            if not _caches().search(f"{path.name}/{inner.name}{'/' if inner.is_dir() else ''}"):
                yield from _changed_since(inner, moment_ns)


def uncommitted(repo: Repo) -> list[str]:
    """Lists the files that are new or differ from HEAD, less what oa put there."""
    options = ("-z", "--name-only", "--no-renames", "--diff-filter=d", "--ignore-submodules")
    names = repo.names("diff", *options, "HEAD")
    names += repo.names("ls-files", "-z", "--others", "--exclude-standard")
    not_work = setupfiles.not_work(repo, repo.git_folder())
    return [name for name in names if name not in not_work]
