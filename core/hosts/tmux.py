"""The side pane in tmux, and jumping to an agent's pane."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import authority, program
from oa_tui.core.base.errors import OaError, invalid

_MARK = "@oa-pane"
_REFIT = "@oa-refit"
"""A side pane's option, which holds the command that gives it its width again."""
_RESIZE_HOOK = "window-resized[4242]"
"""Has a number of its own, so that the user's hooks stay."""
_NARROWEST = 30
"""The columns that each of two panes needs to be side by side."""
_AGENT_COLUMNS = 40
"""What the side pane leaves to its neighbour, where there is room."""
_PASSED_ON = (
    r"XDG_\w+|LC_\w+|LANG|TZ|HOME|NO_COLOR|FORCE_COLOR|COLORTERM|COLORFGBG|EDITOR|VISUAL|ESCDELAY"
    r"|TEXTUAL_\w+|OA_LOCK_TIMEOUT|CLAUDE_CONFIG_DIR|CLAUDE_CODE_PROJECT_DIR_NAME|CODEX_HOME"
    r"|OA_DEBUG|OPENCODE_DB|GEMINI_CLI_HOME"
)
"""The variables that the dashboard reads. None is a secret, as `ps` shows them on their way."""


def here(environment: Mapping[str, str] = os.environ) -> str | None:
    """Returns a process's pane, with the socket and pid of the server that it belongs to."""
    server, pane = environment.get("TMUX", "").rsplit(",", 1)[0], environment.get("TMUX_PANE")
    return f"{pane} {server}" if server and pane else None


class Pane(NamedTuple):
    """Holds the parts of what `here` returns."""

    id: str
    socket: str
    server: str
    """The server's pid. A later server on the same socket gives the same ids to other panes."""


def pane_at(place: str) -> Pane | None:
    named = re.fullmatch(r"(%\d+) (/.+),(\d+)", place)
    return Pane(*named.groups()) if named else None


def on_server(socket: str, *arguments: str, timeout: float) -> str:
    """Runs tmux on the server that has this socket. Returns what it prints, or raises OaError."""
    import subprocess

    _require_known(socket)
    command = ["tmux", "-u", "-S", socket, *arguments]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as failure:
        raise _cannot_run(failure) from None
    if done.returncode:
        raise _refused(done.stderr.decode(errors="replace"))
    return done.stdout.decode(errors="replace")


def remember(place: str | None) -> None:
    """Notes the server of a pane in which a hook or an agent's window really runs."""
    if pane := pane_at(place or ""):
        authority.note_tmux_server(pane.socket)


def _require_known(socket: str) -> None:
    """Refuses a socket that only a project's file names: a server can make its client run code."""
    is_ours = socket == os.environ.get("TMUX", "").rsplit(",", 2)[0]
    if not socket or not (is_ours or authority.knows_tmux_server(socket)):
        reason = f"No hook has run in the tmux server at {socket}, so oa does not connect to it."
        raise OaError("permission_denied", reason, "Use the agent's own screen.", check="tmux")


def _cannot_run(failure: Exception) -> OaError:
    return OaError("io_error", f"Cannot run tmux: {failure}.", "Check that it is on PATH.")


def _refused(complaint: str) -> OaError:
    return OaError("io_error", f"tmux said: {complaint.strip()}.", "The pane may have closed.")


def titles(places: Iterable[str]) -> dict[str, str]:
    """Returns the title of each pane that `here` named and that is still there."""
    found: dict[str, str] = {}
    for socket in {pane.socket for pane in map(pane_at, places) if pane}:
        found |= _titles_on(socket)
    return found


def _titles_on(socket: str) -> dict[str, str]:
    found = {}
    listing = ["list-panes", "-a", "-F", "#{pid} #{pane_id} #{pane_title}"]
    with suppress(OaError, ValueError):
        for line in on_server(socket, *listing, timeout=1).split("\n")[:-1]:
            pid, pane, title = line.split(" ", 2)
            found[f"{pane} {socket},{pid}"] = title
    return found


def _tmux(*arguments: str, folder: Path | None = None) -> str:
    import subprocess

    if not is_available():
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
        raise _cannot_run(failure) from None
    if done.returncode:
        raise _refused(done.stderr)
    return done.stdout.strip()


def toggle(folder: Path, width: int, options: list[str]) -> tuple[str, str]:
    """Closes this window's side pane, or opens one. Returns which, and the pane."""
    target = ["-t", pane] if (pane := os.environ.get("TMUX_PANE")) else []
    for line in _tmux("list-panes", *target, "-F", f"#{{pane_id}} #{{{_MARK}}}").splitlines():
        if line.endswith(" 1"):
            _close(line.split()[0])
            return "closed", line.split()[0]
    return "opened", _open(target, width, [*program.by_path(), "--dir", str(folder), *options])


