"""Merges a worker's approved commit, once the merged result has passed the project's tests."""

from collections.abc import Callable
from pathlib import Path

from oa_tui.core.confinement import sandbox, trust
from oa_tui.core.confinement.checkout import Checkout
from oa_tui.core.errors import OaError
from oa_tui.core.git.repo import NO_HOOKS, WORK, Repo, branch_for
from oa_tui.core.manifests import registry
from oa_tui.core.manifests.model import Manifest, runner_session
from oa_tui.core.models.config import ProjectConfig
from oa_tui.core.models.task import Task
from oa_tui.core.proposals import inbox
from oa_tui.core.proposals.model import Execution, Move, Proposal
from oa_tui.core.store import Store
from oa_tui.core.work import integration
from oa_tui.core.workflows import branches


def is_a_runners_work(proposal: Proposal) -> bool:
    """Tells whether an execution names a commit, as those of `oa work` do."""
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


def merge(store: Store, proposal: Proposal, commit: str, check_rules: Callable[[], None]) -> str:
    """Tests and merges a commit, and pushes where that is allowed. Returns its full id."""

    check_rules()
    _require_its_own(store, proposal.task_id, commit)
    config, task = require_consent(store, proposal), store.board().task(proposal.task_id)

    def check(tree: Path) -> None:
        _test(store, config, proposal, commit, tree)
        check_rules()  # The task may have changed while the hooks and the tests ran.

    message = f"Merge {branches.commit_message(task, None)}"
    landing = integration.Landing(
        commit, config.default_branch, message, check=check, push=config.allow_push, warn=store.warn
    )
    integration.land(store.project, landing)
    return integration.resolve(Repo(store.project.root), commit)


def _require_its_own(store: Store, task_id: str, commit: str) -> None:
    """Refuses a commit that only a proposal's file ties to a task."""
    made = (p for p in inbox.of_task(store.reader, task_id) if p.capability in ("execute", "merge"))
    if any(p.measured and p.result.get("commit") == commit for p in made):
        return
    repo, branch = Repo(store.project.root).require(), branch_for(task_id)
    if not repo.is_ancestor(integration.resolve(repo, commit), f"refs/heads/{branch}"):
        raise OaError(
            "conflict",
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


def _confinement(store: Store, proposal: Proposal) -> Manifest:
    """Chooses the sandbox of whichever author has one as agreed, even if its manifest has gone."""
    names = _names(store.board().task(proposal.task_id), proposal) or ["tests"]
    bare = (Manifest.model_construct(worker_id=name) for name in names)
    return sandbox.strictest([trust.as_agreed(store.project, worker) for worker in bare])


def _test(store: Store, config: ProjectConfig, proposal: Proposal, commit: str, tree: Path) -> None:
    commands = [*config.test_commands, *config.e2e_commands]
    if not commands or _has_passed(store, proposal.task_id, commit, commands, tree):
        return
    checkout = Checkout(store.project, config, _confinement(store, proposal), tree)
    try:
        checkout.set_up()
        checkout.test(
            "the merged result", "Nothing was merged. Reject it to send the failure back."
        )
    except OaError as error:
        error.task_id, reason = proposal.task_id, error.reason
        failure = error.to_json()
        store.apply(
            lambda draft: draft.note("merge.failed", reason, proposal.task_id, error=failure)
        )
        raise


def _has_passed(store: Store, task_id: str, commit: str, commands: list[str], tree: Path) -> bool:
    """Tells whether `oa work` has run these very tests on files that equal the merged result."""
    wanted = [(command, True) for command in commands]
    for earlier in inbox.of_task(store.reader, task_id):
        if earlier.measured and earlier.result.get("commit") == commit:
            runs = [(run["command"], run["passed"]) for run in earlier.result.get("tests", ())]
            if runs == wanted:
                return not Repo(tree, NO_HOOKS).run(
                    "diff", "--name-only", commit, "HEAD", "--", *WORK
                )
    return False
