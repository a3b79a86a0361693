"""Shows who did what, newest first, with a line where the person last looked."""

from functools import partial

from oa_tui.core import clock
from oa_tui.core.overview import activity
from oa_tui.core.overview.activity import Act
from oa_tui.ui.lines import Line, cut, rule, span, spread, wrap_indented
from oa_tui.ui.state.page import View, ViewSize
from oa_tui.ui.state.rows import Lane, Ref, Rows
from oa_tui.ui.state.scene import Scene
from oa_tui.ui.views.empty import notice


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
    for act in acts:
        new = scene.since is not None and act.when > scene.since
        if was_new and not new:
            rows.text(lambda width: [rule((("you last looked here", "accent"),), width)], "looked")
        was_new = new
        name = f"{act.when.timestamp()} {act.what}"
        is_task = act.task in scene.board.tasks and not act.session
        key = Ref("task" if is_task else "note", act.task or act.session or "", name)
        rows.add(key, partial(_draw, scene, act, new))
    return [rows.lane("Activity")]


def _draw(scene: Scene, act: Act, new: bool, width: int) -> list[Line]:
    who = span(act.who, "warn" if act.who == activity.OUTSIDE else "active")
    age = (("new · " if new else "", "accent"), (clock.age(act.when, scene.now), "faint"))
    task = scene.board.tasks.get(act.task or "")
    if act.session:
        title = ""
    elif task:
        title = task.title
    else:
        title = act.task or ""
    if width >= 70:
        return [
            spread(
                (*cut((who,), 14), (" ", ""), span(act.what), ("  ", ""), span(title, "muted")),
                age,
                width,
            )
        ]
    lines = wrap_indented((*cut((who,), 12), (" ", "")), act.what, "", width - 10, 2)
    lines[0] = spread(lines[0], age, width)
    if title:
        lines.append(cut((("  ", ""), span(title, "muted")), width))
    return lines


ACTIVITY = View("activity", _lanes)
