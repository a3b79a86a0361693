"""Commits every change to a project: locks, reads afresh, checks the rules, writes and logs."""

import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Concatenate, ParamSpec, TypeVar, cast

from oa_tui.core.base import authority
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError, conflict
from oa_tui.core.base.files import lock
from oa_tui.core.project import agreements
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, handover, pruning
from oa_tui.core.storage import commit, ledger
from oa_tui.core.storage.safecopy import folder, saving, spares, timing
from oa_tui.core.storage.safecopy.folder import PartMissingError
from oa_tui.core.store import holders
from oa_tui.core.store.checks import check
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.ledgerlines import ledger_lines
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.board import WORTH_PATCHING, Board
from oa_tui.core.tasks.queries.resolve import resolve
from oa_tui.core.tasks.task import Task

P = ParamSpec("P")
T = TypeVar("T")

_ATTEMPTS = 20
_MAY_BE_OLD_NEWS = ("already_claimed", "start_from_open", "dependencies_ready", "pending_children")
_LEFT_ALONE = (
    "The change is saved, but not yet in tasks.jsonl: git is at work on that file, or has put an "
    "older copy there. See `oa doctor`."
)
_CLAIMED_OFFLINE = (
    "Claimed on this machine alone. If another has claimed the task by the next sync, it keeps it."
)


