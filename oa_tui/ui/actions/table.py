"""Every action. This table feeds the keys, the footer, the palette, the help and docs/keys.md.

An action's code is named, not imported, so that the first paint waits for none of it. Where two
actions share a key, the first that fits is meant. The footer keeps this order.
"""

from collections.abc import Callable
from importlib import import_module

from oa_tui.ui.actions import when
from oa_tui.ui.actions.when import Condition
from oa_tui.ui.context import ActionContext
from oa_tui.ui.keymap import Action


def _do(name: str, *arguments: object) -> Callable[[ActionContext], object]:
    module, _, function = name.partition(".")
    return lambda context: getattr(import_module(f"oa_tui.ui.actions.{module}"), function)(
        context, *arguments
    )


def _group(group: str, default: Condition, *, writes: bool) -> Callable[..., Action]:
    def action(
        id: str,
        keys: str,
        label: str,
        run: Callable[[ActionContext], object],
        hint: str = "",
        applies: Condition = default,
        hinted: Condition | None = None,
        writes: bool = writes,
    ) -> Action:
        return Action(id, tuple(keys.split()), label, run, applies, group, hint, hinted, writes)

    return action


_task = _group("Tasks", lambda nav: nav.targets, writes=True)
_many = _group("Several at once", when.in_a_list, writes=False)
_todo = _group("TODOs", lambda nav: nav.todo, writes=True)
_need = _group("Needs you, and the inbox", lambda nav: nav.proposal, writes=True)
_view = _group("Views", lambda _: True, writes=False)
_move = _group("Moving", lambda _: True, writes=False)

