"""Tests whether an action applies to the selection. Core's rules decide whether it is allowed."""

from collections.abc import Callable

from oa_tui.core.overview.kinds import KINDS
from oa_tui.ui.navigator import Navigator
from oa_tui.ui.state.page import ViewName

Condition = Callable[[Navigator], object]


def status(*statuses: str) -> Condition:
    return lambda nav: any(task.status in statuses for task in nav.targets)


def todo(*statuses: str) -> Condition:
    return lambda nav: nav.todo and nav.todo.status in statuses


def showing(name: ViewName) -> Condition:
    return lambda nav: nav.page.view.name == name


def unfinished(nav: Navigator) -> bool:
    return any(not task.closed for task in nav.targets)


def not_open(nav: Navigator) -> bool:
    return any(task.status not in ("open", "in_progress") for task in nav.targets)


def on_board(nav: Navigator) -> bool:
    return not nav.in_sidebar and nav.scene.snapshot.exists


def on_top(nav: Navigator) -> bool:
    return nav.on_top


def one_task(nav: Navigator) -> object:
    return nav.task


def in_a_list(nav: Navigator) -> object:
    return nav.task and nav.page.view.subject is None


def on_a_branch(nav: Navigator) -> object:
    return nav.task and nav.page.view.name == "tree"


def on_an_agent(nav: Navigator) -> object:
    return nav.shows_agents and nav.session


def can_go_back(nav: Navigator) -> object:
    return not nav.on_top or nav.marked or nav.preferences.filter


def unread_proposals(nav: Navigator) -> bool:
    being_read = 1 if nav.proposal else 0
    return len(nav.scene.snapshot.inbox) > being_read and not nav.in_sidebar


def repairable(nav: Navigator) -> bool:
    return any(KINDS[problem.kind].remedy == "repair" for problem in nav.scene.snapshot.problems)


def on_need(*kinds: str) -> Condition:
    return lambda nav: nav.need and nav.need.kind in kinds


def can_dismiss(nav: Navigator) -> object:
    return nav.need and KINDS[nav.need.kind].dismissal


def on_a_request(nav: Navigator) -> object:
    return not nav.task and not nav.todo and nav.agent and nav.agent.status.asking


def can_message(nav: Navigator) -> object:
    return nav.agent and nav.agent.has_hooks and nav.agent.state != "ended"
