"""Accepts the work that was shown: lands it, tidies up and closes the task."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.git import worktreestate
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import reading, sendback
from oa_tui.core.review import work as works
from oa_tui.core.review.work import Work
from oa_tui.core.sessions import activity, launches
from oa_tui.core.store import person
from oa_tui.core.store.commands import milestones
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks import fieldtimes
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import keeping, landing, notes, removing, trust
from oa_tui.core.work.branches import commit_message
from oa_tui.core.work.changes import Change
from oa_tui.core.work.landing import Landing
from oa_tui.core.work.notes import Span, Trial
from oa_tui.core.work.worktree import TaskWorktree
from oa_tui.core.workers.proposals import decisions

_TIME_TO_QUIT = 10.0


class Accepted(NamedTuple):
    task: Task
    kept: str | None = None
    """What was not tidied away, and why."""


def accept(
    store: Store,
    task_id: str,
    shown: str | None,
    *,
    unseen: bool = False,
    message: str | None = None,
) -> Accepted:
    """Accepts the version that was shown, or with None whatever is there.

    `unseen` says that the person knows of what the page does not draw.
    """
    person.require(store.reader, store.actor, "accept work")
    snapshot = take_snapshot(store.reader)
    proposal = snapshot.inbox.get(shown or "")
    if proposal and not (proposal.task_id == task_id and works.is_work(proposal)):
        proposal = None
    work = works.of_task(snapshot, store.board().task(task_id), proposal)
    if work.proposal:
        _require_version(work, work.proposal.id, shown)
        decisions.approve(store, work.proposal.id, unseen=unseen, message=message)
        notes.remove(store.project, work.key)
        return Accepted(store.board().task(task_id))
    worktree = TaskWorktree(store.project, task_id, store.reader.config().default_branch)
    with worktree.locked():
        task = store.board().task(task_id)
        check_rules = partial(store.dry_run, _close, task, None)
        check_rules()
        _require_at_rest(store, work)
        change = _located(store, work)
        _require_version(work, change.version, shown)
        if not unseen:
            landing.require_all_drawn(store, task_id, change)
        config = trust.require(store, "accept")
        message = message or commit_message(task, work.result)
        merged = landing.land(store, Landing(task_id, change, config, message, None, check_rules))
        kept = _tidy(store, task, worktree, merged)
        closed = store.apply(_close, task, merged)
    notes.remove(store.project, work.key)
    return Accepted(closed, kept)


def try_out(store: Store, work: Work) -> Trial:
    """Tests the work as it would be once merged."""
    remedy = "See `testCommands` in project.json, and `oa trust`."
    if work.proposal:  # Trying it would run the person's hooks on work that is not accepted.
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


def _require_at_rest(store: Store, work: Work) -> None:
    """Refuses if the agent was given more to do after it handed in. Accepting would end it."""
    session, task = work.session, work.task
    if session is None or task is None:
        return
    handed_in = fieldtimes.status_since(task)
    is_busy = session.state in ("working", "waiting") and not session.is_at_its_prompt
    recent = activity.timeline(activity.path_of(store.project, session.session_id), 1000)
    if is_busy and any(seen.kind == "prompt" and seen.at > handed_in for seen in recent):
        raise OaError(
            "conflict",
            f"{work.by} has been prompted since it handed this in, and is still at work.",
            "Let it finish, or stop it in its pane. Then read the work again.",
            task_id=task.id,
            check="agent_at_work",
        )


def _require_version(work: Work, version: str, shown: str | None) -> None:
    if shown is not None and shown != version:
        raise OaError(
            "conflict",
            f"The work on {work.title!r} has changed since it was shown. Nothing was merged.",
            "Read it again, then accept.",
            task_id=work.key,
            check="outdated",
        )


def _close(draft: Draft, seen: Task, merged: Span | None) -> Task:
    task = draft.task(seen.id)
    if not task.in_review or task.review.get("round") != seen.review.get("round"):
        state = "in progress" if task.status == "in_progress" else task.status
        raise invalid(
            f"{task.label} is {state}, so there is no finished work to accept.",
            "`oa review` lists what waits.",
            task_id=task.id,
            check="not_in_review",
        )
    sendback.tick_off(draft, task)
    commits = landing.note_landed(draft, task.id, merged)
    return milestones.finish(draft, task.id, task.handed_in or None, commits=commits)


def _tidy(store: Store, task: Task, worktree: TaskWorktree, merged: Span) -> str | None:
    """Closes a merged task's window, and removes its worktree and branch if they hold no more.

    Returns what had to be kept, and why. The merge stands whatever happens here.
    """
    try:
        keeping.expire(worktree.home)
        kept = _close_and_remove(store, task, worktree, merged)
        files = keeping.where_files_are(worktree.home, task.id)
        return " ".join(filter(None, [kept, files])) or None
    except OaError as error:
        return f"It was not all tidied away. {error.reason}"


def _close_and_remove(store: Store, task: Task, worktree: TaskWorktree, merged: Span) -> str | None:
    snapshot, top = take_snapshot(store.reader), worktree.find()
    work = merged.reviewed or merged
    tree = worktree.home.run("rev-parse", f"{work.end}^{{tree}}")
    there = [s for s in snapshot.sessions.values() if top and s.worktree == str(top)]
    agents = [t for s in there if s.summary.place.is_certain for t in s.summary.place.processes]
    if any(other.session == task.session for other in snapshot.board.in_progress):
        return f"{task.assignee} has taken up another task, so its window and worktree are kept."
    if top and worktree.state(top, work.base).tree != tree:
        return f"{top} is kept, with its window: it has changes that are not merged."
    if running := tickets.last_running(store.project, task.id):
        agents.append(running.agent)
        pane, window = HOST.pane_at(running.pane), processes.of_token(running.supervisor)
        if pane and window:
            with suppress(OaError):  # Someone has just closed it.
                pane.close_if_running(window.pid)
            processes.wait_for_the_end_of(agents, _TIME_TO_QUIT)
    is_in_use = any(map(processes.is_alive, agents))
    if not is_in_use:
        tickets.forget_running(store.project, task.id)
    if (session := snapshot.session_of(task)) and session.launched_at and not is_in_use:
        launches.forget(store.project, session.session_id)
    if top and (is_in_use or top != worktree.own.resolve()):
        _catch_up(task, worktree, top, merged, tree)
        return f"{top} stays on {worktree.branch}, as it is in use."
    return removing.remove(worktree, tree, work.base, merged.copied_head)


def _catch_up(task: Task, worktree: TaskWorktree, top: Path, merged: Span, tree: str) -> None:
    """Commits the work that has landed, in a checkout that stays. No file is touched."""
    repo, state = worktree.repo_at(top), worktree.state(top, (merged.reviewed or merged).base)
    began_at = (merged.copied_head, repo.ask("rev-parse", f"{merged.end}^"))
    if state.tree != tree or state.head not in began_at:
        return
    commit = merged.end
    if repo.run("rev-parse", f"{commit}^{{tree}}") != tree:  # The target had moved on.
        commit = worktreestate.as_commit(repo, state, commit_message(task, None))
    elif not repo.is_ancestor(state.head, commit):
        keeping.keep_commits(worktree.home, task.id, state.head)
    repo.run("read-tree", commit)
    repo.run("update-ref", "HEAD", commit, state.head)
