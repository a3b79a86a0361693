"""Accepts reviewed work: merges it, tests the result, tidies up and closes the task.

The task closes last. So after a kill it still waits for review, and accepting it again carries on.
"""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from oa_tui.core import clock, person
from oa_tui.core.commands import milestones
from oa_tui.core.confinement import trust
from oa_tui.core.draft import Draft
from oa_tui.core.errors import OaError, invalid
from oa_tui.core.git import lent, submodules, worktreestate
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
from oa_tui.core.text import shorten, some
from oa_tui.core.work import editable, integration, scripts
from oa_tui.core.work.integration import Landing
from oa_tui.core.work.worktree import TaskWorktree
from oa_tui.core.workflows.branches import commit_message

_BOARD_CHANGED = "Take your changes under .openagents/ out of the branch, as they cannot be merged."
_UNCHANGED = "Nothing was changed. Send it back, and the agent is told why."


class Accepted(NamedTuple):
    task: Task
    kept: str | None = None
    """What was not tidied away, and why."""


class _TriedError(Exception):
    """Stops a merge that was made only to be tested."""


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
    if proposal and (proposal.task_id, proposal.capability) != (task_id, "execute"):
        proposal = None
    work = works.of_task(snapshot, store.board().task(task_id), proposal)
    if work.proposal:
        _require_version(work, work.proposal.id, shown)
        if not unseen:
            _require_all_drawn(
                store, work, changes.locate(store.project, snapshot.config, work, notes.Notes())
            )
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
        if not unseen and not change.is_merged:
            _require_all_drawn(store, work, change)
        trust.require(store, "accept")
        merged = _merge(store, work, task, change, message or commit_message(task, work.result))
        kept = tidying.tidy(store, task, worktree, merged)
        closed = store.apply(_close, task, merged)
    notes.remove(project, work.key)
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
    repo = changes.repo_of(store.project, change)
    if change.is_merged or not repo.changed_paths(change.base, change.state.tree):
        raise invalid("There is nothing to merge, and so nothing to test.", "Read the result.")

    def stop(_onto: str, _new: str) -> None:
        raise _TriedError

    commit = worktreestate.on_base(repo, change.base, change.state.tree)
    message = commit_message(work.task, work.result) if work.task else work.title
    try:
        _land(store, work, change, Landing(commit, change.target, message, True, announce=stop))
    except _TriedError:
        pass
    except OaError as error:
        if error.check not in ("merge", "tests", "hooks"):
            raise
    trial = notes.load(store.project, work.key).trial
    if trial is None or trial.version != change.version:
        raise invalid("It was merged meanwhile, so there is nothing to test.", "Open it again.")
    return trial


def _located(store: Store, work: Work) -> Change:
    config, kept = store.reader.config(), notes.load(store.project, work.key)
    if (change := changes.locate(store.project, config, work, kept)) is None:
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


def _require_all_drawn(store: Store, work: Work, change: Change | None) -> None:
    files = changes.files(store.project, work, change)
    if names := changes.unseen(store.project, change, files):
        raise OaError(
            "conflict",
            f"A review cannot draw all of {some(names)}. Nothing was merged.",
            "Look at that yourself, then accept with --unseen.",
            task_id=work.key,
            check="unseen",
            files=names,
        )


def _merge(store: Store, work: Work, task: Task, change: Change, message: str) -> Span:
    """Lands the work on its target. Returns the commit, and where it began."""
    project, repo, state = store.project, changes.repo_of(store.project, change), change.state
    if change.is_merged:
        integration.clear_up(project)
        return notes.load(project, work.key).accepted or Span(base=change.base, end=state.head)
    if change.top:
        repo.require_nothing_under_way()
        submodules.require_committed(repo)
        submodules.require_at_home(repo, Repo(project.root), change.base, state.tree)
    if change.keeps_commits:
        if change.top:
            state = state._replace(head=lent.history_without(repo, change.base, state.head))
        commit = worktreestate.as_commit(repo, state, message)
        message = f"Merge {commit_message(task, None)}"
    else:
        commit = worktreestate.on_base(repo, change.base, state.tree)
    reviewed = Span(base=change.base, end=commit)
    merged = reviewed.model_copy(update={"copied_head": change.state.head})
    if not repo.changed_paths(change.base, state.tree) and not change.keeps_commits:
        return merged.model_copy(update={"end": change.base})

    def announce(onto: str, new: str) -> None:
        nonlocal merged
        store.dry_run(_close, task, None)  # It may have changed while the tests ran.
        if not change.keeps_commits:
            merged = merged.model_copy(update={"base": onto, "end": new, "reviewed": reviewed})
        notes.update(project, work.key, accepted=merged)

    push = store.reader.config().allow_push
    landing = Landing(commit, change.target, message, not change.keeps_commits, push=push)
    _land(store, work, change, replace(landing, announce=announce))
    return merged


def _land(store: Store, work: Work, change: Change, landing: Landing) -> None:
    """Lands with the project's set-up and tests, and notes the outcome."""
    project, config = store.project, store.reader.config()

    def note(**fields: object) -> None:
        trial = Trial.model_validate({"version": change.version, **fields})
        notes.update(project, work.key, trial=trial)

    @cache
    def set_up(top: Path) -> None:
        scripts.set_up(project, config, Repo(top, NO_HOOKS))

    def test(top: Path) -> None:
        runs: list[TestRun] = []
        if config.test_commands:
            editable.require_testable(project.root, os.environ)
            set_up(top)
        for command in config.test_commands:
            runs.append(TestRun(**scripts.run(project, config, top, command)._asdict()))
            if not runs[-1].passed:
                failed = f"`{shorten(command, 200)}` fails once this is merged into "
                problem = f"{failed}{change.target}:\n{scripts.last_lines(runs[-1].output)}"
                note(outcome="failed", problem=problem, tests=runs)
                raise OaError("test_failed", problem, _UNCHANGED, task_id=work.key, check="tests")
        note(outcome="passed", tests=runs)

    try:
        integration.land(project, replace(landing, set_up=set_up, check=test, warn=store.warn))
    except OaError as error:
        if error.check == "board_would_change":
            note(outcome="failed", problem=_BOARD_CHANGED)
            reason = "The work changes .openagents/, which a merge may not."
            raise OaError("conflict", reason, _UNCHANGED, task_id=work.key, check="merge") from None
        if error.check == "hooks":
            run = TestRun(command="the commit hooks", passed=False, output=error.reason)
            note(outcome="failed", problem=error.reason, tests=[run])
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
    result = task.handed_in or None
    if merged is None or merged.base == merged.end:
        return milestones.finish(draft, task.id, result)
    draft.set(task.id, {"startCommit": merged.base})
    return milestones.finish(draft, task.id, result, commits=[merged.end])
