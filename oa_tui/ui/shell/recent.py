"""Tracks what changed a moment ago, and what changed since the person last looked."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from oa_tui.core.base import clock
from oa_tui.core.overview import activity
from oa_tui.core.overview.activity import Act
from oa_tui.core.overview.events import Event
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions.model import Session
from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.shell.preferences import StateStore

FRESH_SECONDS = 3.0
MISSED_SECONDS = 20.0


class RecentChanges:
    def __init__(self, state_store: StateStore) -> None:
        self._state_store = state_store
        self.outside: list[Act] = []
        self.since: datetime | None = None
        """When the person last looked away."""
        self._left: datetime | None = None
        self._marks: dict[Key, float] = {}

    def marks(self) -> dict[Key, float]:
        """Returns the rows to mark as changed, each with the time at which its mark ends."""
        now = time.monotonic()
        self._marks = {key: until for key, until in self._marks.items() if until > now}
        return self._marks

    def _mark(self, keys: Iterable[Key], seconds: float) -> None:
        self._marks.update(dict.fromkeys(keys, time.monotonic() + seconds))

    def take(self, changes: list[Event], snapshot: Snapshot) -> None:
        """Marks the rows that the events changed, and notes the edits that the ledger lacks."""
        changes, now = changes[-activity.MOST :], clock.now()
        for change in changes:
            if isinstance(change.after, Session):
                old = change.before.todos if isinstance(change.before, Session) else ()
                new = (todo for todo in change.after.todos if todo not in old)
                self._mark((Ref("todo", change.id, todo.id) for todo in new), FRESH_SECONDS)
            else:
                self._mark([change.id], FRESH_SECONDS)
        # Finding an agent's old sessions at start-up is not news.
        newsworthy = [
            c for c in changes if c.before or not (c.after and getattr(c.after, "read_only", False))
        ]
        acts = [*self.outside, *(activity.of_event(change, now) for change in newsworthy)]
        self.outside = activity.unlogged(acts, snapshot.recent)

    def leave(self) -> None:
        """Notes that the person has looked away."""
        self._left = self._left or clock.now()

    def come_back(self, snapshot: Snapshot) -> int:
        """Marks what happened while the person looked away, and returns how many things did."""
        left, self._left = self._left, None
        return self.missed(snapshot, left) if left else 0

    def missed(self, snapshot: Snapshot, since: datetime) -> int:
        """Marks what has happened since a time, and returns how many things did."""
        acts = [act for act in activity.feed(snapshot, self.outside) if act.when > since]
        if acts:
            self.since = since
            self._mark((act.task for act in acts if act.task and not act.session), MISSED_SECONDS)
        return len(acts)

    # These two read and write files, so they are not for the interface's thread.

    def save_seen(self, snapshot: Snapshot) -> None:
        """Saves the board's fingerprints, so that the next launch can tell what changed."""
        if snapshot.exists and not snapshot.file.failure:
            seen = {
                "looked": clock.iso(self._left or clock.now()),
                "tasks": activity.fingerprints(snapshot.file),
                # The ledger does not have these, so they would be lost.
                "outside": [
                    [clock.iso(act.when), act.what, act.task] for act in self.outside if act.task
                ],
            }
            self._state_store.write("seen", seen)

    def catch_up(self, snapshot: Snapshot) -> tuple[datetime, list[Act]] | None:
        """Returns when the person last looked and the edits made since without oa, if known."""
        seen = self._state_store.read("seen")
        with suppress(KeyError, ValueError, TypeError, AttributeError):
            looked = clock.parse(seen["looked"])
            known = [
                Act(clock.parse(when), activity.OUTSIDE, str(what), str(task))
                for when, what, task in seen.get("outside", ())
            ]
            return looked, known + activity.while_closed(snapshot, seen["tasks"], looked)
        return None
