"""The main screen: hands keys and clicks to actions, and keeps the panes drawn."""

import asyncio
import time
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget

from oa_tui.ui import layout
from oa_tui.ui.context import Desk
from oa_tui.ui.draw import chrome
from oa_tui.ui.draw.lines import hanging
from oa_tui.ui.filtering import Filtering
from oa_tui.ui.keymap import Keymap
from oa_tui.ui.keyqueue import KeyQueue
from oa_tui.ui.notifier import Attendant
from oa_tui.ui.projectfeed import Live
from oa_tui.ui.state.memory import Shelf
from oa_tui.ui.state.navigator import Navigator
from oa_tui.ui.state.news import FRESH_SECONDS, News
from oa_tui.ui.state.page import Page
from oa_tui.ui.state.scene import Scene
from oa_tui.ui.views.board import BOARD
from oa_tui.ui.widgets.bars import ActionClicked, Alert, Hints
from oa_tui.ui.widgets.canvas import ROLE_CLASSES
from oa_tui.ui.widgets.pane import Pane

SAY_SECONDS = 4.0
LOAD_PATIENCE = 2.0
"""How long keys wait for the first read. After that they can only quit."""


class _Said(NamedTuple):
    text: str = ""
    role: str = ""
    until: float = 0


class Dashboard(Screen[None]):
    AUTO_FOCUS = ""
    COMPONENT_CLASSES = ROLE_CLASSES

    def __init__(
        self, live: Live, keys: KeyQueue, keymap: Keymap, shelf: Shelf, badges: list[str]
    ) -> None:
        super().__init__()
        self.live, self.keys, self.keymap, self.badges = live, keys, keymap, badges
        self.desk: Desk | None = None
        """None until the files have been read, as is the attendant."""
        self.attendant: Attendant | None = None
        self.header, self.warning = Alert(id="header"), Alert(id="warning")
        self.main, self.sidebar = Pane(Page(BOARD), id="main"), Pane(Page(BOARD), id="sidebar")
        self.footer = Hints(id="footer")
        self._shelf, self._memory = shelf, shelf.recall()
        self._said = _Said()
        self._laid_out_for: object = None
        self._loaded = asyncio.Event()
        self._repaint_at: set[int] = set()

    def compose(self) -> ComposeResult:
        yield from (self.header, self.warning, Widget(self.main, self.sidebar, id="body"))
        yield self.footer

    def on_mount(self) -> None:
        self.live.on_news = lambda: self.call_later(self.take_news)
        self.keys.hold(self._loaded.wait(), LOAD_PATIENCE)
        self.take_news()
        self._show_progress()

    def _show_progress(self) -> None:
        if self.desk is None:
            self.header.paint([chrome.loading(self.live.progress, self.app.size.width)])
            self.set_timer(0.15, self._show_progress)

    def on_resize(self) -> None:
        if self.desk and self.app.size != self._laid_out_for:
            self.rebuild()
            self.desk.nav.page.reveal()
            self.repaint()

    def take_news(self) -> None:
        scene, changes = self.live.take()
        if scene is None:
            return
        desk = self.desk or self._open(scene)
        desk.nav.news.take(changes, scene.snapshot)
        desk.nav.refresh(scene)
        self.rebuild()
        if changes:
            self.repaint_in(FRESH_SECONDS)
        if self.attendant:
            self.attendant.announce()

    def _open(self, scene: Scene) -> Desk:
        nav = Navigator(scene, self._memory, News(self._shelf))
        filtering = Filtering(self, nav, self.keys, self.rebuild, self.repaint)
        self.desk = Desk(self.app, self, nav, self.live, self.keys, self.keymap, filtering)
        self.attendant = Attendant(self.desk, self._shelf)
        self.call_after_refresh(self.attendant.welcome)
        if nav.memory.filter:
            filtering.set(nav.memory.filter)
        self._loaded.set()
        return self.desk

    def rebuild(self) -> None:
        """Ask the views for their rows again, after anything but a plain move."""
        if self.desk is None:
            return
        nav, (width, height) = self.desk.nav, self.app.size
        nav.refresh()
        self._laid_out_for = self.app.size
        badges = self.badges + [f"{len(nav.marked):,} marked"] * bool(nav.marked)
        self.header.paint([chrome.header(nav.scene, width, badges)])
        key = self.keymap.actions["needs"].key
        hidden = nav.main.view.name == "needs" or height < 8
        self.warning.paint_fitted([] if hidden else chrome.warning(nav.scene, width, key))
        height -= 2 + len(self.warning.lines) + self.desk.filtering.shown
        layout.arrange(nav, self.main, self.sidebar, width, max(1, height))
        self.repaint()

    def repaint(self) -> None:
        if self.desk is None:
            return
        nav, width = self.desk.nav, self.app.size.width
        for pane in (self.main, self.sidebar):
            pane.fresh, pane.marked = nav.news.marks(), nav.marked
            if pane.display:
                pane.redraw()
        if self._said.text and self._said.until > time.monotonic():
            self.footer.tell(hanging(((" ", ""),), self._said.text, self._said.role, width, 1))
        elif self.desk.filtering.typing:
            self.footer.offer([("", "enter", "keep"), ("", "esc", "clear")], width)
        else:
            self.footer.offer(self.keymap.hints(nav), width)

    def repaint_in(self, seconds: float) -> None:
        """For a mark or a message that ends by itself. A burst of changes shares one timer."""
        now = time.monotonic()
        if (tick := int((now + seconds) * 2) + 1) not in self._repaint_at:
            self._repaint_at = {tick, *(other for other in self._repaint_at if other > now * 2)}
            self.set_timer(tick / 2 - now, self.repaint)

    def say(self, text: str, role: str = "good") -> None:
        """Show a message in the footer, until the next key or for a few seconds."""
        self._said = _Said(text, role, time.monotonic() + SAY_SECONDS)
        self.repaint_in(SAY_SECONDS)
        self.repaint()

    def take_key(self, key: str) -> bool:
        if self.desk is None or self.attendant is None:
            if key in (*self.keymap.actions["quit"].keys, *self.keymap.actions["leave"].keys):
                self.app.exit()
            return True
        self._said, taken = _Said(), True
        if self.desk.filtering.typing and key not in ("up", "down", "ctrl+c"):
            taken = self.desk.filtering.take_key(key)
        elif action := self.keymap.find(key, self.desk.nav):
            self.desk.run(action.id)
        else:
            self.repaint()
        if taken:
            self.attendant.remember()
        return taken

    @on(ActionClicked)
    def _run_clicked(self, message: ActionClicked) -> None:
        if self.desk and message.action:
            self.desk.filtering.stop()
            self.desk.run(message.action)

    @on(Pane.Clicked)
    def _select_clicked(self, message: Pane.Clicked) -> None:
        if self.desk:
            self.desk.filtering.stop()
            nav = self.desk.nav
            if message.twice and nav.page.current is not None:
                # The first click may have moved the rows, so the second opens what it chose.
                self.desk.run("enter")
            else:
                nav.in_sidebar = message.pane is self.sidebar
                self.desk.select(message.key)

    def on_descendant_focus(self) -> None:
        self.repaint()
