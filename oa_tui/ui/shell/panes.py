"""Takes the person to a pane: within their own tmux, or by lending it the dashboard's terminal."""

import asyncio
import signal
import threading

from textual import events
from textual.app import SuspendNotSupported

from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts.host import HostPane
from oa_tui.ui.shell.context import ActionContext

_ATTACHED = "attached"


def go_to(context: ActionContext, pane: HostPane) -> None:
    if not pane.needs_this_terminal:
        context.fetch(pane.show, lambda _: context.say(f"To come back: {pane.way_back}", "muted"))
    elif not any(worker.group == _ATTACHED for worker in context.app.workers):
        attached = asyncio.create_task(_attach(context, pane))
        context.app.run_worker(attached, group=_ATTACHED)
        context.keys.drop_until(attached)


async def _attach(context: ActionContext, pane: HostPane) -> None:
    """Waits on a thread, so that the dashboard still follows, launches and answers meanwhile."""
    app, stop, failure = context.app, threading.Event(), None
    # Held a moment too long, the key that comes back would be the terminal's key for quitting.
    on_quit = signal.signal(signal.SIGQUIT, lambda *_: None)
    try:
        with app.suspend():
            app.post_message(events.AppBlur())
            try:
                await asyncio.to_thread(pane.attach, stop)
            except OaError as error:  # Raised through `suspend`, it would leave the screen blank.
                failure = error
    except SuspendNotSupported:
        context.say("This terminal cannot suspend.", "muted")
        return
    finally:
        stop.set()
        signal.signal(signal.SIGQUIT, on_quit)
    app.post_message(events.AppFocus())
    if failure:
        context.refuse(failure)
