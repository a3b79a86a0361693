"""Lists every action. The table feeds the keys, the footer, the palette, the help and docs/keys.md.

Each action reaches its code through `lazy`, so that the first paint imports none of it. Where two
actions share a key, the first that applies runs. The footer keeps this order.
"""

from collections.abc import Callable
from dataclasses import dataclass

from oa_tui.ui.actions import lazy, when
from oa_tui.ui.actions.when import Condition
from oa_tui.ui.context import ActionContext
from oa_tui.ui.keymap import Action
from oa_tui.ui.state.page import MAIN_VIEWS, MainViewName


@dataclass(frozen=True)
class _Group:
    """Makes the actions under one heading of the help, and supplies their defaults."""

    title: str
    applies: Condition
    writes: bool
    needs: str = ""

    def __call__(
        self,
        id: str,
        keys: str,
        label: str,
        run: Callable[[ActionContext], object],
        hint: str = "",
        applies: Condition | None = None,
        hinted: Condition | None = None,
        writes: bool | None = None,
        needs: str = "",
    ) -> Action[ActionContext]:
        if applies is None:
            applies = self.applies
        if writes is None:
            writes = self.writes
        bound, needs = tuple(keys.split()), needs or self.needs
        return Action(id, bound, label, run, applies, self.title, hint, hinted, writes, needs)


_task = _Group("Tasks", lambda nav: nav.targets, writes=True, needs="a task to be selected")
_many = _Group("Several at once", when.in_a_list, writes=False, needs="a task in a list")
_todo = _Group("TODOs", lambda nav: nav.todo, writes=True, needs="a TODO in the sidebar")
_agent = _Group("Agents", lambda nav: nav.agent, writes=True, needs="a running agent, or its task")
_need = _Group(
    "Needs you, and the inbox", lambda nav: nav.proposal, writes=True, needs="an open proposal"
)
_agents_page = _Group("Agents", when.on_an_agent, writes=False, needs="the Agents page")
_review = _Group("Review", when.reviewing, writes=True, needs="an open review")
_projects = _Group(
    "All projects", when.among_projects, writes=False, needs="the page of all projects"
)
_view = _Group("Views", lambda _: True, writes=False)
_move = _Group("Moving", lambda _: True, writes=False)


def _set_priority(priority: int) -> Action[ActionContext]:
    return _task(
        f"p{priority}",
        str(priority),
        f"Priority {priority}",
        lambda c: lazy.tasks.prioritise(c, priority),
        "priority",
        hinted=when.showing("details"),
    )


def _show_view(name: MainViewName) -> Action[ActionContext]:
    return _view(f"view.{name}", "", f"{name.title()} view", lambda c: lazy.pages.show(c, name))


