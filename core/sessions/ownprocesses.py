"""Knows which agent a session's own hooks came from, and which processes they have run under.

A session's file names them too, but any agent can write that. So only these may ever be ended, and
only that agent started to resume it.
"""

from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError
from oa_tui.core.sessions.observation import Place, Signal


def note(root: Path, signal: Signal, earlier: Place) -> None:
    """Vouches for the agent that runs this hook, when it is new and at each prompt."""
    if signal.parent:
        return
    if signal.seen.kind in ("start", "prompt"):
        with suppress(OaError):  # A sandbox may forbid it.
            authority.vouch(root, "source", signal.session, signal.agent)
    if (place := signal.place) is None or not place.is_certain:
        return
    is_new = place.processes != earlier.processes
    if is_new:
        forget(root, signal.session, earlier)
    if is_new or signal.seen.kind == "prompt":
        with suppress(OaError):  # A sandbox may forbid it.
            authority.vouch(root, "processes", signal.session, *place.processes)


def forget(root: Path, session_id: str, place: Place) -> None:
    if place.processes:
        authority.withdraw(root, "processes", session_id, *place.processes)


def of(root: Path, session_id: str, place: Place) -> tuple[str, ...]:
    """Returns the tokens of a place's processes, or none if no hook has vouched for them."""
    is_seen = authority.is_vouched(root, "processes", session_id, *place.processes)
    return place.processes if is_seen else ()


def came_from(root: Path, session_id: str, agent: str) -> bool:
    """Whether a hook of this agent has vouched for a session."""
    return authority.is_vouched(root, "source", session_id, agent)


def forget_source(root: Path, session_id: str, agent: str) -> None:
    authority.withdraw(root, "source", session_id, agent)
