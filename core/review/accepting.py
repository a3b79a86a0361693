"""Accepts the work that was shown: lands it, tidies up and closes the task."""

from dataclasses import replace
from typing import NamedTuple

from oa_tui.core.base.errors import conflict, invalid
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import reading, sendback, tidying
from oa_tui.core.review import work as works
from oa_tui.core.review.steps import account
from oa_tui.core.review.work import Work
from oa_tui.core.sessions import activity, items
from oa_tui.core.store import person
from oa_tui.core.store.commands import milestones, tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import changes, landing, notes, trust
from oa_tui.core.work.branches import commit_message
from oa_tui.core.work.changes import Change
from oa_tui.core.work.landing import Landing
from oa_tui.core.work.notes import Span, Trial
from oa_tui.core.work.pulls import opening, record, replies, standing
from oa_tui.core.work.pulls.opening import Wish
from oa_tui.core.work.pulls.record import PullRequest
from oa_tui.core.work.pulls.wording import Opening, Told
from oa_tui.core.work.worktree import TaskWorktree
from oa_tui.core.workers.proposals import decisions, integrating


class Accepted(NamedTuple):
    task: Task
    kept: str | None = None
    """What was not tidied away, and why."""
    pull: PullRequest | None = None
    """The pull request in which the work now waits, if it has not landed."""


def accept(
    store: Store,
    task_id: str,
    shown: str | None,
    *,
    unseen: bool = False,
    message: str | None = None,
    wish: Wish | None = None,
) -> Accepted:
    """Accepts the version that was shown, or with None whatever is there.

    `unseen` says that the person knows of what the page does not draw.
    """
    person.require(store.reader, store.actor, "accept work")
    snapshot, wish = take_snapshot(store.reader), wish or Wish()
    proposal = snapshot.inbox.get(shown or "")
    if proposal and not (proposal.task_id == task_id and works.is_work(proposal)):
        proposal = None
    work = works.of_task(snapshot, store.board().task(task_id), proposal)
    if work.proposal:
        _require_version(work, work.proposal.id, shown)
        decisions.approve(store, work.proposal.id, unseen=unseen, message=message, wish=wish)
        notes.remove(store.project, work.key)
        task = store.board().task(task_id)
        return Accepted(
            task, None, record.of_task(store.project, task_id) if task.is_pushed else None
        )
    worktree = TaskWorktree(store.project, task_id, store.reader.config().default_branch)
    with worktree.locked():
        task = store.board().task(task_id)

        def check_rules() -> None:
            store.dry_run(_close, task, None)

        check_rules()
        require_at_rest(store, work)
        change = _located(store, work)
        _require_version(work, change.version, shown)
        if not unseen:
            landing.require_all_drawn(store, task_id, change)
        if pushed := integrating.in_pull_request(store, task):
            config = integrating.require_consent(store, pushed)
            worker = integrating.tester(store.project, task, pushed)
        else:
            config, worker = trust.require(store, "accept"), None
        this_round = account.since_last_round(store.project, work, change)
        has_news = this_round is None or bool(this_round)
        usual = commit_message(task, work.result)
        plan = Landing(task_id, change, config, message or usual, worker, check_rules)
        if opening.is_the_way(store.project, config, task_id, wish):
            result = str(task.review.get("result") or "")
            told = Opening(task, result, wish.as_draft, pushed.id if pushed else None)
            told = _with_its_story(store, told, work, change)
            outcome = opening.run(store, replace(plan, message=message or told.message), told)
        else:
            outcome = landing.land(store, plan)
        if isinstance(outcome, Span):
            return close_as_landed(store, task, worktree, outcome, has_news=has_news)
        return _leave_in_its_pull_request(store, task, outcome, has_news=has_news)


def _with_its_story(store: Store, told: Opening, work: Work, change: Change) -> Opening:
    found = account.of_work(store.project, work, change, changes.files(store.project, change))
    steps = []
    for part in found.story.parts if found.story else ():
        facts = ", ".join(filter(None, [part.size, part.outcome]))
        if not part.steps:
            steps.append(Told("With no step in progress", "completed", facts))
        for number, step in enumerate(part.steps):
            steps.append(Told(step.content, step.status, "with the above" if number else facts))
    return told._replace(steps=steps, flags=[flag.fact for flag in found.flags])


