"""The application, which only wires the parts together."""

import asyncio
from collections.abc import Sequence
from importlib.resources import files

from textual import events
from textual.app import App
from textual.screen import Screen

from oa_tui.ui import themes
from oa_tui.ui.actions.table import ACTIONS
from oa_tui.ui.dashboard import Dashboard
from oa_tui.ui.keymap import Keymap
from oa_tui.ui.keyqueue import KeyQueue
from oa_tui.ui.live import Live


def _stylesheet(name: str) -> str:
    return str(files("oa_tui.styles") / f"{name}.tcss")


class OaApp(App[None]):
    TITLE = "oa"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, live: Live, badges: Sequence[str] = ()) -> None:
        super().__init__(css_path=[_stylesheet(name) for name in ("roles", "dashboard", "dialog")])
        self.live = live
        self.keys = KeyQueue(self, super().on_event)
        self.dashboard = Dashboard(live, self.keys, Keymap(ACTIONS), list(badges))
        for theme in themes.THEMES:
            self.register_theme(theme)
        self.theme = themes.for_this_terminal()

    def get_default_screen(self) -> Screen[None]:
        return self.dashboard

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return themes.DARK.variables

    def on_mount(self) -> None:
        self.live.on_crash = lambda error: self.call_later(_raise, error)
        self.run_worker(self.keys.run(), group="keys")
        self.call_after_refresh(self._after_first_paint)

    def _after_first_paint(self) -> None:
        self.live.start()
        self.live.painted.set()

    async def settled(self) -> None:
        """Wait until every key so far has been handled, and every write that it asked for."""
        await self.keys.drained()
        while (desk := self.dashboard.desk) and desk.jobs:
            await asyncio.wait(desk.jobs)
            await self.keys.drained()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keys.put(event)
        else:
            await super().on_event(event)


def _raise(error: BaseException) -> None:
    raise error
