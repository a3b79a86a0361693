"""What needs a person, most pressing first. Every count of that comes from this one list."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice, takewhile
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count, flat, one_line, shorten, some
from oa_tui.core.overview import findings, sentback, stale
from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.project import agreements
from oa_tui.core.sessions import failures, items
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.tasks.fieldtimes import status_since
from oa_tui.core.tasks.queries import graph
from oa_tui.core.tasks.task import Task

SILENT_LAUNCH = 30
"""A dispatched agent that has not reported after so many seconds needs a look."""
LEFT_OPEN = 30
"""So does one that has stopped for so many seconds, and has not closed its task."""
_UNWATCHED_LIFE = 86400
OPEN_STEPS_LIFE = 7 * 86400
_MOST_COUNTED = 999


class Need(NamedTuple):
    kind: str
    """A key of `KINDS`."""
    subject: str
    """The id of the proposal, session or task, or a place in a file."""
    text: str
    problem: Problem | None = None
    session: str | None = None
    task: str | None = None
    since: float | None = None
    holds_up: int = 0
    """How many tasks wait, directly or not, on the task of an agent that waits."""

    @property
    def key(self) -> str:
        """The same for as long as the need lasts, though its age and line number move."""
        return f"{self.kind}:{self.subject}"

    def to_json(self) -> Json:
        return {
            "kind": self.kind,
            "subject": self.subject,
            "text": self.text,
            "sessionId": self.session,
            "taskId": self.task,
            "since": clock.iso(clock.at(self.since)) if self.since else None,
            "holdsUp": self.holds_up,
            "remediation": KINDS[self.kind].advice,
        }


class Trouble(NamedTuple):
    kind: str
    words: str


def needs(snapshot: Snapshot, now: datetime, stale_minutes: float | None = None) -> list[Need]:
    damaged = set(snapshot.problems)
    problems = sorted(findings.find(snapshot), key=damaged.__contains__)
    pressing = [
        *sorted(_of_sessions(snapshot, now), key=_urgency),
        *sorted(_of_reviews(snapshot), key=_urgency),
        *sorted(_of_pull_requests(snapshot, now), key=_urgency),
        *_of_proposals(snapshot),
        *_of_auto_approval(snapshot),
        *_of_failed_workers(snapshot),
        *_of_failed_launches(snapshot),
        *_of_tasks_handed_back(snapshot),
    ]
    # These only follow from a holder's having stopped, which a need above may say already.
    stopped = [*_of_blocked_tasks(snapshot), *_of_claims(snapshot, now, stale_minutes)]
    told = {need.task for need in pressing if need.session and need.kind != "proposal"}
    return [
        *pressing,
        *(need for need in stopped if need.task not in told),
        *_of_open_steps(snapshot, now),
        *map(of_problem, problems),
    ]


def across_projects(need: Need) -> tuple[int, int, float]:
    """Returns the key that puts several projects' needs in one order."""
    return list(KINDS).index(need.kind), -need.holds_up, need.since or 0


def _urgency(need: Need) -> tuple[bool, int, float]:
    return need.kind != "waiting", -need.holds_up, need.since or 0


def _of_sessions(snapshot: Snapshot, now: datetime) -> Iterator[Need]:
    """Yields what agents need. A subagent's is its parent's, and a proposal has its own row."""
    proposing = {proposal.session for proposal in snapshot.inbox.values()}
    for key, session in snapshot.sessions.items():
        found = (
            trouble(session)
            or _silence_since_launch(snapshot, session, now)
            or _task_left_open(snapshot, session, now)
        )
        if found is None or session.parent_id in snapshot.sessions or failures.of(session):
            continue
        if (key in proposing and not session.status.asking) or _is_long_gone(session, now):
            continue
        task, text = snapshot.task_of(session), f"{session.name} {found.words}"
        if name := snapshot.name_of(session):
            text += f" · {name}"
        yield Need(
            found.kind,
            key,
            text,
            session=key,
            task=task.id if task else None,
            since=session.status.since,
            holds_up=_holds_up(snapshot, task),
        )


def _is_long_gone(session: LiveSession, now: datetime) -> bool:
    """Whether a session that cannot be seen to live has been silent too long to be waiting."""
    if session.summary.place.is_certain and session.state != "stalled":
        return False
    age = now.timestamp() - clock.seconds(session.updated_at)
    return not -stale.CLOCK_SKEW <= age < _UNWATCHED_LIFE


