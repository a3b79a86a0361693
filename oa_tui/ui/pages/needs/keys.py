"""Declares the keys for Needs you."""

from oa_tui.core.overview.kinds import KINDS
from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import NEEDS, Lazy
from oa_tui.ui.pages.when import Condition
from oa_tui.ui.shell.navigator import Navigator


def _needed_elsewhere(nav: Navigator) -> object:
    """Whether something needs the person, and they are not yet dealing with any of it."""
    return nav.scene.needs and (nav.on_top or nav.shows_agents)


def _repairable(nav: Navigator) -> bool:
    return any(KINDS[problem.kind].remedy == "repair" for problem in nav.scene.snapshot.problems)


def _on_need(*kinds: str) -> Condition:
    return lambda nav: nav.need and nav.need.kind in kinds


def _can_dismiss(nav: Navigator) -> object:
    return nav.need and KINDS[nav.need.kind].dismissal


ACTIONS = (
    NEEDS(220, "trust", "", "Trust: what this clone may run and push", Lazy("shell.consent.show_all"), "", lambda nav: nav.scene.snapshot.exists),
    NEEDS(230, "repair", "R", "Repair tasks.jsonl, or write in what it lacks", Lazy("pages.needs.actions.repair_board"), "repair", _repairable, when.on_top, needs="a damaged tasks.jsonl"),
    NEEDS(240, "needs", "!", "Needs you", Lazy("pages.needs.actions.show"), "needs you", lambda _: True, _needed_elsewhere, writes=False),
    NEEDS(520, "need.remedy", "r", "Apply the row's remedy", Lazy("pages.needs.actions.remedy"), "remedy", lambda nav: nav.need, lambda nav: not when.on_finished_work(nav), needs="a row of Needs you"),
    NEEDS(530, "need.dismiss", "x", "Dismiss an agent's need, or drop open steps", Lazy("pages.needs.actions.dismiss"), "dismiss", _can_dismiss, needs="a need that can be dismissed"),
    NEEDS(540, "accept_file", "B", "Go back to the older tasks.jsonl, keeping a backup", Lazy("pages.needs.actions.accept_file"), "go back", _on_need("board_behind"), needs="the row about an older tasks.jsonl"),
)

BRIEF = {
    "need.dismiss": "Dismiss the row",
    "accept_file": "Go back to the older file",
    "repair": "Repair tasks.jsonl",
}
