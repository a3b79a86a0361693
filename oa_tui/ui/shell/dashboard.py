"""Defines the main screen, which hands keys and clicks to actions and keeps the panes drawn."""

import asyncio
import math
import time
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget

from oa_tui.core.hosts.current import HOST
from oa_tui.ui.kit.draw import chrome
from oa_tui.ui.kit.draw.chrome import Hint
from oa_tui.ui.kit.lines import Line, wrap_indented
from oa_tui.ui.kit.state import roster
from oa_tui.ui.kit.state.page import Page
from oa_tui.ui.kit.state.rows import Key, Ref, is_step, task_id
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.kit.widgets.bars import ActionClicked, Banner, Hints
from oa_tui.ui.kit.widgets.canvas import ROLE_CLASSES
from oa_tui.ui.kit.widgets.pane import Pane
from oa_tui.ui.live.allfeeds import AllFeeds
from oa_tui.ui.live.background import JobQueue
from oa_tui.ui.live.projectfeed import ProjectFeed
from oa_tui.ui.shell import layout
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.filtering import Filtering
from oa_tui.ui.shell.keymap import Keymap
from oa_tui.ui.shell.keyqueue import KeyQueue
from oa_tui.ui.shell.navigator import Navigator, StandardViews
from oa_tui.ui.shell.notifier import Notifier
from oa_tui.ui.shell.preferences import StateStore
from oa_tui.ui.shell.recent import FRESH_SECONDS, RecentChanges
from oa_tui.ui.shell.tabs import ProjectTabs, Tab

SAY_SECONDS = 4.0
LOAD_TIMEOUT = 2.0
"""How long keys wait for the first read. After that they can only quit."""
_OTHERS_AFTER = 1.0
"""Other projects are read this many seconds after the first paint, to leave it the processor."""


class _Message(NamedTuple):
    """Holds the footer's message, and the time at which it ends."""

    text: str = ""
    role: str = ""
    until: float = 0


def _grown(nav: Navigator, row: Key | None) -> Key | None:
    """Returns the row of the side pane that is drawn in full while this one is selected."""
    if session := roster.session_at(nav.scene, row):
        return Ref("todo" if is_step(row) else "session", session.session_id)
    return row if row in nav.scene.row_needs else None