def _open(target: list[str], width: int, command: list[str]) -> str:
    sizes = _tmux("display-message", "-p", *target, "#{pane_width} #{window_width}")
    room, window = map(int, sizes.split())
    is_beside = room > 2 * _NARROWEST
    split = ["-v"]
    if is_beside:
        split = ["-h", "-l", str(min(width, max(room // 2, room - _AGENT_COLUMNS - 1)))]
    # A new pane gets the server's environment, not this shell's.
    for name, value in os.environ.items():
        if re.fullmatch(_PASSED_ON, name):
            split += ["-e", f"{name}={value}"]
    words = _literal([*split, "--", *command])
    pane = _tmux("split-window", *target, "-d", "-P", "-F", "#{pane_id}", *words)
    _tmux("set-option", "-p", "-t", pane, _MARK, "1")
    if is_beside:
        _keep_width(pane, width, room, window)
    return pane


def _literal(words: list[str]) -> list[str]:
    """With several arguments tmux runs no shell. It does end a command at a trailing `;`."""
    return [re.sub(r";\Z", r"\;", word) for word in words]


def is_available() -> bool:
    return bool(os.environ.get("TMUX"))


def open_window(name: str, command: list[str]) -> int:
    """Runs a command in a new window of this session, which stays behind. Returns its pid."""
    # tmux expands formats in a window's name, so only plain characters are kept.
    plain = " ".join(re.findall(r"\w+", name))[:20].strip() or "agent"
    own = os.environ.get("TMUX_PANE")
    target = ["-t", f"{_session_of(own)}:"] if own else []
    options = ["-d", "-P", "-F", "#{pane_pid}", "-n", plain, *target]
    return int(_tmux("new-window", *options, "--", *_literal(command)))


def close_pane(place: str, pid: int) -> None:
    """Closes a pane, if it is still the one that runs this process."""
    if pane := pane_at(place):
        with suppress(OaError):
            asked = ("display-message", "-p", "-t", pane.id, "#{pane_pid}")
            if on_server(pane.socket, *asked, timeout=2).strip() == str(pid):
                on_server(pane.socket, "kill-pane", "-t", pane.id, timeout=2)


def _keep_width(pane: str, width: int, room: int, window: int) -> None:
    """Has tmux work the pane's width out again, as `_open` did, whenever its window is resized.

    Left alone, tmux takes as many columns from a narrow pane as from a wide one.
    """
    room_now = _math("/", _math("*", "#{window_width}", room), window)
    half, rest = _math("/", room_now, 2), _math("-", room_now, _AGENT_COLUMNS + 1)
    allowed = f"#{{?{_math('>', half, rest)},{half},{rest}}}"
    columns = f"#{{?{_math('<', allowed, width)},{allowed},{width}}}"
    _tmux("set-option", "-p", "-t", pane, _REFIT, f"resize-pane -t {pane} -x {columns}")
    # Resizing a pane would end a zoom.
    refit = f"run-shell -C '#{{?window_zoomed_flag,,#{{P:#{{E:{_REFIT}}}}}}}'"
    with suppress(OaError):  # An older tmux has no such hook.
        _tmux("set-hook", "-g", _RESIZE_HOOK, refit)


def _math(operator: str, left: str | int, right: str | int) -> str:
    """Returns the tmux format for one step of arithmetic."""
    return f"#{{e|{operator}:{left},{right}}}"


def _close(pane: str) -> None:
    if _tmux("list-panes", "-a", "-F", f"#{{{_MARK}}}").split() == ["1"]:
        with suppress(OaError):
            _tmux("set-hook", "-gu", _RESIZE_HOOK)
    _tmux("kill-pane", "-t", pane)


def jump(place: str) -> None:
    """Go to a pane that `here` named."""
    pane, _, server = place.partition(" ")
    ours = os.environ.get("TMUX", "").rsplit(",", 1)[0]
    if ours and (server != ours or not re.fullmatch(r"%\d+", pane)):
        raise invalid(
            "That agent runs in another tmux server.", "Attach to that one to see it.", check="tmux"
        )
    _tmux("select-window", "-t", pane, ";", "select-pane", "-t", pane)
    if own := os.environ.get("TMUX_PANE"):
        if _session_of(own) != _session_of(pane):
            _tmux("switch-client", "-t", pane)
    elif _tmux("list-clients"):
        # A popup is no pane, and would go on covering the agent.
        _tmux("switch-client", "-t", pane, ";", "display-popup", "-C")


def _session_of(pane: str) -> str:
    return _tmux("display-message", "-p", "-t", pane, "#{session_id}")
