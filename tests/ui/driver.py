"""The real dashboard, driven from plain synchronous tests.

The app's event loop runs only inside the driver's methods, so between two calls the screen stands
still. Each method returns once its keys, and the writes they asked for, are handled and drawn.
"""

import asyncio
import json
import time
from contextlib import AsyncExitStack, contextmanager

from rich.cells import cell_len
from textual import events
from textual._context import visible_screen_stack
from textual.geometry import Size
from textual.keys import _character_to_key

from oa_tui.core.project import usersettings
from oa_tui.core.workers.proposals import submitting
from oa_tui.ui import settings
from oa_tui.ui.live.projectfeed import ProjectFeed
from oa_tui.ui.pages import table
from oa_tui.ui.shell.app import OaApp
from tests.support import NO_SHORTCUTS
from tests.ui import shortcuts

WIDE, MEDIUM, NARROW = (160, 45), (80, 24), (40, 50)
TIMEOUT = 20

_CHARACTERS = {"space": " ", "enter": "\r", "tab": "\t", "escape": "\x1b"}


class Driver:
    def __init__(self, store, size=WIDE, badges=(), read_only=False, for_all=False):
        self.feed = ProjectFeed(store, settings.load([action.id for action in table.ACTIONS]))
        self._runner, self._stack = asyncio.Runner(), AsyncExitStack()
        self._mouse_time = 0.0
        self._closed = False
        self.paints_every_frame = NO_SHORTCUTS

        async def start():
            self.app = OaApp(self.feed, table.PAGES, badges, read_only=read_only, for_all=for_all)
            await self._stack.enter_async_context(self.app.run_test(size=size))

        self._run(start(), paint=False)

    def close(self):
        """Stop the app, and raise whatever crashed it."""
        if not self._closed:
            self._closed = True
            try:
                self.app.finish()
                self._runner.run(self._stack.aclose())
            finally:
                self._runner.close()

    # Acting

    def press(self, *keys, wait=True):
        """Send keys such as `j`, `?` or `ctrl+s` in one burst, as a fast typist would.

        With `wait=False`, writes that they ask for may still be under way.
        """
        return self._send(*map(_key, keys), wait=wait)

    def send_ahead(self, *keys):
        """Queue keys, and do not wait for the app to take them."""
        for key in keys:
            self.app.keys.put(_key(key))
        return self

    def type(self, text):
        return self.press(*text)

    def paste(self, text):
        return self._send(events.Paste(text))

    def command(self, text):
        """Take the palette's first match."""
        return self.press(":", *text, "enter")

    def select(self, task_id):
        self.command(task_id)
        assert self.selected == task_id, self.text
        return self

    def resize(self, width, height):
        size = Size(width, height)
        self.app._driver._size = (width, height)
        self._send(events.Resize(size, size))
        return self.until(lambda: self.app.screen._compositor.size == size).settle()

    def look_away(self):
        return self._send(events.AppBlur())

    def look_back(self):
        return self._send(events.AppFocus())

    def catch_up(self):
        """Read the files now, instead of when the watcher wakes."""
        self.feed.submit(lambda: None).result()
        return self.settle()

    def click(self, target, times=1):
        """Click on some text, or on a cell `(x, y)`."""
        where = self.find(target) if isinstance(target, str) else target
        self._mouse_time += 10  # Too long after the last click to chain with it.
        for _ in range(times):
            self._send(self._mouse(events.MouseDown, where), self._mouse(events.MouseUp, where))
        return self

    def wheel(self, target, notches):
        """Scroll down over some text or a cell, or up if `notches` is negative."""
        where = self.find(target) if isinstance(target, str) else target
        kind = events.MouseScrollDown if notches > 0 else events.MouseScrollUp
        return self._send(*(self._mouse(kind, where) for _ in range(abs(notches))))

    # Waiting

    def settle(self):
        return self._send()

    def until(self, condition):
        """Run the app until `condition()` is true."""

        async def poll():
            deadline = time.monotonic() + TIMEOUT
            while True:
                await self._drawn()
                if condition():
                    return
                assert time.monotonic() < deadline, f"Waited in vain, at:\n{self.text}"
                await asyncio.sleep(0.005)

        self._run(poll())
        return self

    def sees(self, text):
        return self.until(lambda: text in self)

    def loses(self, text):
        return self.until(lambda: text not in self)

    # Looking

    def _strips(self):
        with self.app._context():
            # As Textual does before it paints. Else a dialog would cache a blank backdrop.
            visible_screen_stack.set(self.app._background_screens)
            return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text for strip in self._strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def dialog(self):
        """The open dialog's title and text with its wrapping undone, or None."""
        if self.app.screen is self.app.dashboard:
            return None
        with self.app._context():
            box = self.app.screen.query_one("#box").region
        strips = self._strips()[box.y : box.bottom]
        return _unwrapped(strip.crop(box.x + 1, box.right - 1).text for strip in strips)

    def __contains__(self, text):
        lines = self.lines
        return text in "\n".join(lines) or text in _unwrapped(lines) or text in (self.dialog or "")

    def __repr__(self):
        return "<closed dashboard>" if self._closed else f"\n{self.text}\n"

    def find(self, text):
        """The cell at which some text first appears."""
        for y, line in enumerate(self.lines):
            if text in line:
                return cell_len(line[: line.index(text)]), y
        raise AssertionError(f"{text!r} is not on the screen:\n{self.text}")

    @property
    def nav(self):
        return self.app.dashboard.context.nav

    @property
    def selected(self):
        """A task's id, a `Ref` for any other row, or None."""
        return self.nav.page.current

    @property
    def view(self):
        return self.nav.page.view.name

    @property
    def running(self):
        return not self.app._exit

    def svg(self):
        with self.app._context():
            return self.app.export_screenshot(title="oa", simplify=True)

    def _run(self, work, paint=True):
        """Run the app until `work` is done. Of its frames, only the last is painted."""
        if self.paints_every_frame:
            self._run_until_laid_out(work)
            return
        with shortcuts.taken():
            self._run_until_laid_out(work)
        if paint and self.running:
            with self.app._context():
                self.app.screen._compositor.render_update(screen_stack=self.app._background_screens)

    def _run_until_laid_out(self, work):
        """A timer can open a dialog in the loop's last turn, which leaves it without a size."""
        self._runner.run(work)
        deadline = time.monotonic() + TIMEOUT
        while self.running and not self.app._exception and not self.app.screen._compositor.size:
            assert time.monotonic() < deadline, f"{self.app.screen} was never laid out"
            self._runner.run(self._drawn())

    def _mouse(self, kind, where):
        event = kind(None, *where, 0, 0, 1, False, False, False, *where)
        event.time = self._mouse_time
        return event

    def _send(self, *messages, wait=True):
        async def send():
            for message in messages:
                self.app.post_message(message)
            await self._drawn()
            await (self.app.settled() if wait else self.app.keys.drained())
            await self._drawn()

        async def unless_ended():
            sending = asyncio.create_task(send())
            done, _ = await asyncio.wait(
                [sending, self.app._task], timeout=TIMEOUT, return_when=asyncio.FIRST_COMPLETED
            )
            sending.cancel()
            assert done, f"The app never settled, at:\n{self.text}"
            if self.app._exception:
                raise self.app._exception
            if sending in done:
                sending.result()

        self._run(unless_ended())
        return self

    async def _drawn(self):
        """Let every queue empty, and lay out now instead of at the next frame."""
        app, quiet = self.app, 0
        while quiet < 4 and self.running and not app._exception:
            await asyncio.sleep(0)
            screen = app.screen
            nodes = (app, app.dashboard, *screen.walk_children(with_self=True))
            busy = any(node.message_queue_size or node._next_callbacks for node in nodes)
            if not busy and (screen._layout_required or screen._dirty_widgets or screen._callbacks):
                screen._on_timer_update()
            quiet = 0 if busy else quiet + 1
        if app._exception:
            raise app._exception


def _key(name):
    if len(name) == 1:
        return events.Key(name if name.isalnum() else _character_to_key(name), name)
    return events.Key(name, _CHARACTERS.get(name))


def _unwrapped(lines):
    return " ".join(" ".join(lines).split())


def propose(scratch, capability, task_id, worker="codex", session=None, **result):
    given = {"capability": capability, "task_id": task_id} | result
    return submitting.submit(scratch.store(worker, session), given).id


def proposal(scratch, proposal_id):
    return json.loads((scratch.project.proposals / f"{proposal_id}.json").read_text())


def write_settings(text):
    usersettings.path().parent.mkdir(parents=True, exist_ok=True)
    usersettings.path().write_bytes(text if isinstance(text, bytes) else text.encode())


def files(scratch):
    """Every file that holds the project's state."""
    paths = (scratch.project.tasks, scratch.project.ledger, *scratch.project.todos.glob("*"))
    return {path.name: path.read_bytes() for path in paths if path.exists()}


@contextmanager
def unchanged(scratch):
    before = files(scratch)
    yield
    assert files(scratch) == before
