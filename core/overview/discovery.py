"""Finds a project's sessions in the agents' own storage, with no set-up."""

import time
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.agents.found import Found
from oa_tui.core.agents.source import PartlyReadError
from oa_tui.core.base import checkouts, clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.project import debuglog
from oa_tui.core.sessions.model import Session
from oa_tui.core.store.reader import Reader

_RETRY = 10
_ROOTS_LIFE = 5
_LISTLESS_LIFE = 86400
"""A session that never made a list is of no interest after a day."""


class Discovery:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        sources = catalog.ask_each(lambda each: each.source())
        self._sources = {name: source for name, source in sources.items() if source}
        self._sessions: dict[str, list[Session]] = {}
        self._failures: dict[str, tuple[str, float]] = {}
        self._roots: tuple[list[Path], float] = ([], 0.0)

    def poll(self) -> None:
        """Looks for sessions again, and leaves them for the reader's next snapshot."""
        found = self._find() if self._is_on() else Found()
        if found != self._reader.found:
            self._reader.found = found

    def _is_on(self) -> bool:
        try:
            return self._reader.written_config().discover_sessions
        except OaError:
            return False

    def _find(self) -> Found:
        now = time.monotonic()
        if now >= self._roots[1]:
            self._roots = checkouts.roots_in_worktrees(self._reader.project.root), now + _ROOTS_LIFE
        for name, source in self._sources.items():
            if now >= self._failures.get(name, ("", 0))[1]:
                try:
                    self._sessions[name] = source.poll(self._roots[0])
                    self._failures.pop(name, None)
                except Exception as error:  # Another program's format may change in any way.
                    debuglog.failure(f"reading {name}'s sessions", error)
                    if isinstance(error, PartlyReadError):
                        self._sessions[name] = error.sessions
                    self._failures[name] = f"Cannot read {name}'s sessions: {error}.", now + _RETRY
        cutoff = clock.now().timestamp() - _LISTLESS_LIFE
        sessions = (s for found in self._sessions.values() for s in found)
        return Found(
            tuple(
                s
                for s in sessions
                if s.todos or (not s.parent_id and clock.seconds(s.updated_at) > cutoff)
            ),
            tuple(notice for notice, _ in self._failures.values()),
        )
