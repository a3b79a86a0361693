"""Tests whether an action applies to the selection. Core's rules decide whether it is allowed."""

from collections.abc import Callable

from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.tasks.rules import ready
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
    return not nav.in_sidebar and not nav.review and nav.scene.snapshot.exists


def on_top(nav: Navigator) -> bool:
    return nav.on_top


def has_sessions(nav: Navigator) -> object:
    return nav.on_top and nav.scene.snapshot.sessions


def needed_elsewhere(nav: Navigator) -> object:
    """Whether something needs the person, and they are not yet dealing with any of it."""
    return nav.scene.needs and (nav.on_top or nav.shows_agents)


def waits(nav: Navigator) -> object:
    return nav.task and ready.column(nav.scene.board, nav.task) == "waiting"


def one_task(nav: Navigator) -> object:
    return nav.task


def in_a_list(nav: Navigator) -> object:
    return nav.task and nav.page.view.subject is None


def in_the_order_of_work(nav: Navigator) -> object:
    return nav.on_top and nav.task and not nav.task.closed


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
    """An agent can have several rows under Needs you, and only one of them is its request."""
    is_elsewhere = nav.task or nav.todo or nav.review or (nav.need and nav.need.kind != "waiting")
    return not is_elsewhere and nav.agent and nav.agent.status.asking


def can_message(nav: Navigator) -> object:
    return nav.agent and nav.agent.has_hooks and nav.agent.state != "ended"


def reviewing(nav: Navigator) -> object:
    return nav.review


def on_a_file(nav: Navigator) -> object:
    return nav.review and nav.review.file_at(nav.page.current)


def was_sent_back(nav: Navigator) -> object:
    reading = nav.review.reading if nav.review else None
    return reading and reading.change and reading.notes.last_round


def in_review(nav: Navigator) -> object:
    return nav.task_in_view and nav.task_in_view.in_review


def on_finished_work(nav: Navigator) -> object:
    """Whether the row is a review under Needs you, or an agent that has handed its task in."""
    if nav.need:
        return nav.need.kind == "review"
    return nav.ref("session") and in_review(nav)


def has_a_diff(nav: Navigator) -> object:
    task = nav.task_in_view
    has_work = task and (task.bookmark or task.commits or task.status == "in_progress")
    return nav.review or has_work or (nav.agent and nav.agent.worktree)


def can_give_out(nav: Navigator) -> object:
    return nav.scene.board.tasks and not nav.review


def on_a_failed_worker(nav: Navigator) -> object:
    need = nav.scene.session_needs.get(nav.session.session_id) if nav.session else None
    return nav.ref("session") and need and need.kind == "worker_failed"


def can_hand_out(nav: Navigator) -> object:
    """Whether the footer should offer to give out a task: a ready one, or one that is left."""
    is_left = nav.task_in_view and nav.task_in_view.id in nav.scene.stale
    return nav.shows_agents or is_left or status("open")(nav)


def among_projects(nav: Navigator) -> bool:
    return nav.page.view.name == "projects"
