"""Follows a project as it changes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from oa_tui.core.base import authority
from oa_tui.core.base.files import disk, notices
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.overview import events
from oa_tui.core.overview.discovery import Discovery
from oa_tui.core.overview.events import Event
from oa_tui.core.overview.sessions import SessionWatch
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.sessions.model import Session
from oa_tui.core.store.reader import Reader

GRACE = 1.0
"""How long a file may look half-written before we believe it."""
HEARTBEAT = 30
"""The longest time between two wakeups."""
_FULL_SCAN, _IDLE_FULL_SCAN = 1.1, 1.9
"""Seconds between looks at the sessions: while an agent is in a turn, and while none is."""
_DISCOVERY, _QUIET_DISCOVERY = 1.5, 56
"""Seconds between searches of the agents' own storage: for the open project, and for others."""
TURN = 0.8
"""Seconds between two looks at a project that is not open."""
_QUIET_SCAN, _QUIET_HEARTBEAT = 5, 35
"""In turns, so that all projects share one listing of panes and one repaint."""
_ONE_AT_A_TIME = threading.Lock()
_PATIENCE = 0.05
"""Seconds that a look waits for the others, so that one slow disk cannot hold it up."""


class Feed:
    """Gives a project's snapshots in turn, and the events between them. Threads may share it."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.snapshot = take_snapshot(reader)
        self._lock = threading.Lock()
        self._doubts: dict[object, float] = {}

    def poll(self, *, trust: bool = False) -> list[Event] | None:
        """Reads again, and returns None if nothing differs. `trust` follows our own write."""
        with self._lock:
            old, new = self.snapshot, take_snapshot(self.reader)
            if not trust:
                new = self._without_half_written(old, new)
            if new == old:
                return None
            self.snapshot = new
            return events.between(old, new)

    def _without_half_written(self, old: Snapshot, new: Snapshot) -> Snapshot:
        """Keeps the last good version of a file that another program may be midway through."""
        now, earlier, self._doubts = time.monotonic(), self._doubts, {}

        def in_doubt(key: object) -> bool:
            self._doubts[key] = earlier.get(key, now)
            return now - self._doubts[key] < GRACE

        if new.file is not old.file and _shrunk(old, new) and in_doubt("tasks"):
            new = replace(new, exists=old.exists, file=old.file, board=old.board)
        if is_behind(new) and not is_behind(old) and in_doubt("behind"):
            # The board is right either way, and most of git's absences are over in a moment.
            new = replace(new, notices=old.notices)
        files, sessions = dict(new.session_files), new.sessions
        for name, session in new.session_files.items():
            was = old.session_files.get(name)
            if isinstance(session, Problem) and not isinstance(was, Problem) and in_doubt(name):
                del files[name]
                if isinstance(was, Session):
                    files[name] = was
                    sessions = sessions | {was.session_id: old.sessions[was.session_id]}
        if len(new.other_problems) > len(old.other_problems) and in_doubt("settings"):
            new = replace(
                new,
                config=old.config,
                written_config=old.written_config,
                agents=old.agents,
                other_problems=old.other_problems,
            )
        return replace(new, session_files=files, sessions=sessions)

    def wakeups(self, stop: threading.Event) -> Iterator[None]:
        """Yields whenever it is worth polling, until `stop` is set.

        The operating system's notices are fast but can die with a folder, or never come on some
        mounts. So a cheap `stat` backs them up, and a change that only it saw restarts them.
        """
        self._keep_discovering(stop, first=0, pause=_DISCOVERY)
        project = self.reader.project
        folders = [project.folder, project.todos, project.proposals, project.sessions]
        folders += project.safe_folders()
        files = (project.tasks, project.config, project.agents, project.archive, *folders)
        # The ledger is written just after the file that it tells of.
        folders.append(project.ledger.parent)
        names, ledger = [str(path) for path in files], str(project.ledger)
        seen: list[disk.Signature] = []
        heard: object = None
        sessions: object = None
        scanned = polled = 0.0
        while not stop.is_set():
            watched = [folder for folder in folders if folder.is_dir()]
            for noticed in notices.listen(watched, stop):
                current, now = list(map(disk.signature, names)), time.monotonic()
                missed = bool(seen) and current != seen and not noticed
                if now > scanned + self._scan_pause():
                    sessions, scanned = self._signs_of_sessions(), now
                news = (current, sessions, self.reader.found, disk.signature(ledger))
                if noticed or self._doubts or news != heard or now > polled + HEARTBEAT:
                    seen, heard, polled = current, news, now
                    yield
                if missed or (noticed and watched != [f for f in folders if f.is_dir()]):
                    break

    def quiet_wakeups(self, stop: threading.Event, on_look: Callable[[], object]) -> Iterator[None]:
        """Like `wakeups` for a project that is not open: later by a moment, and much cheaper.

        `on_look` is called as each look begins. If calls stop coming, the disk is not answering.
        """
        # The first search waits until the dashboard has opened.
        self._keep_discovering(stop, first=2 * TURN, pause=_QUIET_DISCOVERY)
        project = self.reader.project
        paths = (project.folder, project.tasks, project.todos, project.proposals, project.ledger)
        names = [str(path) for path in (*paths, *project.safe_folders())]
        heard: object = None
        sessions: object = None
        last = 0
        for turn in _turns(stop):
            on_look()
            with _after_other_looks():
                if heard is None or turn // _QUIET_SCAN != last // _QUIET_SCAN:
                    with self.reader.shared(SessionWatch) as watch:
                        sessions = watch.pulse()
                news = (list(map(disk.signature, names)), sessions, self.reader.found)
            is_due = turn // _QUIET_HEARTBEAT != last // _QUIET_HEARTBEAT
            if news != heard or is_due or self._doubts:
                yield
            heard, last = news, turn

    def _scan_pause(self) -> float:
        states = (session.state for session in self.snapshot.sessions.values())
        return _FULL_SCAN if {"working", "waiting"}.intersection(states) else _IDLE_FULL_SCAN

    def _signs_of_sessions(self) -> object:
        """Returns what no notice tells of: a death, Esc, an answer, or a file saved in place."""
        project = self.reader.project
        files = [*disk.signatures(project.todos), *disk.signatures(project.sessions)]
        consent = authority.to_read(project.root, "consent.json")
        files += map(disk.signature, (consent, consent.with_name("pulls.json")))
        with self.reader.shared(SessionWatch) as watch:
            return watch.pulse(), files

    def _keep_discovering(self, stop: threading.Event, *, first: float, pause: float) -> None:
        """Looks for sessions on a thread of its own, so a slow store never delays the board."""

        def discover() -> None:
            if stop.wait(first):
                return
            discovery = Discovery(self.reader)
            discovery.poll()
            while not stop.wait(pause):
                discovery.poll()

        threading.Thread(target=discover, name="oa-discover", daemon=True).start()

    def follow(self, stop: threading.Event) -> Iterator[Event]:
        for _ in self.wakeups(stop):
            yield from self.poll() or ()


def _turns(stop: threading.Event) -> Iterator[int]:
    """Yields the number of each turn as it begins, which is at one moment for all projects."""
    while not stop.wait(TURN - time.monotonic() % TURN):
        yield round(time.monotonic() / TURN)


@contextmanager
def _after_other_looks() -> Iterator[None]:
    """Has projects look one after another, so that the first lists the panes for them all."""
    is_held = _ONE_AT_A_TIME.acquire(timeout=_PATIENCE)
    try:
        yield
    finally:
        if is_held:
            _ONE_AT_A_TIME.release()


def is_behind(snapshot: Snapshot) -> bool:
    return any(notice.kind == "board_behind" for notice in snapshot.notices)


def _shrunk(old: Snapshot, new: Snapshot) -> bool:
    if not old.file.data:
        return False
    data = new.file.data or b""
    is_its_beginning = len(data) < len(old.file.data) and old.file.data.startswith(data)
    return new.file.looks_cut_short or is_its_beginning
