"""Finds where a piece of work is, and gathers all that a review shows of it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.answering.allowed import Allowed, for_task
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import some
from oa_tui.core.git import hooks, setupfiles, worktreestate
from oa_tui.core.git.repo import NO_HOOKS, Repo, branch_for
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.project import agreements
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project
from oa_tui.core.review.steps import account
from oa_tui.core.review.steps.account import Account
from oa_tui.core.review.work import Work
from oa_tui.core.work import anchors, changes, keeping, patch, target
from oa_tui.core.work import notes as kept_notes
from oa_tui.core.work.changes import Change, find_commit, state_of
from oa_tui.core.work.notes import LineComment, Notes, TestRun, Trial, earlier_accept
from oa_tui.core.work.patch import FileDiff
from oa_tui.core.work.worktree import TaskWorktree
from oa_tui.core.workers.proposals import integrating

_NO_ACCOUNT = Account()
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
    newest: str = ""
    """The name of what `conflicts` are with: the target, or its upstream."""
    push: str = ""
    """Says what accepting would push, if anything."""
    account: Account = _NO_ACCOUNT
    allowed: Sequence[Allowed] = ()
    """What the person's rules allowed its agents to do."""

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
    change = locate(project, snapshot.config, work, notes)
    version = change.version if change else ""
    if work.proposal:
        version = work.proposal.id
    push = _what_is_pushed(snapshot, work, change)
    if since_last_round and change and notes.last_round:
        files = changes.files_since(project, change, notes.last_round)
        return Reading(version, change, files, notes, is_since_last_round=True, push=push)
    files = _diff_of(project, work, change)
    told = account.of_work(project, work, change, files) if change else _NO_ACCOUNT
    return Reading(version, change, files, notes, push=push, account=told)


def in_full(snapshot: Snapshot, work: Work, reading: Reading) -> Reading:
    """Adds the conflicts and warnings. It is a step of its own, so the diff need not wait."""
    reading = reading._replace(allowed=for_task(snapshot.project, work.key))
    if reading.change is None:
        return reading
    project, change = snapshot.project, reading.change
    whole = changes.files(project, change) if reading.is_since_last_round else reading.files
    return reading._replace(
        conflicts=changes.conflicts_with_target(project, change),
        newest=target.newest(project, Repo(project.root), change.target).name,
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
    try:
        if work.is_finished:
            changes.require_whole(snapshot.project, change)
    except OaError as error:
        yield f"It cannot be accepted as it is. {error.reason} {error.remediation}"
    if changes.has_landed_elsewhere(snapshot.project, change):
        yield f"{change.target} has all of this already. Accepting closes the task, and tidies up."
    upstream = target.upstream_of(worktree.home, change.target)
    if upstream and upstream.behind and not snapshot.config.lands_by_pull_request:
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


def _what_is_pushed(snapshot: Snapshot, work: Work, change: Change | None) -> str:
    """Says what accepting the work would push, if anything."""
    config, pull = snapshot.config, snapshot.pulls.get(work.key)
    branch = change.target if change else config.default_branch
    if pull and pull.status.state == "open":
        return f"Accepting pushes it to {pull.route.branch_name}, for {pull.route.base_name}"
    is_asked_for = snapshot.written_config.lands_by_pull_request
    if config.lands_by_pull_request or (
        is_asked_for and not agreements.refuses(snapshot.project, "landing", "pullRequest")
    ):
        return f"Accepting pushes {branch_for(work.key)}, for a pull request into {branch}"
    return f"Accepting merges it into {branch}, and pushes that" if config.allow_push else ""


def for_sending_back(snapshot: Snapshot, work: Work) -> Reading | None:
    """Returns the reading, or None if there is none. A broken worktree is a reason to send back."""
    with suppress(OaError):
        return in_full(snapshot, work, read(snapshot, work))
    return None


def placed_now(
    project: Project, config: ProjectConfig, work: Work, notes: Notes
) -> tuple[LineComment, ...]:
    """Returns the comments on their lines in the work, which may have changed since it was read."""
    files: list[FileDiff] = []
    if paths := {comment.path for comment in notes.comments if comment.line}:
        with suppress(OaError):  # In work that cannot be read, no line is certain.
            if change := locate(project, config, work, notes):
                files = changes.files_named(project, change, paths)
            else:
                files = _diff_of(project, work, None)
    return tuple(anchors.placed(comment, files) for comment in notes.comments)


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


def locate(project: Project, config: ProjectConfig, work: Work, notes: Notes) -> Change | None:
    """Returns where the work's changes are. None for a worker's that came only as text."""
    repo = Repo(project.root, NO_HOOKS)
    if work.proposal:
        commit = find_commit(repo, work.proposal.result.get("commit"))
        return changes.of_proposed(project, config, work.key, commit) if commit else None
    branch = config.default_branch
    if work.task:
        branch = target.of_task(project, work.task.id, branch)
    found = _merged(project, repo.require(), branch, work, notes)
    found = found or _unmerged(project, config, branch, work)
    return changes.onto(found, config, branch)


def _merged(project: Project, repo: Repo, branch: str, work: Work, notes: Notes) -> Change | None:
    if (task := work.task) is None:
        return None
    if task.closed and not project.worktree_for(task.id).is_dir():
        if commit := find_commit(repo, "".join(task.commits[-1:])):
            base = find_commit(repo, task.start_commit) or find_commit(repo, f"{commit}^")
            return Change(base or commit, state_of(repo, commit), is_merged=True)
    if task.in_review and notes.accepted:
        return changes.of_accepted(repo, notes.accepted, branch)
    return None


def _unmerged(project: Project, config: ProjectConfig, branch: str, work: Work) -> Change:
    repo, task = Repo(project.root, NO_HOOKS), work.task
    began = changes.began(repo, config, task)
    worktree = TaskWorktree(project, task.id, branch) if task else None
    top = worktree.find() if worktree else None
    if top is None and worktree and (tip := repo.tip(worktree.branch)):
        return changes.of_commit(repo, tip, branch, began)
    if top is None and not (task and task.is_dispatched):
        folder = work.session.worktree if work.session else None
        top = Path(folder) if folder and Path(folder).is_dir() else None
    if top is None and task and task.in_review and (killed := earlier_accept(project, work.key)):
        if repo.is_ancestor(killed.end, f"refs/heads/{branch}"):
            return Change(killed.base, state_of(repo, killed.end), is_merged=True)
    if top is None:
        reason = f"No branch or checkout here has any work on {work.title!r}."
        remedy = "A diff shows once an agent works on it. If one did elsewhere, fetch its branch."
        raise OaError("not_found", reason, remedy, check="no_work")
    checkout = worktreestate.repo_at(project.root, top)
    base = target.fork_point(checkout, branch, checkout.head() or "HEAD", began)
    return Change(base, worktreestate.capture(checkout, base), top)


def _diff_of(project: Project, work: Work, change: Change | None) -> list[FileDiff]:
    """Returns the diff of the whole work."""
    if change:
        return changes.files(project, change)
    execution = work.execution
    found = patch.parse(execution.diff) if execution else []
    for artifact in execution.artifacts if execution else ():
        if all(file.path != artifact.path for file in found):
            added, removed = artifact.lines_added or 0, artifact.lines_removed or 0
            found.append(FileDiff(artifact.path, added=added, removed=removed))
    return found
