"""Shows who did what, newest first, with a line where the person last looked."""

from functools import partial

from oa_tui.core.base import clock
from oa_tui.core.overview import activity
from oa_tui.core.overview.activity import Row
from oa_tui.ui.kit.draw.empty import notice
from oa_tui.ui.kit.lines import Line, cut, rule, span, spread, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

_MOST_NAMED = 12


def _lanes(scene: Scene, _view_size: ViewSize) -> list[Lane]:
    acts = activity.feed(scene.snapshot, scene.outside)
    if not acts:
        return [
            notice(
                "Activity",
                "Nothing has happened yet.",
                "Every change shows here, whoever makes it.",
            )
        ]
    rows, was_new = Rows(), False
    for row in activity.fold(acts, scene.since):
        act = row.act
        new = scene.since is not None and act.when > scene.since
        if was_new and not new:
            rows.text(lambda width: [rule((("you last looked here", "accent"),), width)], "looked")
        was_new = new
        name = f"{act.when.timestamp()} {act.what}"
        first = next(iter(row.tasks), "")
        is_task = first in scene.board.tasks and not act.session
        key = Ref("task" if is_task else "note", first or act.session or "", name)
        rows.add(key, partial(_draw, scene, row, new))
    return [rows.lane("Activity")]


def _draw(scene: Scene, row: Row, new: bool, width: int) -> list[Line]:
    act, tasks = row.act, scene.board.tasks
    who = span(act.who, "warn" if act.who == activity.OUTSIDE else "active")
    age = (("new · " if new else "", "accent"), (clock.age(act.when, scene.now), "faint"))
    named = () if act.session else row.tasks[:_MOST_NAMED]
    title = ", ".join(tasks[key].title if key in tasks else key for key in named)
    if width >= 70:
        left = (*cut((who,), 14), (" ", ""), span(act.what), ("  ", ""), span(title, "muted"))
        lines = [spread(left, age, width)]
    else:
        lines = wrap_indented((*cut((who,), 12), (" ", "")), act.what, "", width - 10, 3)
        lines[0] = spread(lines[0], age, width)
        if title:
            lines.append(cut((("  ", ""), span(title, "muted")), width))
    if act.said:
        lines += wrap_indented((("  ", ""),), f'"{act.said}"', "", min(width, 100), 3)
    return lines


ACTIVITY = View("activity", _lanes)
