"""What needs a person, most pressing first."""

from datetime import datetime
from typing import NamedTuple

from oa_tui.core import clock
from oa_tui.core.files.disk import Problem
from oa_tui.core.overview import findings, stale
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.proposals import standing

_SESSION_LIFE = 86400
"""An agent that was waiting a day ago has been closed since."""
_SESSION_STATES = {"waiting": "is waiting for you", "stalled": "has stalled"}


class Need(NamedTuple):
    kind: str
    """`proposal`, `waiting`, `stalled`, `stale_claim`, or the kind of its problem."""
    subject: str
    """The id of the proposal, session or task."""
    text: str
    problem: Problem | None = None

    @property
    def key(self) -> str:
        """The same for as long as the need lasts, though its age and line number move."""
        return f"{self.kind}:{self.subject}"


def needs(snapshot: Snapshot, now: datetime, stale_minutes: float | None = None) -> list[Need]:
    board, found = snapshot.board, []
    for proposal in snapshot.inbox.values():
        outdated = " (outdated)" if standing.why_outdated(board, proposal) else ""
        title = task.title if (task := board.tasks.get(proposal.task_id)) else proposal.task_id
        text = f"{proposal.worker or 'Someone'} proposes a {proposal.gist}{outdated}: {title}"
        found.append(Need("proposal", proposal.id, text))
    proposing = {proposal.session for proposal in snapshot.inbox.values()}
    for state, words in _SESSION_STATES.items():
        for key, session in snapshot.sessions.items():
            if session.state == state and key not in proposing:
                if now.timestamp() - clock.seconds(session.updated_at) < _SESSION_LIFE:
                    text = f"{session.name} {words}: {session.title or key}"
                    found.append(Need(state, key, text))
    for task_id, seconds in stale.silences(snapshot, now, stale_minutes).items():
        task = board.tasks[task_id]
        text = f"No sign of {task.assignee or task.session or 'work'} {stale.describe(seconds)}"
        found.append(Need("stale_claim", task_id, f"{text}: {task.title}"))
    damaged = set(snapshot.problems)
    return found + [
        of_problem(p) for p in sorted(findings.find(snapshot), key=damaged.__contains__)
    ]


def of_problem(problem: Problem) -> Need:
    about_a_file = problem.task_id is None or problem.line is not None
    text = str(problem) if about_a_file else problem.message
    place = problem.file.removeprefix(findings.SESSION) + (
        f":{problem.line}" if problem.line else ""
    )
    return Need(problem.kind, problem.task_id or place, text, problem)