def trouble(session: LiveSession) -> Trouble | None:
    """Returns the kind of need that a session has, and the words for it."""
    asking, error = session.status.asking, session.status.error
    if asking and asking.text:
        return Trouble("waiting", shorten(session.request_in_brief, 220))
    if session.state == "waiting":
        return Trouble("waiting", "is waiting for you")
    if session.state == "stalled":
        return Trouble("stalled", "has stalled")
    if error and (limit := session.status.limit) and limit.until:
        return Trouble("failed", limit.words(clock.now().timestamp()))
    if error and session.state != "ended":
        return Trouble("failed", f"stopped on an error: {shorten(one_line(error), 200)}")
    return None


def _silence_since_launch(
    snapshot: Snapshot, session: LiveSession, now: datetime
) -> Trouble | None:
    if not session.is_silent_launch or session.state != "working" or not session.pane:
        return None
    task, waited = snapshot.task_of(session), now.timestamp() - clock.seconds(session.launched_at)
    if task is None or task.in_review or session.dismissed_at or waited < SILENT_LAUNCH:
        return None
    return Trouble("silent_launch", "has not reported since it started, and may be at a dialog")


def _task_left_open(snapshot: Snapshot, session: LiveSession, now: datetime) -> Trouble | None:
    if session.state != "idle" or not session.has_hooks:
        return None
    task = snapshot.task_of(session)
    if task is None or not task.is_dispatched or task.status != "in_progress" or task.in_review:
        return None
    if clock.seconds(session.dismissed_at) >= session.status.since:
        return None
    # A task that was just given or sent back to it needs a moment to wake it.
    last_news = max(session.status.since, clock.seconds(task.started_at), status_since(task))
    if now.timestamp() - last_news < LEFT_OPEN:
        return None
    words = "has stopped, but not closed its task"
    if session.summary.message:
        words += f": {shorten(flat(session.summary.message), 200)}"
    return Trouble("left_open", words)


def _of_reviews(snapshot: Snapshot) -> Iterator[Need]:
    for task in snapshot.board.in_review:
        if task.is_pushed and _is_in_a_pull_request(snapshot, task):
            continue
        text = f"{task.assignee or 'Someone'} has finished: {task.title}"
        if machine := stale.held_elsewhere(snapshot, task):
            text += f" · on {machine}"
        since, holds_up = max(status_since(task), 0), _holds_up(snapshot, task)
        yield Need("review", task.id, text, None, task.session, task.id, since, holds_up)


def _is_in_a_pull_request(snapshot: Snapshot, task: Task) -> bool:
    """Checks the board's word, which an agent can forge, for a task whose work is in this clone."""
    return task.id in snapshot.pulls or not snapshot.project.worktree_for(task.id).is_dir()


def _of_pull_requests(snapshot: Snapshot, now: datetime) -> Iterator[Need]:
    if not snapshot.pulls:
        return
    from oa_tui.core.work.pulls import standing

    for task in filter(None, map(snapshot.board.tasks.get, snapshot.pulls)):
        pull = snapshot.pulls[task.id]
        is_held = task.status == "in_progress" or task.in_review
        found = standing.need_of(pull, now.timestamp(), is_pushed=task.is_pushed)
        if found and (is_held or pull.status.state == "merged"):
            text, holds_up = f"{pull.name} {found[1]} · {task.title}", _holds_up(snapshot, task)
            yield Need(found[0], task.id, text, task=task.id, holds_up=holds_up)


def _of_failed_workers(snapshot: Snapshot) -> Iterator[Need]:
    for key, session in snapshot.sessions.items():
        dismissed = clock.iso(session.dismissed_at) if session.dismissed_at else ""
        for failure in failures.of(session):
            task = snapshot.board.tasks.get(failure.task_id)
            if task and not task.closed and failure.at > dismissed:
                cause = shorten(flat(failure.reason), 300)
                text = f"{session.name} failed on {task.title}: {cause}"
                yield Need("worker_failed", f"{key} {task.id}", text, None, key, task.id)


def _of_failed_launches(snapshot: Snapshot) -> Iterator[Need]:
    """Yields each task of which the last thing known is that its agent failed to start."""
    seen = set()
    for entry in snapshot.recent:
        task = snapshot.board.tasks.get(entry.task or "")
        if task and task.id not in seen:
            seen.add(task.id)
            if entry.event == "dispatch.failed" and not task.closed:
                text = f"{shorten(flat(entry.desc), 300)} · {task.title}"
                yield Need("launch_failed", task.id, text, task=task.id, since=entry.ts.timestamp())


def _of_tasks_handed_back(snapshot: Snapshot) -> Iterator[Need]:
    for task in snapshot.board.handed_back:
        text = f"{task.handed_back_by} handed it back unfinished"
        if task.comments:
            text += f": {shorten(flat(task.comments[-1].text), 200)}"
        since, holds_up = max(status_since(task), 0), _holds_up(snapshot, task)
        text = f"{text} · {task.title}"
        yield Need("handed_back", task.id, text, task=task.id, since=since, holds_up=holds_up)


