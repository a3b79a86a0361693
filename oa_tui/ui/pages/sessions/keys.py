"""Declares the keys for the sidebar of sessions and their TODOs."""

from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import VIEWS, Group, Lazy
from oa_tui.ui.pages.when import Condition


def _todo(*statuses: str) -> Condition:
    return lambda nav: nav.todo and nav.todo.status in statuses


_TODOS = Group("TODOs", lambda nav: nav.todo, writes=True, needs="a TODO in the sidebar")

ACTIONS = (
    _TODOS(310, "todo.start", "s", "Start TODO", Lazy("pages.sessions.todos.move", "in_progress", "Started"), "start", hinted=_todo("pending")),
    _TODOS(320, "todo.complete", "x", "Complete TODO", Lazy("pages.sessions.todos.complete"), "done", hinted=_todo("pending", "in_progress")),
    _TODOS(330, "todo.put_back", "r", "Put TODO back to pending", Lazy("pages.sessions.todos.move", "pending", "Put back"), "put back", hinted=_todo("completed", "cancelled")),
    VIEWS(340, "board", "t tab", "Go back to the board", Lazy("pages.general.moving.to_board"), "board", lambda nav: nav.in_sidebar),
    _TODOS(350, "todo.new", "n", "New TODO", Lazy("pages.sessions.todos.new"), "new", lambda nav: nav.session, lambda nav: nav.in_sidebar, needs="a session"),
    _TODOS(360, "todo.cancel", "c", "Cancel TODO", Lazy("pages.sessions.todos.move", "cancelled", "Cancelled"), "cancel"),
    _TODOS(370, "todo.edit", "e", "Edit TODO", Lazy("pages.sessions.todos.edit"), "edit"),
    _TODOS(380, "todo.priority", "p", "TODO priority: high, low, medium", Lazy("pages.sessions.todos.cycle_priority"), "priority"),
    _TODOS(390, "todo.down", "J", "Move TODO down", Lazy("pages.sessions.todos.shift", 1)),
    _TODOS(400, "todo.up", "K", "Move TODO up", Lazy("pages.sessions.todos.shift", -1)),
    _TODOS(410, "session.pane", "o", "Go to the agent's tmux pane", Lazy("pages.agents.actions.go_to_pane"), "pane", lambda nav: nav.agent and not nav.task, lambda nav: nav.agent and nav.agent.pane and nav.agent.state != "ended", writes=False, needs="a session"),
    _TODOS(420, "session.remove", "X", "Remove the session", Lazy("pages.sessions.todos.remove_session"), "remove", lambda nav: nav.session, lambda nav: nav.session and nav.session.state == "ended", needs="a session"),
    _TODOS(430, "session.guard", "z", "Pause or resume the stop guard", Lazy("pages.sessions.todos.toggle_guard"), "guard", lambda nav: nav.session and nav.session.source, lambda nav: nav.in_sidebar, needs="a session with hooks"),
    VIEWS(650, "todos", "t tab", "Go to the TODO sidebar", Lazy("pages.general.moving.to_sidebar"), "todos", lambda nav: not nav.in_sidebar, when.has_sessions),
)

BRIEF = {
    "todos board": "To the TODO sidebar and back",
    "todo.start todo.complete": "Start, complete",
    "todo.put_back todo.cancel": "Put back, cancel",
    "todo.new todo.edit": "New, edit",
    "todo.priority": "Priority",
    "todo.down todo.up": "Move down, up",
    "session.guard": "Pause or resume the guard",
}
