"""Gathers all that a review shows of one version of the work."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import some
from oa_tui.core.git import hooks, setupfiles
from oa_tui.core.git.repo import Repo
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.project import agreements
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.review import locating
from oa_tui.core.review.work import Work
from oa_tui.core.work import changes, keeping, target
from oa_tui.core.work import notes as kept_notes
from oa_tui.core.work.changes import Change
from oa_tui.core.work.notes import Notes, TestRun, Trial
from oa_tui.core.work.patch import FileDiff
from oa_tui.core.work.worktree import TaskWorktree
from oa_tui.core.workers.proposals import integrating

_REPORTED = "as the worker reports it"


class Reading(NamedTuple):
    version: str
    """Names what is shown. A worker's proposal never changes, so its id serves."""
    change: Change | None
    files: Sequence[FileDiff]
    notes: Notes
    is_since_last_round: bool = False
    conflicts: list[str] | None = None
    """The files that conflict with the default branch. None until that is known."""
    warnings: Sequence[str] = ()
    """What the diff does not show, and a person should know before they accept."""
    unseen: Sequence[str] = ()
    """What would land although it is not drawn."""
    commits: Sequence[str] = ()
    """The commits that would land with it, if they are kept."""

    def target(self, config: ProjectConfig) -> str:
        return self.change.target if self.change else config.default_branch

    @property
    def trial(self) -> Trial | None:
        """What came of merging and testing this very version, if that was tried."""
        trial = self.notes.trial
        return trial if trial and self.change and trial.version == self.change.version else None


def read(snapshot: Snapshot, work: Work, *, since_last_round: bool = False) -> Reading:
    project = snapshot.project
    notes = kept_notes.load(project, work.key)
    change = locating.locate(project, snapshot.config, work, notes)
    version = change.version if change else ""
    if work.proposal:
        version = work.proposal.id
    if since_last_round and change and notes.last_round:
        files = changes.files_since(project, change, notes.last_round)
        return Reading(version, change, files, notes, is_since_last_round=True)
    return Reading(version, change, locating.files(project, work, change), notes)


def in_full(snapshot: Snapshot, work: Work, reading: Reading) -> Reading:
    """Adds the conflicts and warnings. It is a step of its own, so the diff need not wait."""
    if reading.change is None:
        return reading
    project, change = snapshot.project, reading.change
    whole = changes.files(project, change) if reading.is_since_last_round else reading.files
    return reading._replace(
        conflicts=changes.conflicts_with_target(project, change),
        warnings=list(_warnings(snapshot, work, reading)),
        unseen=changes.unseen(project, change, whole) if work.is_finished else (),
        commits=changes.commits(project, change),
    )


def _warnings(snapshot: Snapshot, work: Work, reading: Reading) -> Iterator[str]:
    task, change = work.task, reading.change
    if agreements.tests_are_refused(snapshot.project, snapshot.written_config):
        yield agreements.UNTESTED
    if task is None or change is None:
        return
    worktree = TaskWorktree(snapshot.project, task.id, snapshot.config.default_branch)
    if files := keeping.where_files_are(worktree.home, task.id):
        yield files
    if refs := keeping.refs(worktree.home, task.id):
        yield f"The agent's own commits are kept for {keeping.DAYS} days as {some(refs)}."
    if not (task.is_dispatched or work.proposal) or change.is_merged:
        return
    if changes.has_landed_elsewhere(snapshot.project, change):
        yield f"{change.target} has all of this already. Accepting closes the task, and tidies up."
    upstream = target.upstream_of(worktree.home, change.target)
    if upstream and upstream.behind:
        yield f"{upstream.words}."
    if any(".openagents" in file.path.split("/") for file in reading.files):
        yield "It changes .openagents/, so it cannot be merged as it is."
    if work.proposal:
        is_confined = integrating.tester(snapshot.project, task, work.proposal).limits.sandbox
        if is_confined and hooks.judge_commits(hooks.folder_of(Repo(snapshot.project.root))):
            yield "Accepting runs your commit hooks on it, outside the worker's sandbox."
        return
    if change.top is None:
        yield "No checkout has it, so this is only what was committed on its branch."
        return
    tip = worktree.home.tip(worktree.branch)
    if tip and not worktree.home.is_ancestor(tip, change.state.head):
        yield f"Its worktree has left {worktree.branch}, and lacks commits that are there."
    if made := setupfiles.committed_by_the_agent(worktree.repo_at(change.top), change.base):
        yield f"These are committed as set-up wrote them, so they are not merged: {some(made)}"
    if change.top == worktree.own.resolve() and (ignored := worktree.new_ignored_files()):
        yield f"Git ignores these, so they are not merged: {some(ignored)}"


def for_sending_back(snapshot: Snapshot, work: Work) -> Reading | None:
    """Returns the reading, or None if there is none. A broken worktree is a reason to send back."""
    with suppress(OaError):
        return in_full(snapshot, work, read(snapshot, work))
    return None


def tests(work: Work, reading: Reading) -> list[TestRun]:
    """Returns the tests that were run on this version: by oa, or as its worker reports them."""
    if reading.trial and reading.trial.tests:
        return list(reading.trial.tests)
    if (execution := work.execution) is None:
        return []
    runs = [TestRun(**run.to_json()) for run in execution.tests]
    if work.proposal and not work.proposal.measured:
        runs = [r.model_copy(update={"command": f"{r.command}, {_REPORTED}"}) for r in runs]
    if execution.tests_passed is not None and all(r.passed != execution.tests_passed for r in runs):
        runs.append(TestRun(command=_REPORTED, passed=execution.tests_passed))
    return runs
