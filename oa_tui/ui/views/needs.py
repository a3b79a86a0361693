"""What needs the person, each with the one key that deals with it."""

from functools import partial

from oa_tui.core.insight.attention import Need
from oa_tui.core.insight.findings import FIXABLE
from oa_tui.ui.draw.lines import Line, hanging, span
from oa_tui.ui.state.page import Room, View
from oa_tui.ui.state.rows import Lane, Ref, Rows
from oa_tui.ui.state.scene import Scene
from oa_tui.ui.views.board import notice

_REMEDIES = {
    "proposal": "read it",
    "stale_claim": "release it",
    "single_in_progress": "release the first",
    "todos_in_progress": "put back all but the first",
    "missing_dependency": "remove the link",
    "cycle": "choose a link to remove",
    "closed_container": "reopen the container",
    **dict.fromkeys(FIXABLE, "repair, keeping a backup"),
}
_ROLES = {"proposal": "accent", "waiting": "active", "stalled": "warn", "stale_claim": "warn"}


def remedy(scene: Scene, need: Need) -> str:
    if need.kind in ("waiting", "stalled"):
        return "go to its pane" if scene.snapshot.sessions[need.subject].pane else "dismiss"
    return _REMEDIES.get(need.kind, "open the file in your editor")


def needs_view(key: str) -> View:
    """With no key, the remedies are not offered."""
    return View("needs", partial(_lanes, key))


def _lanes(key: str, scene: Scene, _room: Room) -> list[Lane]:
    if not scene.needs:
        what = "Proposals, waiting agents, stale claims and damaged files show here."
        return [notice("Needs you", "Nothing needs you.", what)]
    rows = Rows()
    for need in scene.needs:
        rows.add(Ref("need", need.key), partial(_draw, scene, need, key))
    return [rows.lane(f"Needs you {len(scene.needs):,}", gap=1)]


def _draw(scene: Scene, need: Need, key: str, width: int) -> list[Line]:
    lines = hanging((("▲ ", _ROLES.get(need.kind, "bad")),), need.text, "", width, 6)
    offer = (("  ", ""), span(key, "key"), (f" {remedy(scene, need)}", "muted"))
    return [*lines, offer] if key else lines
