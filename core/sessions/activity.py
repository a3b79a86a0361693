"""A session's observations, in a file of bounded size that only the user can read.

Each line is an observation, a place, or a summary of all the lines before it. A reader starts from
the last summary that it can parse, and skips any line that it cannot.
"""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import fence, lock
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import observation
from oa_tui.core.sessions.observation import Json, Observation, Place
from oa_tui.core.sessions.summary import Summary, after, summary_from, with_place

MAX_BYTES = 512 * 1024
"""The most that one session's file holds."""
SUFFIX = ".jsonl"

_KEPT_BYTES = 128 * 1024
_USUAL_TAIL = 32 * 1024
"""The last summary is nearly always within this many bytes of the end."""
_LINES_BETWEEN_SUMMARIES = 20
_SUMMARY_START = b'{"summary":'
_LOCK_WAIT = 2.0
"""Within the 3 seconds that the strictest agent gives a hook."""


class Log(NamedTuple):
    """What has been read of a session's file of observations."""

    summary: Summary = Summary()
    unsummarised: int = 0
    """How many lines follow the last summary."""
    folded: bytes = b""
    """The last summary and the lines after it, so that the next read need not fold them again."""


def path_of(project: Project, session_id: str) -> Path:
    return project.sessions / file_name(session_id, SUFFIX)


def lock_path(log: Path) -> Path:
    return log.with_suffix(".lock")


@contextmanager
def locked(project: Project, session_id: str) -> Iterator[bool]:
    """Holds a session's own lock, which covers its TODO file too. Yields whether it got it."""
    with io_errors("create", project.sessions):
        if not project.sessions.is_dir():
            project.make_local()
            fence.make_folder(project.sessions, 0o700)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.locked(lock_path(path_of(project, session_id)), _LOCK_WAIT))
        except OaError:
            yield False
        else:
            yield True


def read(path: Path, previous: Log | None = None) -> Log:
    """Reads a session's file. Given the last result, it parses only the lines added since."""
    data = _tail(path, _USUAL_TAIL)
    if previous and previous.folded.endswith(b"\n") and (at := data.find(previous.folded)) >= 0:
        added = data[at + len(previous.folded) :]
        if _SUMMARY_START not in added:
            summary = _folded(previous.summary, added.split(b"\n"))
            return Log(summary, previous.unsummarised + added.count(b"\n"), data[at:])
    start, summary = _last_summary(data)
    if not start and len(data) == _USUAL_TAIL:
        data = _tail(path, 4 * MAX_BYTES)
        start, summary = _last_summary(data)
    lines = data[start:].split(b"\n")
    folded = data[max(0, data.rfind(_SUMMARY_START, 0, start)) :]
    return Log(_folded(summary, lines), len(lines), folded if len(folded) < _USUAL_TAIL else b"")


def timeline(path: Path, limit: int) -> tuple[Observation, ...]:
    """Returns a session's latest observations, oldest first."""
    found: list[Observation] = []
    for line in reversed(_tail(path, _KEPT_BYTES).split(b"\n")):
        if len(found) < limit and not line.startswith(_SUMMARY_START):
            with suppress(ValueError, TypeError, RecursionError):
                if "kind" in (record := json.loads(line)) and record["kind"] != "spend":
                    found.append(observation.observation_from(record))
    return tuple(reversed(found))


def _tail(path: Path, size: int) -> bytes:
    """Returns the last bytes of a file, or none if it cannot be read."""
    with suppress(OSError), open(fence.open_regular(path, os.O_RDONLY), "rb", 0) as file:
        length = os.fstat(file.fileno()).st_size
        return os.pread(file.fileno(), min(size, length), max(0, length - size))
    return b""


def _folded(summary: Summary, lines: list[bytes]) -> Summary:
    for line in lines:
        with suppress(ValueError, TypeError, RecursionError):
            record = json.loads(line)
            if "place" in record:
                summary = with_place(summary, observation.place_from(record["place"]))
            elif "kind" in record:
                summary = after(summary, observation.observation_from(record))
    return summary


def _last_summary(data: bytes) -> tuple[int, Summary]:
    """Returns the last summary that can be read, and where the lines after it start."""
    start = len(data)
    # Quotation marks in text are escaped, so nothing that an agent says can look like this.
    while (start := data.rfind(_SUMMARY_START, 0, start)) >= 0:
        end = data.find(b"\n", start) + 1 or len(data)
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            return end, summary_from(json.loads(data[start:end])["summary"])
    return 0, Summary()


def append(path: Path, log: Log, seen: Observation, place: Place | None = None) -> Summary:
    """Records an observation, and the place if that is news. Returns the new summary."""
    summary, records = log.summary, []
    if place and (moved := with_place(summary, place)) != summary:
        summary = moved
        records.append({"place": observation.to_json(place)})
    summary = after(summary, seen)
    records.append(observation.to_json(seen))
    if log.unsummarised >= _LINES_BETWEEN_SUMMARIES:
        records.append({"summary": summary.to_json()})
    data = b"".join(map(_line, records))
    with io_errors("write", path), open(_open_private(path, os.O_APPEND), "ab", 0) as file:
        size = os.fstat(file.fileno()).st_size
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            data = b"\n" + data
        if size + len(data) <= MAX_BYTES:
            file.write(data)
        else:
            recent = os.pread(file.fileno(), _KEPT_BYTES, max(0, size - _KEPT_BYTES)) + data
            _start_again(path, recent, summary)
    return summary


def _start_again(path: Path, recent: bytes, summary: Summary) -> None:
    """Replaces the file with its latest lines and a summary."""
    last = _line({"summary": summary.to_json()})
    recent = recent[-_KEPT_BYTES:].partition(b"\n")[2]
    temporary = path.with_name(f".{path.name}.new")
    with open(_open_private(temporary, os.O_TRUNC), "wb") as file:
        file.write(recent + last if len(recent) + len(last) <= MAX_BYTES else last)
    fence.rename(temporary, path)


def _open_private(path: Path, flags: int) -> int:
    """Opens a file that only the user can read, since commands can hold secrets."""
    return fence.open_regular(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | flags, 0o600)


def _line(record: Json) -> bytes:
    text = json.dumps(record, separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="replace") + b"\n"
