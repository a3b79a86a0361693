"""Shows what needs the person, each row with the key that deals with it."""

from functools import partial

from oa_tui.core.base.text import count
from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.overview.needs import Need
from oa_tui.ui.kit.draw import doing, offers
from oa_tui.ui.kit.draw.empty import notice
from oa_tui.ui.kit.lines import Line, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

_ROLES = {"decision": "accent", "warning": "warn", "fault": "bad"}


def _lanes(scene: Scene, _view_size: ViewSize) -> list[Lane]:
    if not scene.needs:
        what = "Waiting agents, reviews, proposals, stale claims and damaged files show here."
        return [notice("Needs you", "Nothing needs you.", what)]
    rows = Rows()
    for need in scene.needs:
        rows.add(Ref("need", need.key), partial(_draw, scene, need))
    return [rows.lane(f"Needs you {len(scene.needs):,}", gap=1)]


def _draw(scene: Scene, need: Need, width: int) -> list[Line]:
    kind = KINDS[need.kind]
    mark = "◆ " if need.kind == "review" else "▲ "
    lines = wrap_indented(((mark, _ROLES[kind.weight]),), need.text, "", width, 10)
    if need.kind == "review" and need.subject in scene.jobs:
        verdict = doing.for_review(scene, need.subject)
        lines.append((("  ", ""), (verdict.words, verdict.role)))
    if need.kind == "worker_failed":
        lines += doing.failure(scene, need, width)
    if need.holds_up:
        lines.append((("  ", ""), (f"holds up {count(need.holds_up, 'task')}", "muted")))
    return [*lines, *offers.draw(scene, need, width)]


NEEDS_YOU = View("needs", _lanes, lists_needs=True, has_preview=True)
