"""Follows pull requests: keeps the board in step, and closes the tasks that have landed."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import accepting
from oa_tui.core.review import work as works
from oa_tui.core.review.accepting import Accepted
from oa_tui.core.store import person
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.board import Board
from oa_tui.core.work import catchup, keeping
from oa_tui.core.work.pulls import looking, opening, record, replies, standing
from oa_tui.core.work.pulls.record import PullRequest
from oa_tui.core.work.worktree import TaskWorktree, task_lock

QUICKEST, SLOWEST_WHILE_QUIET, SLOWEST_WHILE_FAILING = 15.0, 120.0, 900.0
"""The seconds between two rounds."""
_OA = Actor("oa")
"""What the forge reports is no edit of the person's, for them to undo."""


class Round(NamedTuple):
    """Holds what one look at the pull requests found."""

    pulls: list[PullRequest]
    """Every one that was looked at, as it is now."""
    closed: list[Accepted]
    has_news: bool


def refresh(store: Store, only: str | None = None) -> Round:
    """Looks at each unfinished task's pull request, or closely at `only` that task's."""
    person.require(store.reader, store.actor, "follow pull requests")
    project, board, store = store.project, store.board(), store.acting_as(_OA)
    before = [pull for pull in _followed(store, board) if only in (None, pull.task_id)]
    if not before:
        return Round([], [], has_news=False)
    for pull in before:
        if pull.sent and board.task(pull.task_id).is_pushed:
            _forget_what_was_sent(store, pull.task_id)
    pulls, closed = looking.look(project, before, afresh=only is not None), []
    if any(_differs_from_the_board(board, pull) for pull in pulls):
        store.apply(_note_on_tasks, pulls)
    for pull in pulls:
        if pull.replies and not pull.problem:
            replies.answer_threads(store, pull)
    landed = [pull for pull in pulls if pull.landed]
    # First, so that what waited finds the code as soon as it turns ready.
    due = (pull.route for pull in landed if board.task(pull.task_id).is_pushed)
    for target, upstream in {(route.target, route.base_name) for route in due}:
        catchup.run(store, target, upstream)
    for pull in landed:
        if done := _close_if_due(store, pull):
            closed.append(done)
    has_news = [pull.status for pull in pulls] != [pull.status for pull in before]
    return Round(pulls, closed, has_news)


def _followed(store: Store, board: Board) -> list[PullRequest]:
    """Returns the pull requests of unfinished tasks, and lets go of those long done with."""
    found = []
    for task_id, pull in record.load(store.project).items():
        task = board.tasks.get(task_id)
        if task and not task.closed:
            found += [pull] if pull.pushed else []
        elif clock.now().timestamp() - pull.checked_at > keeping.DAYS * 86400:
            opening.let_go(store.project, task_id)
    return found


def _forget_what_was_sent(store: Store, task_id: str) -> None:
    """Makes objections a need again once sending them was undone, as no agent has them then."""
    with suppress(OaError), task_lock(store.project, task_id, 0):  # Else the next round does.
        task = store.board().tasks.get(task_id)
        if task and task.is_pushed:
            record.update(store.project, task_id, sent={})


def _differs_from_the_board(board: Board, pull: PullRequest) -> bool:
    task = board.tasks.get(pull.task_id)
    if task is None or task.closed or not task.pull_request:
        return False
    return task.pull_request != standing.for_the_board(pull)


def _note_on_tasks(draft: Draft, pulls: Iterable[PullRequest]) -> None:
    for pull in [pull for pull in pulls if _differs_from_the_board(draft.board, pull)]:
        draft.set(pull.task_id, {"pullRequest": standing.for_the_board(pull)})


def _close_if_due(store: Store, pull: PullRequest) -> Accepted | None:
    """Closes a task whose pull request has landed, unless there is work on it since."""
    worktree = TaskWorktree(store.project, pull.task_id, pull.route.target)
    try:
        with worktree.locked():
            task = store.board().tasks.get(pull.task_id)
            # A round may have been pushed, or sent back, since the look.
            now = record.load(store.project).get(pull.task_id)
            if task is None or not task.is_pushed or now is None or now.landed is None:
                return None
            accepting.require_at_rest(store, works.of_task(take_snapshot(store.reader), task))
            return accepting.close_as_landed(store, task, worktree, now.landed)
    except OaError as error:
        if error.check != "busy":
            with record.editing(store.project) as pulls:
                if now := pulls.get(pull.task_id):
                    pulls[pull.task_id] = now.but(why_unclosed=error.reason)
        return None


class Follower:
    """Runs one round after another: often while there is news, and ever more seldom without."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._pause = QUICKEST

    def run_once(self) -> tuple[list[Accepted], float]:
        """Returns the tasks that closed, and the seconds until the next round is due."""
        if not record.load(self._store.project):
            return [], QUICKEST
        found = refresh(self._store)
        is_under_way = any(
            pull.status.checks.pending or standing.is_settling(pull, time.time())
            for pull in found.pulls
        )
        if found.pulls and all(pull.problem for pull in found.pulls):
            self._pause = min(self._pause * 2, SLOWEST_WHILE_FAILING)
        elif found.has_news or not found.pulls:
            self._pause = QUICKEST
        else:
            slowest = 2 * QUICKEST if is_under_way else SLOWEST_WHILE_QUIET
            self._pause = min(self._pause * 1.5, slowest)
        return found.closed, self._pause
