"""Shows what needs the person, each row with the key that deals with it."""

from functools import partial
from typing import NamedTuple

from oa_tui.core.base.text import count
from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.overview.needs import Need
from oa_tui.ui.kit.draw import doing
from oa_tui.ui.kit.draw.empty import notice
from oa_tui.ui.kit.lines import Line, span, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

_ROLES = {"decision": "accent", "warning": "warn", "fault": "bad"}


class RowKeys(NamedTuple):
    """Holds the keys that a row offers. An empty one is not offered."""

    remedy: str = ""
    dismiss: str = ""
    accept_file: str = ""
    answer: str = ""
    dispatch: str = ""
    pane: str = ""


def needs_view(keys: RowKeys) -> View:
    return View("needs", partial(_lanes, keys), lists_needs=True, has_preview=True)


def _lanes(keys: RowKeys, scene: Scene, _view_size: ViewSize) -> list[Lane]:
    if not scene.needs:
        what = "Waiting agents, reviews, proposals, stale claims and damaged files show here."
        return [notice("Needs you", "Nothing needs you.", what)]
    rows = Rows()
    for need in scene.needs:
        rows.add(Ref("need", need.key), partial(_draw, scene, need, keys))
    return [rows.lane(f"Needs you {len(scene.needs):,}", gap=1)]


def _draw(scene: Scene, need: Need, keys: RowKeys, width: int) -> list[Line]:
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
    offers = [(keys.dismiss if kind.offer == "dismiss" else keys.remedy, kind.offer)]
    if kind.remedy == "go to the agent":
        offers = [(keys.pane, kind.offer)] if scene.snapshot.sessions[need.subject].pane else []
    if kind.dismissal:
        offers.append((keys.dismiss, kind.dismissal))
    if need.kind == "waiting" and scene.snapshot.sessions[need.subject].status.asking:
        offers = [(keys.answer, "answer")]
    if need.kind == "review":
        offers = [(keys.answer, kind.offer)]
    session = scene.snapshot.sessions.get(need.session or "")
    if need.kind == "stale_claim" and session and session.state == "ended":
        offers.insert(0, (keys.dispatch, "resume it, or give it to another"))
    if need.kind == "launch_failed":
        offers.insert(0, (keys.dispatch, "try again"))
    if need.kind == "board_behind":
        wait = "If a stash pop or a switch back is coming, just wait."
        lines += wrap_indented((("  ", ""),), wait, "muted", width)
        offers.append((keys.accept_file, "drop them: I meant to go back"))
    for key, words in offers:
        if key:
            lines += wrap_indented((("  ", ""), span(key, "key"), (" ", "")), words, "muted", width)
    return lines
