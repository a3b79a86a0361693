"""Opens and closes the dashboard's side pane in tmux, and keeps it at its width."""

import os
import re
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import program
from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts.tmuxcommands import literal, run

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
    r"|TEXTUAL_\w+|OA_LOCK_TIMEOUT|OA_DEBUG"
)
"""The variables that the dashboard reads. None is a secret, as `ps` shows them on their way."""


def toggle(folder: Path, width: int, options: list[str], variables: list[str]) -> tuple[str, str]:
    """Closes this window's side pane, or opens one. Returns which, and the pane."""
    target = ["-t", pane] if (pane := os.environ.get("TMUX_PANE")) else []
    for line in run("list-panes", *target, "-F", f"#{{pane_id}} #{{{_MARK}}}").splitlines():
        if line.endswith(" 1"):
            _close(line.split()[0])
            return "closed", line.split()[0]
    command = [*program.by_path(), "--dir", str(folder), *options]
    return "opened", _open(target, width, command, variables)


def _open(target: list[str], width: int, command: list[str], variables: list[str]) -> str:
    sizes = run("display-message", "-p", *target, "#{pane_width} #{window_width}")
    room, window = map(int, sizes.split())
    is_beside = room > 2 * _NARROWEST
    split = ["-v"]
    if is_beside:
        split = ["-h", "-l", str(min(width, max(room // 2, room - _AGENT_COLUMNS - 1)))]
    # A new pane gets the server's environment, not this shell's.
    for name, value in os.environ.items():
        if name in variables or re.fullmatch(_PASSED_ON, name):
            split += ["-e", f"{name}={value}"]
    words = literal([*split, "--", *command])
    pane = run("split-window", *target, "-d", "-P", "-F", "#{pane_id}", *words)
    run("set-option", "-p", "-t", pane, _MARK, "1")
    if is_beside:
        _keep_width(pane, width, room, window)
    return pane


def _keep_width(pane: str, width: int, room: int, window: int) -> None:
    """Has tmux work the pane's width out again, as `_open` did, whenever its window is resized.

    Left alone, tmux takes as many columns from a narrow pane as from a wide one.
    """
    room_now = _math("/", _math("*", "#{window_width}", room), window)
    half, rest = _math("/", room_now, 2), _math("-", room_now, _AGENT_COLUMNS + 1)
    allowed = f"#{{?{_math('>', half, rest)},{half},{rest}}}"
    columns = f"#{{?{_math('<', allowed, width)},{allowed},{width}}}"
    run("set-option", "-p", "-t", pane, _REFIT, f"resize-pane -t {pane} -x {columns}")
    # Resizing a pane would end a zoom.
    refit = f"run-shell -C '#{{?window_zoomed_flag,,#{{P:#{{E:{_REFIT}}}}}}}'"
    with suppress(OaError):  # An older tmux has no such hook.
        run("set-hook", "-g", _RESIZE_HOOK, refit)


def _math(operator: str, left: str | int, right: str | int) -> str:
    """Returns the tmux format for one step of arithmetic."""
    return f"#{{e|{operator}:{left},{right}}}"


def _close(pane: str) -> None:
    if run("list-panes", "-a", "-F", f"#{{{_MARK}}}").split() == ["1"]:
        with suppress(OaError):
            run("set-hook", "-gu", _RESIZE_HOOK)
    run("kill-pane", "-t", pane)
