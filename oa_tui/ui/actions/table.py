"""Every action. This table feeds the keys, the footer, the palette, the help and docs/keys.md.

Where two actions share a key, the first that fits is meant. The footer keeps this order.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from oa_tui.ui.actions import moving, tasks, todos
from oa_tui.ui.desk import Desk
from oa_tui.ui.keymap import Action
from oa_tui.ui.navigator import Navigator
from oa_tui.ui.views.needs import NEEDS

Run = Callable[[Desk], object]
Fits = Callable[[Navigator], object]


def _late(name: str) -> Run:
    """An action whose module brings in dialogs, which the first paint can do without."""
    module, _, function = name.partition(".")
    return lambda desk: getattr(import_module(f"oa_tui.ui.actions.{module}"), function)(desk)


def _group(group: str, default: Fits) -> Callable[..., Action]:
    def action(
        id: str,
        keys: str,
        label: str,
        run: Run,
        hint: str = "",
        fits: Fits = default,
        hinted: Fits | None = None,
    ) -> Action:
        return Action(id, tuple(keys.split()), label, run, fits, group, hint, hinted)

    return action


def _status(*statuses: str) -> Fits:
    return lambda nav: any(task.status in statuses for task in nav.targets)


def _todo_status(*statuses: str) -> Fits:
    return lambda nav: nav.todo and nav.todo.status in statuses


def _unfinished(nav: Navigator) -> bool:
    return any(not task.closed for task in nav.targets)


def _not_open(nav: Navigator) -> bool:
    return any(task.status not in ("open", "in_progress") for task in nav.targets)


def _on_board(nav: Navigator) -> bool:
    return not nav.in_sidebar and nav.scene.snapshot.exists


def _can_go_back(nav: Navigator) -> object:
    return nav.in_sidebar or len(nav.pages) > 1 or nav.marked or nav.filter


def _on_top(nav: Navigator) -> bool:
    return len(nav.pages) == 1 and not nav.in_sidebar


def _one_task(nav: Navigator) -> object:
    return nav.task


_task = _group("Tasks", lambda nav: nav.targets)
_todo = _group("TODOs", lambda nav: nav.todo)
_view = _group("Views", lambda _: True)
_move = _group("Moving", lambda _: True)

# fmt: off
ACTIONS = (
    _view("back", "escape", "Back, or clear the marks or the filter", moving.back, "back", _can_go_back, lambda nav: not nav.in_sidebar),

    _task("start", "s", "Start task", tasks.start, "start", hinted=_status("open")),
    _task("close", "x", "Close task", tasks.close, "close", _unfinished),
    _task("release", "r", "Release task", tasks.release, "release", _status("in_progress")),
    _task("reopen", "o", "Reopen task", tasks.reopen, "reopen", _not_open),

    _todo("todo.start", "s", "Start TODO", partial(todos.move, status="in_progress", said="Started"), "start", hinted=_todo_status("pending")),
    _todo("todo.complete", "x", "Complete TODO", todos.complete, "done", hinted=_todo_status("pending", "in_progress")),
    _todo("todo.put_back", "r", "Put TODO back to pending", partial(todos.move, status="pending", said="Put back"), "put back", hinted=_todo_status("completed", "cancelled")),
    _view("board", "t tab", "Go back to the board", moving.to_board, "board", lambda nav: nav.in_sidebar),
    _todo("todo.new", "n", "New TODO", todos.new, "new", lambda nav: nav.session),
    _todo("todo.cancel", "c", "Cancel TODO", partial(todos.move, status="cancelled", said="Cancelled"), "cancel"),
    _todo("todo.edit", "e", "Edit TODO", todos.edit, "edit"),
    _todo("todo.priority", "p", "TODO priority: high, low, medium", todos.cycle_priority, "priority"),
    _todo("todo.down", "J", "Move TODO down", partial(todos.shift, by=1)),
    _todo("todo.up", "K", "Move TODO up", partial(todos.shift, by=-1)),

    _view("filter", "/", "Filter tasks", moving.filter_tasks, "filter", lambda nav: nav.scene.board.tasks, _on_top),
    _task("new", "n", "New task", _late("editing.new"), "new", _on_board, _on_top),
    _view("todos", "t tab", "Go to the TODO sidebar", moving.to_sidebar, "todos", lambda nav: not nav.in_sidebar, _on_top),
    _view("enter", "enter", "Open details, or fold", moving.enter, "open", lambda nav: nav.page.current, lambda nav: not nav.ref("need")),
    _task("edit", "e", "Edit task", _late("editing.edit"), "edit", _one_task),
    *(_task(f"p{n}", str(n), f"Priority {n}", partial(tasks.prioritise, priority=n)) for n in range(5)),
    _task("comment", "c", "Comment", _late("editing.comment"), "comment", _one_task, lambda nav: not _on_top(nav)),
    _task("block", "b", "Mark blocked", tasks.block, fits=_unfinished),
    _task("assign", "a", "Assign", _late("editing.assign")),
    _task("label", "#", "Labels: add or remove", _late("editing.label")),
    _task("type", "T", "Type: bug, feature, task, epic, chore", _late("editing.retype")),
    _task("depend", "d", "Add a dependency", _late("editing.depend")),
    _task("undepend", "D", "Remove a dependency", _late("editing.undepend"), fits=lambda nav: nav.task and nav.task.deps),

    _view("needs", "!", "Needs you", lambda desk: desk.open(NEEDS)),
    _view("init", "", "Create a board here", tasks.init, fits=lambda nav: not nav.scene.snapshot.exists),
    _view("theme", "", "Theme: switch between dark and light", moving.switch_theme),
    _view("palette", ": ctrl+p", "Command palette", _late("palette.show"), "commands"),
    _view("help", "?", "Help", moving.show_help, "help"),
    _view("leave", "q", "Close this page, or quit", moving.leave),
    _view("quit", "ctrl+c ctrl+q", "Quit", lambda desk: desk.app.exit()),

    _move("down", "j down", "Down", partial(moving.step, by=1)),
    _move("up", "k up", "Up", partial(moving.step, by=-1)),
    _move("left", "h left", "Previous column or group", partial(moving.across, by=-1)),
    _move("right", "l right", "Next column or group", partial(moving.across, by=1)),
    _move("first", "g home", "First row", partial(moving.jump, by=-1)),
    _move("last", "G end", "Last row", partial(moving.jump, by=1)),
    _move("page_down", "pagedown ctrl+d", "Page down", partial(moving.leap, by=1)),
    _move("page_up", "pageup ctrl+u", "Page up", partial(moving.leap, by=-1)),
)
# fmt: on
