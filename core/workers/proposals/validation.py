"""Implements `validate`: tries a move on a draft, and reports each check. It writes nothing.

The contract's checks are reported by name. Then the store's own check is run on the draft, so a
move never passes here that the command would refuse.
"""

import re
from collections.abc import Callable

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError, invalid, one_of
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import slug
from oa_tui.core.store import checks as store_checks
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.board import no_such_task
from oa_tui.core.tasks.rules import claims, cycles, ready, shape
from oa_tui.core.tasks.task import Task
from oa_tui.core.workers.proposals.model import STAGES

_CRITERIA = re.compile(r"^\W*(acceptance criteria|done when)|^\s*[-*] \[[ x]\]", re.I | re.M)
_STATUSES = {"current": "in_progress", "integration": "closed"}


def status_of(stage: str) -> str:
    """Returns the task status that a stage of the worker contract stands for."""
    return _STATUSES.get(stage, stage)


def run(store: Store, task_id: str, stage: str) -> Json:
    store.project.require()
    return checked(Draft(store.reader, store.actor), task_id, stage)


def checked(real: Draft, task_id: str, stage: str) -> Json:
    stage = slug(stage)
    one_of("stage", stage, STAGES, task_id)
    draft, holder = Draft(real.reader, real.actor), {}
    if real.actor.name in real.project.manifests():
        # A worker's move is made by whoever approves it.
        draft = Draft(real.reader, Actor())
        draft.origin = "proposal"
        holder = {"assignee": real.actor.name, "session": real.actor.session}
    before, old, status = draft.before, draft.task(task_id), status_of(stage)

    def exist() -> None:
        for blocker in before.blockers(old):
            if blocker not in before:
                raise no_such_task(blocker)

    def acyclic() -> None:
        for loop in cycles.find_all(before):
            if task_id in loop:
                raise invalid(f"It lies on a cycle: {cycles.show(loop)}.", "Remove one link on it.")

    def unblocked() -> None:
        if status == "in_progress" and (wait := ready.held_back(before, old)):
            raise claims.not_ready(before, old, wait)

    def transition() -> None:
        claims.check_from_open(old, tasks.move(draft, task_id, status, holder))

    rules: dict[str, Callable[[], object]] = {
        "package_complete": lambda: store_checks.check_writable(draft),
        "dependencies_exist": exist,
        "no_cycles": acyclic,
        "dependencies_ready": unblocked,
        "stage_transition": transition,
        "wip_limit": lambda: claims.check_limits(
            before, draft.board, [draft.task(task_id)], draft.reader.agents()
        ),
        "containment": lambda: shape.check_nesting(before, draft.board, old, draft.task(task_id)),
    }
    checks = [_try(name, rule) for name, rule in rules.items()]
    checks.append(_other_rules(draft, checks))
    checks.append(_try("schema", lambda: shape.check(before, None, old), "warn"))
    checks.append(criteria_check(old))
    remedies = [check["remediation"] for check in checks if check["status"] == "fail"]
    return {
        "task_id": task_id,
        "action": f"move_to_{stage}",
        "result": "fail" if remedies else "pass",
        "checks": checks,
        "recommendation": remedies[0] if remedies else f"It can move to {stage}.",
    }


def criteria_check(task: Task) -> Json:
    """Warns of a task that does not say when it is done, in its own field or its description."""

    def require_criteria() -> None:
        if not (task.acceptance_criteria or "").strip() and not _CRITERIA.search(task.description):
            remedy = 'Set its acceptanceCriteria, or add "Done when" to its description.'
            raise invalid("The task has no acceptance criteria.", remedy)

    return _try("acceptance_criteria", require_criteria, "warn")


def _other_rules(draft: Draft, checks: list[Json]) -> Json:
    """Reports what the store would refuse, under that rule's name, unless a check already has."""
    try:
        store_checks.check(draft)
    except OaError as error:
        if all(check.get("reason") != error.reason for check in checks):
            return _report(error.check or "other_rules", "fail", error)
    return {"check": "other_rules", "status": "pass"}


def _try(name: str, rule: Callable[[], object], otherwise: str = "fail") -> Json:
    try:
        rule()
    except OaError as error:
        return _report(name, otherwise, error)
    return {"check": name, "status": "pass"}


def _report(name: str, status: str, error: OaError) -> Json:
    said = {"reason": error.reason, "remediation": error.remediation}
    return {"check": name, "status": status} | said
