"""Records which of a repository's commands the user has agreed to run.

The record is in the user's own folder, where no repository can plant one.
"""

import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_state_path

from oa_tui.core.files import atomic, disk
from oa_tui.core.manifests.model import Manifest
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.project import Project


def describe(config: ProjectConfig, workers: Sequence[Manifest]) -> str:
    """Lists everything that a run would execute, and how each is confined."""
    lines = []
    for worker in workers:
        limits = worker.limits
        if not limits.sandbox:
            confined = "NOT sandboxed"
        elif limits.network:
            confined = "sandboxed, with network"
        else:
            confined = "sandboxed, no network"
        granted = "".join(f", given {name}" for name in (*worker.env, *worker.read_paths))
        lines.append(f"{worker.worker_id} ({confined}{granted}): {shlex.join(worker.command)}")
    lines += [f"set-up in {config.root_dir}: {c}" for c in config.setup_commands]
    lines += [
        f"test in {config.root_dir}: {c}" for c in (*config.test_commands, *config.e2e_commands)
    ]
    # Escaped, since a line break in a command means something else than a space.
    return "\n".join(line if line.isprintable() else ascii(line) for line in lines)


def _record(project: Project, worker_id: str) -> Path:
    name = hashlib.sha256(bytes(project.root) + f"\0{worker_id}".encode()).hexdigest()
    return user_state_path("oa") / "trusted" / name


def is_granted(project: Project, worker_id: str, commands: str) -> bool:
    return disk.read(_record(project, worker_id)) == commands.encode()


def grant(project: Project, worker_id: str, commands: str) -> None:
    atomic.replace(_record(project, worker_id), commands.encode())


def has_any(project: Project, worker_id: str) -> bool:
    """Tells whether the user has ever agreed to run commands for this worker here."""
    return _record(project, worker_id).exists()


def covers(project: Project, worker_id: str, commands: str) -> bool:
    """Tells whether each of these lines is among those that the user agreed to."""
    granted = disk.read(_record(project, worker_id)) or b""
    return set(commands.encode().split(b"\n")) <= set(granted.split(b"\n"))
