"""The stop guard: whether an agent that would end its turn is sent on."""

from typing import Literal

from oa_tui.core.agents.agent import Signal
from oa_tui.core.sessions.model import Guard, Session

MOST_WITHOUT_PROGRESS = 3
MOST_IN_A_TURN = 10

Verdict = Literal["allow", "nudge", "stalled"]


def must_let_go(session: Session, signal: Signal, *, awaits_approval: bool) -> bool:
    """The cases in which nothing of ours may keep an agent going."""
    guard = session.guard or Guard()
    waiting = signal.asking or awaits_approval or session.state == "waiting"
    excused = signal.planning or signal.busy or signal.parent is not None
    return guard.paused or guard.failed or waiting or excused


def judge(session: Session) -> tuple[Verdict, Guard]:
    """Progress is an item newly finished. Rewording or reshuffling the list is none."""
    guard = session.guard or Guard()
    if all(todo.status == "blocked" for todo in session.unfinished):
        return "allow", guard
    finished = len(session.todos) - len(session.unfinished)
    idle = 0 if finished > guard.finished else guard.nudges
    if idle >= MOST_WITHOUT_PROGRESS or guard.turn_nudges >= MOST_IN_A_TURN:
        return "stalled", guard
    counts = {"nudges": idle + 1, "turn_nudges": guard.turn_nudges + 1, "finished": finished}
    return "nudge", guard.model_copy(update=counts)
