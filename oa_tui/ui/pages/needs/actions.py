"""Opens Needs you, and acts on its selected row."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.files import fence
from oa_tui.core.base.text import count
from oa_tui.core.dispatch import claim
from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.overview.needs import Need, open_steps
from oa_tui.core.project import usersettings
from oa_tui.core.sessions.todorules import running
from oa_tui.core.store.commands import recovery, repair, sessions, tasks, todos
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.rules import cycles
from oa_tui.ui.kit import editor
from oa_tui.ui.kit.dialogs.picker import Choice, Picker
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.kit.state.rows import Ref
from oa_tui.ui.pages.agents.actions import go_to_pane
from oa_tui.ui.pages.details import actions as details
from oa_tui.ui.pages.inbox import actions as inbox
from oa_tui.ui.pages.needs.view import NEEDS_YOU
from oa_tui.ui.shell.context import ActionContext


def show(context: ActionContext) -> None:
    """Opens or closes the page. A side pane has it at the top of its list, and goes there."""
    nav = context.nav
    if nav.is_side_pane and not nav.main.view.lists_needs:
        if first := next(iter(nav.scene.row_needs), None):
            nav.show_one_list()
            context.select(first)
        else:
            context.say("Nothing needs you.", "muted")
    else:
        context.toggle(NEEDS_YOU)


def open_need(context: ActionContext) -> None:
    """Goes to the proposal, session or task that the need is about."""
    if (need := context.nav.need) is None:
        return
    if need.kind == "proposal":
        inbox.read(context, need.subject)
    elif KINDS[need.kind].remedy == "review":
        _review(context, need)
    elif need.subject in context.nav.scene.snapshot.sessions and need.problem is None:
        if context.nav.shows_one_list:
            context.run("agents")
        else:
            context.go_to(Ref("session", need.subject))
    elif need.subject in context.nav.scene.board.tasks:
        details.show(context, need.subject)


def remedy(context: ActionContext) -> None:
    """Applies the remedy that the row offers."""
    if (need := context.nav.need) is None:
        return
    snapshot = context.nav.scene.snapshot
    match KINDS[need.kind].remedy:
        case "go to the agent":
            go_to_pane(context, need.subject)
        case "read the proposal" | "review":  # Pressed twice, this key would accept it unread.
            key = context.keymap.actions["enter"].key
            context.say(f"Read it first: {key} opens it.", "muted")
        case "pull request":
            context.run("pull")
        case "retry" if need.session and need.task:
            from oa_tui.ui.pages.agents import workers

            workers.retry(context, need.session, need.task)
        case "dismiss launch":
            _write(context, partial(claim.dismiss_failure, task_id=need.subject), "Dismissed")
        case "launch again":
            allow = partial(claim.allow_another_launch, task_id=need.subject)
            _write(context, allow, "It may be launched again")
        case "release":
            seen = snapshot.board.tasks.get(need.subject)
            _write(context, partial(tasks.release, task_id=need.subject, seen=seen), "Released")
        case "reopen":
            _write(context, partial(tasks.reopen, task_id=need.subject), "Reopened")
        case "follow up":
            contents = open_steps(snapshot, snapshot.board.task(need.subject))
            command = partial(tasks.follow_up_steps, task_id=need.subject, contents=contents)
            _write(context, command, f"Created {count(len(contents), 'follow-up task')}")
        case "repair":
            repair_board(context)
        case "dismiss notice":
            _write(context, recovery.dismiss_notices, "Dismissed")
        case "break the cycle":
            _break_cycle(context, need)
        case "unlink":
            _write(context, partial(_unlink, need=need), "Removed the link")
        case "reopen the container":
            _write(context, partial(_reopen_container, need=need), "Reopened the container")
        case "put back":
            _write(context, partial(_put_back, need=need), "Put the others back")
        case "trust":
            from oa_tui.ui.shell import consent

            consent.show_all(context)
        case "explain":
            texts = [(need.text, ""), (KINDS[need.kind].advice, "muted")]
            context.show(QuestionDialog("Not used", texts, []))
        case "edit the file" if need.problem:
            _open_file(context, need.problem.file, need.problem.line)


def _review(context: ActionContext, need: Need) -> None:
    from oa_tui.ui.pages.review import reviewing

    reviewing.open_task(context, need.subject)


def _write(context: ActionContext, command: Callable[[Draft], object], message: str) -> None:
    row, is_a_need = context.nav.page.selected, context.nav.need is not None

    def done(_: object) -> None:
        if is_a_need and context.nav.need is None:  # A task's row may have a second need.
            context.move_on(row)
        context.say(message)

    context.write(command, done)


def dismiss(context: ActionContext) -> None:
    if (need := context.nav.need) is None:
        return
    if need.kind == "open_steps":
        _write(context, partial(tasks.drop_steps, task_id=need.subject), "Dropped the open steps")
    elif not KINDS[need.kind].dismissal:
        remedy(context)  # It is a notice, and dismissing it is all that can be done.
    elif need.session:
        _write(context, partial(sessions.dismiss, session_id=need.session), "Dismissed")


def repair_board(context: ActionContext) -> None:
    kinds = {problem.kind for problem in context.nav.scene.snapshot.problems}
    only_behind = {kind for kind in kinds if KINDS[kind].remedy == "repair"} == {"board_behind"}
    message = "Wrote the changes in" if only_behind else "Repaired; backup in local/backups"
    _write(context, repair.repair, message)


def accept_file(context: ActionContext) -> None:
    def done(backup: Path | None) -> None:
        if backup:
            texts = [("The board as it was is kept in", ""), (str(backup), "muted")]
            context.show(QuestionDialog("Went back to the file", texts, []))

    context.write(recovery.accept_file, done)


def _unlink(draft: Draft, need: Need) -> None:
    for blocker in draft.before.blockers(draft.task(need.subject)):
        if blocker not in draft.before:
            tasks.remove_dependency(draft, need.subject, blocker)


def _reopen_container(draft: Draft, need: Need) -> None:
    if container := draft.before.containers.get(need.subject):
        tasks.reopen(draft, container)


def _put_back(draft: Draft, need: Need) -> None:
    for todo in running(todos.writable(draft, need.subject))[:1]:
        todos.switch(draft, need.subject, todo.id)


def _break_cycle(context: ActionContext, need: Need) -> None:
    """Offers each link of a cycle for removal."""
    board = context.nav.scene.board
    loop = set(next((loop for loop in cycles.find_all(board) if need.subject in loop), ()))
    choices = []
    for task in map(board.task, sorted(loop)):
        for on in loop & {*board.blockers(task)}:
            unlink = partial(tasks.remove_dependency, task_id=task.id, on=on, blocking_only=True)
            choices.append(
                Choice(f"{task.label} waits on {on}", partial(_write, context, unlink, "Unlinked"))
            )
        if (parent := board.containers.get(task.id)) in loop:
            lift = partial(tasks.update, task_id=task.id, fields={"parentId": None})
            choices.append(
                Choice(f"{task.label} is in {parent}", partial(_write, context, lift, "Moved out"))
            )
    context.show(Picker("Remove which link?", choices))


def _open_file(context: ActionContext, name: str, line: int | None) -> None:
    settings = usersettings.path()
    path = settings if name == settings.name else context.store.project.folder / name
    try:
        with io_errors("open", path):
            fence.followed(path)  # The editor would follow any link.
        editor.open_in_editor(context.app, path, line)
    except OaError as error:
        context.refuse(error)
    else:
        context.say("Restart oa to load settings." if path == settings else "", "muted")
