"""Names a piece of work that can be reviewed: an agent's, a worker's, or any session's so far."""

from collections.abc import Sequence
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions import items
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.tasks.task import Task
from oa_tui.core.workers.proposals import integrating
from oa_tui.core.workers.proposals.model import Execution, Proposal


class Work(NamedTuple):
    key: str
    """The task's id, or the session's after `session:` if it has no task."""
    title: str
    by: str
    task: Task | None = None
    session: LiveSession | None = None
    proposal: Proposal | None = None
    """A worker's pending execution, or its move to integration."""
    steps: Sequence[Json] = ()

    @property
    def open_steps(self) -> list[str]:
        return [step["content"] for step in items.unfinished(self.steps)]

    @property
    def execution(self) -> Execution | None:
        if self.proposal is None or self.proposal.capability != "execute":
            return None
        return Execution.model_validate(self.proposal.result)

    @property
    def is_finished(self) -> bool:
        """Whether it waits for a person to accept it or send it back."""
        return self.proposal is not None or (self.task is not None and self.task.in_review)

    @property
    def result(self) -> str:
        if self.proposal:
            own = (self.proposal.result.get(name) for name in ("reason", "summary"))
            said = dict.fromkeys([self.proposal.summary_line, *own])
            return "\n".join(filter(None, said))
        if self.task is None or self.task.status == "in_progress":
            return ""
        return self.task.handed_in or self.task.close_reason or ""

    @property
    def round(self) -> int:
        """How many times it has been handed in."""
        number = self.task.review.get("round") if self.task else None
        return number if isinstance(number, int) else int(self.is_finished)

    def to_json(self) -> Json:
        submitted = self.task.review.get("submittedAt") if self.task else None
        if self.proposal:
            submitted = clock.iso(self.proposal.created_at)
        return {
            "taskId": self.task.id if self.task else None,
            "title": self.title,
            "by": self.by,
            "sessionId": self.session.session_id if self.session else None,
            "proposalId": self.proposal.id if self.proposal else None,
            "waitsForReview": self.is_finished,
            "round": self.round,
            "submittedAt": submitted if self.is_finished else None,
            "result": self.result or None,
            "acceptanceCriteria": self.task.acceptance_criteria if self.task else None,
            "openSteps": self.open_steps,
        }


def is_work(proposal: Proposal) -> bool:
    """Tells whether a proposal is read on the review page, as all that could merge code are."""
    return proposal.capability == "execute" or bool(integrating.commit_of(proposal))


def of_task(snapshot: Snapshot, task: Task, proposal: Proposal | None = None) -> Work:
    """Returns the work on a task. Of several workers' proposals, the oldest unless one is given."""
    own = [p for p in snapshot.inbox.values() if p.task_id == task.id and is_work(p)]
    if task.is_dispatched:  # Any agent can write a proposal, which must not hide the real work.
        own = [p for p in own if p.measured]
    proposal = proposal or next(iter(own), None)
    session = snapshot.session_of(task)
    by = (proposal.worker if proposal else None) or task.assignee or task.session or ""
    steps = session.steps(task.steps) if session and task.in_review else snapshot.steps_of(task)
    return Work(task.id, task.title, by, task, session, proposal, () if proposal else steps)


def of_session(snapshot: Snapshot, session: LiveSession) -> Work:
    if task := snapshot.task_of(session):
        return of_task(snapshot, task)
    title = snapshot.name_of(session) or session.name
    steps = [todo.to_json() for todo in session.todos]
    return Work(f"session:{session.session_id}", title, session.name, None, session, None, steps)


def find(snapshot: Snapshot, key: str) -> Work | None:
    """Returns the work that has a key, as it is now."""
    if task := snapshot.board.tasks.get(key):
        return of_task(snapshot, task)
    session = snapshot.sessions.get(key.removeprefix("session:"))
    return of_session(snapshot, session)._replace(key=key) if session else None


def waiting(snapshot: Snapshot) -> list[Work]:
    """Returns all finished work that no one has accepted or sent back."""
    proposed = [p.task_id for p in snapshot.inbox.values() if p.capability == "execute"]
    task_ids = dict.fromkeys(
        [*(task.id for task in snapshot.board.in_review if not task.is_pushed), *proposed]
    )
    tasks = filter(None, map(snapshot.board.tasks.get, task_ids))
    return [of_task(snapshot, task) for task in tasks]
