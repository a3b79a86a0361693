"""Accepts reviewed work: merges it, tests the result, tidies up and closes the task.

The task closes last. So after a kill it still waits for review, and accepting it again carries on.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from oa_tui.core import clock, person
from oa_tui.core.commands import milestones
from oa_tui.core.confinement import trust
from oa_tui.core.dispatch import scripts
from oa_tui.core.dispatch.worktree import TaskWorktree
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.git import integration, lent, pushing, submodules, worktreestate
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.models import fieldtimes
from oa_tui.core.models.task import Task
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.proposals import decisions
from oa_tui.core.review import changes, notes, tidying
from oa_tui.core.review import work as works
from oa_tui.core.review.changes import Change
from oa_tui.core.review.notes import Span, TestRun, Trial
from oa_tui.core.review.work import Work
from oa_tui.core.sessions import activity
from oa_tui.core.store import Store
from oa_tui.core.text import shorten
from oa_tui.core.workflows.branches import commit_message

_BOARD_CHANGED = "Take your changes under .openagents/ out of the branch, as they cannot be merged."
_UNCHANGED = "Nothing was changed. Send it back, and the agent is told why."


class Accepted(NamedTuple):
    task: Task
    kept: str | None = None
    """What was not tidied away, and why."""


class _TriedError(Exception):
    """Stops a merge that was made only to be tested."""


def accept(store: Store, task_id: str, shown: str | None) -> Accepted:
    """Accepts the version that was shown, or with None whatever is there."""
    person.require(store.reader, store.actor, "accept work")
    snapshot = take_snapshot(store.reader)
    proposal = snapshot.inbox.get(shown or "")
    if proposal and (proposal.task_id, proposal.capability) != (task_id, "execute"):
        proposal = None
    work = works.of_task(snapshot, store.board().task(task_id), proposal)
    if work.proposal:
        _require_version(work, work.proposal.id, shown)
        decisions.approve(store, work.proposal.id)
        notes.remove(store.project, work.key)
        return Accepted(store.board().task(task_id))
    project, config = store.project, store.reader.config()
    worktree = TaskWorktree(project, task_id, config.default_branch)
    with worktree.locked():
        task = store.board().task(task_id)
        store.dry_run(_close, task, None)
        _require_at_rest(store, work)
        change = _located(store, work)
        _require_version(work, change.version, shown)
        config = trust.require(store, "accept")
        merged = _merge(store, work, task, change)
        kept = tidying.tidy(store, task, worktree, merged)
        closed = store.apply(_close, task, merged)
    notes.remove(project, work.key)
    if config.allow_push and (trouble := pushing.push(project, config.default_branch)):
        store.warn(trouble)
    return Accepted(closed, kept)


def try_out(store: Store, work: Work) -> Trial:
    """Merges the work in a worktree of ours, tests the result, and lands nothing."""
    config = store.reader.config() if work.proposal else trust.require(store, "tests")
    change = _located(store, work)
    if work.proposal or not config.test_commands:
        reason = (
            "A worker's tests run in its sandbox."
            if work.proposal
            else "No tests are set and agreed to."
        )
        raise invalid(
            reason, "See `testCommands` in project.json, and `oa trust`.", check="no_tests"
        )
    commit = changes.trial_commit(changes.repo_of(store.project, change), change.state)
    if changes.repo_of(store.project, change).is_ancestor(commit, change.base) or change.is_merged:
        raise invalid("There is nothing to merge, and so nothing to test.", "Read the result.")

    def stop() -> None:
        raise _TriedError

    try:
        _merge_and_test(store, work, change, commit, "Trial", stop)
    except _TriedError:
        pass
    except OaError as error:
        if error.check not in ("merge", "tests"):
            raise
    trial = notes.load(store.project, work.key).trial
    if trial is None or trial.version != change.version:
        raise invalid("It was merged meanwhile, so there is nothing to test.", "Open it again.")
    return trial


def _located(store: Store, work: Work) -> Change:
    branch, kept = store.reader.config().default_branch, notes.load(store.project, work.key)
    if (change := changes.locate(store.project, branch, work, kept)) is None:
        raise invalid("The worker named no commit.", "Have it propose its work again.")
    return change


def _require_at_rest(store: Store, work: Work) -> None:
    """Refuses if the agent was given more to do after it handed in. Accepting would end it."""
    session, task = work.session, work.task
    if session is None or task is None or session.state == "ended":
        return
    handed_in = clock.seconds(fieldtimes.of_task(task).get("status") or task.updated_at)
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


def _merge(store: Store, work: Work, task: Task, change: Change) -> Span:
    """Lands the work on the default branch. Returns the commit, and where it began."""
    message = f"Merge {commit_message(task, None)}"
    if change.is_merged:
        # This merges nothing. It clears up after a merge that was killed just as it landed.
        branch = store.reader.config().default_branch
        integration.merge(store.project, change.state.head, branch, message)
        return notes.load(store.project, work.key).accepted or Span(
            base=change.base, end=change.state.head
        )
    repo = changes.repo_of(store.project, change)
    state = change.state
    if change.top:
        state = state._replace(head=lent.history_without(repo, change.base, state.head))
        repo.require_nothing_under_way()
        submodules.require_committed(repo)
    commit = worktreestate.as_commit(repo, state, commit_message(task, work.result))
    merged = Span(base=change.base, end=commit)
    if state != change.state:
        merged = merged.model_copy(update={"copied_head": change.state.head})
    notes.update(store.project, work.key, accepted=merged)
    # The task may change while the tests run.
    _merge_and_test(store, work, change, commit, message, lambda: store.dry_run(_close, task, None))
    return merged


def _merge_and_test(
    store: Store, work: Work, change: Change, commit: str, message: str, then: Callable[[], object]
) -> None:
    """Merges and tests, and notes the outcome. `then` runs before the merge lands."""
    project, config = store.project, store.reader.config()

    def note(**fields: object) -> None:
        trial = Trial.model_validate({"version": change.version, **fields})
        notes.update(project, work.key, trial=trial)

    def test(top: Path) -> None:
        runs: list[TestRun] = []
        if config.test_commands:
            scripts.set_up(project, config, Repo(top, NO_HOOKS))
        for command in config.test_commands:
            runs.append(TestRun(**scripts.run(project, config, top, command)._asdict()))
            if not runs[-1].passed:
                failed = f"`{shorten(command, 200)}` fails once this is merged into "
                problem = f"{failed}{config.default_branch}:\n{scripts.last_lines(runs[-1].output)}"
                note(outcome="failed", problem=problem, tests=runs)
                raise OaError("test_failed", problem, _UNCHANGED, task_id=work.key, check="tests")
        note(outcome="passed", tests=runs)
        then()

    try:
        integration.merge(project, commit, config.default_branch, message, test)
    except OaError as error:
        if error.check == "board_would_change":
            note(outcome="failed", problem=_BOARD_CHANGED)
            reason = "The work changes .openagents/, which a merge may not."
            raise OaError("conflict", reason, _UNCHANGED, task_id=work.key, check="merge") from None
        if error.check != "merge":
            raise
        note(outcome="conflict", problem=error.reason)
        raise OaError(
            "conflict", error.reason, _UNCHANGED, task_id=work.key, check="merge"
        ) from None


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
    draft.reviewed.add(task.id)
    draft.tags["merged"] = True
    result = str(task.review.get("result") or "") or None
    if merged is None or merged.base == merged.end:
        return milestones.finish(draft, task.id, result)
    draft.set(task.id, {"startCommit": merged.base})
    return milestones.finish(draft, task.id, result, commits=[merged.end])
