"""Implements `validate`: tries each of core's rules by itself on a move, and writes nothing."""

from collections.abc import Callable

from oa_tui.core.board import no_such_task
from oa_tui.core.commands import tasks
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError, invalid, one_of
from oa_tui.core.models.base import Json
from oa_tui.core.proposals.model import STAGES
from oa_tui.core.rules import claims, containment, cycles, ready
from oa_tui.core.store import Store, check_writable
from oa_tui.core.text import slug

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
    draft = Draft(real.reader, real.actor)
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
        claims.check_from_open(old, tasks.move(draft, task_id, status))

    rules: dict[str, Callable[[], object]] = {
        "package_complete": lambda: check_writable(draft),
        "dependencies_exist": exist,
        "no_cycles": acyclic,
        "dependencies_ready": unblocked,
        "stage_transition": transition,
        "wip_limit": lambda: claims.check_limits(
            before, draft.board, [draft.task(task_id)], draft.reader.agents()
        ),
        "containment": lambda: containment.check(before, draft.board, old, draft.task(task_id)),
    }
    checks = [_try(name, rule) for name, rule in rules.items()]
    remedies = [check["remediation"] for check in checks if check["status"] == "fail"]
    return {
        "task_id": task_id,
        "action": f"move_to_{stage}",
        "result": "fail" if remedies else "pass",
        "checks": checks,
        "recommendation": remedies[0] if remedies else f"It can move to {stage}.",
    }


def _try(name: str, rule: Callable[[], object]) -> Json:
    try:
        rule()
    except OaError as error:
        return {
            "check": name,
            "status": "fail",
            "reason": error.reason,
            "remediation": error.remediation,
        }
    return {"check": name, "status": "pass"}
