"""The side pane in tmux, and jumping to an agent's pane."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from oa_tui.core import program
from oa_tui.core.errors import OaError, invalid

_MARK = "@oa-pane"


def here(environment: Mapping[str, str] = os.environ) -> str | None:
    """Returns a process's pane, with the socket and pid of the server that it belongs to."""
    server, pane = environment.get("TMUX", "").rsplit(",", 1)[0], environment.get("TMUX_PANE")
    return f"{pane} {server}" if server and pane else None


def titles(places: Iterable[str]) -> dict[str, str]:
    """Returns the title of each pane that `here` named and that is still there."""
    servers = {place.partition(" ")[2] for place in places if place}
    if not servers:
        return {}
    import subprocess

    found = {}
    for server in servers:
        socket = server.rpartition(",")[0]
        listing = ["list-panes", "-a", "-F", "#{pid} #{pane_id} #{pane_title}"]
        with suppress(OSError, ValueError, subprocess.TimeoutExpired):
            done = subprocess.run(
                ["tmux", "-u", "-S", socket, *listing], capture_output=True, timeout=1
            )
            for line in done.stdout.decode(errors="replace").split("\n")[:-1]:
                pid, pane, title = line.split(" ", 2)
                found[f"{pane} {socket},{pid}"] = title
    return found


def _tmux(*arguments: str, folder: Path | None = None) -> str:
    import subprocess

    if not os.environ.get("TMUX"):
        raise invalid(
            "This is not running inside tmux.",
            "Start `tmux` and try again there, or run `oa` in a terminal beside your agent.",
            check="tmux",
        )
    try:
        done = subprocess.run(
            ["tmux", *arguments], cwd=folder, capture_output=True, text=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired) as failure:
        raise OaError(
            "io_error", f"Cannot run tmux: {failure}.", "Check that it is on PATH."
        ) from None
    if done.returncode:
        raise OaError("io_error", f"tmux said: {done.stderr.strip()}.", "The pane may have closed.")
    return done.stdout.strip()


def toggle(folder: Path, width: int, options: list[str]) -> tuple[str, str]:
    """Close this window's side pane, or open one. Returns which, and the pane."""
    target = ["-t", pane] if (pane := os.environ.get("TMUX_PANE")) else []
    for line in _tmux("list-panes", *target, "-F", f"#{{pane_id}} #{{{_MARK}}}").splitlines():
        if line.endswith(" 1"):
            _tmux("kill-pane", "-t", line.split()[0])
            return "closed", line.split()[0]
    # With several arguments tmux runs no shell. It does end a command at a trailing `;`.
    command = [
        re.sub(";$", r"\;", word) for word in [*program.by_path(), "--dir", str(folder), *options]
    ]
    pane = _tmux(
        "split-window",
        *target,
        "-h",
        "-d",
        "-l",
        str(width),
        "-P",
        "-F",
        "#{pane_id}",
        "--",
        *command,
    )
    _tmux("set-option", "-p", "-t", pane, _MARK, "1")
    return "opened", pane


def jump(place: str) -> None:
    """Go to a pane that `here` named."""
    pane, _, server = place.partition(" ")
    ours = os.environ.get("TMUX", "").rsplit(",", 1)[0]
    if ours and (server != ours or not re.fullmatch(r"%\d+", pane)):
        raise invalid(
            "That agent runs in another tmux server.", "Attach to that one to see it.", check="tmux"
        )
    _tmux("select-window", "-t", pane, ";", "select-pane", "-t", pane)
    own = os.environ.get("TMUX_PANE", pane)
    if (
        len({_tmux("display-message", "-p", "-t", each, "#{session_id}") for each in (pane, own)})
        > 1
    ):
        _tmux("switch-client", "-t", pane)
