"""Remembers the answer of `oa status`, for as long as nothing that it rests on has changed.

A status bar asks every few seconds, so this loads no model and uses the standard library alone.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import checkouts, processes
from oa_tui.core.base.actor import login_name
from oa_tui.core.base.files import derived, disk
from oa_tui.core.git import head
from oa_tui.core.hosts.current import HOST
from oa_tui.core.project.paths import Project

LIFE = 60
"""The most seconds for which an answer is kept."""


class Answer(NamedTuple):
    counts: dict[str, int]
    line: str


class SignsSeen(NamedTuple):
    """What was seen of the sessions outside the project's own files."""

    alive: list[str]
    """The processes that were running."""
    transcripts: dict[str, str]
    """Each transcript's signature, as text."""
    titles: dict[str, str | None]
    """Each pane's title."""
    runners: list[str]
    """The processes that would start a command which waits for permission."""


class Files(NamedTuple):
    """Stands for the project's files at one moment."""

    at: float
    signatures: str
    has_settled: bool
    """False if one was written so lately that it could change again and keep its signature."""


def files_now(project: Project) -> Files:
    at = time.time()
    found: dict[str, disk.Signature] = {}
    local = (project.local, project.todos, project.sessions, project.proposals, project.handovers)
    for folder in (project.folder, *local, *project.safe_folders()):
        with suppress(OSError), os.scandir(folder) as entries:
            found |= {each.path: disk.signature(each.path) for each in entries if not each.is_dir()}
    if checkout := checkouts.checkout_of(project.root):
        found["git"] = disk.signature(head.log_file(checkout))
    has_settled = all(map(disk.has_settled, found.values()))
    return Files(at, repr([login_name(), project.is_outside, sorted(found.items())]), has_settled)


def remember(project: Project, answer: Answer, files: Files, signs: SignsSeen) -> None:
    """Keeps an answer that time alone will not change within `LIFE`. `files` predates it."""
    record = [answer, files.at, files.signatures, signs]
    derived.write(_path(project), json.dumps(record).encode(), mode=0o600)


def recall(project: Project) -> Answer | None:
    """Returns the last answer, if it still holds."""
    try:
        answer, at, signatures, signs = json.loads(derived.read(_path(project)) or b"")
        answer, signs = Answer(*answer), SignsSeen(*signs)
    except (ValueError, TypeError):
        return None
    if 0 <= time.time() - at < LIFE and signatures == files_now(project).signatures:
        return answer if _still_so(signs, at) else None
    return None


def _still_so(signs: SignsSeen, at: float) -> bool:
    if not all(map(processes.is_alive, signs.alive)):
        return False
    if any(repr(disk.signature(path)) != seen for path, seen in signs.transcripts.items()):
        return False
    for runner in filter(None, map(processes.of_token, signs.runners)):
        # A second to spare, as a process can have started and not yet have become the command.
        if any(child.age < time.time() - at + 1 for child in processes.descendants(runner)):
            return False
    titles = HOST.titles(signs.titles)
    return all(titles.get(pane) == title for pane, title in signs.titles.items())


def _path(project: Project) -> Path:
    return project.index_folder / "status"
