"""Follows one project: watches its files, turns each change into a scene, and writes in order."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from oa_tui.core.base.errors import OaError
from oa_tui.core.overview.events import Event
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.overview.watch import HEARTBEAT, Feed, is_behind
from oa_tui.core.store.commands import recovery
from oa_tui.core.store.store import Store
from oa_tui.ui.kit.state.scene import Readings, Scene, Wanted, prepare
from oa_tui.ui.live import background
from oa_tui.ui.live.opinions import OpinionNews, Opinions
from oa_tui.ui.live.pullfollower import PullFollower, PullNews
from oa_tui.ui.live.rulefollower import RuleFollower
from oa_tui.ui.live.syncer import Syncer
from oa_tui.ui.live.waker import AgentWaker
from oa_tui.ui.settings import Settings

if TYPE_CHECKING:
    from oa_tui.core.store.sync.status import SyncStatus
    from oa_tui.core.work.target import Upstream
    from oa_tui.ui.live.probes import Probes

T = TypeVar("T")

_FIRST_SESSIONS = 60
_CATCH_UP_SECONDS = 2.0
_SLOW_READ = 0.05
_ROUTINE_SECONDS = 0.25
"""Agents' tool calls reach the screen at most this often. All else does at once."""
_REFRESH_SECONDS = HEARTBEAT / 2
"""A scene is rebuilt this often though no file changed, because ages grow and claims go stale."""
_NO_READINGS = Readings()


