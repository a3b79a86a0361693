"""Reads every known project at once. One that is gone, damaged or slow holds up no other."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.overview.discovery import Discovery
from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.overview.needs import Need
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.project import registry
from oa_tui.core.project.paths import at
from oa_tui.core.store.reader import Reader

T = TypeVar("T")

PATIENCE = 5.0
"""A project that has given no answer after this many seconds is called slow."""
SLOW = "is slow to read"


class Answer(NamedTuple, Generic[T]):
    root: Path
    name: str
    value: T | None = None
    """None if the project could not be read."""
    notice: str | None = None


def notice_of(snapshot: Snapshot) -> str | None:
    """Returns the one thing to say of a project that has moved or is damaged."""
    if not snapshot.exists and not snapshot.project.root.is_dir():
        return "has moved, or was deleted"
    if not snapshot.exists and not snapshot.project.is_outside:
        return "no longer has a board"
    if not (faults := _damage(snapshot)):
        return None
    more = f" (+{len(faults) - 1:,} more)" if len(faults) > 1 else ""
    return f"is damaged: {faults[0]}{more}"


def beyond_damage(snapshot: Snapshot, needs: list[Need]) -> list[Need]:
    """Returns a project's needs without those that its notice stands for."""
    damage = set(_damage(snapshot))
    return [need for need in needs if need.problem not in damage]


def _damage(snapshot: Snapshot) -> list[Problem]:
    """Returns the faults in files. A file that is only behind, as after a stash, has none."""
    faults = (problem for problem in snapshot.problems if KINDS[problem.kind].weight == "fault")
    return [problem for problem in faults if problem.kind != "board_behind"]


def ask(question: Callable[[Snapshot], T], *, discover: bool = False) -> list[Answer[T]]:
    """Asks each project a question, on a thread of its own that no one waits for at exit."""
    answers = {root: Answer[T](root, root.name, None, SLOW) for root in registry.roots()}

    def read(root: Path) -> None:
        try:
            reader = Reader(at(root))
            if discover:
                Discovery(reader).poll()
            snapshot = take_snapshot(reader)
            value = question(snapshot) if snapshot.exists or snapshot.project.is_outside else None
            answers[root] = Answer(root, snapshot.name, value, notice_of(snapshot))
        except (OaError, OSError) as error:
            answers[root] = Answer(root, root.name, None, f"cannot be read: {error}")

    threads = [threading.Thread(target=read, args=(root,), daemon=True) for root in answers]
    for thread in threads:
        thread.start()
    _wait_for(threads)
    return list(answers.values())


def _wait_for(threads: list[threading.Thread]) -> None:
    """Waits for as long as they are at work, and gives up on those that only wait on a disk."""
    give_up = time.monotonic() + PATIENCE
    for thread in threads:
        while thread.is_alive() and time.monotonic() < give_up:
            used = time.process_time()
            thread.join(0.1)
            give_up += min(time.process_time() - used, 0.1)
