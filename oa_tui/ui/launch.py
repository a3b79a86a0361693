"""Starts the dashboard quickly, and ends it when its terminal goes."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files import disk
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import index
from oa_tui.core.store.store import Store
from oa_tui.ui import settings
from oa_tui.ui.live import background
from oa_tui.ui.live.projectfeed import ProjectFeed

_READ_BEFORE_PAINT = 16 * 1024 * 1024
"""A larger board with no index is read behind a first frame that says so."""


def run(
    project: Project,
    person: Actor,
    badges: Sequence[str] = (),
    cleanup: Callable[[], None] = lambda: None,
    *,
    read_only: bool = False,
    is_demo: bool = False,
    for_all: bool = False,
) -> int:
    """Runs the dashboard until it closes, and returns the exit status."""
    if not (os.isatty(0) and os.isatty(1)):
        raise invalid("The dashboard needs a terminal.", "In a script, try `oa ready --json`.")
    for name in ("COLUMNS", "LINES"):  # A pane inherits them from another, of another size.
        os.environ.pop(name, None)
    # Textual reads these on import: no frame of waiting after a key, and a prompt Escape.
    os.environ.setdefault("TEXTUAL_FPS", "250")
    os.environ.setdefault("ESCDELAY", "25")
    # So that neither a key nor the thread that writes to the terminal waits long behind another.
    sys.setswitchinterval(0.001)
    from oa_tui.ui.pages.table import ACTIONS, PAGES

    if not project.exists():  # Agents that are wired for the user may report from it.
        project = project._replace(is_outside=True)
    feed = ProjectFeed(Store(project, person), settings.load([action.id for action in ACTIONS]))
    feed.is_demo, feed.read_only = is_demo, read_only
    feed.on_settled = _finish_start_up
    size = disk.size(project.tasks)
    is_quick_to_read = size <= _READ_BEFORE_PAINT or index.may_cover(project, size)
    if is_quick_to_read:
        feed.start()  # It waits for the disk while Textual is imported.
    from oa_tui.ui.shell.app import OaApp

    if is_quick_to_read:
        feed.has_read.wait(0.5)  # An empty first picture would be drawn for nothing.
    app = OaApp(feed, PAGES, badges, read_only=read_only, for_all=for_all)
    if for_all:  # Those that are read before the first paint need no paint of their own.
        app.dashboard.tabs.feeds.start(wants_all=True)
    ending = threading.Event()

    def end(*_: object) -> None:
        ending.set()
        app.call_later(app.exit)

    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, end)
    background.start("hang-up", lambda: _exit_when_terminal_goes(ending, app.finish, cleanup))
    try:
        app.run()
        app.print_crash()
    finally:
        app.finish()
    for each in list(app.dashboard.tabs.feeds.by_root.values()):
        if each.late_errors:
            raise each.late_errors[0]
    return app.return_code or 0


def _finish_start_up() -> None:
    """Turns garbage collection on, sparing what start-up built so that keys never stall."""
    gc.freeze()
    gc.enable()


def _exit_when_terminal_goes(
    ending: threading.Event, finish: Callable[[], None], cleanup: Callable[[], None]
) -> None:
    """Ends the process after a signal or the loss of the terminal.

    Textual would spin or hang without a terminal. A write that this cuts off is rolled back.
    """
    while os.isatty(0) and os.isatty(1) and not ending.wait(0.4):
        pass
    time.sleep(0.3)
    background.start("finish", finish).join(0.7)
    cleanup()
    os._exit(0)
