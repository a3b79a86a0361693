"""Decides which files a rule for edits may cover: ordinary ones, inside a task's worktree."""

import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.base import checkouts
from oa_tui.core.git import hooks
from oa_tui.core.git.repo import Repo

_NOT_SETTINGS = {"node_modules", "worktrees"}
"""Large folders that agents keep among their settings."""


def obstacle(paths: Iterable[str], root: Path, top: Path) -> str:
    """Says why no rule covers these files, in the worktree `top` of the project at `root`."""
    home = checkouts.checkout_of(root)
    project_there = top / root.relative_to(home.top) if home else top
    settings = _agents_settings(root) | _agents_settings(project_there)
    names = set(map(_folded, settings))
    # Settings may be links to files with ordinary names, and git's hooks may be in the worktree.
    places = [top / _hooks_folder(root)]
    for folder in {top, project_there}:
        places += folder.glob(".*")
        for name in settings:
            places += [folder / name, *_links_under(folder / name)]
    targets = [Path(_folded(os.path.realpath(place))) for place in places]
    for given in paths:
        path = Path(given)
        if not given.isprintable() or not path.is_relative_to(top):
            return "It is not in the task's worktree."
        if os.path.realpath(given) != given or not _is_ordinary(path):
            return "Its path has a link or `..`, or is no ordinary file's."
        parts = [_folded(part) for part in path.relative_to(top).parts]
        is_named = any(part.startswith(".") or part in names for part in parts)
        if is_named or any(map(Path(_folded(given)).is_relative_to, targets)):
            return "It is hidden, or holds git's or an agent's settings."
    return ""


def _agents_settings(folder: Path) -> set[str]:
    """Names the files, and the topmost folders, in which any agent has settings."""
    answers = catalog.ask_each(lambda agent: agent.settings_files(folder))
    paths = (Path(name) for names in answers.values() for name in names)
    return {path.parts[0] for path in paths if path.parts and path.parts[0] not in ("/", "..")}


def _links_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        yield from filter(Path.is_symlink, (Path(parent, name) for name in (*folders, *files)))
        folders[:] = set(folders) - _NOT_SETTINGS


def _hooks_folder(root: Path) -> Path:
    """Returns git's hooks folder, from the top of the checkout if it is inside that."""
    repo = Repo(root)
    folder, top = hooks.folder_of(repo), repo.top()
    return folder.relative_to(top) if folder.is_relative_to(top) else folder


def _is_ordinary(path: Path) -> bool:
    """Whether a file is new, or is a regular one that has no second name elsewhere."""
    with suppress(OSError):
        status = path.lstat()
        return stat.S_ISREG(status.st_mode) and status.st_nlink == 1
    return not os.path.lexists(path)


def _folded(name: str) -> str:
    """Returns a name as a disk that ignores letter case would compare it."""
    return unicodedata.normalize("NFKC", name).casefold()
