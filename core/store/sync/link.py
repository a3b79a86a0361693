"""One clone's exchange with its remote: what they last shared, and the steps that move that on.

The shared commit's id is written in the same atomic change as the tasks that it brought. Each push
is noted before it starts, so that the next round can learn how one ended that was cut short.
"""

import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Concatenate, NamedTuple, ParamSpec, Protocol, TypeVar

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError, denied
from oa_tui.core.base.files import atomic, disk, lock
from oa_tui.core.git.repo import Repo, require_version
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import commit
from oa_tui.core.store import holders
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.sync import arriving, payload, settings, status
from oa_tui.core.store.sync.mirror import Commit, EmptiedError, Mirror
from oa_tui.core.store.sync.payload import Payload
from oa_tui.core.store.sync.settings import SyncSettings
from oa_tui.core.store.sync.timedgit import Deadline

P = ParamSpec("P")
T = TypeVar("T")

ACTOR = Actor("oa sync")
_MOST_REFUSALS = 3
"""A remote also refuses a push while it is taking another, so one refusal proves nothing."""
_MOST_NOTED = 50


class LocalStore(Protocol):
    """What syncing needs of the store, which stands above it."""

    project: Project

    def acting_as(self, actor: Actor) -> "LocalStore": ...

    def apply_here(
        self, command: Callable[Concatenate[Draft, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...

    def dry_run(
        self, command: Callable[Concatenate[Draft, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...


class _Push(NamedTuple):
    """Names the commits of a push whose outcome is not yet part of the base."""

    parent: str
    edits: str
    """The commit that holds the board as it was here."""
    last: str
    """The same commit, or a later one that adds a claim."""


def is_failure(error: OaError) -> bool:
    """Whether an error is syncing's own, and not a refusal of the command that needed it."""
    return (error.check or "").startswith("sync_")


@contextmanager
def opened(store: LocalStore, chosen: SyncSettings, deadline: Deadline) -> Iterator["Link"]:
    """Holds the clone's sync lock, which is not the board's: edits and readers do not wait."""
    busy = deadline.missed("Another sync in this clone did not finish")
    with lock.locked(settings.folder(store.project) / "sync" / "lock", deadline.left, busy):
        try:
            yield Link(store, chosen, deadline)
        except OaError as error:
            if is_failure(error):
                require_version()  # That is then the likely cause.
            is_in_use = settings.is_saved(store.project, chosen)
            if is_failure(error) and is_in_use and not deadline.is_called_off:
                status.note(store.project, error)
            raise


class Link:
    def __init__(self, store: LocalStore, chosen: SyncSettings, deadline: Deadline) -> None:
        self.received: set[str] = set()
        """The ids of the tasks that have changed here."""
        self.has_sent = False
        self._store, self._project = store.acting_as(ACTOR), store.project
        self._chosen, self._deadline = chosen, deadline
        self._mirror = Mirror(store.project, chosen, deadline)
        self._base_path = settings.folder(store.project) / "sync-base"
        self._pushes_path = self._mirror.folder / "pushes"
        stored = commit.unfinished(self._project).get(self._base_path) or disk.read(self._base_path)
        self._base_id = _commit_id(stored or b"")
        self._base: Commit | None = None
        """It is read after a fetch, which brings it back if the mirror has lost it."""
        self._refusals: list[tuple[str, str]] = []
        """The parent of each push that the remote turned down, and what it said."""

    def round(self) -> None:
        """Takes in the remote's changes, and sends this clone's."""
        self.receive()
        self.flush()

    def flush(self) -> None:
        """Sends this clone's changes, if it has any, after a fetch."""
        while True:
            outgoing = self._store.dry_run(self.outgoing)
            if self._base and outgoing == self._base.payload:
                self.settle(self._base)
                return
            if sent := self.send(outgoing):
                self._store.apply_here(self.record, sent)
                self.settle(sent)
                return
            self.receive()

    # Receiving

    def receive(self) -> None:
        try:
            self._receive()
        except EmptiedError:
            self._receive()

    def _receive(self) -> None:
        tip_id = self._mirror.fetch()
        if tip_id is None:
            self._base = None
            return
        if self._base is None and self._base_id:
            self._base = self._mirror.read(self._base_id)
        tip = self._base
        if tip is None or tip.id != tip_id:
            tip = self._mirror.read(tip_id)
        if tip is None:
            raise OaError(
                "io_error",
                f"{self._chosen.ref} on {self._chosen.shown_remote} does not hold a board.",
                "Delete that ref there, and the next sync puts this board in its place.",
                check="sync_not_a_board",
            )
        base, unacknowledged = self._base, None
        if base and not self._mirror.follows(tip.id, base.id):
            base = None  # Someone has rewritten the ref, so what it lacks was not deleted.
        for push in self._pushes():
            if self._mirror.follows(tip.id, push.last):
                base = self._mirror.read(push.edits)
                unacknowledged = self._mirror.read(push.last) if push.last != push.edits else None
        self._merge(tip, base, unacknowledged)

    def _merge(self, tip: Commit, base: Commit | None, unacknowledged: Commit | None) -> None:
        arrival = arriving.Arrival(
            tip.payload,
            base.payload if base else None,
            self._committed,
            unacknowledged.payload if unacknowledged else None,
        )

        def take_in(draft: Draft) -> list[str]:
            arriving.merge_in(draft, arrival)
            _tell_former_holders(draft, self._chosen.machine)
            self.record(draft, tip)
            return list(draft.task_lines)

        self.received.update(self._store.apply_here(take_in))
        self._base, self._base_id = tip, tip.id

    def _committed(self) -> bytes:
        name = self._project.tasks.relative_to(self._project.root)
        return Repo(self._project.root).attempt_bytes("cat-file", "blob", f"HEAD:./{name}").stdout

    def record(self, draft: Draft, shared: Commit) -> None:
        """Makes it part of a change that the board here includes a commit."""
        draft.write(self._base_path, f"{shared.id}\n".encode())

    def settle(self, shared: Commit) -> None:
        """Notes that all went well, once `shared` is recorded."""
        self._base, self._base_id = shared, shared.id
        self._mirror.keep(shared.id)
        status.note(self._project, None)

    # Sending

    def outgoing(self, draft: Draft) -> Payload:
        return payload.of_draft(draft, self._base.payload if self._base else Payload())

    def send(self, edits: Payload, with_claim: Payload | None = None) -> Commit | None:
        """Returns the commit that the remote took, or None if it is worth another try."""
        self._give_way()
        first = self._base
        if first is None or edits != first.payload:
            first = self._mirror.write(edits, first, "Edit the board")
        last = self._mirror.write(with_claim, first, "Claim a task") if with_claim else first
        earlier = self._pushes()
        self._note_pushes([*earlier, _Push(self._base_id or "-", first.id, last.id)])
        try:
            refusal = self._mirror.push(last.id)
        except EmptiedError:
            return None
        if refusal is None:
            self.has_sent = True
            return last
        self._note_pushes(earlier)
        self._refusals.append((self._base_id or "-", refusal))
        # Clones that lost to one winner would otherwise meet again at once.
        time.sleep(random.uniform(0, 0.02 * min(len(self._refusals) - 1, 10)))
        return None

    def _give_way(self) -> None:
        """Raises if the remote keeps saying no although no one else has pushed."""
        said = [text for parent, text in self._refusals if parent == (self._base_id or "-")]
        if len(said) >= _MOST_REFUSALS:
            raise denied(
                f"{self._chosen.shown_remote} refused the push: {said[-1].rstrip('.')}.",
                f"Check that you may push to {self._chosen.ref} there.",
                check="sync_refused",
            )

    def _pushes(self) -> list[_Push]:
        """Returns the pushes that may have landed, or still may. None can once the base moves."""
        rows = (line.split() for line in (disk.read(self._pushes_path) or b"").splitlines())
        pushes = (
            _Push(row[0].decode(errors="replace"), edits, last)
            for row in rows
            if len(row) == 3 and (edits := _commit_id(row[1])) and (last := _commit_id(row[2]))
        )
        return [push for push in pushes if push.parent == (self._base_id or "-")]

    def _note_pushes(self, pushes: list[_Push]) -> None:
        text = "".join(" ".join(push) + "\n" for push in pushes[-_MOST_NOTED:])
        atomic.replace(self._pushes_path, text.encode())


def _commit_id(text: bytes) -> str | None:
    return text.strip().decode() if re.fullmatch(rb"[0-9a-f]{40,64}", text.strip()) else None


def _tell_former_holders(draft: Draft, machine: str) -> None:
    """Tells each agent here whose claim has ended elsewhere. No text that arrived is passed on."""
    for task_id, line in draft.task_lines.items():
        old = draft.file.tasks.get(task_id)
        if not old or old.status != "in_progress" or settings.machine_of(old) != machine:
            continue
        new = draft.task(task_id) if line else None
        if new and new.status == "in_progress" and settings.machine_of(new) == machine:
            continue
        with suppress(OaError):  # A damaged TODO file is no reason to stop syncing.
            if old.session and (session := draft.session(old.session)) and session.has_hooks:
                text = f"{old.id} is no longer yours, after a change on another machine."
                holders.leave_message(draft, old.session, f"{text} Stop working on it.")
