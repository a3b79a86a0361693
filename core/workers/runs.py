"""Records which process drives each worker, and lets that process be asked to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from oa_tui.core.base import authority, processes
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.project.paths import Project


class StopAsked(BaseException):
    """Unwinds a run on SIGTERM, which ends its worker on the way, as Ctrl+C does."""


def log_of(project: Project, worker_id: str) -> Path:
    """Returns the file that takes the output of a run in the background."""
    return project.local / "work" / "runs" / file_name(worker_id, ".log")


def process_of(project: Project, worker_id: str) -> processes.Process | None:
    """Returns the run that drives a worker. A later process with its number is not taken for it."""
    token = disk.read(authority.to_read(project.root, "runs") / file_name(worker_id, "")) or b""
    return processes.of_token(token.decode(errors="replace"))


@contextmanager
def recorded(project: Project, worker_id: str) -> Iterator[None]:
    """Names this process as a worker's run while the block lasts. The caller holds its lock."""
    # Not in the project, where an agent could name any process for `oa workers stop` to end.
    record = authority.to_write(project.root, "runs") / file_name(worker_id, "")
    has_signals = threading.current_thread() is threading.main_thread()
    usual = signal.signal(signal.SIGTERM, _stop) if has_signals else None
    try:
        atomic.replace(record, processes.own_token().encode())
        yield
    finally:
        record.unlink(missing_ok=True)
        if usual is not None:
            signal.signal(signal.SIGTERM, usual)


def _stop(_number: int, _frame: object) -> NoReturn:
    raise StopAsked
