"""Follows the pull requests on a thread of its own, so that a slow forge holds up no key."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from oa_tui.core.base.errors import OaError
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.project import debuglog
from oa_tui.core.store.store import Store
from oa_tui.ui.live import background

if TYPE_CHECKING:
    from oa_tui.core.review.following import Follower


class PullNews(NamedTuple):
    """Holds what a round has to tell the person."""

    merged: list[str]
    """The titles of the tasks that it closed."""
    warnings: list[str]


class PullFollower:
    def __init__(self, store: Store, report: Callable[[PullNews], object]) -> None:
        """`report` is called on the follower's thread after each round."""
        self._warnings: list[str] = []
        self._told: set[str] = set()
        # The dashboard's own reader belongs to other threads.
        self._store = Store(store.project, store.actor, warn=self._warnings.append)
        self._report = report
        self._pushes: list[object] = []
        self._follower: Follower | None = None
        self.loop = background.Loop("pull-requests", self._step)

    def look_at(self, snapshot: Snapshot) -> None:
        """Brings the next round forward if something has been pushed."""
        pushes: list[object] = [pull.pushed for pull in snapshot.pulls.values()]
        has_more = any(push not in self._pushes for push in pushes)
        self._pushes = pushes
        if has_more:
            self._follower = None  # It starts again at its quickest.
            self.loop.wake()

    def _step(self) -> float | None:
        if not self._pushes:
            return None
        from oa_tui.core.review import following

        follower = self._follower = self._follower or following.Follower(self._store)
        try:
            closed, pause = follower.run_once()
        except OaError as error:  # The rows turn stale.
            debuglog.failure("following pull requests", error)
            closed, pause = [], following.SLOWEST_WHILE_QUIET
        warnings = [*self._warnings, *(each.kept for each in closed if each.kept)]
        fresh = [warning for warning in warnings if warning not in self._told]
        self._told.update(fresh)
        self._warnings.clear()
        self._report(PullNews([each.task.title for each in closed], fresh))
        return pause
