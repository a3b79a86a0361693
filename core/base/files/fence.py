"""Opens, makes and removes files so that no link in `.openagents/` leads oa astray.

A path in that folder is entered one name at a time, each relative to the folder before it, so a
link that appears meanwhile is not followed either. A link in `local/` is always refused, and so is
a `local/` that git tracks. Any other link is followed only to where the person has agreed. A path
outside `.openagents/` is used as it is.
"""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import authority
from oa_tui.core.base.checkouts import FOLDER
from oa_tui.core.base.errors import RefusedPathError, denied
from oa_tui.core.base.files import tracked

_A_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class _Entry(NamedTuple):
    """Names a file by the open folder that holds it. With no folder, the name is a whole path."""

    folder: int | None
    name: str


def open_file(path: Path, flags: int, mode: int = 0o600) -> int:
    """Like `os.open`. It never waits for the other end of a named pipe."""
    with _entry(path) as entry:
        if entry.folder is not None:
            flags |= os.O_NOFOLLOW
        return os.open(entry.name, flags | os.O_NONBLOCK, mode, dir_fd=entry.folder)


def open_regular(path: Path, flags: int, mode: int = 0o600) -> int:
    """Like `open_file`, and refuses a folder, a pipe or a device."""
    return only_regular(open_file(path, flags, mode), path)


def only_regular(descriptor: int, path: Path | str) -> int:
    """Returns the descriptor of a regular file. It closes any other, and raises OSError."""
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(0, "not a regular file", str(path))
    return descriptor


def names_in(folder: Path) -> list[str]:
    descriptor = open_file(folder, _A_FOLDER)
    try:
        return os.listdir(descriptor)
    finally:
        os.close(descriptor)


def open_each(folder: Path, names: list[str]) -> Iterator[tuple[str, int]]:
    """Yields each of these entries of a folder, open to read. A link is passed over.

    It walks to the folder once, which for many small files is most of the work.
    """
    inside, flags = open_file(folder, _A_FOLDER), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        for name in names:
            try:
                descriptor = os.open(name, flags, dir_fd=inside)
            except OSError:
                continue
            try:
                yield name, descriptor
            finally:
                os.close(descriptor)
    finally:
        os.close(inside)


def make_folder(path: Path, mode: int = 0o777) -> None:
    """Makes a folder and those above it, unless they are there."""
    try:
        with _entry(path) as entry, suppress(FileExistsError):
            os.mkdir(entry.name, mode, dir_fd=entry.folder)
    except FileNotFoundError:
        if os.path.isdir(path.parent) or os.path.islink(path.parent):
            raise
        make_folder(path.parent)
        make_folder(path, mode)


def make_link(path: Path, text: str) -> None:
    with _entry(path, is_about_the_link=True) as entry:
        os.symlink(text, entry.name, dir_fd=entry.folder)


def rename(old: Path, new: Path, last_check: Callable[[], None] | None = None) -> None:
    """Like `os.replace`. `last_check` runs after the walks to both, and may raise to stop it."""
    with _entry(old) as source, _entry(new) as target:
        if last_check:
            last_check()
        os.replace(source.name, target.name, src_dir_fd=source.folder, dst_dir_fd=target.folder)


def remove(path: Path, *, missing_ok: bool = True) -> None:
    """Deletes a file. Of a link, only the link goes."""
    try:
        with _entry(path, is_about_the_link=True) as entry:
            os.unlink(entry.name, dir_fd=entry.folder)
    except FileNotFoundError:
        if not missing_ok:
            raise


def followed(path: Path) -> Path:
    """Returns the file that a write to a path replaces, which for a link is where it leads."""
    if _split(path) is None:
        return path.resolve()
    with suppress(FileNotFoundError), _entry(path) as entry:
        if entry.folder is None:
            return Path(entry.name)
    return path


def links_on_the_way(root: Path, path: Path) -> Iterator[Path]:
    """Yields each link among the names that lead from a project's root to one of its files."""
    inside = path.relative_to(root)
    for each in (*reversed(inside.parents[:-1]), inside):
        if os.path.islink(root / each):
            yield root / each


def link_facts(root: Path, link: Path) -> tuple[str, str]:
    """Returns what the person agrees to about a link: its name in the project, and its target."""
    return str(link.relative_to(root)), os.path.realpath(link)


def agreed_target(root: Path, link: Path) -> str:
    """Returns where a link leads, and refuses unless the person has agreed to just that."""
    name, target = link_facts(root, link)
    if not authority.is_vouched(root, "link", name, target):
        reason = f"{link} is a link to {target}, and you have not agreed to follow it."
        remedy = "If it is yours, run `oa trust`. If not, put a file or folder in its place."
        raise RefusedPathError(denied(reason, remedy, check="link"))
    return target


def _split(path: Path) -> tuple[str, list[str]] | None:
    """Returns a project's root, and the names from `.openagents` on. None for any other path."""
    root, folder, rest = f"{path}/".rpartition(f"/{FOLDER}/")
    names = rest.split("/")[:-1]
    if not folder or ".." in names:
        return None
    return root or "/", [FOLDER, *names]


@contextmanager
def _entry(path: Path, *, is_about_the_link: bool = False) -> Iterator[_Entry]:
    """Walks to a path's last name. The system's errors name the whole path."""
    if (parts := _split(path)) is None:
        yield _Entry(None, str(path))
        return
    root, names = parts
    folder = None
    try:
        if names[1:2] == ["local"]:
            tracked.require_untracked_local(root)
        for depth, name in enumerate(names, 1):
            entry = _Entry(folder, f"{root}/{name}" if folder is None else name)
            is_last = depth == len(names)
            if not (is_last and is_about_the_link) and _is_link(entry):
                entry = _Entry(None, _target_of(Path(root), names[:depth]))
            if not is_last:
                inner = os.open(entry.name, _A_FOLDER | os.O_NOFOLLOW, dir_fd=entry.folder)
                outer, folder = folder, inner  # First, or an interrupt would close one twice.
                if outer is not None:
                    os.close(outer)
        yield entry
    except OSError as failure:
        if not isinstance(failure, RefusedPathError):
            failure.filename = str(path)
        raise
    finally:
        if folder is not None:
            os.close(folder)


def _is_link(entry: _Entry) -> bool:
    try:
        return stat.S_ISLNK(os.lstat(entry.name, dir_fd=entry.folder).st_mode)
    except FileNotFoundError:
        return False


def _target_of(root: Path, names: list[str]) -> str:
    link = root.joinpath(*names)
    if names[1:2] == ["local"]:
        reason = f"{link} is a link, and oa follows none in local/."
        remedy = "Remove that link. What it leads to is not touched."
        raise RefusedPathError(denied(reason, remedy, check="local_link"))
    return agreed_target(root, link)
