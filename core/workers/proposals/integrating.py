"""Hands a worker's approved commit to the landing, with the sandbox to test it in."""

from collections.abc import Callable
from dataclasses import replace

from oa_tui.core.base.errors import OaError, conflict
from oa_tui.core.base.text import headline
from oa_tui.core.git.repo import Repo, branch_for
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import branches, changes, integration, keeping, landing, removing, trust
from oa_tui.core.work.landing import Landing
from oa_tui.core.work.manifests import registry
from oa_tui.core.work.manifests.model import Manifest, runner_session
from oa_tui.core.work.notes import Span
from oa_tui.core.work.pulls import opening, record
from oa_tui.core.work.pulls.opening import Wish
from oa_tui.core.work.pulls.record import PullRequest
from oa_tui.core.work.pulls.wording import Opening
from oa_tui.core.work.sandbox import bubblewrap
from oa_tui.core.work.worktree import TaskWorktree
from oa_tui.core.workers.proposals import inbox
from oa_tui.core.workers.proposals.model import Execution, Move, Proposal


def is_a_runners_work(proposal: Proposal) -> bool:
    """Tells whether a proposal is an execution by `oa work`, which names its commit."""
    return proposal.capability == "execute" and _is_a_runners(proposal)


def _is_a_runners(proposal: Proposal) -> bool:
    return proposal.session == runner_session(proposal.worker) and "commit" in proposal.result


def commit_of(proposal: Proposal) -> str | None:
    """Returns the commit that a move or work would merge, if it has any."""
    match result := proposal.typed:
        case Move() if result.to_stage == "integration":
            return result.commit or ""
        case Execution() if result.artifacts:
            return result.commit
    return None


def merge(
    store: Store,
    proposal: Proposal,
    commit: str,
    check_rules: Callable[[], object],
    *,
    unseen: bool,
    message: str | None,
    wish: Wish | None,
) -> Span | PullRequest:
    """Lands a commit, or leaves it in a pull request. `unseen` is as for any accept."""
    check_rules()
    project, task = store.project, store.board().task(proposal.task_id)
    _require_its_own(store, task.id, commit)
    config = require_consent(store, proposal)
    commit = integration.resolve(Repo(project.root).require(), commit)
    change = changes.of_proposed(project, config, task.id, commit)
    if not unseen:
        landing.require_all_drawn(store, task.id, change)
    said = proposal.result.get("summary") or proposal.result.get("reason")
    worker, usual = tester(project, task, proposal), branches.commit_message(task, said)
    plan = Landing(task.id, change, config, message or usual, worker, check_rules)
    try:
        if opening.is_the_way(project, config, task.id, wish):
            told = Opening(task, str(said or ""), bool(wish and wish.as_draft), proposal.id)
            return opening.run(store, replace(plan, message=message or told.message), told)
        return landing.land(store, plan)
    except OaError as error:
        if "command" in error.details or error.check == "hooks":
            _log_for_the_worker(store, task.id, error)
        raise


def in_pull_request(store: Store, task: Task) -> Proposal | None:
    """Returns the proposal whose work a task's pull request holds, while that is a worker's."""
    pull = record.load(store.project).get(task.id) if task.pull_request else None
    if pull and pull.proposal and (task.is_pushed or task.assignee in store.project.manifests()):
        return inbox.find(store.reader, pull.proposal)
    return None


def _log_for_the_worker(store: Store, task_id: str, error: OaError) -> None:
    """Logs a failure where the worker's next call finds it."""
    reason, failure = headline(error.reason), error.to_json()
    store.apply(lambda draft: draft.note("merge.failed", reason, task_id, error=failure))


def tidy(store: Store, task_id: str, merged: Span) -> None:
    """Removes a worker's worktree and the branch, once their work has landed."""
    worktree = TaskWorktree(store.project, task_id, store.reader.config().default_branch)
    reviewed = merged.reviewed or merged
    tree = changes.state_of(worktree.home, reviewed.end).tree
    try:
        keeping.expire(worktree.home)
        kept = removing.remove(worktree, tree, reviewed.base, merged.copied_head)
    except OaError as error:
        kept = f"It was not all tidied away. {error.reason}"
    for news in filter(None, [kept, keeping.where_files_are(worktree.home, task_id)]):
        store.warn(news)


def _require_its_own(store: Store, task_id: str, commit: str) -> None:
    """Refuses a commit that only a proposal's file ties to a task."""
    made = (p for p in inbox.of_task(store.reader, task_id) if p.capability in ("execute", "merge"))
    if any(p.measured and p.result.get("commit") == commit for p in made):
        return
    repo, branch = Repo(store.project.root).require(), branch_for(task_id)
    if not repo.is_ancestor(integration.resolve(repo, commit), f"refs/heads/{branch}"):
        raise conflict(
            f"The commit {commit[:9]} is not on {branch}, so it is not this task's work.",
            "Reject the proposal. If that commit is wanted, merge it yourself.",
            task_id=task_id,
            check="foreign_commit",
        )


def resolver(store: Store, proposal: Proposal, error: OaError) -> str | None:
    """Names the integration worker that `oa work` will give this error to, if it is a conflict."""
    if not error.details.get("conflicts") or not _is_a_runners(proposal):
        return None
    task = store.board().task(proposal.task_id)
    able = registry.load(store.project).for_part("merge")
    return next((worker.worker_id for worker in able if worker.suits(task)), None)


def require_consent(store: Store, proposal: Proposal) -> ProjectConfig:
    """Returns the settings for a proposal's merge, once the person has answered for them."""
    return trust.require(store, "land", _authors(store, proposal))


def _authors(store: Store, proposal: Proposal) -> list[Manifest]:
    """Returns the registered workers whose code a proposal holds."""
    known, task = registry.load(store.project), store.board().task(proposal.task_id)
    # A manifest that cannot be read may have asked for a sandbox, so `get` refuses it.
    registered = store.project.manifests()
    return [known.get(name) for name in _names(task, proposal) if name in registered]


def _names(task: Task, proposal: Proposal) -> list[str]:
    return list(dict.fromkeys(filter(None, (task.assignee, proposal.for_worker, proposal.worker))))


def tester(project: Project, task: Task, proposal: Proposal) -> Manifest:
    """Chooses the sandbox of whichever author has one as agreed, even if its manifest has gone."""
    bare = (
        Manifest.model_construct(worker_id=name) for name in _names(task, proposal) or ["tests"]
    )
    return bubblewrap.strictest([trust.as_agreed(project, worker) for worker in bare])
