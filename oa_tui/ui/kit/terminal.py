"""Sends notifications and clipboard text to the terminal, through tmux where needed."""

import os
import subprocess
import sys
from contextlib import suppress

from oa_tui.core.base.text import one_line, shorten
from oa_tui.core.git import environment
from oa_tui.core.overview.needs import Need
from oa_tui.ui.settings import Settings


def _run_quietly(command: list[str], stdin: str = "", more: dict[str, str] | None = None) -> str:
    """Runs a command and returns its output, or "" if it cannot run. `more` adds variables."""
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        return subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=30,
            env=environment.for_children() | (more or {}),
        ).stdout
    return ""


def announce(settings: Settings, project: str, need: Need, others: int) -> None:
    """Sends the notification and runs the user's command. It blocks, so call it on a thread."""
    text = shorten(one_line(f"{project}: {need.text}"), 200)
    if others:
        text += f" (+{others} more)"
    if settings.notify_terminal:
        _send(f"\x1b]9;oa {text}\x07")
    if settings.notify_command:
        # The text goes in the environment, where the shell does not interpret it.
        _run_quietly(
            ["/bin/sh", "-c", settings.notify_command],
            more={"OA_MESSAGE": text, "OA_KIND": need.kind},
        )


def _send(sequence: str) -> None:
    """Writes an escape sequence to the terminal, or to every terminal attached to tmux."""
    if not os.environ.get("TMUX"):
        if sys.__stderr__:  # The stream that Textual draws on.
            print(sequence, end="", file=sys.__stderr__, flush=True)
        return
    # tmux would swallow it, above all from a window that is not in view.
    pane = os.environ.get("TMUX_PANE", "")
    for terminal in _run_quietly(
        ["tmux", "list-clients", "-t", pane, "-F", "#{client_tty}"]
    ).split():
        with suppress(OSError), open(os.open(terminal, os.O_WRONLY | os.O_NOCTTY), "w") as client:
            client.write(sequence)


def copy_in_tmux(text: str) -> None:
    """Sets the clipboard through tmux, which by default ignores a program's own request."""
    if os.environ.get("TMUX"):
        _run_quietly(["tmux", "load-buffer", "-w", "-"], text)