def close_as_landed(
    store: Store, task: Task, worktree: TaskWorktree, merged: Span, *, has_news: bool = False
) -> Accepted:
    """Tidies up after work that has landed, and closes its task. The caller holds its lock.

    With `has_news`, the person has accepted a change that came after what reviews asked for.
    """
    store.dry_run(_close, task, None)
    kept = tidying.tidy(store, task, worktree, merged)
    closed = store.apply(_close, task, merged, has_news)
    notes.remove(store.project, task.id)
    opening.let_go(store.project, task.id)
    return Accepted(closed, kept)


def _leave_in_its_pull_request(
    store: Store, seen: Task, pull: PullRequest, *, has_news: bool
) -> Accepted:
    def command(draft: Draft) -> Task:
        task = _still_in_review(draft, seen)
        if has_news:
            sendback.settle_requests(draft, task, "completed")
        return opening.note_on_task(draft, pull)

    task = store.apply(command)
    replies.answer_threads(store, pull)
    return Accepted(task, None, pull)


def try_out(store: Store, work: Work) -> Trial:
    """Tests the work as it would be once merged."""
    remedy = "See `testCommands` in project.json, and `oa trust`."
    # Trying a worker's would run the person's hooks and tests on it, outside its sandbox.
    if work.proposal or (work.task and integrating.in_pull_request(store, work.task)):
        raise invalid("A worker's tests run in its sandbox.", remedy, check="no_tests")
    config = trust.require(store, "tests")
    change = _located(store, work)
    if not config.test_commands:
        raise invalid("No tests are set and agreed to.", remedy, check="no_tests")
    message = commit_message(work.task, work.result) if work.task else work.title
    return landing.try_out(store, Landing(work.key, change, config, message))


def _located(store: Store, work: Work) -> Change:
    config, kept = store.reader.config(), notes.load(store.project, work.key)
    change = reading.locate(store.project, config, work, kept)
    assert change is not None  # Only a proposal can lack one.
    return change


def require_at_rest(store: Store, work: Work) -> None:
    """Refuses if the agent was given more to do after it handed in. Accepting would end it."""
    session, task = work.session, work.task
    if session is None or task is None:
        return
    handed_in = fieldtimes.status_since(task)
    is_busy = session.state in ("working", "waiting") and not session.is_at_its_prompt
    recent = activity.timeline(activity.path_of(store.project, session.session_id), 1000)
    if is_busy and any(seen.kind == "prompt" and seen.at > handed_in for seen in recent):
        raise conflict(
            f"{work.by} has been prompted since it handed this in, and is still at work.",
            "Let it finish, or stop it in its pane. Then read the work again.",
            task_id=task.id,
            check="agent_at_work",
        )


def _require_version(work: Work, version: str, shown: str | None) -> None:
    if shown is not None and shown != version:
        raise conflict(
            f"The work on {work.title!r} has changed since it was shown. Nothing was merged.",
            "Read it again, then accept.",
            task_id=work.key,
            check="outdated",
        )


def _still_in_review(draft: Draft, seen: Task) -> Task:
    task = draft.task(seen.id)
    if not task.in_review or task.review.get("round") != seen.review.get("round"):
        state = "in progress" if task.status == "in_progress" else task.status
        raise invalid(
            f"{task.label} is {state}, so there is no finished work to accept.",
            "`oa review` lists what waits.",
            task_id=task.id,
            check="not_in_review",
        )
    return task


def _close(draft: Draft, seen: Task, merged: Span | None, has_news: bool = False) -> Task:
    task = _still_in_review(draft, seen)
    sendback.settle_requests(draft, task, "completed" if has_news else "cancelled")
    if items.unfinished(draft.task(task.id).steps):  # The review showed them, so none is a need.
        tasks.drop_steps(draft, task.id)
    if merged and task.pull_request and (pull := record.load(draft.project).get(task.id)):
        draft.set(task.id, {"pullRequest": standing.for_the_board(pull)})
    commits = landing.note_landed(draft, task.id, merged)
    return milestones.finish(draft, task.id, task.handed_in or None, commits=commits)
