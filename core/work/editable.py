"""Has tests import a worktree's own code, where the user's checkout is installed as editable.

That is `pip install -e`, and npm's workspaces behind a linked `node_modules`. Otherwise tests that
run in a worktree would pass or fail on the checkout's code.
"""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.checkouts import checkout_of
from oa_tui.core.base.errors import invalid, io_errors
from oa_tui.core.base.files import disk
from oa_tui.core.git.repo import NO_HOOKS, Repo

_MAPPING = re.compile(r"^MAPPING\b[^=\n]*= *(\{.*\})$", re.MULTILINE)
"""The packages in a finder that setuptools writes."""
_MODULES = "node_modules"


def variables(root: Path, top: Path, given: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables to add to `given`, for a command that runs in the worktree `top`."""
    if (home := checkout_of(root)) is None or home.top == top:
        return {}
    own = [path for path in given.get("PYTHONPATH", "").split(os.pathsep) if path]
    imported = [Path(path) for path in own]
    for prefix in _environments(root, given):
        imported += (path for path in _installed(prefix) if not path.is_relative_to(prefix))
    inside = (path for path in imported if path.is_relative_to(home.top))
    moved = [str(top / path.relative_to(home.top)) for path in inside]
    return {"PYTHONPATH": os.pathsep.join(dict.fromkeys([*moved, *own]))} if moved else {}


def require_testable(root: Path, given: Mapping[str, str]) -> None:
    """Refuses if the active environment would import the checkout, whatever PYTHONPATH says."""
    home, active = checkout_of(root), given.get("VIRTUAL_ENV")
    for name, path in _mapped(Path(active)) if active and home else ():
        if home and path.is_relative_to(home.top) and path.stem != name:
            raise invalid(
                f"The tests would import {name} from {path}, and not from the work, "
                f"as it is installed that way in {active}.",
                "Run oa outside that environment, and have setupCommands make one.",
                check="setup",
            )


def redirect_linked_modules(root: Path, top: Path) -> None:
    """Points the packages that a linked `node_modules` takes from the checkout at `top` instead."""
    if (home := checkout_of(root)) is None:
        return
    for name in Repo(top, NO_HOOKS).names("ls-files", "-z", "--others", "--directory"):
        link = top / name
        if link.name == _MODULES and link.is_symlink() and link.is_dir():
            real = link.resolve()
            if any(_own_place(package, home.top) for package in _packages(real)):
                with io_errors("write", link):
                    link.unlink()
                    _link_each_package(real, link, home.top, top)


def _packages(modules: Path) -> Iterator[Path]:
    for entry in modules.iterdir():
        if entry.name.startswith("@") and entry.is_dir():
            yield from entry.iterdir()
        else:
            yield entry


def _own_place(package: Path, home: Path) -> Path | None:
    """Returns where in the repository a package is, if it is the repository's own code."""
    real = package.resolve()
    if real.is_relative_to(home) and _MODULES not in real.relative_to(home).parts:
        return real.relative_to(home)
    return None


def _link_each_package(modules: Path, copy: Path, home: Path, top: Path) -> None:
    for package in _packages(modules):
        link, place = copy / package.relative_to(modules), _own_place(package, home)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(top / place if place else package)


def _environments(root: Path, given: Mapping[str, str]) -> list[Path]:
    named = [given.get("VIRTUAL_ENV"), given.get("CONDA_PREFIX")]
    on_the_path = map(os.path.dirname, given.get("PATH", "").split(os.pathsep))
    found = [root / ".venv", root / "venv", *map(Path, filter(None, on_the_path))]
    real = [prefix for prefix in found if os.path.exists(prefix / "pyvenv.cfg")]
    return list(dict.fromkeys([*map(Path, filter(None, named)), *real]))


def _installed(prefix: Path) -> Iterator[Path]:
    """Yields the folders from which an environment imports its editable installs."""
    for file in prefix.glob("lib/python*/site-packages/*.pth"):
        yield from (Path(line) for line in _text(file).splitlines() if os.path.isabs(line))
    yield from (path.parent for name, path in _mapped(prefix) if path.stem == name)


def _mapped(prefix: Path) -> Iterator[tuple[str, Path]]:
    for file in prefix.glob("lib/python*/site-packages/__editable__*finder.py"):
        if found := _MAPPING.search(_text(file)):
            with suppress(ValueError, SyntaxError, TypeError, AttributeError):
                yield from ((name, Path(at)) for name, at in ast.literal_eval(found[1]).items())


def _text(path: Path) -> str:
    return os.fsdecode(disk.read(path, disk.MAX_SMALL) or b"")