class _RemoteDecidesError(Exception):
    """Stops a command that claims on a synced board, before anything is written."""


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
        self.offline = os.environ.get("OA_OFFLINE", "").lower() in ("1", "true", "yes")
        """Whether to claim without asking the remote, if the board is synced."""
        self._wait = wait

    def board(self) -> Board:
        """Returns the board as it is now, and warns of each damaged line."""
        self.project.require()
        return self.reader.readable_board(self.warn)

    def resolve(self, text: str, *, to_change: bool = False) -> str:
        """Returns the whole id of the task that `text` names."""
        return resolve(self.board(), text, self.reader.live().was_used, to_change=to_change)

    def acting_as(self, actor: Actor) -> "Store":
        other = Store(self.project, actor, reader=self.reader, warn=self.warn, wait=self._wait)
        other.offline = self.offline
        return other

    def apply(
        self, command: Callable[Concatenate[Draft, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs a command as one atomic change. It may run again, so it only edits its draft.

        On a synced board, a change that claims a task counts only once the remote has taken it.
        """
        needs_sending = False

        def unless_it_claims(draft: Draft) -> T:
            nonlocal needs_sending
            try:
                result = command(draft, *args, **kwargs)
            except OaError:
                if draft.wants_claim or draft.asked_to_start:
                    self._stop_a_claim(draft)  # The cause may be that the board here is behind.
                raise
            self._stop_a_claim(draft)
            needs_sending = draft.needs_sending
            return result

        try:
            result = self.apply_here(unless_it_claims)
        except _RemoteDecidesError:
            from oa_tui.core.store.sync import claiming

            return claiming.through_remote(self, lambda draft: command(draft, *args, **kwargs))
        if needs_sending:
            self._try_to_sync()
        return result

    def _stop_a_claim(self, draft: Draft) -> None:
        """Raises `_RemoteDecidesError` if the draft claims a task on a board that is synced."""
        may_claim = draft.task_lines or draft.wants_claim or draft.asked_to_start
        if not may_claim or not draft.is_synced:
            return
        from oa_tui.core.store.sync import claiming

        if self.offline:
            if claiming.claims_in(draft):
                draft.warnings.append(_CLAIMED_OFFLINE)
        elif claiming.needs_remote(draft):
            raise _RemoteDecidesError

    def _try_to_sync(self) -> None:
        """Syncs the board once if it is synced, ignoring errors."""
        with suppress(OaError):
            if not self.offline and Draft(self.reader, self.actor).is_synced:
                from oa_tui.core.store.sync import rounds

                rounds.run(self)

    def retrying_after_sync(self, step: Callable[[], T]) -> T:
        """Runs a step, and again if it was refused by a synced board that was behind."""
        judged = self.reader.tasks()
        try:
            return step()
        except OaError as error:
            may_be_behind = error.error == "not_found" or error.check in _MAY_BE_OLD_NEWS
            if not may_be_behind or judged.failure or not Draft(self.reader, self.actor).is_synced:
                raise
            self._try_to_sync()
            # The step's own claim may have fetched the news, so the round's outcome does not tell.
            if self.reader.tasks().data == judged.data:
                raise
        return step()

    def apply_here(
        self, command: Callable[Concatenate[Draft, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Like `apply`, but never asks the remote. Only syncing itself may call it."""
        wait = lock.default_wait() if self._wait is None else self._wait
        while True:
            try:
                with commit.board_locked(self.project.require_local(), wait):
                    self._settle_what_is_left()
                    return self._run(lambda draft: command(draft, *args, **kwargs))
            except holders.UnreadTranscriptError as unread:
                unread.catch_up()

    def _settle_what_is_left(self) -> None:
        """Finishes what a killed writer, `git clean` or a hook has left to do."""
        commit.recover(self.project)
        spares.put_back(self.project)
        if heirs := handover.pending(self.project):
            # A board that cannot be written keeps the notes, and the command says why.
            with suppress(OaError):
                self.acting_as(Actor())._run(lambda draft: holders.hand_over(draft, heirs))
                handover.forget(self.project, list(heirs))
        pruning.prune_launched(self.project, self._keep_tokens_of)

    def _keep_tokens_of(self, session_id: str) -> None:
        self.acting_as(Actor())._run(lambda draft: holders.before_pruning(draft, session_id))

    def _run(self, command: Callable[[Draft], T]) -> T:
        """Runs a command under the lock, and again if a file changes before it is written."""
        for attempt in range(_ATTEMPTS):
            draft = Draft(self.reader, self.actor)
            result = command(draft)
            check(draft)
            holders.follow_claims(draft)
            holders.tell_holders(draft)
            holders.vouch_for_list_edits(draft)
            try:
                self._commit(draft, patient=attempt == 0)
            except commit.ChangedMeanwhileError:
                time.sleep(random.uniform(0, 0.005 * attempt))
                self.project.make_local()
            else:
                return cast(T, _as_saved(draft, result))
        raise conflict(
            "Another program keeps changing the file without taking the lock. Nothing was changed.",
            "Try again when it has finished.",
            check="concurrent_write",
        )

    def dry_run(
        self, command: Callable[Concatenate[Draft, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs a command and checks the rules, but writes nothing."""
        self.project.require_local()
        draft = Draft(self.reader, self.actor)
        result = command(draft, *args, **kwargs)
        check(draft)
        return result

    def _commit(self, draft: Draft, *, patient: bool) -> None:
        entries, writes = ledger_lines(draft), draft.other_writes()
        # First, so that no reader meets the person's words without their voucher.
        for kind, facts in draft.vouchers:
            authority.vouch(self.project.root, kind, *facts)
        try:
            if draft.changes_board:
                writes = [*self._board_writes(draft, patient=patient), *writes]
            elif any(not write.path.is_relative_to(self.project.local) for write in writes):
                if notice := saving.back_up_settings(self.project, draft.now):
                    draft.warnings.append(f"settings: {notice}")
            if writes or entries:
                with self._hooks_held_off(draft):
                    if warning := commit.commit(self.project, writes, entries):
                        draft.warnings.append(warning)
                with suppress(OaError):  # The change stands.
                    ledger.trim(self.project, lambda task_id: task_id in draft.board.tasks)
                spares.keep(self.project, writes)
        except PartMissingError:  # `git clean` has deleted a safe copy that was in local/.
            raise commit.ChangedMeanwhileError from None
        finally:
            if draft.changes_board:
                folder.sweep(self.project)
        if draft.agreed:
            agreements.agree(self.project, draft.agreed)
        for message in draft.warnings:
            self.warn(message)

    @contextmanager
    def _hooks_held_off(self, draft: Draft) -> Iterator[None]:
        """Holds the own lock of each hooked session whose file is about to be replaced."""
        with ExitStack() as locks:
            for key, edit in sorted(draft.sessions.items()):
                if edit.path in draft.files and activity.path_of(self.project, key).exists():
                    locks.enter_context(activity.locked(self.project, key))
            yield

    def _board_writes(self, draft: Draft, *, patient: bool) -> list[commit.Write]:
        """Returns the writes of the safe copy, and of the board's files unless git needs them."""
        live = draft.live
        if draft.recovery:
            write_files = True
        elif timing.git_is_at_work(self.project):
            if patient and not live.behind:
                timing.wait_for_git(self.project)
                raise commit.ChangedMeanwhileError
            write_files = False
        else:
            write_files = timing.may_catch_up(live, with_a_change=True)
        update = draft.board_update()
        if update.tasks and update.archive is None and len(update.edits) <= WORTH_PATCHING:
            self.reader.index_ahead(update.tasks)
        saved = saving.prepare(live, update, write_files=write_files)
        if not self.actor.person and not draft.dismissing:  # The dashboard shows these itself.
            draft.warnings += [str(notice) for notice in saved.news]
            if not write_files:
                draft.warnings.append(_LEFT_ALONE)
        return saved.writes


def _as_saved(draft: Draft, result: object) -> object:
    """Returns a command's tasks as they were saved, which may be with their holders' steps."""
    if isinstance(result, list):
        return [_as_saved(draft, each) for each in result]
    if isinstance(result, Task) and draft.task_lines.get(result.id):
        return draft.task(result.id)
    return result
