"""Chooses what a sandboxed worker sees of the project beyond its own workspace.

That is the board and git's history. The person's checkout, `local/` and git's settings, which can
hold keys, prompts and tokens, stay hidden.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.checkouts import checkout_of
from oa_tui.core.git.repo import Repo
from oa_tui.core.project.paths import Project

_HISTORY = ("HEAD", "objects", "refs", "packed-refs", "reftable", "shallow", "info", "lfs")
_HARMLESS_SETTINGS = (
    r"^(core\.(repositoryformatversion|filemode|bare|worktree|symlinks|ignorecase|autocrlf)"
    r"|core\.sparsecheckout(cone)?|extensions\.[a-z]+|user\.(name|email))$"
)


class ProjectView(NamedTuple):
    root: Path
    hidden: list[Path]
    """Folders that read as empty, even where they lie in one of the system's."""
    shown: list[Path]
    """What can be read within those."""
    stand_ins: dict[Path, Path]
    """For each of git's settings files, the one that is read in its place."""


def of_project(project: Project, workspace: Path, scratch: Path) -> ProjectView:
    """Returns the view for a workspace. The stand-ins are written in `scratch`."""
    board = (project.tasks, project.archive, project.config, project.agents, project.workers)
    shown = [path for path in board if path.resolve() == path]
    home, own = checkout_of(project.root), checkout_of(workspace)
    if home is None or own is None:
        return ProjectView(project.root, [project.root], shown, {})
    shown += [own.private, *(home.common / name for name in _HISTORY)]
    settings = [home.common / "config", *own.private.glob("config.worktree")]
    settings += [path for path in own.private.glob("modules/**/config") if _is_a_repositorys(path)]
    stand_ins = {path: scratch / f".git-settings-{n}" for n, path in enumerate(settings)}
    for path, stand_in in stand_ins.items():
        stand_in.write_bytes(os.fsencode(_harmless_part(project.root, path)))
    return ProjectView(project.root, [home.top, home.common], shown, stand_ins)


def _is_a_repositorys(path: Path) -> bool:
    return path.is_file() and (path.parent / "objects").is_dir()


def _harmless_part(root: Path, settings: Path) -> str:
    query = ("config", "--null", "--file", str(settings), "--get-regexp", _HARMLESS_SETTINGS)
    lines = []
    for entry in filter(None, (Repo(root).ask(*query) or "").split("\0")):
        key, _, value = entry.partition("\n")
        section, _, name = key.partition(".")
        lines.append(f"[{section}]\n{name} = {json.dumps(value or 'true', ensure_ascii=False)}\n")
    return "".join(lines)
