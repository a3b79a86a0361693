"""Starts oa's own tmux server, opens windows on it, and attaches a terminal to one of them.

Each window is a session of its own. So two terminals can look at two agents, and when an agent ends
the person is back in the dashboard, not typing to the next one. The server ends with its last
window.
"""

import os
import subprocess
import threading
from contextlib import suppress

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.hosts.tmuxcommands import PANE_VARIABLES, address, background_socket, output

WAY_BACK = "ctrl+\\"
"""The only key that the server takes. zellij, tmux and the agents leave it unbound."""

_SIZE = ("-x", "120", "-y", "50")
"""That of a window that no one looks at, in which a request has room to show whole."""
_OPTIONS = {
    "prefix": "None",
    "mouse": "on",
    "escape-time": "10",
    "focus-events": "on",
    "extended-keys": "on",
    "history-limit": "10000",
    "default-terminal": "screen-256color",  # Every system describes this one.
    "status-style": "reverse",
    "status-left": f" #[bold]{WAY_BACK}#[nobold] back to oa | ",
    "status-left-length": "24",
    "status-right": "",
    "window-status-current-format": "#W",
}
_STARTS = 3


def new_window(arguments: list[str]) -> str:
    """Runs `new-session` with these arguments, on a server that it starts if need be."""
    with io_errors("create", authority.state_folder()):
        authority.make_state_folder()
    settings = [
        word for name, value in _OPTIONS.items() for word in ("set-option", "-gq", name, value, ";")
    ]
    # Left in copy mode, a pane would take no answer.
    settings += ["bind-key", "-n", "C-\\", "copy-mode -q ; detach-client", ";"]
    words = ["-f", os.devnull, "start-server", ";", *settings, "new-session", *_SIZE, *arguments]
    for _ in range(_STARTS - 1):
        try:
            return output(background_socket(), words, 10, _variables())
        except OaError as error:
            if "server exited" not in error.reason:  # Its last window closed just as we called.
                raise
    return output(background_socket(), words, 10, _variables())


def _variables() -> dict[str, str]:
    """Returns this process's variables, less those that tie it to a pane, a task or a session."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in PANE_VARIABLES and not name.startswith("OA_")
    }


def attach(pane_id: str, stop: threading.Event) -> None:
    """Gives this process's terminal to a pane, until the person leaves it or `stop` is set."""
    tmux, folder = address(background_socket())
    with io_errors("attach to", authority.state_folder()):
        client = subprocess.Popen(
            [*tmux, "attach-session", "-E", "-t", pane_id],
            cwd=folder,
            env=_variables(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
    while client.poll() is None:
        if stop.wait(0.03):
            client.terminate()
            client.wait()
    complaint = client.communicate()[1].decode(errors="replace").strip()
    with suppress(OaError):  # The window may have closed.
        resize = ["resize-window", "-t", pane_id, *_SIZE]
        follow_the_next_terminal = ["set-option", "-wu", "-t", pane_id, "window-size"]
        output(background_socket(), [*resize, ";", *follow_the_next_terminal], 5)
    if client.returncode and complaint:
        remedy = "Check that tmux works in this terminal."
        raise OaError("io_error", f"tmux said: {complaint}.", remedy, check="tmux")
