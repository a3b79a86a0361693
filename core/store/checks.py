"""Refuses a draft that breaks a rule, or that its actor may not make."""

from functools import partial

from oa_tui.core.base.errors import OaError, conflict, denied
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.sessions import todorules
from oa_tui.core.storage import ledger
from oa_tui.core.storage.safecopy import log
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.rules import change


def check(draft: Draft) -> None:
    """Raises the first rule that a draft breaks. On a synced board, names its claims' machine."""
    if (draft.task_lines or draft.asked_to_start) and draft.is_synced:
        from oa_tui.core.store.sync import claiming

        claiming.mark(draft)
    for edit in draft.sessions.values():
        if not draft.actor.person and any(kind != "mirror" for _, _, kind in edit.steps):
            agent = draft.actor.name or (edit.original or {}).get("agent")
            todorules.check_permission(draft.reader.agents(), agent, "todowrite")
        while edit.steps:
            draft.warnings += todorules.check(*edit.steps.pop(0))
    _check_worker(draft)
    if draft.project.is_outside:
        _check_stays_outside(draft)
    if not draft.task_lines:
        return
    check_writable(draft)
    made = change.BoardChange(
        draft.before,
        draft.board,
        draft.task_lines,
        draft.actor,
        draft.origin,
        draft.released,
        partial(_held_before, draft),
    )
    change.check(made, draft.reader.agents())


def _check_stays_outside(draft: Draft) -> None:
    """Refuses any edit but to sessions where there is no board, to leave the repository alone."""
    local = draft.project.local
    if draft.changes_board or not all(path.is_relative_to(local) for path in draft.files):
        draft.project.require()
        raise conflict("A board was made here meanwhile.", "Start oa again.")


def check_writable(draft: Draft) -> None:
    if draft.file.conflicted:
        raise conflict(
            f"{draft.file.name} has git conflict markers at line {draft.file.problems[0].line}.",
            "Resolve the conflict, or run `oa doctor --fix`.",
            check="conflict_markers",
        )


def _check_worker(draft: Draft) -> None:
    """Refuses a worker any change but to its TODO list and its proposals."""
    own = (draft.project.todos, draft.project.proposals)
    beyond = draft.changes_board or any(path.parent not in own for path in draft.files)
    if beyond and (name := draft.actor.name) and name in draft.project.manifests():
        raise _must_propose(name, next((k for k in draft.task_lines if k in draft.before), None))


def _must_propose(worker: str, task_id: str | None) -> OaError:
    example = compact(
        {"capability": "propose_move", "task_id": task_id or "ID", "to_stage": "closed"}
    )
    return denied(
        f"{worker} is a registered worker, and workers propose changes instead of making them.",
        f"Send {example} to `oa propose --json-input`, or to proposals.propose over MCP. "
        'For other edits, the capability is "propose_change" with "fields".',
        task_id=task_id,
        check="worker_must_propose",
    )


def _held_before(draft: Draft, task_id: str) -> bool:
    """Whether this actor claimed a task earlier. The safe copy knows if the ledger is lost."""
    entries = ledger.of_task(draft.project.ledger, task_id)
    claims = (entry.claim for entry in entries if entry.claim)
    if any(draft.actor.is_behind(c.get("assignee"), c.get("session")) for c in claims):
        return True
    recent = log.changes(draft.live.copy.read("changes")) if draft.live.copy else []
    return any(draft.actor.is_behind(*c.claim) for c in recent if c.task == task_id and c.claim)
