"""Takes a snapshot that leaves out the sessions that finished long ago, for `needs` and `status`.

They are most of a project's sessions after some weeks. The index lists them, each with the time
of its file, so one that is resumed is read again.
"""

import json
from contextlib import suppress

from oa_tui.core.base import clock
from oa_tui.core.base.files import derived, disk
from oa_tui.core.overview.needs import OPEN_STEPS_LIFE
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.sessions import failures
from oa_tui.core.sessions.model import Session
from oa_tui.core.store.reader import Reader

_ALWAYS_READ = 50
"""The newest finished sessions still count as signs of life of their agents."""


def snapshot_without_them(reader: Reader) -> Snapshot:
    path, todos = reader.project.index_folder / "finished-sessions", str(reader.project.todos)
    times = {
        n: disk.modified_ns(f"{todos}/{n}") for n in disk.listing(reader.project.todos, ".json")
    }
    known: dict[str, str] = {}
    with suppress(ValueError, TypeError):
        listed = json.loads(derived.read(path) or b"")
        known = {name: key for name, key, modified in listed if times.get(name) == modified}
    snapshot = _without(reader, set(known))
    if wanted := _named_by(snapshot).intersection(known.values()):
        known = {name: key for name, key in known.items() if key not in wanted}
        snapshot = _without(reader, set(known))
    if more := _finished_in(snapshot):
        listed = [[name, key, times.get(name)] for name, key in (known | more).items()]
        derived.write(path, json.dumps(listed).encode(), mode=0o600)
    return snapshot


def _without(reader: Reader, names: set[str]) -> Snapshot:
    reader.sessions_left_out = names
    try:
        return take_snapshot(reader)
    finally:
        reader.sessions_left_out = set()


def _named_by(snapshot: Snapshot) -> set[str | None]:
    """Returns the sessions that a need could be about, though they have ended."""
    board, cutoff = snapshot.board, clock.now().timestamp() - OPEN_STEPS_LIFE
    named = {task.session for task in (*board.held, *board.blocked_in_a_session)}
    for task in board.closed:
        if clock.seconds(task.finished_at) <= cutoff:
            break
        if task.steps:
            named.add(task.session)
    return named | {each.parent_id for each in snapshot.sessions.values() if each.state != "ended"}


def _finished_in(snapshot: Snapshot) -> dict[str, str]:
    """Returns the id of each session that needs no more reading, by the name of its file."""
    named = _named_by(snapshot)
    ended = [
        key
        for key, session in snapshot.sessions.items()
        if session.summary.turn == "ended" and not failures.of(session) and key not in named
    ]
    old = set(ended[_ALWAYS_READ:])
    files = snapshot.session_files.items()
    return {n: s.session_id for n, s in files if isinstance(s, Session) and s.session_id in old}
