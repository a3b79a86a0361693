"""Holds the conditions on the selection that the keys of several pages share.

They say whether an action applies. Core's rules decide whether it is allowed.
"""

from collections.abc import Callable

from oa_tui.core.overview.kinds import KINDS
from oa_tui.ui.shell.navigator import Navigator

Condition = Callable[[Navigator], object]


def status(*statuses: str) -> Condition:
    return lambda nav: any(task.status in statuses for task in nav.targets)


def showing(name: str) -> Condition:
    return lambda nav: nav.page.view.name == name


def on_top(nav: Navigator) -> bool:
    return nav.on_top


def has_sessions(nav: Navigator) -> object:
    return nav.on_top and nav.scene.snapshot.sessions


def one_task(nav: Navigator) -> object:
    return nav.task


def in_a_list(nav: Navigator) -> object:
    return nav.task and nav.page.view.subject is None


def in_review(nav: Navigator) -> object:
    return nav.task_in_view and nav.task_in_view.in_review


def on_finished_work(nav: Navigator) -> object:
    """Whether the row is a review under Needs you, or an agent that has handed its task in."""
    if nav.need:
        return KINDS[nav.need.kind].remedy == "review"
    return nav.ref("session") and in_review(nav)
