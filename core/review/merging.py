"""Takes a pull request on GitHub its next step: out of draft, up to date, or merged."""

from oa_tui.core.base.errors import OaError, conflict, invalid, one_of
from oa_tui.core.review import following
from oa_tui.core.review.following import Round
from oa_tui.core.store import person
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.pulls import github, looking, record, standing
from oa_tui.core.work.pulls.record import PullRequest
from oa_tui.core.work.pulls.standing import Step
from oa_tui.core.work.worktree import task_lock


def take(store: Store, task_id: str, step: Step, shown: str, method: str | None = None) -> Round:
    """Takes a step, if the pull request's head is still the commit that was `shown`.

    Without a method, a merge uses the person's usual one. Returns what a look then finds.
    """
    person.require(store.reader, store.actor, f"{step} a pull request")
    with task_lock(store.project, task_id):
        pull = looking.look(store.project, [record.of_task(store.project, task_id)], afresh=True)[0]
        if not (pull.landed and step == "merge"):  # Else an earlier try was cut short.
            _take(store, pull, step, shown, method)
    return following.refresh(store, task_id)


def _take(store: Store, pull: PullRequest, step: Step, shown: str, method: str | None) -> None:
    head = pull.status.head or ""
    if pull.problem:
        reason = f"{pull.name} could not be read, so nothing was done. {pull.problem}"
        raise OaError("io_error", reason, "Try again.", check="forge")
    if len(shown) < 7 or not head.startswith(shown):
        reason = f"{pull.name} is now at {head[:9]}, not at {shown[:9]}. Nothing was done."
        raise conflict(reason, "Look at its new commits, then try again.", check="outdated")
    if pull.status.base not in ("", pull.route.base):
        reason = f"Someone has pointed {pull.name} at {pull.status.base}, not {pull.route.base}."
        raise conflict(reason, "Point it back, or merge it on the forge.", check="other_base")
    if step == "merge":
        _require_it_waits(store.board().task(pull.task_id), pull)
    if pull.repository is None or standing.next_step(pull) != step:
        cause = standing.why_not_ready(pull) or "it is ready to merge"
        raise invalid(f"oa cannot {step} {pull.name}: {cause}.", "See `oa pr`.", check="not_ready")
    if step == "mark ready":
        github.mark_ready(pull.repository, pull)
    elif step == "update":
        github.update_branch(pull.repository, pull, head)
    else:
        one_of("method", method or pull.status.methods[0], pull.status.methods)
        github.merge(pull.repository, pull, head, method or pull.status.methods[0])


def _require_it_waits(task: Task, pull: PullRequest) -> None:
    """Refuses a merge that would not finish the pull request's task."""
    if task.is_pushed:
        return
    if task.in_review or task.status == "in_progress":
        reason = f"The task of {pull.name} has a further round, which is not pushed yet."
        raise invalid(reason, "Accept that round first.", check="not_ready")
    reason = f"{task.label} is {task.status}, so it no longer waits in {pull.name}."
    raise invalid(reason, "Merge or close that on the forge.", check="not_ready")
