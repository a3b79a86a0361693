"""Finds the files that the programs on PATH need, so that a sandbox can show them."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from oa_tui.core.base.files import disk

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix")
_MAX_LINKS = 40
_ENVIRONMENTS = (".venv", "venv")


def paths(project: Path) -> Iterator[Path]:
    """Yields oa's own folders, those on PATH, and what the programs in them lead to."""
    yield from (Path(sys.prefix), Path(sys.base_prefix), Path(__file__).resolve().parents[3])
    folders = [Path(name) for name in os.get_exec_path() if os.path.isabs(name)]
    for folder in dict.fromkeys(folder for folder in folders if not _is_private(folder)):
        yield from _of_folder(folder, disk.signature(folder), Path.home())
    if base := user_base():
        yield base / "lib"
    for name in _ENVIRONMENTS:
        yield from of_program(project / name / "bin" / "python")


@lru_cache(maxsize=200)
def _of_folder(folder: Path, _signature: disk.Signature, _home: Path) -> list[Path]:
    """Returns what one folder on PATH needs. It is looked through again once a program is added."""
    found = [folder, *_installation(folder)]
    with suppress(OSError), os.scandir(folder) as entries:
        is_system = _is_system(os.path.realpath(folder))
        for entry in entries:
            if entry.is_symlink() or not is_system:
                found += of_program(Path(entry.path))
    return found


def user_base() -> Path | None:
    """Returns where `pip install --user` puts things, if its programs are on PATH."""
    base = Path.home() / ".local"
    return base if str(base / "bin") in map(os.path.normpath, os.get_exec_path()) else None


def of_program(program: Path) -> Iterator[Path]:
    """Yields each link on the way to a program and to its interpreter, with their installations."""
    if not os.path.isfile(program) or not os.access(program, os.X_OK):
        return
    yield from _links(program)
    if not _is_system(os.path.realpath(program)):
        interpreter = _interpreter(program)
        if interpreter and os.access(interpreter, os.X_OK) and os.path.isfile(interpreter):
            yield from _links(interpreter)


def _links(path: Path) -> Iterator[Path]:
    for _ in range(_MAX_LINKS):
        folder = Path(os.path.realpath(path.parent))
        if not _is_system(str(folder)):
            yield from (path, folder / path.name)
            yield from _installation(path.parent)
            yield from _installation(folder)
        if not os.path.islink(path):
            return
        path = Path(os.path.normpath(folder / os.readlink(path)))


def _installation(folder: Path) -> Iterator[Path]:
    """Yields the tree that a folder of programs is part of, if it is plainly one."""
    if "node_modules" in folder.parts:
        yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    elif folder.name in ("bin", "shims") and not _is_private(folder.parent):
        if any(os.path.isdir(folder.parent / name) for name in ("lib", "libexec", "versions")):
            yield folder.parent


def _interpreter(script: Path) -> Path | None:
    with suppress(OSError), open(script, "rb") as file:
        line = file.readline(512)
        words = line[2:].split() if line.startswith(b"#!") and b"\0" not in line else []
        if words and words[0].startswith(b"/"):
            return Path(os.fsdecode(words[0]))
    return None


def _is_system(path: str) -> bool:
    return any(path == top or path.startswith(f"{top}/") for top in SYSTEM)


def _is_private(folder: Path) -> bool:
    """Tells whether showing a folder would show the home, or all of ~/.local."""
    private = Path(os.path.realpath(Path.home() / ".local")), Path.home().resolve()
    return any(path.is_relative_to(os.path.realpath(folder)) for path in private)
