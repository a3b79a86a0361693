"""Gathers what a stand-up needs: what was done since a time, and where the rest stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.overview import agentwork, sentback, stale
from oa_tui.core.overview.agentwork import AgentWork
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.plans import provenance
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task

SectionName = Literal["done", "inProgress", "blocked", "comments", "review", "next"]

TITLES: dict[SectionName, str] = {
    "done": "Done",
    "inProgress": "In progress",
    "blocked": "Blocked",
    "comments": "New comments",
    "review": "Waiting for review",
    "next": "Next up",
}
_NEXT_UP = 5


class Entry(NamedTuple):
    task: Task
    who: str | None = None
    text: str | None = None
    """A result, a reason or a comment."""
    at: datetime | None = None
    steps: Sequence[Json] = ()

    def to_json(self) -> Json:
        return {
            "id": self.task.id,
            "title": self.task.title,
            "priority": self.task.priority,
            "who": self.who,
            "text": self.text,
            "at": clock.iso(self.at) if self.at else None,
            "pullRequest": self.task.pull_request_url,
            "steps": [{"content": s["content"], "status": s["status"]} for s in self.steps],
        }


@dataclass(frozen=True)
class Report:
    project: str
    since: datetime
    sections: dict[SectionName, list[Entry]]
    work: AgentWork
    board: Board

    def title_of(self, task_id: str | None) -> str:
        task = self.board.tasks.get(task_id or "")
        return task.title if task else task_id or "No task"

    @property
    def to_read(self) -> dict[SectionName, list[Entry]]:
        """The sections for a person, without the comments that oa writes when work is sent back."""
        comments = [e for e in self.sections["comments"] if not sentback.requests_in(e.text or "")]
        return self.sections | {"comments": comments}

    def to_json(self) -> Json:
        lists: Json = {
            name: [e.to_json() for e in entries] for name, entries in self.sections.items()
        }
        lists |= self.work.to_json()
        return {"project": self.project, "since": clock.iso(self.since), **lists}


def gather(snapshot: Snapshot, since: datetime, work: AgentWork | None = None) -> Report:
    """Returns the report. Give `work` if it has been read already, as that can be slow."""
    board = snapshot.board
    review = list(_in_review(snapshot))
    submitted = {entry.task.id for entry in review}
    startable = (task for task in board.unfinished if ready.can_start(board, task))
    sections: dict[SectionName, list[Entry]] = {
        "done": list(_done(board, since))[::-1],
        "inProgress": [entry for entry in _in_progress(snapshot) if entry.task.id not in submitted],
        "blocked": _blocked(board),
        "comments": _comments(board, since),
        "review": review,
        "next": [Entry(task, task.assignee) for task in islice(startable, _NEXT_UP)],
    }
    return Report(snapshot.name, since, sections, work or agentwork.since(snapshot, since), board)


def _done(board: Board, since: datetime) -> Iterator[Entry]:
    start = since.timestamp()
    for task in takewhile(lambda t: clock.seconds(t.finished_at) >= start, board.closed):
        # A plan may not say when its finished tasks were finished.
        is_undated = task.closed_at is None and provenance.of(task) is not None
        if not task.wont_do and not is_undated:
            yield Entry(task, task.assignee, task.close_reason, task.finished_at)


def _in_progress(snapshot: Snapshot) -> Iterator[Entry]:
    """Yields each claimed task with its steps. A stale claim says why it is stale."""
    silences = stale.silences(snapshot, clock.now())
    for task in snapshot.board.in_progress:
        why = stale.describe(snapshot, task, silences[task.id]) if task.id in silences else None
        holder = task.assignee or task.session
        yield Entry(task, holder, why, task.started_at, snapshot.steps_of(task))


def _blocked(board: Board) -> list[Entry]:
    """Returns the tasks that are marked blocked, latest first, and then those that wait.

    An open task that waits only on other open ones is just later in the plan, and is left out.
    """
    marked, waiting = [], []
    for task in board.unfinished:
        if task.status == "blocked":
            marked.append(Entry(task, task.assignee, task.said_when_blocked, task.updated_at))
        elif blockers := board.open_blockers(task):
            involved = (task, *map(board.tasks.get, blockers))
            if any(each is None or each.status != "open" for each in involved):
                waiting.append(Entry(task, task.assignee, f"waits on {board.names(blockers)}"))
    return sorted(marked, key=lambda entry: -clock.seconds(entry.at)) + waiting


def _comments(board: Board, since: datetime) -> list[Entry]:
    entries = [
        Entry(task, comment.author or None, comment.text, comment.created_at)
        for task in board.tasks.values()
        for comment in task.comments
        if comment.created_at and comment.created_at >= since
    ]
    return sorted(entries, key=lambda entry: clock.seconds(entry.at))


def _in_review(snapshot: Snapshot) -> Iterator[Entry]:
    """Yields the work that a holder has handed in, and that which a worker has proposed."""
    for task in snapshot.board.in_review:
        result = task.handed_in or None
        yield Entry(task, task.assignee, result, fieldtimes.of_task(task).get("status"))
    for proposal in snapshot.inbox.values():
        proposed = snapshot.board.tasks.get(proposal.task_id)
        if proposal.capability == "execute" and proposed and not proposed.closed:
            summary = proposal.summary_line or proposal.result.get("summary")
            yield Entry(proposed, proposal.worker, summary or None, proposal.created_at)
