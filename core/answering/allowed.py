"""Keeps what rules have allowed for each task, for its review.

Agents can write the ledger and their timelines, so this is in the state folder.
"""

import os
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import authority
from oa_tui.core.base.errors import io_errors
from oa_tui.core.base.filenames import file_name, name_of
from oa_tui.core.base.files import disk
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import reveal
from oa_tui.core.project.paths import Project
from oa_tui.core.tasks.board import Board

_SUFFIX = ".txt"
_KEPT_SECONDS = 30 * 86400


class Allowed(NamedTuple):
    """One thing that rules allowed, such as `run make test`, and how often."""

    what: str
    times: int

    @property
    def words(self) -> str:
        often = f" ({self.times:,} times)" if self.times > 1 else ""
        return reveal(self.what).replace("\n", "") + often

    def to_json(self) -> Json:
        return self._asdict()


def for_task(project: Project, task_id: str) -> list[Allowed]:
    """Returns all that rules allowed for a task, in the order in which each was first asked."""
    folder = authority.to_read(project.root, "allowed") / file_name(task_id, "")
    texts = (disk.read(folder / name) for name in sorted(disk.listing(folder, _SUFFIX)))
    counts = Counter(text.decode(errors="replace") for text in texts if text)
    return [Allowed(what, times) for what, times in counts.items()]


def note(project: Project, task_id: str, what: str) -> Path:
    """Records one thing as allowed. Deleting the file that this returns takes that back."""
    folder = authority.to_write(project.root, "allowed") / file_name(task_id, "")
    path = folder / f"{time.time_ns()}-{os.urandom(4).hex()}{_SUFFIX}"
    with io_errors("write", path):
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(what, encoding="utf-8", errors="replace")
    return path


def forget_old(project: Project, board: Board) -> None:
    """Deletes the records of the tasks that have ended, a month after their last."""
    folder = authority.to_read(project.root, "allowed")
    for name in disk.listing(folder, ""):
        task = board.tasks.get(name_of(name))
        with suppress(OSError):
            is_old = os.path.getmtime(folder / name) < time.time() - _KEPT_SECONDS
            if is_old and (task is None or task.closed):
                shutil.rmtree(folder / name)
