"""Declares the keys for Needs you."""

from oa_tui.core.overview.kinds import KINDS
from oa_tui.ui.pages.declare import NEEDS, Lazy
from oa_tui.ui.pages.when import Condition
from oa_tui.ui.shell.navigator import Navigator


def _needed_elsewhere(nav: Navigator) -> object:
    """Whether something needs the person, and they are not yet dealing with any of it."""
    if not nav.scene.needs or nav.need:
        return False
    if nav.shows_one_list and not nav.scene.filter:
        return nav.main.viewport.top > 1  # Until it has scrolled, the first need is in view.
    return nav.shows_agents or nav.on_top


def _repairable(nav: Navigator) -> bool:
    return any(KINDS[problem.kind].remedy == "repair" for problem in nav.scene.snapshot.problems)


def _on_need(*kinds: str) -> Condition:
    return lambda nav: nav.need and nav.need.kind in kinds


def _can_dismiss(nav: Navigator) -> object:
    kind = KINDS[nav.need.kind] if nav.need else None
    return kind and (kind.dismissal or kind.offer == "dismiss")


def _remedy(nav: Navigator) -> str:
    return KINDS[nav.need.kind].offer if nav.need else ""


def _is_its_own_remedy(nav: Navigator) -> bool:
    """Whether the row's remedy is more than what the keys for the pane, opening and dismissing do."""
    if nav.need and KINDS[nav.need.kind].remedy == "pull request":
        return False
    return _remedy(nav) not in ("go to its pane", "read it", "review it", "dismiss")


ACTIONS = (
    NEEDS(220, "trust", "", "Trust: what this clone may run and push", Lazy("shell.consent.show_all"), "", lambda nav: nav.scene.snapshot.exists),
    NEEDS(230, "repair", "", "Repair tasks.jsonl, or write in what it lacks", Lazy("pages.needs.actions.repair_board"), applies=_repairable, needs="a damaged tasks.jsonl"),
    NEEDS(240, "needs", "!", "Needs you", Lazy("pages.needs.actions.show"), "needs you", lambda _: True, _needed_elsewhere, writes=False),
    NEEDS(232, "need.remedy", "a", "Do what the row offers", Lazy("pages.needs.actions.remedy"), _remedy, lambda nav: nav.need, _is_its_own_remedy, needs="a row of Needs you"),
    NEEDS(234, "need.dismiss", "r", "Dismiss an agent's need, or drop open steps", Lazy("pages.needs.actions.dismiss"), "dismiss", _can_dismiss, needs="a need that can be dismissed"),
    NEEDS(236, "accept_file", "X", "Go back to the older tasks.jsonl, keeping a backup", Lazy("pages.needs.actions.accept_file"), "go back", _on_need("board_behind"), needs="the row about an older tasks.jsonl"),
)

BRIEF = {
    "need.dismiss": "Dismiss the row",
    "accept_file": "Go back to the older file",
}
