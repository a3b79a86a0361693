"""Confines a command with bubblewrap. It sees little but the system's programs and its work."""

import os
import re
import resource
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from oa_tui.core.agents.variables import for_workers
from oa_tui.core.base.errors import denied
from oa_tui.core.work.manifests.model import Limits, Manifest
from oa_tui.core.work.sandbox import tools
from oa_tui.core.work.sandbox.view import ProjectView

_ISOLATE = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_DEVICES = ("--proc", "/proc", "--dev", "/dev")
_PASSED = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "PYENV_ROOT", "PYENV_VERSION")
_SPARE_PROCESSES = 16
"""The kernel allows these few more, so that the next count finds the sandbox over its limit."""


def require() -> str:
    """Returns the path of bubblewrap, and refuses if it cannot isolate on this machine."""
    cause = "bubblewrap (bwrap) is not installed"
    if program := shutil.which("bwrap"):
        trial = [program, *_ISOLATE, "--ro-bind", "/", "/", *_DEVICES, "true"]
        done = subprocess.run(trial, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if not done.returncode:
            return program
        cause = f"bubblewrap cannot isolate here ({done.stderr.strip()})"
    raise denied(
        f"The worker must run in a sandbox, but {cause}.",
        "Install bubblewrap on Linux with user namespaces allowed. It will not run unconfined.",
        check="sandbox",
    )


def strictest(authors: Sequence[Manifest]) -> Manifest:
    """Returns the worker in whose sandbox code by all of these is run. The first wins a tie."""
    return min(authors, key=lambda w: (not w.limits.sandbox, w.limits.sandbox and w.limits.network))


def wrap(
    command: Sequence[str],
    manifest: Manifest,
    *,
    workspace: Path,
    home: Path,
    project: ProjectView,
) -> list[str]:
    """Returns a command line that runs `command` in the sandbox."""
    extra = _with_targets(project.root / os.path.expanduser(path) for path in manifest.read_paths)
    named = [word for word in command if os.path.isabs(word) and os.path.isfile(word)]
    resolver = [os.path.realpath("/etc/resolv.conf")] if manifest.limits.network else []
    needed = [*map(Path, (*tools.SYSTEM, *named, *resolver)), *tools.paths(project.root)]
    needed += tools.of_program(Path(command[0])) if command[0] in named else ()
    hidden = _outermost(path for path in project.hidden if not _is_within(path, extra))
    wanted = (_with_targets(needed) - {project.root, *hidden}) | extra | set(project.shown)
    outer = _outermost(path for path in wanted if not _is_within(path, hidden))
    inner = _outermost(path for path in wanted if _is_within(path, hidden))
    # Many programs ignore TMPDIR, so /tmp is the scratch home's too. The way to a path under
    # /tmp is kept read-only, or a write beside the project would seem to work.
    under_tmp = (path for path in (*outer, *hidden) if path.is_relative_to("/tmp"))
    ways = {Path(*path.parts[:3]) for path in under_tmp if len(path.parts) > 3}
    scratch = home / "tmp"
    scratch.mkdir(exist_ok=True)
    mounts: list[tuple[object, ...]] = [
        ("--bind", scratch, "/tmp"),
        *(("--tmpfs", way) for way in ways),
        *map(_read_only, outer),
        *(("--tmpfs", path) for path in hidden),
        *map(_read_only, inner),
        *(("--ro-bind", stand_in, path) for path, stand_in in project.stand_ins.items()),
        _DEVICES,
        ("--bind", scratch, "/dev/shm"),
        *(("--bind", path, path) for path in (workspace, home)),
        # Pointed elsewhere, this file would have our own git run the worker's settings.
        ("--ro-bind", workspace / ".git", workspace / ".git"),
        *(("--remount-ro", path) for path in (*hidden, *ways, "/dev", "/proc", "/")),
    ]
    options = list(_ISOLATE)
    if manifest.limits.network:
        options.append("--share-net")
    return [
        require(),
        *options,
        *map(str, chain(*mounts)),
        "--",
        *_process_cap(manifest.limits),
        *command,
    ]


def _with_targets(paths: Iterable[Path]) -> set[Path]:
    return {Path(form(path)) for path in paths for form in (os.path.abspath, os.path.realpath)}


def _is_within(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _read_only(path: Path) -> tuple[object, ...]:
    """Shows a path. A link stays one, as programs find their other files from where it leads."""
    real = Path(os.path.realpath(path))
    if real == path:
        return "--ro-bind", path, path
    return "--symlink", real, path


def _process_cap(limits: Limits) -> list[str]:
    """Returns the words that have the kernel cap processes, where it counts the sandbox's alone.

    Before Linux 5.14 it counts all of the user's. It never counts root's.
    """
    version = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    prlimit = shutil.which("prlimit", path="/usr/bin:/bin")
    most = limits.max_processes + _SPARE_PROCESSES
    ceiling = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    if prlimit is None or version < (5, 14) or 0 <= ceiling < most:
        return []
    return [prlimit, f"--nproc={most}", "--"]


def _outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted({Path(os.path.abspath(path)) for path in paths}):
        is_inside = kept and path.is_relative_to(kept[-1])  # A folder sorts just before its files.
        if not is_inside and os.path.exists(path):
            kept.append(path)
    return kept


def environment(manifest: Manifest, home: Path) -> dict[str, str]:
    inherited = for_workers()
    passed = {name: inherited[name] for name in (*_PASSED, *manifest.env) if name in inherited}
    if base := tools.user_base():
        passed.setdefault("PYTHONUSERBASE", str(base))
    return passed | {"HOME": str(home), "TMPDIR": str(home / "tmp")}


def cap(limits: Limits) -> None:
    """Sets the kernel's limits, in the child process.

    It caps data and not address space, which JavaScript engines reserve freely.
    """
    memory, seconds = int(limits.max_memory_mb * 2**20), max(1, round(limits.max_cpu_minutes * 60))
    for kind, soft, hard in (
        (resource.RLIMIT_DATA, memory, memory),
        (resource.RLIMIT_CPU, seconds, seconds + 1),
        (resource.RLIMIT_FSIZE, limits.max_written_bytes, limits.max_written_bytes),
        (resource.RLIMIT_CORE, 0, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        if ceiling == resource.RLIM_INFINITY or ceiling >= hard:
            resource.setrlimit(kind, (soft, hard))
