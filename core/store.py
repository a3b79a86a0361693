"""The one way in: lock, read again, check the rules, write, log."""

import random
import time
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from oa_tui.core.actor import Actor
from oa_tui.core.board import Board
from oa_tui.core.draft import Draft
from oa_tui.core.entries import ledger_lines
from oa_tui.core.errors import OaError
from oa_tui.core.files import commit, ledger, lock
from oa_tui.core.project import Project
from oa_tui.core.reader import Reader
from oa_tui.core.rules import change, todos, workers

P = ParamSpec("P")
T = TypeVar("T")

_ATTEMPTS = 20


class Store:
    """A project, as one actor reads and changes it."""

    def __init__(
        self,
        project: Project,
        actor: Actor,
        *,
        reader: Reader | None = None,
        warn: Callable[[str], None] = lambda _message: None,
        wait: float | None = None,
    ) -> None:
        self.project = project
        self.actor = actor
        self.reader = reader or Reader(project)
        self.warn = warn
        self._wait = wait

    def board(self) -> Board:
        """The board as it is now, with a warning for each damaged line."""
        self.project.require()
        return self.reader.readable_board(self.warn)

    def acting_as(self, actor: Actor) -> "Store":
        return Store(self.project, actor, reader=self.reader, warn=self.warn, wait=self._wait)

    def apply(
        self, command: Callable[Concatenate[Draft, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a command as one atomic change. It may run again, so it only edits its draft."""
        lock.make_local(self.project.require())
        wait = lock.default_wait() if self._wait is None else self._wait
        with lock.locked(self.project.local / "lock", wait):
            commit.recover(self.project)
            for attempt in range(_ATTEMPTS):
                draft = Draft(self.reader, self.actor)
                result = command(draft, *args, **kwargs)
                try:
                    self._commit(draft)
                except commit.ChangedMeanwhileError:
                    time.sleep(random.uniform(0, 0.005 * attempt))
                else:
                    return result
        raise OaError(
            "conflict",
            "Another program keeps changing the file without taking the lock. Nothing was changed.",
            "Try again when it has finished.",
            check="concurrent_write",
        )

    def rehearse(
        self, command: Callable[Concatenate[Draft, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a command and check the rules, but write nothing."""
        self.project.require()
        draft = Draft(self.reader, self.actor)
        result = command(draft, *args, **kwargs)
        check(draft)
        return result

    def _commit(self, draft: Draft) -> None:
        check(draft)
        writes, entries = draft.writes(), ledger_lines(draft)
        if (writes or entries) and (warning := commit.commit(self.project, writes, entries)):
            draft.warnings.append(warning)
        for message in draft.warnings:
            self.warn(message)


def check(draft: Draft) -> None:
    """Raise the first rule that a draft breaks."""
    for edit in draft.sessions.values():
        if not draft.actor.person and any(kind != "mirror" for _, _, kind in edit.steps):
            agent = draft.actor.name or (edit.original or {}).get("agent")
            todos.check_permission(draft.reader.agents(), agent, "todowrite")
        while edit.steps:
            draft.warnings += todos.check(*edit.steps.pop(0))
    _check_worker(draft)
    if not draft.task_lines:
        return
    check_writable(draft)
    if draft.importing:
        return
    change.check(
        draft.before,
        draft.board,
        draft.task_lines,
        actor=draft.actor,
        config=draft.reader.agents(),
        held_before=lambda task_id: "proposal" not in draft.tags and _held_before(draft, task_id),
        restoring=draft.restoring,
    )


def check_writable(draft: Draft) -> None:
    if draft.file.conflicted:
        raise OaError(
            "conflict",
            f"{draft.file.name} has git conflict markers at line {draft.file.problems[0].line}.",
            "Resolve the conflict, or run `oa doctor --fix`.",
            check="conflict_markers",
        )


def _check_worker(draft: Draft) -> None:
    """A worker writes its TODO list and its proposals, and nothing else."""
    own = (draft.project.todos, draft.project.proposals)
    beyond = draft.task_lines or any(path.parent not in own for path in draft.files)
    if beyond and (name := draft.actor.name) and name in draft.project.manifests():
        raise workers.must_propose(
            name, next((k for k in draft.task_lines if k in draft.before), None)
        )


def _held_before(draft: Draft, task_id: str) -> bool:
    """Whether the ledger shows an earlier claim of this actor's on a task."""
    entries = ledger.of_task(draft.project.ledger, task_id)
    claims = (claim for entry in entries if isinstance(claim := entry.extra("claim"), dict))
    return any(draft.actor.is_behind(c.get("assignee"), c.get("session")) for c in claims)