class Dashboard(Screen[None]):
    AUTO_FOCUS = ""
    COMPONENT_CLASSES = ROLE_CLASSES

    def __init__(
        self,
        feed: ProjectFeed,
        keys: KeyQueue,
        keymap: Keymap[ActionContext],
        views: StandardViews,
        badges: list[str],
        *,
        for_all: bool = False,
    ) -> None:
        super().__init__()
        self.keys, self.keymap, self.badges = keys, keymap, badges
        self._views, board = views, views.main("board")
        self.tabs = ProjectTabs(AllFeeds(feed), self._open, for_all=for_all)
        self._filtering: Filtering | None = None
        self._filtered_for: object = None
        self._is_update_due = False
        self.header, self.warning = Banner(id="header"), Banner(id="warning")
        self.main, self.sidebar = Pane(Page(board), id="main"), Pane(Page(board), id="sidebar")
        self.preview = Pane(Page(board), id="preview")
        self._panes = layout.Panes(self.main, self.sidebar, self.preview)
        self._has_painted = False
        self.footer = Hints(id="footer")
        self._message = _Message()
        self._laid_out_for: object = None
        self._row_laid_out: Key | None = None
        self._loaded = asyncio.Event()
        self._fitting = JobQueue("fitting")
        self._repaint_at: set[int] = set()

    @property
    def context(self) -> ActionContext | None:
        """The context of the project that keys go to. None until its files have been read."""
        return self.tabs.current.context if self.tabs.current else None

    @property
    def notifier(self) -> Notifier | None:
        return self.tabs.current.notifier if self.tabs.current else None

    @property
    def feed(self) -> ProjectFeed:
        return self.tabs.feeds.by_root[self.tabs.root]

    def compose(self) -> ComposeResult:
        yield from (self.header, self.warning, Widget(*self._panes, id="body"))
        yield self.footer

    def on_mount(self) -> None:
        self.feed.on_update = self.tabs.feeds.on_update = self._update_soon
        self.keys.hold(self._loaded.wait(), LOAD_TIMEOUT)
        self.take_update()
        self._show_progress()

    def _update_soon(self) -> None:
        """Asks for an update, from any thread. A burst from many projects shares one."""
        if not self._is_update_due:
            self._is_update_due = True
            self.call_later(self.take_update)

    def _show_progress(self) -> None:
        if self.context is None:
            fraction = self.feed.store.reader.progress
            self.header.paint([chrome.loading(fraction, self.app.size.width)])
            self.set_timer(0.15, self._show_progress)

    def on_resize(self) -> None:
        if HOST.is_available():
            self._fitting.submit(HOST.fit_side_pane)
        if self.context and self.app.size != self._laid_out_for:
            self.rebuild()
            self.context.nav.page.reveal()
            self.repaint()

    def take_update(self) -> None:
        """Shows the feeds' newest scenes, if there are any."""
        self._is_update_due, is_first = False, self.context is None
        taken = self.tabs.take_updates()
        if self.context and is_first:
            self._begin(self.context)
        if taken.is_current or self.tabs.is_showing:
            self.rebuild()
        elif self.context:
            self._paint_header(self.context.nav)
        if taken.has_changes:
            self.repaint_in(FRESH_SECONDS)

    def _take_readings(self) -> None:
        if self.context is None:
            return
        nav, latest = self.context.nav, self.feed.readings
        if nav.close_up and latest._replace(close_up=nav.readings.close_up) == nav.readings:
            self._rebuild_close_up(nav)
        elif latest != nav.readings:
            self.rebuild()

    def _rebuild_close_up(self, nav: Navigator) -> None:
        """Redraws the selected agent, and spares the table above it."""
        nav.readings = nav.readings._replace(close_up=self.feed.readings.close_up)
        nav.refresh()
        layout.fill_close_up(nav, self.sidebar)
        self._laid_out(nav)

    def _laid_out(self, nav: Navigator) -> None:
        self._row_laid_out = nav.page.current
        self.feed.want(nav.wanted(), nav.scene.snapshot)
        self.repaint()

    def _open(self, feed: ProjectFeed, scene: Scene) -> Tab:
        """Builds the parts that need a project's first scene."""
        state_store = StateStore(None if feed.is_demo else feed.store.project)
        preferences = state_store.load_preferences()
        keys = {action.id: action.key for action in self.keymap.offered()}
        nav = Navigator(self._views, keys, scene, preferences, RecentChanges(state_store))
        if self._filtering is None:
            self._filtering = Filtering(self, nav, self.keys, self.rebuild, self.repaint)
        context = ActionContext(self.app, self, nav, feed, self.keys, self.keymap, self._filtering)
        feed.on_readings = lambda: self.call_later(self._take_readings)
        notifier = Notifier(context, state_store)
        feed.on_pull_news = lambda news: self.call_later(notifier.tell_of_pull_requests, news)
        feed.on_opinion = lambda news: self.call_later(notifier.tell_of_an_opinion, news)
        return Tab(context, notifier)

    def _begin(self, context: ActionContext) -> None:
        self.call_after_refresh(self._show_preview)
        if self.tabs.for_all:
            context.run("projects")
        elif self.notifier:
            self.call_after_refresh(self.notifier.report_missed_while_closed)
        self._loaded.set()

    def _show_preview(self) -> None:
        """Fills the preview, which the first paint does without because it imports Markdown."""
        self._has_painted = True
        self.set_timer(_OTHERS_AFTER, self.tabs.feeds.start)
        self.repaint()

    def rebuild(self) -> None:
        """Asks the views for their rows again and lays them out.

        A plain move needs only `repaint`.
        """
        if self.context is None:
            return
        nav, (width, height) = self.context.nav, self.app.size
        nav.readings = self.feed.readings
        nav.refresh()
        self._laid_out_for = self.app.size
        if nav.last_review:
            nav.last_review.zoom.follow(nav.pages, self.app.size, self.context.save)
        is_among_all = nav.main.view.spans_projects
        if self._filtered_for != (nav, is_among_all):
            self._filtered_for = nav, is_among_all
            self.context.filtering.follow(nav)
        self._paint_header(nav)
        self.warning.paint_fitted(self._warnings(nav, width, height))
        height -= 2 + len(self.warning.lines)  # The 2 are the header and the footer.
        if self.context.filtering.shown:
            height -= 1
        layout.arrange(nav, self._panes, width, max(1, height))
        if self._has_painted:
            layout.fill_preview(nav, self.preview, afresh=True)
        self._laid_out(nav)

    def _warnings(self, nav: Navigator, width: int, height: int) -> list[Line]:
        """Returns the lines under the header, for what is pressing and has no row on the page."""
        view, key = nav.main.view, self.keymap.actions["needs"].key
        if view.lists_needs or view.spans_projects or height < 8:
            return []
        is_side_pane = width < layout.SIDE_BY_SIDE
        are_listed = is_side_pane and view.name == "board" and not nav.scene.filter
        lines = chrome.warning(nav.scene, width, key, are_listed=are_listed)
        if len(nav.pages) == 1:
            lines += chrome.unattended(
                nav.scene, width, nav.keeping.why_idle if nav.keeping else ""
            )
        if is_side_pane and not are_listed and not view.close_up:
            lines += chrome.requests(nav.scene, width, height // 4, but_for=view.watches)
        return lines

    def _paint_header(self, nav: Navigator) -> None:
        badges, width = list(self.badges), self.app.size.width
        for other in (tab.context.nav for tab in self.tabs.all):
            if other.keeping:
                where = "" if other is nav else f" in {other.scene.snapshot.name}"
                badges.append(other.keeping.badge + where)
        if nav.main.view.spans_projects:
            self.header.paint([chrome.header_of_all(self.tabs.known(), width, badges)])
            return
        if nav.marked:
            badges.append(f"{len(nav.marked):,} marked")
        elsewhere = self.tabs.needs_elsewhere(), self.keymap.actions["projects"].key
        self.header.paint([chrome.header(nav.scene, width, badges, *elsewhere)])

    def repaint(self) -> None:
        """Draws the panes and the footer from the rows that they already have."""
        if self.context is None:
            return
        if self.tabs.follow_selection():
            self.rebuild()
            return
        nav, width = self.context.nav, self.app.size.width
        if nav.shows_agents and nav.page.current != self._row_laid_out:
            if nav.close_up and nav.session:
                self._rebuild_close_up(nav)
            else:
                self.rebuild()
            return
        if nav.shows_one_list and _grown(nav, nav.main.current) != _grown(nav, self._row_laid_out):
            layout.grow_the_selected(nav, self.main)
            self._row_laid_out = nav.main.current
        if self._has_painted:
            watched = nav.watched
            layout.fill_preview(nav, self.preview, afresh=False)
            if nav.watched is not watched:
                self.feed.want(nav.wanted(), nav.scene.snapshot)
        for pane in self._panes:
            pane.fresh, pane.marked = nav.recent.marks(), nav.marked
            if pane.display and pane.page.viewports:
                pane.redraw()
        message = self._message
        if self.context.filtering.typing and nav.scene.query.hint:
            message = _Message(nav.scene.query.hint, "warn", math.inf)
        if message.text and message.until > time.monotonic():
            self.footer.tell(wrap_indented(((" ", ""),), message.text, message.role, width, 1))
        elif self.context.filtering.typing:
            self.footer.offer([Hint("", "enter", "keep"), Hint("", "esc", "clear")], width)
        else:
            self.footer.offer(self.keymap.hints(nav), width)

    def repaint_in(self, seconds: float) -> None:
        """Repaints later, when a mark or a message ends. A burst of calls shares one timer."""
        now = time.monotonic()
        tick = int((now + seconds) * 2) + 1  # Counted in half seconds, rounded up.
        if tick not in self._repaint_at:
            self._repaint_at = {tick, *(other for other in self._repaint_at if other > now * 2)}
            self.set_timer(tick / 2 - now, self.repaint)

    def say(self, text: str, role: str = "good") -> None:
        """Shows a message in the footer, until the next key or for a few seconds."""
        self._message = _Message(text, role, time.monotonic() + SAY_SECONDS)
        self.repaint_in(SAY_SECONDS)
        self.repaint()

    def take_key(self, key: str) -> bool:
        """Runs the action for a key. Returns False if the key belongs to the filter's text."""
        if self.context is None or self.notifier is None:
            if key in (*self.keymap.actions["quit"].keys, *self.keymap.actions["leave"].keys):
                self.app.exit()
            return True
        self._message = _Message()
        taken = True
        if self.context.filtering.typing and key not in ("up", "down", "ctrl+c", "ctrl+z"):
            taken = self.context.filtering.take_key(key)
            if taken and (hint := self.context.nav.scene.query.hint):
                self.say(hint, "warn")
        elif action := self.keymap.find(key, self.context.nav):
            self.context.run(action.id)
            page = self.context.nav.page
            if page.view.after_key:
                page.view.after_key(page.current)
        else:
            self.say(self.keymap.why_not(key, self.context.nav), "muted")
        if taken:
            self.notifier.remember()
        return taken

    @on(ActionClicked)
    def _run_clicked(self, message: ActionClicked) -> None:
        if self.context and message.action:
            self.context.filtering.stop()
            self.context.run(message.action)

    @on(Pane.Clicked)
    def _select_clicked(self, message: Pane.Clicked) -> None:
        if self.context:
            self.context.filtering.stop()
            nav = self.context.nav
            if message.pane is self.preview:
                nav.in_sidebar = False
                self._follow(self.context, message.key)
            elif message.twice and nav.page.current is not None:
                # The first click may have moved the rows, so the second opens what it chose.
                self.context.run("enter")
            else:
                nav.in_sidebar = message.pane is self.sidebar
                self.context.select(message.key)

    def _follow(self, context: ActionContext, key: Key) -> None:
        """Selects a task that the preview mentions, or opens one from the list beside details."""
        if (target := task_id(key)) is None:
            return
        if context.nav.origin:
            context.nav.back()
            context.select(key)
            context.run("enter")
        elif context.nav.main.view.lists_needs:
            context.go_to(target)
        else:
            context.select(target)

    def on_descendant_focus(self) -> None:
        self.repaint()
