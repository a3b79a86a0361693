"""Runs tmux commands, on this process's own server or on one that oa knows."""

import os
import re
from collections.abc import Mapping, Sequence

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, denied, invalid

AGENTS_WINDOW = "@oa-agent"
"""The option that marks a window that oa opened for an agent."""
PANE_VARIABLES = ("TMUX", "TMUX_PANE", "ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME")
"""These say which pane a process is in. Agents draw differently if they think it is zellij's."""

_BACKGROUND = "tmux.socket"
_LONGEST_SOCKET = 100
"""The bytes of a socket's path that every system takes."""


def background_socket() -> str:
    """Returns the socket of oa's own server. A sandboxed agent could replace one in /tmp."""
    return str(authority.state_folder() / _BACKGROUND)


def own_server(environment: Mapping[str, str] = os.environ) -> str:
    """Returns the socket and the pid of the server that a process is in, or nothing."""
    server = environment.get("TMUX", "").rsplit(",", 1)[0]
    socket, _, pid = server.rpartition(",")
    return f"{background_socket()},{pid}" if socket == _BACKGROUND else server


def own_socket() -> str:
    return own_server().rpartition(",")[0]


def address(socket: str) -> tuple[list[str], str | None]:
    """Returns the words that start a command to a server, and the folder to run that in.

    oa's own server starts in its socket's folder. So it keeps no worktree in use, and the socket's
    name alone will do where its path is too long.
    """
    if socket != background_socket():
        return ["tmux", "-u", "-S", socket], None
    is_too_long = len(os.fsencode(socket)) > _LONGEST_SOCKET
    return ["tmux", "-u", "-S", _BACKGROUND if is_too_long else socket], os.path.dirname(socket)


def run(*arguments: str) -> str:
    """Runs tmux on this process's own server, and returns what it prints."""
    if not own_server():
        raise invalid(
            "This is not running inside tmux.",
            "Start `tmux` and try again there, or run `oa` in a terminal beside your agent.",
            check="tmux",
        )
    return output(own_socket(), arguments, timeout=10).strip()


def run_on(socket: str, *arguments: str, timeout: float) -> str:
    """Refuses a socket that only a project's file names: a server can make its client run code."""
    is_ours = socket in (own_socket(), background_socket())
    if not socket or not (is_ours or authority.knows_tmux_server(socket)):
        reason = f"No hook has run in the tmux server at {socket}, so oa does not connect to it."
        raise denied(reason, "Use the agent's own screen.", check="tmux")
    return output(socket, arguments, timeout)


def output(
    socket: str,
    arguments: Sequence[str],
    timeout: float,
    variables: Mapping[str, str] | None = None,
) -> str:
    """Runs tmux on a server that the caller vouches for, and returns what it prints."""
    import subprocess  # A hook imports this module, and seldom runs tmux.

    tmux, folder = address(socket)
    try:
        done = subprocess.run(
            [*tmux, *arguments],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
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
