"""The main screen: lays out the panes for the terminal's size, and keeps them drawn."""

import asyncio
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen

from oa_tui.core.events import Event
from oa_tui.core.models.session import Session
from oa_tui.ui import layout
from oa_tui.ui.desk import Desk
from oa_tui.ui.draw import chrome
from oa_tui.ui.draw.lines import hanging
from oa_tui.ui.keymap import Keymap
from oa_tui.ui.keyqueue import KeyQueue
from oa_tui.ui.live import Live
from oa_tui.ui.navigator import Navigator
from oa_tui.ui.page import Page
from oa_tui.ui.rows import Key, Ref
from oa_tui.ui.scene import Scene
from oa_tui.ui.views.board import BOARD
from oa_tui.ui.widgets.bars import ActionClicked, Alert, Hints
from oa_tui.ui.widgets.pane import Pane

if TYPE_CHECKING:
    from oa_tui.ui.widgets.filter import FilterBar

FRESH_SECONDS = 3.0
SAY_SECONDS = 4.0
LOAD_PATIENCE = 2.0
"""How long keys wait for the first read. After that they can only quit."""


class Dashboard(Screen[None]):
    AUTO_FOCUS = ""

    def __init__(self, live: Live, keys: KeyQueue, keymap: Keymap, badges: list[str]) -> None:
        super().__init__()
        self.live, self.keys, self.keymap, self.badges = live, keys, keymap, badges
        self.desk: Desk | None = None
        """None until the files have been read."""
        self.header, self.warning = Alert(id="header"), Alert(id="warning")
        self.main, self.sidebar = Pane(Page(BOARD), id="main"), Pane(Page(BOARD), id="sidebar")
        self.footer = Hints(id="footer")
        self._filter_bar: FilterBar | None = None
        self._fresh: dict[Key, float] = {}
        self._said = ("", "", 0.0)
        self._loaded = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield from (self.header, self.warning, Container(self.main, self.sidebar, id="body"))
        yield self.footer

    def on_mount(self) -> None:
        self.header.paint([((" Reading the board…", "muted"),)])
        self.live.on_news = lambda: self.call_later(self.take_news)
        self.keys.hold(self._loaded.wait(), LOAD_PATIENCE)
        self.take_news()
        self.set_interval(20, self.rebuild)  # Ages move by the minute.

    def on_resize(self) -> None:
        self.rebuild()
        if self.desk:
            self.desk.nav.page.reveal()
            self.repaint()

    def take_news(self) -> None:
        scene, changes = self.live.take()
        if scene is None:
            return
        if self.desk is None:
            self.desk = self._desk(scene)
            self._loaded.set()
        self.desk.nav.refresh(scene)
        self._mark_fresh(changes)
        self.rebuild()

    def _desk(self, scene: Scene) -> Desk:
        return Desk(self.app, self, Navigator(scene), self.live, self.keys, self.keymap)

    def _mark_fresh(self, changes: list[Event]) -> None:
        keys: list[Key] = []
        for change in changes[-200:]:
            if isinstance(change.after, Session):
                old = change.before.todos if isinstance(change.before, Session) else ()
                keys += [Ref("todo", change.id, t.id) for t in change.after.todos if t not in old]
            else:
                keys.append(change.id)
        if keys:
            self._fresh.update(dict.fromkeys(keys, time.monotonic() + FRESH_SECONDS))
            self.set_timer(FRESH_SECONDS + 0.02, self.repaint)

    def rebuild(self) -> None:
        """Ask the views for their rows again, after anything but a plain move."""
        if self.desk is None:
            return
        nav, (width, height) = self.desk.nav, self.app.size
        nav.refresh()
        self.header.paint([chrome.header(nav.scene, width, self.badges)])
        key = self.keymap.actions["needs"].key
        hidden = nav.main.view.name == "needs" or height < 8
        self.warning.paint_fitted([] if hidden else chrome.warning(nav.scene, width, key))
        filter_shown = self._filter_bar is not None and self._filter_bar.display
        height -= 2 + len(self.warning.lines) + filter_shown
        layout.arrange(nav, self.main, self.sidebar, width, max(1, height))
        self.repaint()

    def repaint(self) -> None:
        if self.desk is None:
            return
        nav, now = self.desk.nav, time.monotonic()
        self._fresh = {key: until for key, until in self._fresh.items() if until > now}
        for pane in (self.main, self.sidebar):
            pane.fresh, pane.marked = self._fresh, nav.marked
            if pane.display:
                pane.redraw()
        text, role, until = self._said
        if text and until > now:
            self.footer.tell(hanging(((" ", ""),), text, role, self.app.size.width, 1))
        elif self.typing:
            self.footer.offer([("", "enter", "keep"), ("", "esc", "clear")], self.app.size.width)
        else:
            self.footer.offer(self.keymap.hints(nav), self.app.size.width)

    def say(self, text: str, role: str = "good") -> None:
        """Show a message in the footer, until the next key or for a few seconds."""
        self._said = (text, role, time.monotonic() + SAY_SECONDS)
        self.set_timer(SAY_SECONDS + 0.02, self.repaint)
        self.repaint()

    # Keys and the mouse

    def take_key(self, key: str) -> bool:
        if self.desk is None:
            if key in (*self.keymap.actions["quit"].keys, *self.keymap.actions["leave"].keys):
                self.app.exit()
            return True
        self._said = ("", "", 0.0)
        if self.typing and key not in ("up", "down", "ctrl+c"):
            return self._end_filter(key)
        if action := self.keymap.find(key, self.desk.nav):
            action.run(self.desk)
        else:
            self.repaint()
        return True

    @on(ActionClicked)
    def _run_clicked(self, message: ActionClicked) -> None:
        if self.desk and message.action:
            self._stop_typing()
            self.desk.run(message.action)

    @on(Pane.Clicked)
    def _select_clicked(self, message: Pane.Clicked) -> None:
        if self.desk:
            self._stop_typing()
            nav = self.desk.nav
            if message.twice and nav.page.current is not None:
                # The first click may have moved the rows, so the second opens what it chose.
                self.take_key("enter")
            else:
                nav.in_sidebar = message.pane is self.sidebar
                self.desk.select(message.key)

    def on_descendant_focus(self, _event: events.DescendantFocus) -> None:
        self.repaint()

    # The filter

    @property
    def typing(self) -> bool:
        return self.focused is not None

    def edit_filter(self) -> None:
        self._with_filter_bar(lambda bar: self.set_focus(bar.input))

    def set_filter(self, text: str) -> None:
        def fill(bar: "FilterBar") -> None:
            bar.input.value, bar.display = text, bool(text)

        self._apply_filter(text)
        self._with_filter_bar(fill)

    def _with_filter_bar(self, use: Callable[["FilterBar"], None]) -> None:
        from oa_tui.ui.widgets.filter import FilterBar

        def show(bar: FilterBar) -> None:
            bar.display = True
            use(bar)
            self.rebuild()

        async def mount(bar: FilterBar) -> None:
            await self.mount(bar)
            self.watch(bar.input, "value", self._apply_filter, init=False)
            show(bar)

        if self._filter_bar is None:
            self._filter_bar = FilterBar("")
            self.keys.hold(mount(self._filter_bar))
        else:
            show(self._filter_bar)

    def _apply_filter(self, text: str) -> None:
        if self.desk and text != (nav := self.desk.nav).filter:
            nav.filter = text
            self.rebuild()
            if text or not nav.main.present:
                nav.main.home()
            nav.main.reveal()
            self.rebuild()

    def _end_filter(self, key: str) -> bool:
        if key not in ("enter", "escape", "tab"):
            return False
        if key == "escape":
            self.set_filter("")
        self._stop_typing()
        return True

    def _stop_typing(self) -> None:
        if self.typing and self._filter_bar:
            self.set_focus(None)
            self._filter_bar.display = bool(self._filter_bar.input.value.strip())
            self.rebuild()
