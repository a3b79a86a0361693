"""Follows every known project, each on threads of its own, so that none can hold up another."""

import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from oa_tui.core.base.files import disk
from oa_tui.core.overview import allprojects
from oa_tui.core.project import registry
from oa_tui.core.project.paths import Project, at
from oa_tui.core.store.store import Store
from oa_tui.ui.kit.state.projects import KnownProject
from oa_tui.ui.live.projectfeed import ProjectFeed

_PAUSE = 2.0
_GATHER = 0.15
"""For so many seconds after news from the background, any more shares one later update."""
_LARGE_BOARD = 4 << 20
"""A larger board is not read only to put a hint in the header."""


class AllFeeds:
    """Keeps a feed for each project. All but the one that is open run in the background."""

    def __init__(self, home: ProjectFeed) -> None:
        self.home = home
        self.by_root = {home.store.project.root: home}
        self.on_update: Callable[[], object] = lambda: None
        """Called from a thread when a feed has a new scene, or a notice has changed."""
        self._listed: list[Path] = []
        self.has_listed = home.is_demo
        self._asked: dict[Path, float] = {}
        """When each project began to be opened."""
        self._failures: dict[Path, str] = {}
        self._wants_all = False
        self._told_at = 0.0
        """When news from the background was last passed on, or is next to be."""
        self._telling = threading.Lock()
        self._stop, self._wake = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="oa-projects", daemon=True)

    def start(self, *, wants_all: bool = False) -> None:
        """Starts following. Without `wants_all`, large boards are left unread."""
        self._wants_all = self._wants_all or wants_all
        self._wake.set()
        if self._thread.ident is None and not self.home.is_demo:
            self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()
        feeds = list(self.by_root.values())
        for feed in feeds:
            feed.stop_watching()
        for feed in feeds:
            feed.stop()

    def known(self) -> list[KnownProject]:
        """Returns each project, with what is wrong if its feed cannot say."""
        now, found = time.monotonic(), []
        for root in dict.fromkeys([*self._listed, self.home.store.project.root]):
            feed, notice = self.by_root.get(root), self._failures.get(root)
            waiting_since = feed.busy_since if feed else self._asked.get(root)
            if not notice and waiting_since and now - waiting_since > allprojects.PATIENCE:
                notice = allprojects.SLOW
            found.append(KnownProject(root, None, notice))
        return found

    def forget(self, root: Path) -> None:
        registry.forget(root)
        self._listed = [each for each in self._listed if each != root]

    def _run(self) -> None:
        home, signature, told = self.home.store.project, object(), None
        if home.exists() or home.local.is_dir():
            registry.remember(home)
        while not self._stop.is_set():
            if (latest := disk.signature(registry.folder())) != signature:
                signature, self._listed = latest, registry.roots()
                self.has_listed = True
            for root in self._listed:
                if root not in self.by_root and root not in self._asked:
                    self._asked[root] = time.monotonic()
                    threading.Thread(target=self._open, args=(root,), daemon=True).start()
            if (known := self.known()) != told:
                told = known
                self.on_update()
            self._wake.wait(_PAUSE)
            self._wake.clear()

    def _open(self, root: Path) -> None:
        try:
            project = at(root)
        except OSError as error:
            self._failures[root] = f"cannot be read: {error.strerror}"
            return
        if not self._wants_all and disk.size(project.tasks) > _LARGE_BOARD:
            del self._asked[root]
            return
        self._follow(project, is_background=True)

    def reopen(self, root: Path) -> None:
        """Follows a project afresh once it has got a board, as its sessions have moved in there."""
        old = self.by_root[root]
        old.stop_watching()
        threading.Thread(target=old.stop, daemon=True).start()
        self._follow(Project(root), is_background=old.is_background)
        if old is self.home:
            self.home = self.by_root[root]

    def _follow(self, project: Project, *, is_background: bool) -> None:
        root, home = project.root, self.home
        feed = ProjectFeed(Store(project, home.store.actor), home.settings)
        feed.read_only = home.read_only
        feed.on_update = lambda: self.on_update()  # The dashboard may not have set its own yet.

        def from_now_on_gather() -> None:
            feed.on_update = partial(self._tell, feed)

        feed.on_settled = from_now_on_gather
        feed.on_crash = lambda error: self._failures.update({root: f"cannot be read: {error}"})
        feed.set_background(is_background)
        feed.painted.set()
        self.by_root[root] = feed
        if not self._stop.is_set():
            feed.start()

    def _tell(self, feed: ProjectFeed) -> None:
        """Calls `on_update`, but not for each of many projects that have news at the same time."""
        if feed.is_background:
            with self._telling:
                now = time.monotonic()
                if now < self._told_at:
                    return
                if now < self._told_at + _GATHER:
                    self._told_at += _GATHER
                    timer = threading.Timer(self._told_at - now, self._tell_unless_stopped)
                    timer.daemon = True
                    timer.start()
                    return
                self._told_at = now
        self.on_update()

    def _tell_unless_stopped(self) -> None:
        if not self._stop.is_set():
            self.on_update()
