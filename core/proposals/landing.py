"""Merges a worker's approved commit, once the merged result has passed the project's tests."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.confinement import sandbox, trust
from oa_tui.core.confinement.checkout import Checkout
from oa_tui.core.errors import OaError
from oa_tui.core.git import integration
from oa_tui.core.git.repo import NO_HOOKS, WORK, Repo
from oa_tui.core.manifests import registry
from oa_tui.core.manifests.model import Manifest, runner_session
from oa_tui.core.proposals import inbox
from oa_tui.core.proposals.model import Execution, Move, Proposal
from oa_tui.core.store import Store
from oa_tui.core.workflows import branches


class _Tests(NamedTuple):
    """Says how a merged result would be tested."""

    holder: str
    """The worker whose run the user agreed to."""
    confined_as: Manifest
    commands: str
    """The text that needs consent."""

    @property
    def own_record(self) -> str:
        """Names a consent to these tests alone, which lets no worker run."""
        return f"tests of {self.holder}"


def is_measured_work(proposal: Proposal) -> bool:
    """Tells whether `oa work` made an execution, so that its diff is truly that of its commit."""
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

    def check(tree: Path) -> None:
        _test(store, proposal, commit, tree)
        check_rules()  # The task may have changed while the hooks and the tests ran.

    check_rules()
    task, config = store.board().task(proposal.task_id), store.reader.config()
    message = f"Merge {branches.commit_message(task, None)}"
    merged = integration.merge(store.project, commit, config.default_branch, message, check)
    if config.allow_push:
        repo = Repo(store.project.root)
        if trouble := integration.push(repo, config.default_branch, force=config.allow_force_push):
            store.warn(trouble)
    return merged


def resolver(store: Store, proposal: Proposal, error: OaError) -> str | None:
    """Names the integration worker that `oa work` will give this error to, if it is a conflict."""
    if not error.details.get("conflicts") or not _is_a_runners(proposal):
        return None
    task = store.board().task(proposal.task_id)
    able = registry.load(store.project).for_part("merge")
    return next((worker.worker_id for worker in able if worker.suits(task)), None)


def agree(store: Store, proposal: Proposal) -> str:
    """Records the user's consent to testing a proposal's merged result. Returns what will run."""
    tests = _tests(store, proposal)
    trust.grant(store.project, tests.own_record, tests.commands)
    return tests.commands


def consent_wanted(store: Store, proposal: Proposal) -> tuple[str, str] | None:
    """Returns the record and the commands to agree to, if testing the merge needs that."""
    config = store.reader.config()
    if not (config.test_commands or config.e2e_commands) or commit_of(proposal) is None:
        return None
    tests = _tests(store, proposal)
    return None if _is_agreed(store, tests) else (tests.own_record, tests.commands)


def _is_agreed(store: Store, tests: _Tests) -> bool:
    records = (tests.holder, tests.own_record)
    return any(trust.covers(store.project, record, tests.commands) for record in records)


def _tests(store: Store, proposal: Proposal) -> _Tests:
    """Chooses the sandbox of whichever of the code's authors has one."""
    known, task = registry.load(store.project), store.board().task(proposal.task_id)
    names = [name for name in (task.assignee, proposal.worker) if name]
    # A manifest that cannot be read may have asked for a sandbox, so `get` refuses it.
    authors = [known.get(name) for name in names if name in store.project.manifests()]
    holder = authors[0].worker_id if authors else proposal.worker or ""
    confined_as = sandbox.strictest(authors or [Manifest(worker_id="tests")])
    return _Tests(holder, confined_as, trust.describe(store.reader.config(), [confined_as]))


def _test(store: Store, proposal: Proposal, commit: str, tree: Path) -> None:
    project, config = store.project, store.reader.config()
    commands = [*config.test_commands, *config.e2e_commands]
    if not commands or _has_passed(store, proposal.task_id, commit, commands, tree):
        return
    tests = _tests(store, proposal)
    if not _is_agreed(store, tests):
        if not trust.has_any(project, tests.holder):
            store.warn(
                "The merged result was not tested, as you have not agreed to the test commands. "
                "`oa approve --yes` runs them."
            )
            return
        raise OaError(
            "permission_denied",
            f"The merged result needs commands that have not been agreed to:\n{tests.commands}",
            f"Run `oa approve {proposal.id} --merge --yes`.",
            task_id=proposal.task_id,
            check="trust",
            commands=tests.commands,
        )
    checkout = Checkout(project, config, tests.confined_as, tree)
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
        if _is_a_runners(earlier) and earlier.result["commit"] == commit:
            runs = [(run["command"], run["passed"]) for run in earlier.result.get("tests", ())]
            if runs == wanted:
                return not Repo(tree, NO_HOOKS).run(
                    "diff", "--name-only", commit, "HEAD", "--", *WORK
                )
    return False
