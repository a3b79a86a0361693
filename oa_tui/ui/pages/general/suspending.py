"""Suspends the dashboard to the shell, as Ctrl+Z does for any program."""

import os
import signal

from textual.app import SuspendNotSupported

from oa_tui.ui.shell.context import ActionContext


def suspend(context: ActionContext) -> None:
    """Suspends once the pending writes are done, so that no agent waits on a lock that we hold."""
    context.background(lambda: None, lambda _: _stop(context))


def _stop(context: ActionContext) -> None:
    # A shell with job control gives each job a group of its own. A tmux pane of ours has none.
    if os.getpgrp() == os.getsid(0):
        context.say("There is no shell here to suspend to.", "muted")
        return
    try:
        with context.app.suspend():
            # Textual's handler would stop only this process, and not `make` or `uvx` above it.
            handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            os.killpg(os.getpgrp(), signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, handler)
    except SuspendNotSupported:
        context.say("This terminal cannot suspend.", "muted")