class ProjectFeed:
    """Turns each change to the project into a scene, for the dashboard to `take`."""

    def __init__(self, store: Store, settings: Settings | None = None) -> None:
        self.store = store
        self.settings = settings or Settings()
        self._warnings: list[str] = []
        self.is_demo = False
        """Whether the project is deleted on exit, so that no real agent may work in it."""
        self.late_errors: list[OaError] = []
        """Failures that came after the dashboard had closed."""
        self._last: Scene | None = None
        self._prepared = 0.0
        store.warn = self._warnings.append
        self.on_update: Callable[[], object] = lambda: None
        """Called from a thread when `take` has something new."""
        self.on_readings: Callable[[], object] = lambda: None
        """Called from a thread when `readings` has changed."""
        self._probes: Probes | None = None
        self._updates = background.Throttle(_ROUTINE_SECONDS, self._tell)
        self.on_crash: background.OnCrash = lambda _error: None
        self.on_settled: Callable[[], object] = lambda: None
        """Called once all of the project has been read and shown."""
        self.on_stop: list[Callable[[], object]] = []
        self.painted = threading.Event()
        """Set after the first paint. Work that can wait does so until then."""
        self.has_read = threading.Event()
        """Set once there is a first scene."""
        self._stop = threading.Event()
        self._is_behind = False
        self._catching_up = background.Loop("catch-up", self._catch_up)
        self.is_background = False
        self._mode_ends = threading.Event()
        """Set when it moves to or from the background, or stops."""
        self.busy_since: float | None = None
        """When a feed in the background last began to look at its disk."""
        self._reading = threading.Lock()
        self._update_lock = threading.Lock()
        self._feed: Feed | None = None
        self._scene: Scene | None = None
        self._events: list[Event] = []
        self._waker = AgentWaker(store)
        self.rules = RuleFollower(store, self._show_again)
        self._syncer = Syncer(store, self._take_sync, each_round=self._compare_with_upstream)
        self.pulls = PullFollower(store, self._take_pull_news)
        self.on_pull_news: Callable[[PullNews], object] = self._keep_warnings
        """Called from a thread after each look at the pull requests."""
        self.on_opinion: Callable[[OpinionNews], object] = self._keep_failure
        """Called from a thread when a second opinion begins by itself, and when any ends."""
        self.opinions = Opinions(
            store,
            self.settings.review_ask,
            lambda news: self.on_opinion(news),
            lambda bug: self.on_crash(bug),
        )
        self._upstream: Upstream | None = None
        self._sync: SyncStatus | None = None
        self._writer = ThreadPoolExecutor(1, "oa-write")
        """Unlike the threads of `background`, this one is waited for when the process ends."""
        self._watcher: threading.Thread | None = None

    @property
    def read_only(self) -> bool:
        """Whether it writes nothing in the project, not even the index."""
        return not self.store.reader.index.may_write

    @read_only.setter
    def read_only(self, is_read_only: bool) -> None:
        self.store.reader.index.may_write = not is_read_only

    def start(self) -> None:
        """Starts watching, unless it has already."""
        if self._watcher is None:
            # `on_crash` is looked up late, as the app sets it after the watcher has started.
            self._watcher = background.start("watch", self._watch, lambda bug: self.on_crash(bug))

    def set_background(self, is_background: bool) -> None:
        """Moves the feed to the background, where it looks less often, or back again."""
        self.is_background = is_background
        self.busy_since = time.monotonic() if is_background else None
        self._mode_ends.set()

    @property
    def has_stopped(self) -> bool:
        return self._stop.is_set()

    def stop_watching(self) -> None:
        self._stop.set()
        self._mode_ends.set()

    def stop(self) -> None:
        """Stops watching, and finishes the writes that were asked for."""
        self.stop_watching()
        self.painted.set()
        self._catching_up.stop()
        self._waker.stop()
        self.rules.stop()
        self._syncer.stop()
        self.pulls.loop.stop()
        self.opinions.stop()
        for stop in self.on_stop:
            stop()
        if self._probes:
            self._probes.stop()
        self._writer.shutdown()
        if self._watcher:
            self._watcher.join(0.05)  # Long enough for watchfiles, which must not outlive Python.

    def take(self) -> tuple[Scene | None, list[Event]]:
        """Returns the scene and the events that are new since the last call. Bursts merge."""
        with self._update_lock:
            update = self._scene, self._events
            self._scene, self._events = None, []
        return update

    def want(self, wanted: Wanted, snapshot: Snapshot) -> None:
        """Says what to read for the pages on show. The threads for that start when first needed."""
        if self._probes is None and wanted != Wanted() and not self._stop.is_set():
            from oa_tui.ui.live.probes import Probes

            self._probes = Probes(self.store.reader, snapshot, self.on_readings, self.on_crash)
        if self._probes:
            self._probes.want(wanted, snapshot)

    @property
    def readings(self) -> Readings:
        return self._probes.readings if self._probes else _NO_READINGS

    def take_warnings(self) -> list[str]:
        return [self._warnings.pop(0) for _ in list(self._warnings)]

    def queue(self, job: Callable[[], T]) -> Future[T]:
        """Runs a job that does not touch the project, in order with the writes."""
        return self._writer.submit(job)

    def submit(self, job: Callable[[], T]) -> Future[T]:
        """Runs a job that may wait or write. By the time it is done, `take` has its effect."""

        def run() -> T:
            try:
                result = job()
            except OaError as error:
                if self._stop.is_set():
                    self.late_errors.append(error)
                raise
            self._read(trust=True)
            return result

        return self._writer.submit(run)

    def _watch(self) -> None:
        """Reads the project, then again at each change.

        The first read takes only the newest sessions.
        """
        self.store.reader.session_limit = _FIRST_SESSIONS
        feed = self._read()
        self.has_read.set()
        self.painted.wait()
        self.store.reader.session_limit = None
        has_older = len(feed.snapshot.session_files) == _FIRST_SESSIONS
        if has_older or not self.is_background:
            self._read(old_sessions=has_older)
        self.on_settled()
        if not self.read_only:
            self._catching_up.start()
            background.start("waker", self._waker.run)
            self.rules.start()
            self._syncer.start()
            self.pulls.loop.start()
            if not self.is_demo:
                self.opinions.start()
        while not self._stop.is_set():
            self._follow(feed)

    def _follow(self, feed: Feed) -> None:
        """Reads at each change, until the feed stops or moves to or from the background."""
        ends = self._mode_ends = threading.Event()
        if self._stop.is_set():
            return
        wakeups = feed.wakeups(ends)
        if self.is_background:
            wakeups = feed.quiet_wakeups(ends, self._note_look)
        for _ in wakeups:
            began = time.monotonic()
            self._read()
            # On a huge board under steady writes, leave the interface half of the time.
            if (took := time.monotonic() - began) > _SLOW_READ:
                self._stop.wait(min(took, 0.25))

    def _note_look(self) -> None:
        self.busy_since = time.monotonic() if self.is_background else None

    def _catch_up(self) -> float | None:
        """Writes the safe copy's changes into a board file that is behind, once that is safe."""
        if not self._is_behind or not self._catching_up.rest(_CATCH_UP_SECONDS):
            return None
        # The warning stays on screen if this fails, and its key tells why.
        with suppress(OaError, RuntimeError):
            if not self.is_background and self.store.dry_run(recovery.is_safe):
                self.submit(lambda: self.store.apply(recovery.write_in_if_safe)).result()
        return 0

    def _read(self, *, trust: bool = False, old_sessions: bool = False) -> Feed:
        """Reads what changed, and prepares a new scene if anything did or the last one is old."""
        with self._reading:
            events: list[Event] | None = []
            if self._feed is None:
                self._feed = Feed(self.store.reader)
            else:
                events = self._feed.poll(trust=trust)
                if events is None and time.monotonic() < self._prepared + _REFRESH_SECONDS:
                    return self._feed
            if old_sessions:  # Those that the first picture did without are not news.
                events = [e for e in events or () if e.before or e.type != "todo.updated"]
            self._is_behind = is_behind(self._feed.snapshot)
            if self._is_behind:
                self._catching_up.wake()
            self._waker.look_at(self._feed.snapshot.sessions.values())
            self.pulls.look_at(self._feed.snapshot)
            self.rules.look_at(self._feed.snapshot)
            self.opinions.look_at(self._feed.snapshot)
            scene = prepare(self._feed.snapshot, self.settings, self._last)
            scene = replace(scene, sync=self._sync, upstream=self._upstream)
            if self._last and self._last.board is not scene.board:
                self._syncer.board_changed()
            is_routine = not events and not trust and _only_tools_differ(self._last, scene)
            self._last, self._prepared = scene, time.monotonic()
            with self._update_lock:
                self._scene, self._events = scene, [*self._events, *(events or ())]
        if is_routine:
            self._updates.soon()
        else:
            self._updates.now()
        return self._feed

    def _take_pull_news(self, news: PullNews) -> None:
        if not self._stop.is_set():
            self._read()
            self.on_pull_news(news)

    def _keep_warnings(self, news: PullNews) -> None:
        """Keeps a project's warnings for when the person next acts in it."""
        self._warnings += news.warnings

    def _keep_failure(self, news: OpinionNews) -> None:
        if news.error:
            self._warnings.append(f"No second opinion on {news.work.title}: {news.error.reason}")

    def _take_sync(self, status: "SyncStatus | None") -> None:
        self._sync = status
        self._show_again()

    def _compare_with_upstream(self) -> None:
        """Compares the default branch with its upstream, as that was last fetched."""
        from oa_tui.core.git.repo import NO_HOOKS, Repo
        from oa_tui.core.work import target

        if self._last and not self.is_background:
            repo = Repo(self.store.project.root, NO_HOOKS)
            found = target.upstream_of(repo, self._last.snapshot.config.default_branch)
            if found != self._upstream:
                self._upstream = found
                self._show_again()

    def _show_again(self) -> None:
        with self._reading:
            if self._last is None:
                return
            self._last = replace(self._last, sync=self._sync, upstream=self._upstream)
            with self._update_lock:
                self._scene = self._last
        self._updates.now()

    def _tell(self) -> None:
        if not self._stop.is_set():
            self.on_update()


def _only_tools_differ(old: Scene | None, new: Scene) -> bool:
    """Whether agents have reported, and yet no task, need or session's state is different."""
    if old is None or old.board is not new.board or old.needs != new.needs:
        return False
    before, after = old.snapshot.sessions, new.snapshot.sessions
    if before.keys() != after.keys() or any(before[k].state != after[k].state for k in after):
        return False
    return any(before[key].summary.at != after[key].summary.at for key in after)
