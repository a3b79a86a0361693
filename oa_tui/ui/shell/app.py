"""Defines the Textual application, which only wires the parts together."""

import asyncio
import sys
import traceback
from collections.abc import Sequence

from textual import events
from textual.app import App
from textual.css.stylesheet import StylesheetParseError
from textual.driver import Driver
from textual.screen import Screen
from textual.worker import WorkerFailed

from oa_tui.core.base.text import printable
from oa_tui.core.project import debuglog
from oa_tui.ui.kit import suspending, themes
from oa_tui.ui.kit.widgets import anchoring
from oa_tui.ui.live.projectfeed import ProjectFeed
from oa_tui.ui.shell.context import Pages
from oa_tui.ui.shell.dashboard import Dashboard
from oa_tui.ui.shell.keymap import Keymap
from oa_tui.ui.shell.keyqueue import KeyQueue

_AFTER_A_CRASH = "\nThis is a bug in oa. For a log to report it with, set OA_DEBUG=1."


class OaApp(App[None]):
    TITLE = "oa"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self,
        feed: ProjectFeed,
        pages: Pages,
        badges: Sequence[str] = (),
        *,
        read_only: bool = False,
        for_all: bool = False,
    ) -> None:
        super().__init__(css_path=[themes.stylesheet(name) for name in ("roles", "dashboard")])
        self.feed, self._pages = feed, pages
        self._crash: BaseException | None = None
        feed.read_only = read_only
        keymap = Keymap(pages.actions, feed.settings.keys, read_only=read_only)
        self.keys = KeyQueue(self, self._deliver, keymap.is_bound)
        if read_only:
            badges = [*badges, "READ-ONLY"]
        self.dashboard = Dashboard(
            feed, self.keys, keymap, pages.views, list(badges), for_all=for_all
        )
        self.set_class(feed.settings.ascii, "ascii", update=False)
        for theme in themes.THEMES:
            self.register_theme(theme)
        self.theme = themes.choose(feed.settings.theme)

    def get_driver_class(self) -> type[Driver]:
        return suspending.silent_while_suspended(anchoring.anchored(super().get_driver_class()))

    def get_default_screen(self) -> Screen[None]:
        return self.dashboard

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return themes.DARK.variables

    def on_mount(self) -> None:
        self.feed.on_crash = lambda error: self.call_later(_raise, error)
        self.run_worker(self.keys.run(), group="keys")
        self.call_after_refresh(self._after_first_paint)

    def _after_first_paint(self) -> None:
        self.feed.start()
        self.feed.painted.set()

    def _handle_exception(self, error: Exception) -> None:
        """Logs a crash. Textual sends every one here, and has no public way to hear of them."""
        cause = error.error if isinstance(error, WorkerFailed) else error
        debuglog.failure("dashboard", cause)
        if self._crash is None:
            self._crash = cause
            # Textual's own report shows local variables, which can hold the environment's keys.
            self.error_console.quiet = not isinstance(cause, StylesheetParseError)
        super()._handle_exception(error)

    def print_crash(self) -> None:
        """Prints a plain traceback, if the app crashed and Textual's own report was silenced."""
        if self._crash is not None and self.error_console.quiet:
            report = printable("".join(traceback.format_exception(self._crash))) + _AFTER_A_CRASH
            print(report, file=sys.stderr)

    def on_app_blur(self) -> None:
        if self.dashboard.context:
            self.dashboard.context.nav.recent.leave()

    def on_app_focus(self) -> None:
        if self.dashboard.notifier:
            self.dashboard.notifier.report_missed_while_away()

    def finish(self) -> None:
        """Completes the pending writes and saves what the person has seen.

        Runs after the last paint.
        """
        self.dashboard.tabs.finish()

    async def settled(self) -> None:
        """Waits until every key so far is handled, and every write that they asked for is done."""
        await self.keys.drained()
        while jobs := [job for tab in self.dashboard.tabs.all for job in tab.context.jobs]:
            await asyncio.wait(jobs)
            await self.keys.drained()

    async def _deliver(self, event: events.Event) -> None:
        """Passes a key or a paste to the focused field. With none, a paste offers to make tasks."""
        context = self.dashboard.context
        on_the_board = self.screen is self.dashboard and context and not context.filtering.typing
        if context and on_the_board and isinstance(event, events.Paste):
            self._pages.paste(context, event.text)
        else:
            await super().on_event(event)

    async def on_event(self, event: events.Event) -> None:
        """Sends keys and pastes through the key queue, and all else straight to Textual."""
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keys.put(event)
        else:
            await super().on_event(event)


def _raise(error: BaseException) -> None:
    raise error
