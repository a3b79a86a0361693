"""Declares the keys for the Agents page, and for starting and answering agents."""

from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import AGENTS, Group, Lazy
from oa_tui.ui.shell.navigator import Navigator


def _on_an_agent(nav: Navigator) -> object:
    return nav.shows_agents and nav.session


def _on_a_request(nav: Navigator) -> object:
    """An agent can have several rows under Needs you, and only one of them is its request."""
    is_elsewhere = nav.task or nav.todo or nav.review or (nav.need and nav.need.kind != "waiting")
    return not is_elsewhere and nav.agent and nav.agent.status.asking


def _can_message(nav: Navigator) -> object:
    return nav.agent and nav.agent.has_hooks and nav.agent.state != "ended"


def _can_give_out(nav: Navigator) -> object:
    return nav.scene.board.tasks and not nav.review


def _on_a_failed_worker(nav: Navigator) -> object:
    need = nav.scene.session_needs.get(nav.session.session_id) if nav.session else None
    return nav.ref("session") and need and need.kind == "worker_failed"


def _can_hand_out(nav: Navigator) -> object:
    """Whether the footer should offer to give out a task: a ready one, or one that is left."""
    is_left = nav.task_in_view and nav.task_in_view.id in nav.scene.stale
    return nav.shows_agents or is_left or when.status("open")(nav)


_ON_THE_PAGE = Group("Agents", _on_an_agent, writes=False, needs="the Agents page")

ACTIONS = (
    AGENTS(110, "answer", "enter", "Answer what the agent asks", Lazy("pages.agents.answering.open_request"), "answer", _on_a_request, writes=False, needs="a row to be selected"),
    AGENTS(130, "worker.retry", "r", "Have the worker try again", Lazy("pages.agents.workers.retry_selected"), "retry", _on_a_failed_worker, needs="a worker that has failed"),
    AGENTS(190, "keep", "&", "Keep agents busy from the ready list, or stop", Lazy("pages.agents.dispatching.toggle_keeping"), "stop launching", lambda nav: nav.scene.snapshot.exists, lambda nav: nav.keeping and not nav.review, needs="a board"),
    AGENTS(250, "dispatch", "S", "Give the task to an agent, or resume one", Lazy("pages.agents.dispatching.dispatch"), "to agent", _can_give_out, _can_hand_out, needs="some tasks"),
    AGENTS(440, "message", "M", "Send the agent a message", Lazy("pages.agents.answering.write_message"), "message", _can_message, lambda nav: not nav.task),
    _ON_THE_PAGE(450, "agent.close_up", "v", "Switch between its screen and its timeline", Lazy("pages.agents.actions.switch_close_up"), "screen/timeline", hinted=lambda nav: nav.session and nav.session.pane),
    _ON_THE_PAGE(460, "agent.older", "J", "Scroll its timeline down", Lazy("pages.agents.actions.scroll_close_up", 1)),
    _ON_THE_PAGE(470, "agent.newer", "K", "Scroll its timeline up", Lazy("pages.agents.actions.scroll_close_up", -1)),
    AGENTS(480, "workers", "%", "Workers: start or stop one", Lazy("pages.agents.workers.choose"), "workers", lambda nav: nav.scene.snapshot.exists, lambda nav: nav.shows_agents),
    _ON_THE_PAGE(660, "agents", "@", "Agents: what each is doing", Lazy("pages.agents.actions.show"), "agents", lambda _: True, when.has_sessions),
)

BRIEF = {
    "keep": "Keep agents busy, or stop",
    "worker.retry": "Retry a failed worker",
    "agent.close_up": "Its screen, or its timeline",
    "agent.older agent.newer": "Scroll its timeline",
}
