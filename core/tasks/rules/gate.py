"""Words the refusal for a registered worker that makes a change instead of proposing it."""

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files.jsontext import compact


def must_propose(worker: str, task_id: str | None) -> OaError:
    example = compact(
        {"capability": "propose_move", "task_id": task_id or "ID", "to_stage": "closed"}
    )
    return OaError(
        "permission_denied",
        f"{worker} is a registered worker, and workers propose changes instead of making them.",
        f"Send {example} to `oa propose --json-input`, or to proposals.propose over MCP. "
        'For other edits, the capability is "propose_change" with "fields".',
        task_id=task_id,
        check="worker_must_propose",
    )
