"""The stop guard, which tells an agent to carry on if it would stop with TODOs unfinished."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.text import count
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import checklist, items
from oa_tui.core.sessions.items import Json

MOST_WITHOUT_PROGRESS = 3
MOST_IN_A_TURN = 10
REMINDER_START = "Your TODO list still has"

Verdict = Literal["allow", "nudge", "stall"]


def judge(guard: Json, todos: Sequence[Json]) -> tuple[Verdict, Json]:
    """Returns the verdict, and the guard's new counts.

    Progress is an item newly finished. Rewording or reshuffling the list is none.
    """
    unfinished = items.unfinished(todos)
    if all(items.status_of(item) == "blocked" for item in unfinished):
        return "allow", guard
    finished, in_turn = len(todos) - len(unfinished), guard.get("turnNudges", 0)
    fruitless = 0 if finished > guard.get("finished", 0) else guard.get("nudges", 0)
    if fruitless >= MOST_WITHOUT_PROGRESS or in_turn >= MOST_IN_A_TURN:
        return "stall", guard
    counts = {"nudges": fruitless + 1, "turnNudges": in_turn + 1, "finished": finished}
    return "nudge", guard | counts


def reminder(todos: Sequence[Json]) -> str:
    """Returns what to tell an agent that would stop with work unfinished."""
    lines = checklist.as_lines(items.unfinished(todos))
    return "\n".join(
        [
            f"{REMINDER_START} {count(len(lines), 'unfinished item')}:",
            *lines,
            "Carry on with the next one, and update the list as you go. "
            "Cancel any item that is no longer needed.",
        ]
    )


def is_on(project: Project, agent: str) -> bool:
    guarded = _read(project.config).get("stopGuard")
    return isinstance(guarded, list) and agent in guarded


def awaits_approval(project: Project, session_id: str) -> bool:
    """Whether a proposal of this session's is pending."""
    for name in disk.listing(project.proposals, ".json"):
        proposal = _read(project.proposals / name, containing=b'"pending"')
        if proposal.get("session") == session_id and proposal.get("status") == "pending":
            return True
    return False


def _read(path: Path, containing: bytes = b"") -> Json:
    """Returns the JSON object in a file, or an empty one. The models are too slow for a hook."""
    with suppress(OaError):
        if containing in (data := disk.read(path) or b""):
            return jsontext.object_in(data)
    return {}