def _holds_up(snapshot: Snapshot, task: Task | None) -> int:
    if task is None:
        return 0
    freed = (branch for branch in graph.frees(snapshot.board, task) if not branch.repeat)
    return len(list(islice(freed, _MOST_COUNTED)))


def _of_proposals(snapshot: Snapshot) -> Iterator[Need]:
    if not snapshot.inbox:
        return
    from oa_tui.core.workers.proposals import freshness

    board = snapshot.board
    for proposal in snapshot.inbox.values():
        outdated = " (outdated)" if freshness.why_outdated(board, proposal) else ""
        task = board.tasks.get(proposal.task_id)
        title = task.title if task else proposal.task_id
        text = f"{proposal.worker or 'Someone'} proposes a {proposal.gist}{outdated}: {title}"
        if line := proposal.summary_line:
            text += f" · {line}"
        since = proposal.created_at.timestamp()
        yield Need("proposal", proposal.id, text, None, proposal.session, proposal.task_id, since)


def _of_auto_approval(snapshot: Snapshot) -> Iterator[Need]:
    """Yields a change to autoApprove once it matters. No key would ever ask about that one."""
    written = snapshot.written_config
    unagreed = set(written.auto_approve) - set(snapshot.config.auto_approve)
    if any(proposal.capability in unagreed for proposal in snapshot.inbox.values()):
        if any(agreements.read(snapshot.project).waiting(written, ["autoApprove"])):
            names = one_line(some(sorted(unagreed)))
            yield Need("unagreed_setting", "autoApprove", f"autoApprove would let through: {names}")


def _of_blocked_tasks(snapshot: Snapshot) -> Iterator[Need]:
    """Yields each task that an agent held, marked blocked, and then stopped."""
    for task in snapshot.board.blocked_in_a_session:
        session = snapshot.sessions.get(task.session or "")
        if session is None or session.state in ("working", "waiting"):
            continue
        since = status_since(task)
        # A person who blocked it, or has touched it since, needs no telling.
        seen = [entry.ts for entry in snapshot.recent if entry.person and entry.task == task.id]
        if any(moment and moment.timestamp() >= since for moment in (*seen, session.dismissed_at)):
            continue
        cause = task.said_when_blocked or session.summary.message or "it gave no reason"
        text = f"{session.name} is blocked: {shorten(one_line(cause), 200)} · {task.title}"
        yield Need("blocked", task.id, text, None, session.session_id, task.id, max(since, 0))


def _of_claims(snapshot: Snapshot, now: datetime, minutes: float | None) -> Iterator[Need]:
    for task_id, seconds in stale.silences(snapshot, now, minutes).items():
        task = snapshot.board.tasks[task_id]
        text = f"{stale.describe(snapshot, task, seconds)}: {task.title}"
        yield Need("stale_claim", task_id, text[:1].upper() + text[1:], None, task.session, task_id)


def _of_open_steps(snapshot: Snapshot, now: datetime) -> Iterator[Need]:
    cutoff = now.timestamp() - OPEN_STEPS_LIFE
    for task in takewhile(lambda t: clock.seconds(t.finished_at) > cutoff, snapshot.board.closed):
        if steps := open_steps(snapshot, task):
            named = some([f'"{shorten(one_line(step))}"' for step in steps], 2)
            text = f"{task.title} was closed with {count(len(steps), 'step')} open: {named}"
            yield Need("open_steps", task.id, text, None, task.session, task.id)


def open_steps(snapshot: Snapshot, task: Task) -> list[str]:
    """Returns the steps of a closed task that someone may still want done.

    Those that its holder has ticked off since are left out. So are a review's requests, as only a
    person closes reviewed work, and all the steps of work that they dropped.
    """
    if task.wont_do or not (steps := items.unfinished(task.steps)):
        return []
    session = snapshot.sessions.get(task.session or "")
    ticked = {todo.content for todo in session.todos if todo.finished} if session else set()
    left = (step["content"] for step in steps if step["content"] not in ticked)
    return [step for step in left if not sentback.is_request(task, step)]


def of_problem(problem: Problem) -> Need:
    about_a_file = problem.task_id is None or problem.line is not None
    text = str(problem) if about_a_file else problem.message
    place = problem.file.removeprefix(findings.SESSION)
    if problem.line:
        place += f":{problem.line}"
    return Need(problem.kind, problem.task_id or place, text, problem, task=problem.task_id)
