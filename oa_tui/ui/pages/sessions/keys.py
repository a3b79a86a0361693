"""Declares the keys for the sidebar of sessions and their TODOs."""

from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import VIEWS, Group, Lazy
from oa_tui.ui.pages.when import Condition
from oa_tui.ui.shell.navigator import Navigator


def _todo(*statuses: str) -> Condition:
    return lambda nav: nav.todo and nav.todo.status in statuses


def _is_on_a_list(nav: Navigator) -> object:
    """In the side pane, an agent's own row stands among the tasks, and `n` there adds one of those."""
    return nav.session and (nav.on_steps or not nav.shows_one_list)


_TODOS = Group("TODOs", lambda nav: nav.todo, writes=True, needs="a TODO to be selected")

ACTIONS = (
    _TODOS(310, "todo.start", "s", "Start TODO", Lazy("pages.sessions.todos.move", "in_progress", "Started"), "start", hinted=_todo("pending")),
    _TODOS(320, "todo.complete", "x", "Complete TODO", Lazy("pages.sessions.todos.complete"), "done", hinted=_todo("pending", "in_progress")),
    _TODOS(330, "todo.put_back", "-", "Put TODO back to pending", Lazy("pages.sessions.todos.move", "pending", "Put back"), "put back", hinted=_todo("completed", "cancelled")),
    VIEWS(340, "board", "t tab", "Go back to the board", Lazy("pages.general.moving.to_board"), lambda nav: "back" if nav.is_side_pane else "board", lambda nav: nav.on_steps),
    _TODOS(350, "todo.new", "n", "New TODO", Lazy("pages.sessions.todos.new"), "new", _is_on_a_list, lambda nav: nav.on_steps, needs="a session"),
    _TODOS(355, "todo.add", "", "Add a TODO for its agent", Lazy("pages.sessions.todos.new"), applies=lambda nav: nav.agent and not _is_on_a_list(nav) and not nav.review, needs="an agent"),
    _TODOS(360, "todo.cancel", "X", "Cancel TODO", Lazy("pages.sessions.todos.move", "cancelled", "Cancelled"), "cancel"),
    _TODOS(335, "todo.edit", "e", "Edit TODO", Lazy("pages.sessions.todos.edit"), "edit"),
    _TODOS(380, "todo.priority", "", "TODO priority: high, low, medium", Lazy("pages.sessions.todos.cycle_priority")),
    _TODOS(390, "todo.down", "J", "Move TODO down", Lazy("pages.sessions.todos.shift", 1)),
    _TODOS(400, "todo.up", "K", "Move TODO up", Lazy("pages.sessions.todos.shift", -1)),
    _TODOS(275, "session.pane", "o", "Go to the agent's tmux pane", Lazy("pages.agents.actions.go_to_pane"), "pane", lambda nav: nav.agent, lambda nav: not nav.todo and not nav.review and nav.agent and nav.agent.pane and nav.agent.state != "ended", writes=False, needs="an agent, or its task"),
    _TODOS(420, "session.remove", "X", "Remove the session", Lazy("pages.sessions.todos.remove_session"), "remove", lambda nav: nav.ref("session"), lambda nav: nav.session and nav.session.state == "ended", needs="a session"),
    _TODOS(430, "session.guard", "", "Pause or resume the stop guard", Lazy("pages.sessions.todos.toggle_guard"), applies=lambda nav: nav.agent and nav.agent.source, needs="a session with hooks"),
    VIEWS(610, "todos", "t tab", "Go into the agent's TODO list", Lazy("pages.general.moving.to_sidebar"), "todos", lambda nav: not nav.on_steps and not nav.review, lambda nav: when.has_sessions(nav) and (nav.agent or not nav.is_side_pane)),
)

BRIEF = {
    "todos board": "Into its TODO list, and back",
    "todo.start todo.complete": "Start, complete",
    "todo.put_back todo.cancel": "Put back, cancel",
    "todo.new todo.edit": "New, edit",
    "todo.down todo.up": "Move down, up",
}
