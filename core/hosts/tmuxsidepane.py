"""Opens and closes the dashboard's side pane in tmux, and keeps it beside the person."""

import os
import re
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import program
from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts.tmuxcommands import AGENTS_WINDOW, literal, run

_MARK = "@oa-pane"
_WIDTH = "@oa-width"
"""A side pane's option: the columns that it asked for."""
_SHARE = "@oa-share"
"""Another: the part of the window's width that it and its neighbour have between them."""
_FITTED = "@oa-fitted"
"""A window's option: its width when its side pane was last fitted. A new layout clears it."""
_HOME = "@oa-home"
"""A side pane's option: the pane that it stood beside before it first moved."""
_LEFT = "@oa-left"
"""Another: whether it stood on the left."""
_LAYOUT_HOOK = "after-select-layout[4242]"
"""Has a number of its own, so that the user's hooks stay."""
_WIDEST_SIDE_PANE = 75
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
    here = run("list-panes", *target, "-F", "#{pane_id}").split()
    for line in run("list-panes", "-a", "-F", f"#{{pane_id}} #{{{_HOME}}}").splitlines():
        away, _, home = line.partition(" ")
        if home in here and away not in here:  # It followed the person to an agent's window.
            _move_beside(away, home, width, is_on_the_left=_facts(away, _LEFT) == ["1"])
            return "opened", away
    command = [*program.by_path(), "--dir", str(folder), *options]
    return "opened", _open(target, width, command, variables)


def _open(target: list[str], width: int, command: list[str], variables: list[str]) -> str:
    sizes = run("display-message", "-p", *target, "#{pane_width} #{window_width}")
    room, window = map(int, sizes.split())
    is_beside = room > 2 * _NARROWEST
    split = ["-v"]
    if is_beside:
        split = ["-h", "-l", str(_columns(width, room))]
    # A new pane gets the server's environment, not this shell's.
    for name, value in os.environ.items():
        if name in variables or re.fullmatch(_PASSED_ON, name):
            split += ["-e", f"{name}={value}"]
    words = literal([*split, "--", *command])
    pane = run("split-window", *target, "-d", "-P", "-F", "#{pane_id}", *words)
    run("set-option", "-p", "-t", pane, _MARK, "1")
    if is_beside:
        _set(pane, _WIDTH, width)
        _set(pane, _SHARE, room / window)
        run("set-option", "-w", "-t", pane, _FITTED, str(window))
        run("set-hook", "-g", _LAYOUT_HOOK, f"set-option -wu {_FITTED}")
    return pane


def _columns(width: int, room: int) -> int:
    return min(width, max(room // 2, room - _AGENT_COLUMNS - 1))


def _set(pane: str, option: str, value: object) -> None:
    run("set-option", "-p", "-t", pane, option, str(value))


def _facts(pane: str, *names: str) -> list[str]:
    asked = " ".join(f"#{{{name}}}" for name in names)
    return run("display-message", "-p", "-t", pane, f"[{asked}]")[1:-1].split(" ")


def fit(own: str) -> None:
    """Gives a side pane its width again, or takes it home from a window that it is alone in.

    Left alone, tmux takes as many columns from a narrow pane as from a wide one. A width that the
    person has dragged it to stays, until the window or its layout changes.
    """
    width, share, fitted, window, panes, is_zoomed = _facts(
        own,
        *(_WIDTH, _SHARE, _FITTED, "window_width", "window_panes", "window_zoomed_flag"),
    )
    if not width.isdecimal() or is_zoomed == "1":  # Resizing a pane would end a zoom.
        return
    if panes == "1":
        _leave_the_window(own, int(width))
    elif fitted != window:
        columns = _columns(int(width), round(int(window) * float(share or 1)))
        run("set-option", "-w", "-t", own, _FITTED, window)
        run("resize-pane", "-t", own, "-x", str(columns))


def _leave_the_window(own: str, width: int) -> None:
    """Takes a side pane home, or else out of an agent's window, which can then close."""
    home, is_on_the_left, is_an_agents, is_active = _facts(
        own, _HOME, _LEFT, AGENTS_WINDOW, "window_active"
    )
    if home not in run("list-panes", "-a", "-F", "#{pane_id}").split():
        in_session = run("list-panes", "-s", "-t", own, "-F", "#{pane_id}").split()
        others = [pane for pane in in_session if pane != own]
        if not is_an_agents or not others:
            return
        home = others[0]
    if _has_a_side_pane(home):
        return  # This one may have work under way, so it is for the person to quit.
    _move_beside(own, home, width, is_on_the_left=is_on_the_left == "1")
    if is_active == "1":
        run("select-window", "-t", own, ";", "select-pane", "-t", own)


def _has_a_side_pane(pane: str) -> bool:
    """Whether a pane's window has one."""
    return "1" in run("list-panes", "-t", pane, "-F", f"#{{{_MARK}}}").split()


def follow(own: str, pane: str) -> None:
    """Moves a dashboard that is a side pane into the window of the pane that the person goes to."""
    window, panes, columns, whole, is_on_the_left, width, home = _facts(
        own,
        *("window_id", "window_panes", "pane_width", "window_width", "pane_at_left"),
        *(_WIDTH, _HOME),
    )
    is_a_side_pane = int(columns) <= _WIDEST_SIDE_PANE and columns != whole
    theirs, their_width = _facts(pane, "window_id", "window_width")
    if panes == "1" or not is_a_side_pane or theirs == window or _has_a_side_pane(pane):
        return
    if int(their_width) <= 2 * _NARROWEST:
        return
    if not home:
        neighbours = run("list-panes", "-t", own, "-F", "#{pane_id}").split()
        _set(own, _HOME, next(other for other in neighbours if other != own))
    _set(own, _WIDTH, width or columns)
    _move_beside(own, pane, int(width or columns), is_on_the_left=is_on_the_left == "1")


def _move_beside(own: str, pane: str, width: int, *, is_on_the_left: bool) -> None:
    (window,) = _facts(pane, "window_width")
    side = ["-b"] if is_on_the_left else []
    _set(own, _SHARE, 1)
    _set(own, _LEFT, int(is_on_the_left))
    run("set-option", "-w", "-t", pane, _FITTED, window)
    columns = str(_columns(width, int(window)))
    run("join-pane", "-d", "-f", "-h", *side, "-l", columns, "-s", own, "-t", pane)
    run("resize-pane", "-t", own, "-x", columns)


def _close(pane: str) -> None:
    if run("list-panes", "-a", "-F", f"#{{{_MARK}}}").split() == ["1"]:
        with suppress(OaError):
            run("set-hook", "-gu", _LAYOUT_HOOK)
    run("kill-pane", "-t", pane)