# fmt: off
ACTIONS = (
    _task("start", "s", "Start task", _do("tasks.start"), "start", hinted=when.status("open")),
    _task("close", "x", "Close task", _do("tasks.close"), "close", when.unfinished),
    _task("release", "r", "Release task", _do("tasks.release"), "release", when.status("in_progress")),
    _task("reopen", "o", "Reopen task", _do("tasks.reopen"), "reopen", when.not_open),

    _todo("todo.start", "s", "Start TODO", _do("todos.move", "in_progress", "Started"), "start", hinted=when.todo("pending")),
    _todo("todo.complete", "x", "Complete TODO", _do("todos.complete"), "done", hinted=when.todo("pending", "in_progress")),
    _todo("todo.put_back", "r", "Put TODO back to pending", _do("todos.move", "pending", "Put back"), "put back", hinted=when.todo("completed", "cancelled")),
    _view("board", "t tab", "Go back to the board", _do("moving.to_board"), "board", lambda nav: nav.in_sidebar),
    _todo("todo.new", "n", "New TODO", _do("todos.new"), "new", lambda nav: nav.session),
    _todo("todo.cancel", "c", "Cancel TODO", _do("todos.move", "cancelled", "Cancelled"), "cancel"),
    _todo("todo.edit", "e", "Edit TODO", _do("todos.edit"), "edit"),
    _todo("todo.priority", "p", "TODO priority: high, low, medium", _do("todos.cycle_priority"), "priority"),
    _todo("todo.down", "J", "Move TODO down", _do("todos.shift", 1)),
    _todo("todo.up", "K", "Move TODO up", _do("todos.shift", -1)),
    _todo("session.pane", "o", "Go to the agent's tmux pane", _do("panes.go_to_pane"), "pane", lambda nav: nav.session, lambda nav: nav.session and nav.session.pane, writes=False),
    _todo("session.guard", "z", "Pause or resume the stop guard", _do("todos.toggle_guard"), "guard", lambda nav: nav.session and nav.session.source),

    _need("approve", "a", "Approve the proposal", _do("inbox.approve"), "approve"),
    _need("reject", "r", "Reject it, with feedback", _do("inbox.reject"), "reject"),
    _need("edit_plan", "e", "Edit the plan, then approve it", _do("inbox.edit_plan"), "edit", lambda nav: nav.proposal and nav.proposal.capability == "plan"),
    _need("need.remedy", "r", "Apply the row's remedy", _do("needs.remedy"), "remedy", lambda nav: nav.need),
    _need("need.dismiss", "x", "Dismiss a waiting or stalled agent", _do("needs.dismiss"), "dismiss", when.on_need("waiting", "stalled")),
    _need("accept_file", "B", "Go back to the older tasks.jsonl, keeping a backup", _do("needs.accept_file"), "go back", when.on_need("board_behind")),
    _view("back", "escape", "Back, or clear the marks or the filter", _do("moving.back"), "back", when.can_go_back, lambda nav: not nav.in_sidebar),
    _need("inbox", "i", "Inbox: read the next proposal", _do("inbox.read_next"), "inbox", lambda _: True, when.unread_proposals, writes=False),
    _need("needs", "!", "Needs you", _do("pages.needs"), applies=lambda _: True, writes=False),
    _need("repair", "R", "Repair tasks.jsonl, or write in what it lacks", _do("needs.repair_board"), "repair", when.repairable, when.on_top),

    _view("list.sort", "O", "Sort the list", _do("sorting.sort"), "sort", hinted=when.showing("list")),
    _view("list.group", "=", "Group the list", _do("sorting.group"), "group", hinted=when.showing("list")),
    _move("tree.fold", "h left", "In the tree: fold", _do("pages.fold_branch", True), "fold", when.on_a_branch),
    _move("tree.unfold", "l right", "In the tree: unfold", _do("pages.fold_branch", False), "unfold", when.on_a_branch),
    _view("filter", "/", "Filter tasks", _do("filters.filter_tasks"), "filter", lambda nav: nav.scene.board.tasks, when.on_top),
    _task("new", "n", "New task", _do("editing.new"), "new", when.on_board, when.on_top),
    _view("todos", "t tab", "Go to the TODO sidebar", _do("moving.to_sidebar"), "todos", lambda nav: not nav.in_sidebar, when.on_top),
    _view("enter", "enter", "Open details, or fold", _do("moving.enter"), "open", lambda nav: nav.page.current, lambda nav: not nav.ref("need", "note")),
    _task("edit", "e", "Edit task", _do("editing.edit"), "edit", when.one_task),
    *(_task(f"p{n}", str(n), f"Priority {n}", _do("tasks.prioritise", n), "priority", hinted=when.on_top) for n in range(5)),
    _task("comment", "c", "Comment", _do("editing.comment"), "comment", when.one_task, when.showing("details")),
    _task("block", "b", "Mark blocked", _do("tasks.block"), applies=when.unfinished),
    _task("assign", "a", "Assign", _do("fields.assign")),
    _task("label", "#", "Labels: add or remove", _do("fields.label")),
    _task("type", "T", "Type: bug, feature, task, epic, chore", _do("fields.retype")),
    _task("depend", "d", "Add a dependency", _do("linking.depend")),
    _task("undepend", "D", "Remove a dependency", _do("linking.undepend"), applies=lambda nav: nav.task and nav.task.deps),
    _task("subtask", "N", "New subtask", _do("editing.new_subtask"), applies=when.one_task),
    _task("parent", "m", "Move under another parent", _do("linking.move")),
    _task("editor", "E", "Write the description in $EDITOR", _do("description.edit_description"), applies=when.one_task),
    _task("copy_id", "y", "Copy the id", _do("clipboard.copy_id"), writes=False),
    _task("copy_prompt", "Y", "Copy a prompt for an agent", _do("clipboard.copy_prompt"), applies=when.one_task, writes=False),
    _view("palette", ": ctrl+p", "Command palette", _do("palette.show"), "commands"),
    _view("why", "w", "Why it waits, and what it unblocks", _do("pages.why"), "why", when.one_task),

    _many("mark", "space", "Mark or unmark", _do("marking.toggle"), "mark", hinted=when.on_top),
    _many("mark_range", "V", "Mark a range, from the last mark to here", _do("marking.mark_range")),
    _many("mark_all", "*", "Mark all that match the filter", _do("marking.mark_all"), applies=when.on_top),
    _many("undo", "u", "Undo", _do("undoing.undo_last"), "undo", lambda nav: nav.scene.snapshot.exists, when.on_top, writes=True),
    _many("redo", "U ctrl+r", "Redo", _do("undoing.redo_last"), applies=lambda nav: nav.scene.snapshot.exists, writes=True),

    _view("view", "v", "Next view: board, tree, list", _do("pages.next_view"), "view", hinted=when.on_top),
    *(_view(f"view.{name}", "", f"{name.title()} view", _do("pages.show", name)) for name in ("board", "tree", "list")),
    _view("saved_filters", "F", "Saved filters", _do("filters.saved_filters")),
    _view("activity", "A", "Activity: who did what", _do("pages.activity")),
    _view("pulse", "P", "Pulse: work per day and per agent", _do("pages.pulse")),
    _view("init", "", "Create a board here", _do("tasks.init"), applies=lambda nav: not nav.scene.snapshot.exists, writes=True),
    _view("theme", "", "Theme: switch between dark and light", _do("moving.switch_theme")),
    _view("help", "?", "Help", _do("pages.show_help"), "help"),
    _view("leave", "q", "Close this page, or quit", _do("moving.leave")),
    _view("quit", "ctrl+c ctrl+q", "Quit", lambda context: context.app.exit()),

    _move("down", "j down", "Down", _do("moving.step", 1)),
    _move("up", "k up", "Up", _do("moving.step", -1)),
    _move("left", "h left", "Previous column or group", _do("moving.move_across", -1)),
    _move("right", "l right", "Next column or group", _do("moving.move_across", 1)),
    _move("first", "g home", "First row", _do("moving.move_to_end", -1)),
    _move("last", "G end", "Last row", _do("moving.move_to_end", 1)),
    _move("page_down", "pagedown ctrl+d", "Page down", _do("moving.move_page", 1)),
    _move("page_up", "pageup ctrl+u", "Page up", _do("moving.move_page", -1)),
)
# fmt: on
