"""Follows every known project, each on threads of its own, so that none can hold up another."""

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
from oa_tui.ui.live import background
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
        self._signature: object = object()
        """How the folder of known projects looked when it was last listed."""
        self._told: list[KnownProject] | None = None
        self._updates = background.Throttle(_GATHER, self._tell)
        self._loop = background.Loop("projects", self._look_for_projects)

    def start(self, *, wants_all: bool = False) -> None:
        """Starts following. Without `wants_all`, large boards are left unread."""
        self._wants_all = self._wants_all or wants_all
        self._loop.wake()
        if not self.home.is_demo:
            self._loop.start()

    def stop(self) -> None:
        self._loop.stop()
        feeds = list(self.by_root.values())
        for feed in feeds:
            feed.stop_watching()
        for feed in feeds:
            feed.stop()

    def known(self) -> list[KnownProject]:
        """Returns each known project, with a notice if it is slow or could not be opened."""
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

    def _look_for_projects(self) -> float:
        """Begins to open each project that is new, and returns the seconds until the next look."""
        home = self.home.store.project
        if not self.has_listed and (home.exists() or home.local.is_dir()):
            registry.remember(home)
        if (latest := disk.signature(registry.folder())) != self._signature:
            self._signature, self._listed = latest, registry.roots()
            self.has_listed = True
        for root in self._listed:
            if root not in self.by_root and root not in self._asked:
                self._asked[root] = time.monotonic()
                background.start("open", partial(self._open, root))
        if (known := self.known()) != self._told:
            self._told = known
            self._tell()
        return _PAUSE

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
        """Replaces the feed of a project that has just got a board, where its sessions now are."""
        old = self.by_root[root]
        old.stop_watching()
        background.start("stop", old.stop)
        self._follow(Project(root), is_background=old.is_background)
        if old is self.home:
            self.home = self.by_root[root]

    def _follow(self, project: Project, *, is_background: bool) -> None:
        root, home = project.root, self.home
        feed = ProjectFeed(Store(project, home.store.actor), home.settings)
        feed.read_only = home.read_only
        feed.on_update = self._tell

        def from_now_on_gather() -> None:
            feed.on_update = partial(self._pass_on, feed)

        feed.on_settled = from_now_on_gather
        feed.on_crash = lambda error: self._failures.update({root: f"cannot be read: {error}"})
        feed.set_background(is_background)
        feed.painted.set()
        self.by_root[root] = feed
        if not self._loop.has_stopped:
            feed.start()

    def _pass_on(self, feed: ProjectFeed) -> None:
        """Reports a feed's update: at once for the open project, and in batches for the others."""
        if feed.is_background:
            self._updates.soon()
        else:
            self._tell()

    def _tell(self) -> None:
        if not self._loop.has_stopped:
            self.on_update()