# fmt: off
ACTIONS = (
    _review("review.accept", "a", "Accept: test, merge and close", lambda c: lazy.accepting.accept(c), "accept", hinted=lambda nav: nav.review and nav.review.work.is_finished),
    _review("review.accept_with_message", "", "Accept, with a commit message of your own", lambda c: lazy.accepting.accept_with_a_message(c)),
    _review("review.send_back", "r", "Send back, with the comments", lambda c: lazy.accepting.send_back(c), "send back"),
    _review("review.comment", "c", "Comment on the line or file", lambda c: lazy.reviewing.comment(c), "comment"),
    _review("review.next", "]", "Next file, marking this one read", lambda c: lazy.reviewing.step_file(c, 1), "next file", writes=False),
    _review("review.previous", "[", "Previous file", lambda c: lazy.reviewing.step_file(c, -1), writes=False),
    _review("review.file", "enter", "Go to the file", lambda c: lazy.reviewing.go_to_file(c), applies=lambda nav: nav.review and nav.ref("file"), writes=False),
    _review("review.read", "space", "Mark the file read, or unread", lambda c: lazy.reviewing.toggle_read(c), "read", when.on_a_file, writes=False, needs="a file of the review"),
    _review("review.test", "t", "Test the merged result", lambda c: lazy.accepting.test(c), "test", hinted=lambda nav: nav.scene.snapshot.written_config.test_commands),
    _review("review.round", "v", "Show only what is new this round, or all", lambda c: lazy.reviewing.switch_round(c), "new/all", when.was_sent_back, writes=False, needs="work that was sent back"),
    _agent("answer", "enter", "Answer what the agent asks", lambda c: lazy.answering.open_request(c), "answer", when.on_a_request, writes=False, needs="a row to be selected"),
    _agent("review", "enter", "Review its finished work", lambda c: lazy.reviewing.open_selected(c), "review", when.on_finished_work, writes=False),
    _agent("worker.retry", "r", "Have the worker try again", lambda c: lazy.workers.retry_selected(c), "retry", when.on_a_failed_worker, needs="a worker that has failed"),
    _projects("projects.need", "enter", "Go to what needs you", lambda c: lazy.needs.open_need(c), "open", lambda nav: when.among_projects(nav) and nav.need),
    _projects("projects.open", "enter l right", "Open the project", lambda c: lazy.projects.open_selected(c), "open", lambda nav: when.among_projects(nav) and nav.page.current),
    _projects("projects.forget", "X", "Forget the project", lambda c: lazy.projects.forget(c), "forget", lambda nav: nav.ref("project")),
    _projects("projects.leave", "q", "Leave the projects, or quit", lambda c: lazy.projects.leave(c)),
    _projects("projects.back", "escape", "Back to the open project", lambda c: lazy.projects.toggle(c)),
    _agent("keep", "&", "Keep agents busy from the ready list, or stop", lambda c: lazy.keeping.toggle(c), "stop launching", lambda nav: nav.scene.snapshot.exists, lambda nav: nav.keeping and not nav.review, needs="a board"),

    _view("report.copy", "y", "In the report: copy it as Markdown", lambda c: lazy.reporting.copy(c), "copy", when.showing("report")),
    _view("report.period", "v", "In the report: 1, 3 or 7 days", lambda c: lazy.reporting.next_period(c), "period", when.showing("report")),
    _need("trust", "", "Trust: what this clone may run and push", lambda c: lazy.consent.show_all(c), "", lambda nav: nav.scene.snapshot.exists),
    _need("repair", "R", "Repair tasks.jsonl, or write in what it lacks", lambda c: lazy.needs.repair_board(c), "repair", when.repairable, when.on_top, needs="a damaged tasks.jsonl"),
    _need("needs", "!", "Needs you", lambda c: lazy.pages.needs(c), "needs you", lambda _: True, when.needed_elsewhere, writes=False),
    _agent("dispatch", "S", "Give the task to an agent, or resume one", lambda c: lazy.dispatching.dispatch(c), "to agent", when.can_give_out, when.can_hand_out, needs="some tasks"),
    _task("start", "s", "Start task", lambda c: lazy.tasks.start(c), "start", hinted=when.status("open")),
    _agent("diff", "f", "Open its diff, or read that again", lambda c: lazy.reviewing.open_selected(c), "diff", when.has_a_diff, lambda nav: when.in_review(nav) or (nav.agent and nav.agent.worktree and not nav.review), writes=False, needs="a task that has been worked on"),
    _task("close", "x", "Close task", lambda c: lazy.tasks.close(c), "close", when.unfinished, lambda nav: not when.in_review(nav), needs="an unfinished task"),
    _task("release", "r", "Release task", lambda c: lazy.tasks.release(c), "release", when.status("in_progress"), needs="a task in progress"),
    _task("reopen", "o", "Reopen task", lambda c: lazy.tasks.reopen(c), "reopen", when.not_open, lambda nav: not when.in_review(nav), needs="a closed or blocked task"),

    _todo("todo.start", "s", "Start TODO", lambda c: lazy.todos.move(c, "in_progress", "Started"), "start", hinted=when.todo("pending")),
    _todo("todo.complete", "x", "Complete TODO", lambda c: lazy.todos.complete(c), "done", hinted=when.todo("pending", "in_progress")),
    _todo("todo.put_back", "r", "Put TODO back to pending", lambda c: lazy.todos.move(c, "pending", "Put back"), "put back", hinted=when.todo("completed", "cancelled")),
    _view("board", "t tab", "Go back to the board", lambda c: lazy.moving.to_board(c), "board", lambda nav: nav.in_sidebar),
    _todo("todo.new", "n", "New TODO", lambda c: lazy.todos.new(c), "new", lambda nav: nav.session, lambda nav: nav.in_sidebar, needs="a session"),
    _todo("todo.cancel", "c", "Cancel TODO", lambda c: lazy.todos.move(c, "cancelled", "Cancelled"), "cancel"),
    _todo("todo.edit", "e", "Edit TODO", lambda c: lazy.todos.edit(c), "edit"),
    _todo("todo.priority", "p", "TODO priority: high, low, medium", lambda c: lazy.todos.cycle_priority(c), "priority"),
    _todo("todo.down", "J", "Move TODO down", lambda c: lazy.todos.shift(c, 1)),
    _todo("todo.up", "K", "Move TODO up", lambda c: lazy.todos.shift(c, -1)),
    _todo("session.pane", "o", "Go to the agent's tmux pane", lambda c: lazy.panes.go_to_pane(c), "pane", lambda nav: nav.agent and not nav.task, lambda nav: nav.agent and nav.agent.pane and nav.agent.state != "ended", writes=False, needs="a session"),
    _todo("session.remove", "X", "Remove the session", lambda c: lazy.todos.remove_session(c), "remove", lambda nav: nav.session, lambda nav: nav.session and nav.session.state == "ended", needs="a session"),
    _todo("session.guard", "z", "Pause or resume the stop guard", lambda c: lazy.todos.toggle_guard(c), "guard", lambda nav: nav.session and nav.session.source, lambda nav: nav.in_sidebar, needs="a session with hooks"),
    _agent("message", "M", "Send the agent a message", lambda c: lazy.answering.write_message(c), "message", when.can_message, lambda nav: not nav.task),
    _agents_page("agent.close_up", "v", "Switch between its screen and its timeline", lambda c: lazy.agents.switch_close_up(c), "screen/timeline", hinted=lambda nav: nav.session and nav.session.pane),
    _agents_page("agent.older", "J", "Scroll its timeline down", lambda c: lazy.agents.scroll_close_up(c, 1)),
    _agents_page("agent.newer", "K", "Scroll its timeline up", lambda c: lazy.agents.scroll_close_up(c, -1)),
    _agent("workers", "%", "Workers: start or stop one", lambda c: lazy.workers.choose(c), "workers", lambda nav: nav.scene.snapshot.exists, lambda nav: nav.shows_agents),

    _need("approve", "a", "Approve the proposal", lambda c: lazy.inbox.approve(c), "approve"),
    _need("reject", "r", "Reject it, with feedback", lambda c: lazy.inbox.reject(c), "reject"),
    _need("edit_plan", "e", "Edit the plan, then approve it", lambda c: lazy.inbox.edit_plan(c), "edit", lambda nav: nav.proposal and nav.proposal.capability == "plan"),
    _need("need.remedy", "r", "Apply the row's remedy", lambda c: lazy.needs.remedy(c), "remedy", lambda nav: nav.need, lambda nav: not when.on_finished_work(nav), needs="a row of Needs you"),
    _need("need.dismiss", "x", "Dismiss an agent's need, or drop open steps", lambda c: lazy.needs.dismiss(c), "dismiss", when.can_dismiss, needs="a need that can be dismissed"),
    _need("accept_file", "B", "Go back to the older tasks.jsonl, keeping a backup", lambda c: lazy.needs.accept_file(c), "go back", when.on_need("board_behind"), needs="the row about an older tasks.jsonl"),
    _view("back", "escape", "Back, or clear the marks or the filter", lambda c: lazy.moving.back(c), "back", when.can_go_back, lambda nav: not nav.in_sidebar),
    _need("inbox", "i", "Inbox: read the next proposal", lambda c: lazy.inbox.read_next(c), "inbox", lambda _: True, when.unread_proposals, writes=False),

    _view("details.next", "] l right", "In details: the next task", lambda c: lazy.pages.turn(c, 1), "next", when.showing("details"), needs="a task's details"),
    _view("details.previous", "[ h left", "In details: the previous task", lambda c: lazy.pages.turn(c, -1), "previous", when.showing("details"), needs="a task's details"),
    _view("list.sort", "O", "Sort the list", lambda c: lazy.sorting.sort(c), "sort", hinted=when.showing("list")),
    _view("list.group", "=", "Group the list", lambda c: lazy.sorting.group(c), "group", hinted=when.showing("list")),
    _move("tree.fold", "h left", "In the tree: fold", lambda c: lazy.pages.fold_branch(c, fold=True), "fold", when.on_a_branch),
    _move("tree.unfold", "l right", "In the tree: unfold", lambda c: lazy.pages.fold_branch(c, fold=False), "unfold", when.on_a_branch),
    _task("new", "n", "New task", lambda c: lazy.editing.new(c), "new", when.on_board, when.on_top, needs="a board"),
    _view("filter", "/", "Filter tasks", lambda c: lazy.filters.filter_tasks(c), "filter", lambda nav: nav.scene.board.tasks, when.on_top, needs="some tasks"),
    _view("todos", "t tab", "Go to the TODO sidebar", lambda c: lazy.moving.to_sidebar(c), "todos", lambda nav: not nav.in_sidebar, when.has_sessions),
    _agents_page("agents", "@", "Agents: what each is doing", lambda c: lazy.agents.show(c), "agents", lambda _: True, when.has_sessions),
    _view("enter", "enter", "Open details, or fold", lambda c: lazy.moving.enter(c), "open", lambda nav: nav.page.current, lambda nav: not nav.ref("need", "note") and not nav.review),
    _task("edit", "e", "Edit task", lambda c: lazy.editing.edit(c), "edit", when.one_task, when.showing("details")),
    *(_set_priority(priority) for priority in range(5)),
    _task("comment", "c", "Comment", lambda c: lazy.editing.comment(c), "comment", when.one_task, when.showing("details")),
    _task("rank.down", "J", "Move down within its priority", lambda c: lazy.ranking.shift(c, 1), applies=when.in_the_order_of_work, needs="an unfinished task in a list"),
    _task("rank.up", "K", "Move up within its priority", lambda c: lazy.ranking.shift(c, -1), applies=when.in_the_order_of_work, needs="an unfinished task in a list"),
    _task("block", "b", "Mark blocked, with a reason", lambda c: lazy.shelving.block(c), applies=when.unfinished, needs="an unfinished task"),
    _task("put_off", "H", "Put off until a date", lambda c: lazy.shelving.put_off(c), applies=when.unfinished, needs="an unfinished task"),
    _task("close_merged", "", "Close as merged elsewhere", lambda c: lazy.shelving.merged(c), applies=when.in_review, needs="a task that waits for review"),
    _task("wont_do", "X", "Close as won't do, with a reason", lambda c: lazy.shelving.wont_do(c), applies=when.unfinished, needs="an unfinished task"),
    _task("delete", "delete ctrl+x", "Delete task", lambda c: lazy.removing.delete(c)),
    _task("archive", "Z", "Archive task", lambda c: lazy.removing.archive(c), "archive", when.status("closed"), when.on_top, needs="a closed task"),
    _task("archive_old", "", "Archive all that were closed over 30 days ago", lambda c: lazy.removing.archive_old(c), applies=lambda nav: nav.scene.columns.done),
    _task("assign", "a", "Assign", lambda c: lazy.fields.assign(c)),
    _task("label", "#", "Labels: add or remove", lambda c: lazy.fields.label(c)),
    _task("type", "T", "Type: bug, feature, task, epic, chore", lambda c: lazy.fields.retype(c)),
    _task("depend", "d", "Add a dependency", lambda c: lazy.linking.depend(c)),
    _task("undepend", "D", "Remove a dependency", lambda c: lazy.linking.undepend(c), applies=lambda nav: nav.task and nav.task.deps, needs="a task with a dependency"),
    _task("subtask", "N", "New subtask", lambda c: lazy.subtasks.new(c), applies=when.one_task),
    _task("parent", "m", "Move under another parent", lambda c: lazy.linking.move(c)),
    _task("editor", "E", "Write the description in $EDITOR", lambda c: lazy.description.edit_description(c), applies=when.one_task),
    _task("copy_id", "y", "Copy the id", lambda c: lazy.clipboard.copy_id(c), writes=False),
    _task("copy_prompt", "Y", "Copy a prompt for an agent", lambda c: lazy.clipboard.copy_prompt(c), applies=when.one_task, writes=False),
    _view("palette", ": ctrl+p", "Command palette", lambda c: lazy.palette.show(c), "commands"),
    _view("preview", "p", "Show or hide the preview", lambda c: lazy.pages.toggle_preview(c), applies=lambda nav: nav.can_preview and not nav.in_sidebar, needs="a list of tasks"),
    _view("why", "w", "Why it waits, and what it unblocks", lambda c: lazy.pages.why(c), "why", when.one_task, when.waits, needs="a task to be selected"),

    _many("mark", "space", "Mark or unmark", lambda c: lazy.marking.toggle(c), "mark", hinted=lambda nav: nav.marked),
    _many("mark_range", "V", "Mark a range, from the last mark to here", lambda c: lazy.marking.mark_range(c)),
    _many("mark_all", "*", "Mark all that match the filter", lambda c: lazy.marking.mark_all(c), applies=when.on_top, needs="the board, tree or list"),
    _many("undo", "u", "Undo", lambda c: lazy.undoing.undo_last(c), applies=lambda nav: nav.scene.snapshot.exists, writes=True, needs="a board"),
    _many("redo", "U ctrl+r", "Redo", lambda c: lazy.undoing.redo_last(c), applies=lambda nav: nav.scene.snapshot.exists, writes=True, needs="a board"),

    _view("view", "v", "Next view: board, tree, list", lambda c: lazy.pages.next_view(c), "view", hinted=lambda nav: nav.page.view.name in ("tree", "list")),
    *(_show_view(name) for name in MAIN_VIEWS),
    _view("saved_filters", "F", "Saved filters", lambda c: lazy.filters.saved_filters(c)),
    _view("projects", "W", "All projects", lambda c: lazy.projects.toggle(c)),
    _view("activity", "A", "Activity: who did what", lambda c: lazy.pages.activity(c)),
    _view("pulse", "P", "Pulse: work per day and per agent", lambda c: lazy.pages.pulse(c)),
    _view("report", "L", "Report for a stand-up", lambda c: lazy.reporting.show(c)),
    _view("import", "I", "Import a plan", lambda c: lazy.importing.choose_plan(c), applies=when.on_board, writes=True),
    _view("init", "", "Create a board here", lambda c: lazy.tasks.init(c), applies=lambda nav: not nav.scene.snapshot.exists, writes=True),
    _view("theme", "", "Theme: switch between dark and light", lambda c: lazy.moving.switch_theme(c)),
    _view("help", "?", "Help", lambda c: lazy.pages.show_help(c), "help"),
    _view("leave", "q", "Close this page, or quit", lambda c: lazy.moving.leave(c)),
    _view("suspend", "ctrl+z", "Suspend to the shell", lambda c: lazy.suspending.suspend(c)),
    _view("quit", "ctrl+c ctrl+q", "Quit", lambda c: lazy.moving.quit_unless_busy(c)),

    _move("down", "j down", "Down", lambda c: lazy.moving.step(c, 1)),
    _move("up", "k up", "Up", lambda c: lazy.moving.step(c, -1)),
    _move("left", "h left", "Previous column or group", lambda c: lazy.moving.move_across(c, -1)),
    _move("right", "l right", "Next column or group", lambda c: lazy.moving.move_across(c, 1)),
    _move("first", "g home", "First row", lambda c: lazy.moving.move_to_end(c, -1)),
    _move("last", "G end", "Last row", lambda c: lazy.moving.move_to_end(c, 1)),
    _move("page_down", "pagedown ctrl+d", "Page down", lambda c: lazy.moving.move_page(c, 1)),
    _move("page_up", "pageup ctrl+u", "Page up", lambda c: lazy.moving.move_page(c, -1)),
)
# fmt: on
