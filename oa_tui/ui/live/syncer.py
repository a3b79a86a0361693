"""Keeps the board in step with its remote, on a thread of its own, while a dashboard runs."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import OaError
from oa_tui.core.project import debuglog
from oa_tui.core.store.draft import SYNC_SETTINGS
from oa_tui.core.store.store import Store
from oa_tui.ui.live import background

if TYPE_CHECKING:
    from oa_tui.core.store.sync.status import SyncStatus
    from oa_tui.core.store.sync.timedgit import Deadline

PAUSE = 15.0
"""The seconds between rounds while nothing changes here."""
_SLOWEST_RETRY = 120.0
_GATHER = 1.0
"""The seconds for which edits are gathered into one round."""


class Syncer:
    def __init__(
        self,
        store: Store,
        report: Callable[["SyncStatus | None"], object],
        pause: float = PAUSE,
        each_round: Callable[[], object] = lambda: None,
    ) -> None:
        """`report` is called on the syncer's thread when the status changes. None means off.

        `each_round` is called there too, whether or not sync is on.
        """
        self._each_round = each_round
        # The dashboard's own reader belongs to other threads.
        self._store = Store(store.project, store.actor)
        self._report, self._pause = report, pause
        self._reported: SyncStatus | None = None
        self._deadline: Deadline | None = None
        self._retry = pause
        self._loop = background.Loop("syncer", self._step, gather=_GATHER)

    def start(self) -> None:
        self._loop.start()

    def board_changed(self) -> None:
        """Brings the next round forward, unless the last one failed."""
        self._loop.wake()

    def stop(self) -> None:
        """Ends a round that is under way, and its git. The next round makes up for it."""
        self._loop.stop()
        if self._deadline:
            self._deadline.is_called_off = True
        self._loop.join(1)

    @cached_property
    def _safe_folder(self) -> Path | None:
        """Returns the folder that holds sync's settings, or None outside a repository."""
        return checkouts.safe_folder(self._store.project.root)

    def _step(self) -> float | None:
        """Runs one round if sync is on, and returns the seconds until the next."""
        if (place := self._safe_folder) is None:
            return None
        self._each_round()
        if not (place / SYNC_SETTINGS).exists():
            self._tell(None)
        elif not self._round():
            self._loop.rest(self._retry)
            self._retry = min(self._retry * 2, _SLOWEST_RETRY)
            return 0
        self._retry = self._pause
        return self._pause

    def _round(self) -> bool:
        """Returns whether it worked."""
        from oa_tui.core.store.sync import rounds, status
        from oa_tui.core.store.sync.timedgit import Deadline

        project, failure = self._store.project, None
        if self._reported is None:
            self._tell(status.read(project))
        try:
            self._deadline = Deadline()
            if not self._loop.has_stopped:
                rounds.run(self._store, self._deadline)
        except OaError as error:
            debuglog.failure("sync", error)
            failure = error.reason
        now = status.read(project)
        self._tell(now and now._replace(error=failure))
        return failure is None

    def _tell(self, now: "SyncStatus | None") -> None:
        if now != self._reported and not self._loop.has_stopped:
            self._reported = now
            self._report(now)
