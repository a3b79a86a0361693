"""Keeps aside, for a while, what was made in a task's worktree and did not land."""

import os
import re
import shutil
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.errors import io_errors
from oa_tui.core.git.repo import Repo

DAYS = 14
_REFS = "refs/oa/kept/"
_NAME = re.compile(r"(\d+)-[0-9a-f]{8}-[0-9a-f]+")


def _tag(task_id: str) -> str:
    return f"-{zlib.crc32(task_id.encode(errors='replace')):08x}-"


def _new_name(task_id: str) -> str:
    return f"{int(time.time())}{_tag(task_id)}{os.urandom(2).hex()}"


def _folder(home: Repo) -> Path:
    """Returns where files are kept: in git's folder, where nothing cleans or commits them."""
    return home.common_folder() / "oa" / "kept"


def keep_files(home: Repo, task_id: str, top: Path, names: Iterable[str]) -> None:
    """Moves files and folders out of a worktree."""
    place = _folder(home) / _new_name(task_id)
    for name in names:
        if not (top / name).parent.resolve().is_relative_to(top.resolve()):
            continue  # A link on the way leads out of it.
        if not os.path.lexists(top / name.rstrip("/")):
            continue
        with io_errors("move", top / name):
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            place.chmod(0o700)  # A copied `.env` may be among them.
            shutil.move(top / name.rstrip("/"), place / name)


def keep_commits(home: Repo, task_id: str, tip: str) -> None:
    if not home.run("for-each-ref", f"--points-at={tip}", f"{_REFS}*{_tag(task_id)}*"):
        home.run("update-ref", _REFS + _new_name(task_id), tip)


def folders(home: Repo, task_id: str) -> list[Path]:
    return sorted(_folder(home).glob(f"*{_tag(task_id)}*"))


def refs(home: Repo, task_id: str) -> list[str]:
    return home.run("for-each-ref", "--format=%(refname)", f"{_REFS}*{_tag(task_id)}*").split()


def where_files_are(home: Repo, task_id: str) -> str | None:
    if not (found := folders(home, task_id)):
        return None
    places = " and ".join(map(str, found))
    return f"Files that were not merged are kept for {DAYS} days in {places}."


def expire(home: Repo) -> None:
    def is_old(name: str) -> bool:
        found = _NAME.fullmatch(name)
        return found is not None and time.time() - int(found[1]) > DAYS * 86400

    for folder in _folder(home).glob("*"):
        if is_old(folder.name):
            remove_tree(folder)
    for ref in home.run("for-each-ref", "--format=%(refname)", _REFS).split():
        if is_old(ref.removeprefix(_REFS)):
            home.run("update-ref", "-d", ref)


def remove_tree(folder: Path) -> None:
    """Deletes a folder of ours, even where a tool has made part of it read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
