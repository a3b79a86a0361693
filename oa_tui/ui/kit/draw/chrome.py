"""Draws the header, the warning under it, and the footer with its keys."""

from collections.abc import Sequence
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.ui.kit.draw import todos
from oa_tui.ui.kit.lines import Line, Span, bar, cut, fitting, span, spread, width_of, wrap_indented
from oa_tui.ui.kit.state.projects import KnownProject
from oa_tui.ui.kit.state.scene import Scene

_MARGIN: Span = (" ", "")
_KEY_LABELS = {
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "delete": "del",
}


class Hint(NamedTuple):
    """Holds a key that a footer offers, and the word beside it."""

    action: str
    """What a click on it sends. If empty, a click does nothing."""
    key: str
    word: str


def header(scene: Scene, width: int, badges: Sequence[str], elsewhere: int, key: str) -> Line:
    """Draws the top line. `badges` say what is unusual about this dashboard, such as DEMO.

    `elsewhere` counts the needs in other projects, and `key` shows them.
    """
    roomy, columns, needs = width >= 100, scene.columns, len(scene.needs)
    right: Line = ()
    if needs:
        words = (" need you" if needs > 1 else " needs you") if width >= 64 else ""
        right = ((f"▲ {needs}{words}", "warn strong"),)
    if elsewhere:
        words = " elsewhere" if width >= 64 else ""
        right = (
            *right,
            (" " if right else "", ""),
            (f"+{elsewhere}{words} ", "warn"),
            (key, "key"),
        )
    left: Line = (("oa", "accent strong"), (" · ", "faint")) if roomy else ()
    for badge in badges:
        left = (*left, span(f" {badge} ", "badge"), _MARGIN)
    for remote in (_distance(scene, width), (_synced(scene, width),) if scene.sync else ()):
        longer = (*right, ("   " if roomy else " " if right else "", ""), *remote)
        cuts_a_badge = badges and width_of(left) + width_of(longer) > width - 4
        if remote and not cuts_a_badge:
            right = longer
    if roomy and scene.snapshot.exists and not scene.sync:
        right = (*right, ("   ● ", "good"), ("live", "muted"))
    left = (*left, *cut((span(scene.snapshot.name, "strong"),), max(width // 3, 6)))
    first_count = f"{len(columns.ready):,} ready"
    counts = [
        (first_count, "accent"),
        (f"{len(columns.active):,} active", "active"),
        (f"{len(columns.waiting):,} later", "muted"),
        (f"{len(columns.done):,} done", "muted"),
    ]
    room = width - width_of(left) - width_of(right) - 5
    if scene.board.tasks and room >= len(first_count):
        left = (*left, ("  ", ""), *fitting(counts, room, (" · " if roomy else "  ", "faint")))
    return (_MARGIN, *spread(left, right, width - 2, 4))


def _distance(scene: Scene, width: int) -> Line:
    """Says by how many commits the default branch is ahead of and behind its upstream."""
    if (upstream := scene.upstream) is None or not (upstream.ahead or upstream.behind):
        return ()
    ahead = f"↑{upstream.ahead}" if upstream.ahead else ""
    behind = f"↓{upstream.behind}" if upstream.behind else ""
    name = cut((span(upstream.branch, "muted"),), 16 if width >= 64 else 6)
    return *name, _MARGIN, (ahead, "muted"), (behind, "warn")


def _synced(scene: Scene, width: int) -> Span:
    """Says when the board last synced."""
    when = scene.sync.synced_at if scene.sync else None
    role = "warn" if scene.sync and scene.sync.error else "muted"
    if when is None:
        return "⇅ not synced" if width >= 64 else "⇅ never", role
    if width >= 64:
        return f"⇅ synced {clock.ago(when, scene.now)}", role
    return f"⇅ {clock.age(when, scene.now)}", role


def header_of_all(projects: Sequence[KnownProject], width: int, badges: Sequence[str]) -> Line:
    needs = sum(len(project.needs) for project in projects)
    ready = sum(len(project.scene.columns.ready) for project in projects if project.scene)
    left: Line = ()
    for badge in badges:
        left = (*left, span(f" {badge} ", "badge"), _MARGIN)
    left = (*left, ("All projects", "strong"), ("  ", ""), (f"{ready:,} ready", "accent"))
    right: Line = ((f"▲ {needs}", "warn strong"),) if needs else ()
    return (_MARGIN, *spread(left, right, width - 2, 4))


def loading(fraction: float, width: int) -> Line:
    words = f" Reading the board… {fraction:.0%} "
    return ((words, "muted"), *bar(int(fraction * 100), 100, min(30, width - 26), "accent"))


def warning(scene: Scene, width: int, key: str, *, are_listed: bool) -> list[Line]:
    """Draws the first problem with a file, unless the page lists those, or else sync's."""
    problems = () if are_listed else scene.problems
    if not problems and scene.sync and scene.sync.error:
        return wrap_indented(((" ⇅ ", "warn"),), scene.sync.error, "warn", width - 1, 2)
    if not problems:
        return []
    more = f" (+{len(problems) - 1:,} more)" if len(problems) > 1 else ""
    lines = wrap_indented(((" ▲ ", "warn"),), f"{problems[0]}{more}", "warn", width - 1, 3)
    if not key:
        return lines
    hint = (("  ", ""), (key, "key"), (" to review", "muted"))
    if width_of(lines[-1]) + width_of(hint) < width:
        return [*lines[:-1], (*lines[-1], *hint)]
    return [*lines, (_MARGIN, *hint)]


def unattended(scene: Scene, width: int, why_idle: str) -> list[Line]:
    """Offers to bring back several agents that have died, and says why the keeper is idle."""
    lines: list[Line] = []
    dead = [task for task in scene.snapshot.orphans if task.id not in scene.jobs]
    if len(dead) > 1 and (key := scene.keys.get("resume_all")):
        words = (f" ✗ {len(dead):,} agents have ended ", "bad")
        lines.append(cut((words, *draw_hint(Hint("", key, "resume all"))), width))
    if why_idle:
        lines += wrap_indented(((" ○ ", "muted"),), why_idle, "muted", width - 1, 5)
    return lines


def requests(scene: Scene, width: int, room: int, *, but_for: str | None) -> list[Line]:
    """Draws who asks what, in at most `room` lines. `but_for` is a session that is on show."""
    lines: list[Line] = []
    for key in scene.session_needs:
        session = scene.snapshot.sessions.get(key)
        if session and session.status.asking and key != but_for and len(lines) + 2 <= room:
            lines.append((_MARGIN, *todos.name_line(scene, session, width - 2)))
            lines += wrap_indented((("   ", ""),), session.request_in_brief, "warn", width - 1, 1)
    return lines


def draw_hint(hint: Hint) -> Line:
    return _MARGIN, span(hint.key, "key"), (f" {hint.word} ", "muted")


def hints_that_fit(hints: Sequence[Hint], width: int) -> list[Hint]:
    """Returns the hints that fit in `width`, always with the last one."""
    if not hints:
        return []
    *optional, last = hints
    kept: list[Hint] = []
    room = width - width_of(draw_hint(last)) + 1
    for hint in optional:
        size = width_of(draw_hint(hint))
        if size <= room:
            kept.append(hint)
            room -= size
    return [*kept, last]


def key_label(key: str) -> str:
    """Returns a key's name as the screen shows it, such as `esc` for `escape`."""
    return _KEY_LABELS.get(key, key)
