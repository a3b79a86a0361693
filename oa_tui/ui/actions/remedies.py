"""Dealing with a row of Needs you."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from oa_tui.core.commands import recovery, repair, sessions, tasks, todos
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError
from oa_tui.core.models.task import Task
from oa_tui.core.overview.findings import FIXABLE, NOTICES
from oa_tui.core.overview.needs import Need
from oa_tui.core.rules import cycles
from oa_tui.core.sessions.todorules import running
from oa_tui.ui import settings, terminal
from oa_tui.ui.actions import handing, inbox, pages
from oa_tui.ui.context import Desk
from oa_tui.ui.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.dialogs.question import Question
from oa_tui.ui.state.rows import Ref


def open_need(desk: Desk) -> None:
    if (need := desk.nav.need) is None:
        return
    if need.kind == "proposal":
        inbox.read(desk, need.subject)
    elif need.subject in desk.nav.scene.snapshot.sessions and need.problem is None:
        desk.go_to(Ref("session", need.subject))
    elif need.subject in desk.nav.scene.board.tasks:
        pages.details(desk, need.subject)


def remedy(desk: Desk) -> None:
    if (need := desk.nav.need) is None:
        return
    snapshot = desk.nav.scene.snapshot
    if need.kind == "proposal":
        inbox.read(desk, need.subject)
    elif need.kind in FIXABLE:
        repair_board(desk)
    elif need.kind in NOTICES:
        _write(desk, recovery.dismiss_notices, "Dismissed")
    elif need.kind in ("waiting", "stalled") and snapshot.sessions[need.subject].pane:
        handing.go_to_pane(desk, need.subject)
    elif need.kind in ("waiting", "stalled"):
        dismiss(desk)
    elif need.kind == "cycle":
        _break_cycle(desk, need)
    elif need.kind in _EDITS:
        seen = snapshot.board.tasks.get(need.subject)
        _write(desk, partial(_EDITS[need.kind][0], need=need, seen=seen), _EDITS[need.kind][1])
    elif need.problem:
        _open_file(desk, need.problem.file, need.problem.line)


def _write(desk: Desk, command: Callable[[Draft], object], said: str) -> None:
    page = desk.nav.page

    def done(_: object) -> None:
        if page is desk.nav.page and not page.present and page.view.name == "needs":
            page.step(1)
        desk.say(said)

    desk.write(command, done)


def dismiss(desk: Desk) -> None:
    if need := desk.nav.need:
        _write(desk, partial(sessions.dismiss, session_id=need.subject), "Dismissed")


def repair_board(desk: Desk) -> None:
    kinds = {problem.kind for problem in desk.nav.scene.snapshot.problems}
    only_behind = kinds.intersection(FIXABLE) == {"board_behind"}
    said = "Wrote the changes in" if only_behind else "Repaired; backup in local/backups"
    _write(desk, repair.repair, said)


def accept_file(desk: Desk) -> None:
    def done(backup: Path | None) -> None:
        if backup:
            texts = [("The board as it was is kept in", ""), (str(backup), "muted")]
            desk.show(Question("Went back to the file", texts, []))

    desk.write(recovery.accept_file, done)


def _release(draft: Draft, need: Need, seen: Task | None) -> None:
    tasks.release(draft, need.subject, seen)


def _unlink(draft: Draft, need: Need, seen: Task | None) -> None:
    for blocker in draft.before.blockers(draft.task(need.subject)):
        if blocker not in draft.before:
            tasks.remove_dependency(draft, need.subject, blocker)


def _reopen(draft: Draft, need: Need, seen: Task | None) -> None:
    if container := draft.before.containers.get(need.subject):
        tasks.reopen(draft, container)


def _put_back(draft: Draft, need: Need, seen: Task | None) -> None:
    for todo in running(todos.writable(draft, need.subject))[:1]:
        todos.switch(draft, need.subject, todo.id)


_EDITS = {
    "stale_claim": (_release, "Released"),
    "single_in_progress": (_release, "Released"),
    "missing_dependency": (_unlink, "Removed the link"),
    "closed_container": (_reopen, "Reopened the container"),
    "todos_in_progress": (_put_back, "Put the others back"),
}


def _break_cycle(desk: Desk, need: Need) -> None:
    board = desk.nav.scene.board
    loop = set(next((loop for loop in cycles.find_all(board) if need.subject in loop), ()))
    choices = []
    for task in map(board.task, sorted(loop)):
        for on in loop & {*board.blockers(task)}:
            unlink = partial(tasks.remove_dependency, task_id=task.id, on=on, blocking_only=True)
            choices.append(
                Choice(f"{task.label} waits on {on}", partial(_write, desk, unlink, "Unlinked"))
            )
        if (parent := board.containers.get(task.id)) in loop:
            lift = partial(tasks.update, task_id=task.id, fields={"parentId": None})
            choices.append(
                Choice(f"{task.label} is in {parent}", partial(_write, desk, lift, "Moved out"))
            )
    desk.show(Picker("Remove which link?", partial(matching, choices)))


def _open_file(desk: Desk, name: str, line: int | None) -> None:
    path = settings.path() if name == settings.path().name else desk.store.project.folder / name
    try:
        terminal.open_in_editor(desk.app, path, line)
    except OaError as error:
        desk.refuse(error)
    else:
        desk.say("Restart oa to load settings." if path == settings.path() else "", "muted")
