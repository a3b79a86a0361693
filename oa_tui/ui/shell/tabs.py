"""Keeps the person's place in each project as a tab, and says which one the keys go to.

The page of all projects sits on top of the pages of whichever project its selected row is in. So
answering, messages and review work there with no code of their own.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from oa_tui.ui.kit.state.page import Page
from oa_tui.ui.kit.state.projects import KnownProject
from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.live.allfeeds import AllFeeds
from oa_tui.ui.live.projectfeed import ProjectFeed
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.notifier import Notifier


class Tab(NamedTuple):
    """Holds the person's place in one project."""

    context: ActionContext
    notifier: Notifier


class Updates(NamedTuple):
    """Says what the feeds had that was new."""

    is_current: bool = False
    """Whether the project that the keys go to has a new scene."""
    has_changes: bool = False


class ProjectTabs:
    """Holds a tab for each project that has been read, and knows which one has the keys."""

    def __init__(
        self, feeds: AllFeeds, open_tab: Callable[[ProjectFeed, Scene], Tab], *, for_all: bool
    ) -> None:
        self.feeds, self.for_all = feeds, for_all
        self.root = self.opened = feeds.home.store.project.root
        """The project that keys go to, and the one that the person last opened."""
        self.page: Page | None = None
        """The page of all projects. It keeps its selection while it is closed."""
        self._open_tab = open_tab
        self._tabs: dict[Path, Tab] = {}
        self._visited = {self.root}
        self._is_filling = False
        self._offered: Key | None = None

    @property
    def current(self) -> Tab | None:
        """Returns the tab that keys go to, or None until the first project has been read."""
        return self._tabs.get(self.root)

    @property
    def all(self) -> list[Tab]:
        return list(self._tabs.values())

    @property
    def is_showing(self) -> bool:
        """Whether the page of all projects is open, even under another."""
        return self.current is not None and self.page in self.current.context.nav.pages

    def take_updates(self) -> Updates:
        """Gives each project its feed's newest scene."""
        taken = Updates()
        for root, feed in list(self.feeds.by_root.items()):
            if self.current is None and root != self.root:
                continue
            scene, changes = feed.take()
            if scene is None:
                continue
            if scene.snapshot.exists and feed.store.project.is_outside:
                self.feeds.reopen(root)
            if root not in self._tabs or self._tabs[root].context.feed is not feed:
                was_showing = root == self.root and self.is_showing
                self._tabs[root] = self._open_tab(feed, scene)
                if was_showing and self.page:
                    self.show(self.page)
            context, notifier = self._tabs[root]
            context.nav.recent.take(changes, scene.snapshot)
            context.nav.refresh(scene)
            if root == self.root:
                taken = Updates(True, bool(changes))
            if root == self.opened or self.for_all or self.is_showing:
                notifier.announce()
        return taken

    def known(self) -> list[KnownProject]:
        found = []
        for project in self.feeds.known():
            if tab := self._tabs.get(project.root):
                scene = tab.context.nav.scene
                if project.root == self.feeds.home.store.project.root and _is_nothing(scene):
                    continue
                project = KnownProject(project.root, scene, project.notice or scene.notice)
            found.append(project)
        return found

    def needs_elsewhere(self) -> int:
        return sum(len(each.needs) for each in self.known() if each.root != self.root)

    def running_jobs(self) -> list[str]:
        """Returns the words for each launch or merge that is under way, in any project."""
        jobs = (job for tab in self.all for job in tab.context.nav.jobs.values())
        return [job.words for job in jobs if job.is_running]

    def show(self, page: Page) -> None:
        """Opens the page of all projects."""
        if self.current:
            self.page, self._offered = page, page.selected
            self._is_filling = True
            self.feeds.start(wants_all=True)
            nav = self.current.context.nav
            nav.in_sidebar, nav.pages = False, [*(p for p in nav.pages if p is not page), page]

    def selected_root(self) -> Path | None:
        key = self.page.current if self.page else None
        return Path(key.item) if isinstance(key, Ref) and key.item else None

    def follow_selection(self) -> bool:
        """Sends the keys to the selected row's project. Returns whether that is another one."""
        if not self.is_showing:
            self._settle_in(self.root)
            return False
        if not (self.page and self.current and self.current.context.nav.main is self.page):
            return False
        if self._is_filling:
            self._stay_at_the_top(self.page)
        root = self.selected_root()
        return root is not None and self._move_to(root, with_page=True)

    def _stay_at_the_top(self, page: Page) -> None:
        """Keeps the most pressing row selected, until all are read or the person moves."""
        if self._offered is not None and page.selected != self._offered:
            self._is_filling = False
            return
        page.home()
        page.viewport.top, self._offered = 0, page.selected
        is_read = all(each.scene or each.notice for each in self.known())
        self._is_filling = not (self.feeds.has_listed and is_read)

    def close(self, root: Path) -> bool:
        """Closes the page, and opens a project. Returns False if that has not been read."""
        if root not in self._tabs:
            return False
        self._move_to(root, with_page=False)
        self._take_page_away()
        self._settle_in(root)
        return True

    def _move_to(self, root: Path, *, with_page: bool) -> bool:
        if root == self.root or root not in self._tabs:
            return False
        self._take_page_away()
        self.root, nav = root, self._tabs[root].context.nav
        if with_page and self.page:
            nav.in_sidebar = False
            nav.pages.append(self.page)
        return True

    def _take_page_away(self) -> None:
        nav = self._tabs[self.root].context.nav
        nav.pages = [page for page in nav.pages if page is not self.page]

    def _settle_in(self, root: Path) -> None:
        """Follows a newly opened project closely, and moves the last one to the background."""
        if root != self.opened:
            self.feeds.by_root[self.opened].set_background(True)
            self.feeds.by_root[root].set_background(False)
            self.opened = root
            if root not in self._visited:
                self._visited.add(root)
                self._tabs[root].notifier.report_missed_while_closed()

    def finish(self) -> None:
        """Completes the pending writes, and saves what the person has seen where they have been."""
        self.feeds.stop()
        visited, self._visited = self._visited, set()
        for root in visited & self._tabs.keys():
            self._tabs[root].notifier.save_on_exit()


def _is_nothing(scene: Scene) -> bool:
    """Returns whether a folder has neither a board nor a session, and so is no project."""
    return not scene.snapshot.exists and not scene.snapshot.sessions
