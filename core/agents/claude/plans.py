"""Puts a plan that Claude Code wants approved to the person, as a question with two answers."""

from oa_tui.core.agents import payloads
from oa_tui.core.sessions.observation import Json, Observation

TOOL = "ExitPlanMode"
_APPROVE, _KEEP_PLANNING = "Approve the plan", "Keep planning"


def as_question(seen: Observation, given: Json) -> Observation:
    if not (plan := payloads.text(given, "plan")):
        return payloads.question(seen, {"prompt": "May it leave plan mode?"})
    options = [{"label": _APPROVE}, {"label": _KEEP_PLANNING}]
    return payloads.question(seen, {"questions": [{"question": plan, "options": options}]})


def decision(chosen: str, given: Json) -> Json:
    """Returns the hook's decision for an answer. A bare `allow` is not enough for this tool."""
    if chosen == _APPROVE:
        return {"behavior": "allow", "updatedInput": given}
    return {"behavior": "deny", "message": "The user has not approved the plan. Keep planning."}
