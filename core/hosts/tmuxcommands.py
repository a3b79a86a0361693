"""Runs tmux commands, on this process's own server or on one that oa knows."""

import os
import re

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, denied, invalid

AGENTS_WINDOW = "@oa-agent"
"""The option that marks a window that oa opened for an agent."""


def own_server() -> str:
    """Returns the socket and the pid of the server that this process is in, or nothing."""
    return os.environ.get("TMUX", "").rsplit(",", 1)[0]


def run(*arguments: str) -> str:
    """Runs tmux on this process's own server, and returns what it prints."""
    if not own_server():
        raise invalid(
            "This is not running inside tmux.",
            "Start `tmux` and try again there, or run `oa` in a terminal beside your agent.",
            check="tmux",
        )
    return _output(["tmux", "-u", *arguments], timeout=10).strip()


def run_on(socket: str, *arguments: str, timeout: float) -> str:
    """Refuses a socket that only a project's file names: a server can make its client run code."""
    is_ours = socket == own_server().rpartition(",")[0]
    if not socket or not (is_ours or authority.knows_tmux_server(socket)):
        reason = f"No hook has run in the tmux server at {socket}, so oa does not connect to it."
        raise denied(reason, "Use the agent's own screen.", check="tmux")
    return _output(["tmux", "-u", "-S", socket, *arguments], timeout)


def _output(command: list[str], timeout: float) -> str:
    import subprocess  # A hook imports this module, and seldom runs tmux.

    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as failure:
        remedy = "Check that it is on PATH."
        raise OaError("io_error", f"Cannot run tmux: {failure}.", remedy) from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip()
        raise OaError("io_error", f"tmux said: {complaint}.", "The pane may have closed.")
    return done.stdout.decode(errors="replace")


def literal(words: list[str]) -> list[str]:
    """With several arguments tmux runs no shell. It does end a command at a trailing `;`."""
    return [re.sub(r";\Z", r"\;", word) for word in words]
