"""Declares the keys for the Agents page, and for starting and answering agents."""

from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import AGENTS, Group, Lazy
from oa_tui.ui.shell.navigator import Navigator


def _on_an_agent(nav: Navigator) -> object:
    return nav.watched and not nav.review and not nav.in_sidebar


def _on_a_request(nav: Navigator) -> object:
    """An agent can have several rows under Needs you, and only one of them is its request."""
    is_on_it = nav.need.kind == "waiting" if nav.need else nav.ref("session")
    return is_on_it and nav.agent and nav.agent.status.asking


def _can_message(nav: Navigator) -> object:
    return nav.agent and nav.agent.has_hooks and nav.agent.state != "ended"


def _is_in_a_turn(nav: Navigator) -> object:
    return _can_message(nav) and nav.agent and nav.agent.state == "working"


def _can_stop(nav: Navigator) -> object:
    return nav.agent and nav.agent.state != "ended" and not nav.agent.read_only


def _might_tell_it(nav: Navigator) -> object:
    return not (nav.todo or nav.review or _on_a_request(nav) or when.on_finished_work(nav))


def _can_give_out(nav: Navigator) -> object:
    return nav.scene.board.tasks and not nav.review


def _on_a_failed_worker(nav: Navigator) -> object:
    need = nav.scene.session_needs.get(nav.session.session_id) if nav.session else None
    return nav.ref("session") and need and need.kind == "worker_failed"


def _can_hand_out(nav: Navigator) -> object:
    """Whether the footer should offer to give out a task: a ready one, or one that is left."""
    is_left = nav.task_in_view and nav.task_in_view.id in nav.scene.stale
    return nav.shows_agents or is_left or when.status("open")(nav)


def _agents_or_screen(nav: Navigator) -> str:
    return "screen" if nav.is_side_pane else "agents"


def _is_worth_a_look(nav: Navigator) -> object:
    return when.has_sessions(nav) and (nav.agent or not nav.is_side_pane)


_ON_THE_PAGE = Group("Agents", _on_an_agent, writes=False, needs="an agent's screen")

ACTIONS = (
    AGENTS(110, "answer", "enter a A r", "Answer what the agent asks", Lazy("pages.agents.answering.open_request"), "answer", _on_a_request, writes=False, needs="a row to be selected"),
    AGENTS(130, "worker.retry", "a", "Have the worker try again", Lazy("pages.agents.workers.retry_selected"), "retry", _on_a_failed_worker, needs="a worker that has failed"),
    AGENTS(605, "keep", "&", "Keep agents busy from the ready list, or stop", Lazy("pages.agents.keeping.toggle_keeping"), "stop launching", lambda nav: nav.scene.snapshot.exists, lambda nav: nav.keeping and not nav.review, needs="a board"),
    AGENTS(250, "dispatch", "S", "Give the task to an agent, or restart its own", Lazy("pages.agents.dispatching.dispatch"), "to agent", _can_give_out, _can_hand_out, needs="some tasks"),
    AGENTS(245, "message", "M", "Send the agent a message", Lazy("pages.agents.answering.write_message"), "message", _can_message, _might_tell_it),
    AGENTS(280, "interrupt", "C", "Cut in: interrupt its turn, and say something", Lazy("pages.agents.controlling.interrupt"), "cut in", _is_in_a_turn, lambda nav: not nav.todo and not nav.review, needs="an agent in a turn"),
    AGENTS(285, "stop", "Q", "Stop the agent, keeping its work", Lazy("pages.agents.controlling.stop"), applies=_can_stop),
    AGENTS(225, "resume_all", "B", "Bring back every agent that has died", Lazy("pages.agents.controlling.resume_all"), applies=lambda nav: nav.scene.snapshot.orphans, needs="an agent that died with a task"),
    _ON_THE_PAGE(450, "agent.close_up", "]", "Switch between its screen and its timeline", Lazy("pages.agents.actions.switch_close_up"), "screen/timeline", hinted=lambda nav: nav.watched and nav.watched.pane and nav.session),
    _ON_THE_PAGE(460, "agent.older", ">", "Scroll its timeline down", Lazy("pages.agents.actions.scroll_close_up", 1), applies=lambda nav: nav.shows_agents),
    _ON_THE_PAGE(470, "agent.newer", "<", "Scroll its timeline up", Lazy("pages.agents.actions.scroll_close_up", -1), applies=lambda nav: nav.shows_agents),
    AGENTS(480, "workers", "", "Workers: start or stop one", Lazy("pages.agents.workers.choose"), applies=lambda nav: nav.scene.snapshot.exists),
    _ON_THE_PAGE(660, "agents", "@", "Agents: what each is doing", Lazy("pages.agents.actions.show"), _agents_or_screen, lambda _: True, _is_worth_a_look),
)

BRIEF = {
    "keep": "Keep agents busy, or stop",
    "interrupt stop": "Interrupt it, stop it",
    "resume_all": "Bring back all that died",
    "worker.retry": "Retry a failed worker",
    "agent.close_up": "Its screen, or its timeline",
    "agent.older agent.newer": "Scroll its timeline",
}
