"""Hands out keys strictly one after another.

Textual sends each key to whatever has the focus as it arrives. Typed quickly, the letters after `n`
would reach the board before the form had opened, and an `x` among them would close a task.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Protocol, runtime_checkable

from textual import events
from textual.app import App
from textual.dom import DOMNode

from oa_tui.core.base.text import one_line
from oa_tui.ui.shell.keyboards import Keyboard

_SAVING_SECONDS = 15
"""How long keys wait for a dialog's save. The wait for the board's lock ends sooner."""


@runtime_checkable
class TakesKeys(Protocol):
    def take_key(self, key: str) -> bool:
        """Acts on a key at once, or returns False to pass it to the focused field."""


def name_of(event: events.Key) -> str:
    """Returns the key's character if it has one, such as `?`, else a name such as `ctrl+p`."""
    is_text = event.is_printable or _is_inkless_text(event)
    plain = is_text and event.key != "space" and "+" not in event.key
    return (event.character or "") if plain else event.key


def _is_inkless_text(event: events.Key) -> bool:
    """Returns whether a key is text that Textual's fields drop, such as a full-width space."""
    character = event.character or ""
    return len(character) == 1 and not event.is_printable and one_line(character) == character


class KeyQueue:
    def __init__(
        self,
        app: App[Any],
        forward: Callable[[events.Event], Awaitable[None]],
        is_bound: Callable[[str], bool],
    ) -> None:
        self._is_bound = is_bound
        self._keyboard = Keyboard()
        self._app = app
        self._forward = forward
        self._keys: asyncio.Queue[events.Key | events.Paste] = asyncio.Queue()
        self._holds: list[tuple[asyncio.Future[Any], float]] = []
        self._saving: asyncio.Future[Any] | None = None
        self._away: asyncio.Future[Any] | None = None

    def put(self, event: events.Key | events.Paste) -> None:
        self._keys.put_nowait(event)

    def hold(self, work: Awaitable[Any], timeout: float = 5) -> None:
        """Holds back the next key until `work` is done, but for at most `timeout` seconds."""
        self._holds.append((asyncio.ensure_future(work), timeout))

    def hold_all_but_escape(self, saving: asyncio.Future[Any]) -> None:
        """Holds back keys while a dialog saves. Typed into that dialog, they would be lost."""
        self._saving = saving

    def drop_until(self, is_back: asyncio.Future[Any]) -> None:
        """Drops keys while another program has the terminal. Those typed ahead were for that."""
        self._away = is_back

    async def drained(self) -> None:
        """Waits until every queued key is handled and every hold has ended."""
        await self._keys.join()
        await self._wait_for_holds()

    async def run(self) -> None:
        while True:
            event = await self._keys.get()
            try:
                await self._wait_for_holds()
                await self._wait_for_the_dialog(event)
                if self._away and not self._away.done():
                    continue
                if not (isinstance(event, events.Key) and self._taken(event)):
                    if isinstance(event, events.Key) and _is_inkless_text(event):
                        event = events.Paste(event.character or "")
                    await self._forward(event)
                    await self._wait_until_handled()
            finally:
                self._keys.task_done()

    def _taken(self, event: events.Key) -> bool:
        screen, key = self._app.screen, name_of(event)
        latin = self._keyboard.latin(key)
        is_typing = self._app.focused is not None and len(key) == 1
        if not is_typing and not self._is_bound(key):
            key = latin
        return isinstance(screen, TakesKeys) and screen.take_key(key)

    async def _wait_for_holds(self) -> None:
        while self._holds:
            work, timeout = self._holds.pop(0)
            await asyncio.wait([work], timeout=timeout)

    async def _wait_for_the_dialog(self, event: events.Key | events.Paste) -> None:
        saving, self._saving = self._saving, None
        is_escape = isinstance(event, events.Key) and event.key == "escape"
        if saving and not is_escape:
            await asyncio.wait([saving], timeout=_SAVING_SECONDS)
            await self._wait_for_holds()

    async def _wait_until_handled(self) -> None:
        """Waits until a key that went to the focused field has had all its effects."""
        if (focused := self._app.focused) is not None:
            path = [focused, *focused.ancestors]
            await _wait_for_queues(path)  # The key bubbles up to the app's bindings.
            await _wait_for_queues(path)  # The binding's action runs, and its messages bubble up.


async def _wait_for_queues(nodes: Iterable[DOMNode]) -> None:
    """Waits until each node in turn has handled the messages that it now has."""
    for node in nodes:
        reached = asyncio.get_running_loop().create_future()
        if node.call_later(_arrive, reached):
            await asyncio.wait([reached], timeout=1)


def _arrive(reached: asyncio.Future[None]) -> None:
    """Resolves the future. Passing `set_result` itself would make Textual parse its signature."""
    reached.set_result(None)
