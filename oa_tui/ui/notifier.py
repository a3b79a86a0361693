"""Keeping the person in the picture: what they missed, what newly needs them, and their place."""

import threading
from dataclasses import asdict
from datetime import datetime

from oa_tui.core.overview.activity import Act
from oa_tui.core.text import count
from oa_tui.ui.context import Desk
from oa_tui.ui.state.memory import Shelf
from oa_tui.ui.state.news import MISSED_SECONDS


class Attendant:
    def __init__(self, desk: Desk, shelf: Shelf) -> None:
        self._desk, self._shelf = desk, shelf
        self._announced = {need.key for need in desk.nav.scene.needs}
        self._kept = asdict(desk.nav.memory)

    def welcome(self) -> None:
        """Once the first picture is up, find what happened while the dashboard was closed."""
        nav = self._desk.nav
        snapshot = nav.scene.snapshot

        def done(found: tuple[datetime, list[Act]] | None) -> None:
            if found:
                nav.news.outside[:0] = found[1]
                self._tell(nav.news.missed(snapshot, found[0]))

        self._desk.fetch(lambda: nav.news.catch_up(snapshot), done)

    def come_back(self) -> None:
        nav = self._desk.nav
        self._tell(nav.news.come_back(nav.scene.snapshot))

    def _tell(self, missed: int) -> None:
        if missed:
            desk, key = self._desk, self._desk.keymap.actions["activity"].key
            desk.display.rebuild()
            desk.say(
                f"{count(missed, 'change')} while away · {key} shows",
                "accent",
            )
            desk.display.repaint_in(MISSED_SECONDS)

    def announce(self) -> None:
        """Each need is announced once, when it arises."""
        scene, settings = self._desk.nav.scene, self._desk.settings
        new = [need for need in scene.needs if need.key not in self._announced]
        self._announced = {need.key for need in scene.needs}
        if new and settings.notify_bell:
            self._desk.app.bell()
        if new and (settings.notify_terminal or settings.notify_command):
            from oa_tui.ui import terminal

            arguments = (settings, scene.snapshot.name, new[0], len(new) - 1)
            threading.Thread(target=terminal.announce, args=arguments, daemon=True).start()

    def remember(self) -> None:
        if (memory := asdict(self._desk.nav.memory)) != self._kept:
            self._kept = memory
            self._desk.live.queue(lambda: self._shelf.write("view", memory))

    def part(self) -> None:
        """At the end, when waiting on a file no longer matters."""
        nav = self._desk.nav
        if (memory := asdict(nav.memory)) != self._kept:
            self._shelf.write("view", memory)
        nav.news.put_away(nav.scene.snapshot)
