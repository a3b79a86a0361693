"""Shows what needs the person, each row with the key that deals with it."""

from functools import partial
from typing import NamedTuple

from oa_tui.core.overview.findings import FIXABLE, NOTICES
from oa_tui.core.overview.needs import Need
from oa_tui.ui.lines import Line, span, wrap_indented
from oa_tui.ui.state.page import View, ViewSize
from oa_tui.ui.state.rows import Lane, Ref, Rows
from oa_tui.ui.state.scene import Scene
from oa_tui.ui.views.empty import notice

_REMEDIES = {
    "proposal": "read it",
    "stale_claim": "release it",
    "single_in_progress": "release the first",
    "todos_in_progress": "put back all but the first",
    "missing_dependency": "remove the link",
    "cycle": "choose a link to remove",
    "closed_container": "reopen the container",
    **dict.fromkeys(FIXABLE, "repair, keeping a backup"),
    **dict.fromkeys(NOTICES, "dismiss"),
    "board_behind": "write them into the file now",
}
_ROLES = {"proposal": "accent", "waiting": "active", "stalled": "warn", "stale_claim": "warn"}
_ROLES |= dict.fromkeys((*NOTICES, "board_behind"), "warn")


def remedy(scene: Scene, need: Need) -> str:
    """Returns the words for what the remedy key does to this need."""
    if need.kind in ("waiting", "stalled"):
        return "go to its pane" if scene.snapshot.sessions[need.subject].pane else "dismiss"
    return _REMEDIES.get(need.kind, "open the file in your editor")


class Keys(NamedTuple):
    """Holds the keys that a row offers. An empty one is not offered."""

    remedy: str = ""
    accept_file: str = ""


def needs_view(keys: Keys) -> View:
    return View("needs", partial(_lanes, keys))


def _lanes(keys: Keys, scene: Scene, _view_size: ViewSize) -> list[Lane]:
    if not scene.needs:
        what = "Proposals, waiting agents, stale claims and damaged files show here."
        return [notice("Needs you", "Nothing needs you.", what)]
    rows = Rows()
    for need in scene.needs:
        rows.add(Ref("need", need.key), partial(_draw, scene, need, keys))
    return [rows.lane(f"Needs you {len(scene.needs):,}", gap=1)]


def _draw(scene: Scene, need: Need, keys: Keys, width: int) -> list[Line]:
    lines = wrap_indented((("▲ ", _ROLES.get(need.kind, "bad")),), need.text, "", width, 10)
    offers = [(keys.remedy, remedy(scene, need))]
    if need.kind == "board_behind":
        wait = "If a stash pop or a switch back is coming, just wait."
        lines += wrap_indented((("  ", ""),), wait, "muted", width)
        offers.append((keys.accept_file, "drop them: I meant to go back"))
    for key, words in offers:
        if key:
            lines += wrap_indented((("  ", ""), span(key, "key"), (" ", "")), words, "muted", width)
    return lines
