"""Lands reviewed work, whoever did it: the gate, the commit, the hooks, the tests and the merge.

The caller holds the task's lock, and closes the task afterwards. So after a kill the task is still
open, and landing it again carries on.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.base.text import some
from oa_tui.core.git import setupfiles, worktreestate
from oa_tui.core.git.repo import Repo
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.work import changes, editable, integration, notes, target
from oa_tui.core.work.changes import Change
from oa_tui.core.work.integration import Merge
from oa_tui.core.work.manifests.model import Manifest
from oa_tui.core.work.notes import Span, TestRun, Trial
from oa_tui.core.work.running import CommandRunner

_BOARD_CHANGED = "Take your changes under .openagents/ out of the branch, as they cannot be merged."
_UNCHANGED = "Nothing was changed. Send it back, and whoever did the work is told why."
_THE_WORKS_FAULT = ("merge", "tests", "hooks", "board_would_change")


@dataclass(frozen=True)
class Landing:
    key: str
    """The task's id, or whatever else names the review."""
    change: Change
    config: ProjectConfig
    """The settings, as the person has agreed to them."""
    message: str
    worker: Manifest | None = None
    """Whose limits and sandbox the set-up and the tests run in."""
    check_rules: Callable[[], object] = lambda: None
    """Raises if the task could not be closed. It may change while the tests run."""


class _TriedError(Exception):
    """Stops a merge that was made only to be tested."""


def require_all_drawn(store: Store, key: str, change: Change) -> None:
    """Refuses work of which a review cannot draw every part."""
    if change.is_merged:
        return
    if names := changes.unseen(store.project, change, changes.files(store.project, change)):
        raise conflict(
            f"A review cannot draw all of {some(names)}. Nothing was merged.",
            "Look at that yourself. Then accept on the review page, or add --unseen.",
            task_id=key,
            check="unseen",
            files=names,
        )


def land(store: Store, landing: Landing) -> Span:
    """Lands the work on its target. Returns the commit, and where it began."""
    merge, merged = planned(store, landing)
    if merge is None:
        return merged
    reviewed = Span(base=merged.base, end=merged.end)

    def announce(onto: str, new: str) -> None:
        nonlocal merged
        landing.check_rules()
        if merge.as_one_commit:
            merged = merged.model_copy(update={"base": onto, "end": new, "reviewed": reviewed})
        notes.update(store.project, landing.key, accepted=merged)

    pushing = replace(merge, announce=announce, push=landing.config.allow_push)
    with tested(store, landing, pushing) as with_tests:
        integration.run(store.project, with_tests)
    return merged


def planned(store: Store, landing: Landing) -> tuple[Merge | None, Span]:
    """Returns the merge that would land the work, if it needs one, and where the work lies."""
    project, change = store.project, landing.change
    repo, state = changes.repo_of(project, change), change.state
    if change.is_merged:
        integration.clear_up(project)
        accepted = notes.load(project, landing.key).accepted
        return None, accepted or Span(base=change.base, end=state.head)
    changes.require_whole(project, change)
    commit, message = _commit_to_merge(repo, landing)
    if not repo.changed_paths(change.base, state.tree) and not change.keeps_commits:
        return None, Span(base=change.base, end=change.base, copied_head=state.head)
    merge = Merge(commit, change.target, message, as_one_commit=not change.keeps_commits)
    return merge, Span(base=change.base, end=commit, copied_head=state.head)


def _commit_to_merge(repo: Repo, landing: Landing) -> tuple[str, str]:
    """Returns a commit that holds the work, and the message of the one that lands it."""
    change, state = landing.change, landing.change.state
    if not change.keeps_commits:
        return worktreestate.on_base(repo, change.base, state.tree), landing.message
    if change.top:
        state = state._replace(head=setupfiles.history_without(repo, change.base, state.head))
    return worktreestate.as_commit(repo, state, landing.message), f"Merge {landing.message}"


def note_landed(draft: Draft, task_id: str, merged: Span | None) -> list[str]:
    """Lets a task be closed as merged. Returns the commits to close it with."""
    draft.reviewed.add(task_id)
    draft.tags["merged"] = True
    if merged is None or merged.base == merged.end:
        return []
    draft.set(task_id, {"startCommit": merged.base})
    return [merged.end]


def try_out(store: Store, landing: Landing) -> Trial:
    """Merges the work in a worktree of ours, tests the result, and lands nothing."""
    change = landing.change
    repo = changes.repo_of(store.project, change)
    if change.is_merged or not repo.changed_paths(change.base, change.state.tree):
        raise invalid("There is nothing to merge, and so nothing to test.", "Read the result.")

    def stop(_onto: str, _new: str) -> None:
        raise _TriedError

    commit = worktreestate.on_base(repo, change.base, change.state.tree)
    merge = Merge(commit, change.target, landing.message, as_one_commit=True, announce=stop)
    if landing.config.lands_by_pull_request:
        merge = replace(merge, onto=target.newest(store.project, repo, change.target).tip)
    try:
        with tested(store, landing, merge) as with_tests:
            integration.run(store.project, with_tests)
    except _TriedError:
        pass
    except OaError as error:
        if error.check not in _THE_WORKS_FAULT:
            raise
    trial = notes.load(store.project, landing.key).trial
    if trial is None or trial.version != change.version:
        raise invalid("It was merged meanwhile, so there is nothing to test.", "Open it again.")
    return trial


@contextmanager
def tested(store: Store, landing: Landing, merge: Merge) -> Iterator[Merge]:
    """Yields a merge with the project's set-up and tests, and notes its outcome for the review."""
    project = store.project

    def note(outcome: str, problem: str = "", *tests: TestRun, against: str = "") -> None:
        fields = {"version": landing.change.version, "outcome": outcome, "problem": problem}
        trial = Trial.model_validate(fields | {"tests": tests, "against": against})
        notes.update(project, landing.key, trial=trial)

    def commands_in(top: Path) -> CommandRunner:
        return CommandRunner(project, landing.config, top, landing.worker)

    @cache
    def set_up(top: Path) -> None:
        commands_in(top).set_up()
        editable.redirect_linked_modules(project.root, top)

    def test(top: Path) -> None:
        commands, runs = commands_in(top), []
        if commands.test_commands:
            if not (landing.worker and landing.worker.limits.sandbox):
                editable.require_testable(project.root, os.environ)
            set_up(top)
            runs = commands.test("the merged result", _UNCHANGED)
        note(
            "passed", "", *(TestRun(command=r.command, passed=True, output=r.output) for r in runs)
        )

    try:
        yield replace(merge, set_up=set_up, check=test, warn=store.warn)
    except OaError as error:
        error.task_id, details = landing.key, error.details
        if details.get("operation") == "test":  # It ran out of time.
            error.check = "tests"
        if error.check == "tests":
            run = TestRun(command=details["command"], passed=False, output=details["output"])
            note("failed", error.reason, run)
        elif error.check == "hooks":
            run = TestRun(command="the commit hooks", passed=False, output=error.reason)
            note("failed", error.reason, run)
        elif error.check == "board_would_change":
            note("failed", _BOARD_CHANGED)
        elif error.check == "merge":
            note("conflict", error.reason, against=details.get("branch", ""))
        raise
