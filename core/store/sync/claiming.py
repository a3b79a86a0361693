"""Makes a claim exclusive across clones: it counts only once the remote has taken it.

The command runs on a draft, whose result is pushed. Only then is that draft committed here, so no
one on this machine sees a claim that could still lose. The board is not locked meanwhile.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files.jsontext import ABSENT
from oa_tui.core.store.draft import Draft, OvertakenError
from oa_tui.core.store.sync import link, payload, settings
from oa_tui.core.store.sync.link import Link, LocalStore
from oa_tui.core.store.sync.mirror import Commit
from oa_tui.core.store.sync.timedgit import Deadline
from oa_tui.core.tasks.rules.claims import already_held
from oa_tui.core.tasks.task import Task

T = TypeVar("T")


def claims_in(draft: Draft) -> list[str]:
    """Returns the ids of the tasks that a draft gives a new holder. An import only copies them."""
    if draft.origin in ("import", "merge", "sync"):
        return []
    changed = (key for key, line in draft.task_lines.items() if line)
    return [key for key in changed if _begins(draft.before.tasks.get(key), draft.task(key))]


def _begins(old: Task | None, new: Task) -> bool:
    if new.status != "in_progress":
        return False
    if old is None or not (old.status == "in_progress" or old.in_review):
        return True
    return (old.holder, old.started_at) != (new.holder, new.started_at)


def needs_remote(draft: Draft) -> bool:
    """Whether a draft claims a task, or might have if the board here were up to date."""
    if draft.wants_claim or claims_in(draft):
        return True
    if not draft.asked_to_start:
        return False
    machine = settings.require(draft.project).machine
    return any(settings.machine_of(draft.task(key)) != machine for key in draft.asked_to_start)


def mark(draft: Draft) -> None:
    """Names this machine on a draft's claims, and refuses to start what another machine holds."""
    claims = claims_in(draft)
    try:
        draft.machine = settings.require(draft.project).machine
    except OaError:
        if claims:
            raise
        return  # Damaged settings are no reason to refuse an edit.
    for task_id in draft.asked_to_start:
        task = draft.task(task_id)
        if task_id not in claims and settings.machine_of(task) not in (None, draft.machine):
            raise already_held(task, settings.machine_of(task))
    for task_id in claims:
        # An undo gives a claim back to the machine that had it.
        if draft.origin != "undo" or not settings.machine_of(draft.task(task_id)):
            draft.set(task_id, {"machine": draft.machine})
    if draft.origin != "sync":
        for task_id, line in list(draft.task_lines.items()):
            old = draft.before.tasks.get(task_id)
            if line and old and old.status != "open" and draft.task(task_id).status == "open":
                draft.set(task_id, {"machine": ABSENT})


def through_remote(store: LocalStore, command: Callable[[Draft], T]) -> T:
    """Runs a command that claims, or that would have if the board here were up to date."""

    def plan(draft: Draft) -> tuple[Draft, T]:
        return draft, command(draft)

    chosen = settings.require(store.project)
    with _as_a_claim(), link.opened(store, chosen, Deadline()) as remote:
        while True:
            remote.receive()
            try:
                planned, result = store.dry_run(plan)
            except OaError:
                _send_the_rest(remote)
                raise
            with suppress(OvertakenError):
                if not claims_in(planned):
                    result = store.apply_here(_adopt, planned, result)
                    _send_the_rest(remote)
                    return result
                if sent := _send(remote, planned):
                    return _confirm(store, remote, planned, result, sent)


def _send(remote: Link, planned: Draft) -> Commit | None:
    with_claim = remote.outgoing(planned)
    return remote.send(with_claim._replace(tasks=payload.in_order(planned.file)), with_claim)


def _adopt(draft: Draft, planned: Draft, result: T) -> T:
    draft.adopt(planned)
    return result


def _confirm(store: LocalStore, remote: Link, planned: Draft, result: T, sent: Commit) -> T:
    """Commits a claim that the remote has taken. If that fails, the next fetch withdraws it."""

    def adopt(draft: Draft) -> T:
        remote.record(draft, sent)
        return _adopt(draft, planned, result)

    try:
        saved = store.apply_here(adopt)
    except OaError:
        with suppress(OaError):
            remote.round()
        raise
    remote.settle(sent)
    return saved


def _send_the_rest(remote: Link) -> None:
    """Sends the edits that a claim would have carried. The command's answer does not need it."""
    with suppress(OaError):
        remote.flush()


@contextmanager
def _as_a_claim() -> Iterator[None]:
    """Adds to a failure to sync what it means for the claim."""
    try:
        yield
    except OaError as error:
        if link.is_failure(error):
            error.reason += " Nothing was claimed."
            error.remediation += " To claim on this machine alone, add --offline."
        raise
