"""Declares the keys for changing tasks, wherever one is selected, and for the main views."""

from oa_tui.ui.kit.state.page import MAIN_VIEWS
from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import SEVERAL, TASKS, VIEWS, Lazy
from oa_tui.ui.shell.navigator import Navigator


def _unfinished(nav: Navigator) -> bool:
    return any(not task.closed for task in nav.targets)


def _not_open(nav: Navigator) -> bool:
    return any(task.status not in ("open", "in_progress") for task in nav.targets)


def _is_the_persons_to_close(nav: Navigator) -> bool:
    """Whether the footer should offer that. It does not for an agent's work, or for a need."""
    has_an_agent = nav.agent is not None and nav.agent.state not in (None, "ended")
    return not (has_an_agent or nav.need or when.in_review(nav))


def _on_board(nav: Navigator) -> bool:
    return not nav.in_sidebar and not nav.review and nav.scene.snapshot.exists


def _in_the_order_of_work(nav: Navigator) -> object:
    return nav.on_top and nav.task and not nav.task.closed


ACTIONS = (
    TASKS(260, "start", "s", "Start task", Lazy("pages.board.tasks.start"), "start", hinted=lambda nav: when.status("open")(nav) and not nav.need),
    TASKS(280, "close", "x", "Close task", Lazy("pages.board.tasks.close"), "close", _unfinished, _is_the_persons_to_close, needs="an unfinished task"),
    TASKS(290, "release", "-", "Release task", Lazy("pages.board.tasks.release"), "release", when.status("in_progress"), _is_the_persons_to_close, needs="a task in progress"),
    TASKS(300, "reopen", "-", "Reopen task", Lazy("pages.board.tasks.reopen"), "reopen", _not_open, _is_the_persons_to_close, needs="a closed or blocked task"),
    TASKS(630, "new", "n", "New task", Lazy("pages.board.editing.new"), "new", _on_board, when.on_top, needs="a board"),
    VIEWS(640, "filter", "/", "Filter tasks", Lazy("pages.board.filters.filter_tasks"), "filter", lambda nav: nav.scene.board.tasks, when.on_top, needs="some tasks"),
    TASKS(680, "edit", "e", "Edit task", Lazy("pages.board.editing.edit"), "edit", when.one_task, when.showing("details")),
    *(TASKS(690 + n, f"p{n}", str(n), f"Priority {n}", Lazy("pages.board.tasks.prioritise", n), "priority", hinted=when.showing("details")) for n in range(5)),
    TASKS(700, "comment", "c", "Comment", Lazy("pages.board.editing.comment"), "comment", when.one_task, when.showing("details")),
    TASKS(710, "rank.down", "J", "Move down within its priority", Lazy("pages.board.tasks.shift", 1), applies=_in_the_order_of_work, needs="an unfinished task in a list"),
    TASKS(720, "rank.up", "K", "Move up within its priority", Lazy("pages.board.tasks.shift", -1), applies=_in_the_order_of_work, needs="an unfinished task in a list"),
    TASKS(730, "block", "b", "Mark blocked, with a reason", Lazy("pages.board.shelving.block"), applies=_unfinished, needs="an unfinished task"),
    TASKS(740, "put_off", "", "Put off until a date", Lazy("pages.board.shelving.put_off"), applies=_unfinished, needs="an unfinished task"),
    TASKS(750, "close_merged", "", "Close as merged elsewhere", Lazy("pages.board.shelving.merged"), applies=lambda nav: when.in_review(nav) or (nav.task_in_view and nav.task_in_view.id in nav.scene.snapshot.pulls), needs="a task that waits for review"),
    TASKS(760, "wont_do", "X", "Close as won't do, with a reason", Lazy("pages.board.shelving.wont_do"), applies=_unfinished, needs="an unfinished task"),
    TASKS(770, "delete", "delete ctrl+x", "Delete task", Lazy("pages.board.shelving.delete")),
    TASKS(780, "archive", "", "Archive task", Lazy("pages.board.shelving.archive"), applies=when.status("closed"), needs="a closed task"),
    TASKS(790, "archive_old", "", "Archive all that were closed over 30 days ago", Lazy("pages.board.shelving.archive_old"), applies=lambda nav: nav.scene.columns.done),
    TASKS(800, "assign", "", "Assign", Lazy("pages.board.fields.assign")),
    TASKS(810, "label", "#", "Labels: add or remove", Lazy("pages.board.fields.label")),
    TASKS(820, "type", "", "Type: bug, feature, task, epic, chore", Lazy("pages.board.fields.retype")),
    TASKS(830, "depend", "d", "Add a dependency", Lazy("pages.board.fields.depend")),
    TASKS(840, "undepend", "", "Remove a dependency", Lazy("pages.board.fields.undepend"), applies=lambda nav: nav.task and nav.task.deps, needs="a task with a dependency"),
    TASKS(850, "subtask", "", "New subtask", Lazy("pages.board.editing.new_subtask"), applies=when.one_task),
    TASKS(860, "parent", "", "Move under another parent", Lazy("pages.board.fields.move")),
    TASKS(870, "editor", "", "Write the description in $EDITOR", Lazy("pages.board.editing.edit_description"), applies=when.one_task),
    TASKS(880, "copy_id", "y", "Copy the id", Lazy("shell.clipboard.copy_id"), writes=False),
    TASKS(890, "copy_prompt", "", "Copy a prompt for an agent", Lazy("shell.clipboard.copy_prompt"), applies=when.one_task, writes=False),
    VIEWS(910, "preview", "p", "Show or hide the preview", Lazy("pages.board.switching.toggle_preview"), applies=lambda nav: nav.can_preview and not nav.in_sidebar, needs="a list of tasks"),
    SEVERAL(930, "mark", "space", "Mark or unmark", Lazy("pages.board.marking.toggle"), "mark", hinted=lambda nav: nav.marked),
    SEVERAL(940, "mark_range", "", "Mark a range, from the last mark to here", Lazy("pages.board.marking.mark_range")),
    SEVERAL(950, "mark_all", "*", "Mark all that match the filter", Lazy("pages.board.marking.mark_all"), applies=when.on_top, needs="the board, tree or list"),
    VIEWS(980, "view", "v", "Next view: board, tree, list", Lazy("pages.board.switching.next_view"), "view", hinted=lambda nav: nav.page.view.name in ("tree", "list")),
    *(VIEWS(990 + n, f"view.{name}", "", f"{name.title()} view", Lazy("pages.board.switching.show", name)) for n, name in enumerate(MAIN_VIEWS)),
    VIEWS(1000, "saved_filters", "", "Saved filters", Lazy("pages.board.filters.saved_filters")),
    VIEWS(1050, "import", "I", "Import a plan", Lazy("pages.board.importing.choose_plan"), applies=_on_board, writes=True),
    VIEWS(1060, "init", "", "Create a board here", Lazy("pages.board.tasks.init"), applies=lambda nav: not nav.scene.snapshot.exists, writes=True),
)

BRIEF = {
    "edit": "Edit the task",
    "p0 p1 p2 p3 p4": "Priority",
    "preview": "Preview on or off",
    "rank.down rank.up": "Move within its priority",
    "release reopen": "Put back: release, or reopen",
    "block": "Block, with a reason",
    "wont_do": "Won't do, with a reason",
    "delete": "Delete",
    "label": "Labels",
    "view": "Board, tree or list",
    "mark_all": "Mark all that match",
}
