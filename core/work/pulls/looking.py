"""Looks at how pull requests stand: on GitHub through gh, and on any forge by git alone."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import some
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.project.paths import Project
from oa_tui.core.work import changes
from oa_tui.core.work.pulls import finding, gh, github, githubstatus, record, remotes, standing
from oa_tui.core.work.pulls.record import PullRequest, Repository

_LEARNED = ("id", "number", "url", "status", "target_tip", "landed", "checked_at", "problem")


def look(
    project: Project, pulls: Sequence[PullRequest], *, afresh: bool = False
) -> list[PullRequest]:
    """Brings these records up to date, and returns them. A failure is noted on each that it hit.

    With `afresh`, checks and threads are read even where nothing seems to have changed.
    """
    seen = {pull.task_id: pull.but(problem="") for pull in pulls}
    by_repository: dict[Repository, list[str]] = defaultdict(list)
    for pull in pulls:
        if pull.repository:
            by_repository[pull.repository].append(pull.task_id)
    is_current: set[str] = set()
    for repository, task_ids in by_repository.items():
        is_current |= _ask_github(repository, task_ids, seen, afresh=afresh)
    _ask_git(Repo(project.root, NO_HOOKS), [key for key in seen if key not in is_current], seen)
    with record.editing(project) as stored:
        for before in pulls:
            now, learned = stored.get(before.task_id), seen[before.task_id]
            if not learned.problem:
                learned = learned.but(checked_at=time.time())
            # Else a round was pushed meanwhile, or another look has finished first.
            if now and (now.pushed, now.checked_at) == (before.pushed, before.checked_at):
                stored[now.task_id] = now.but(**{key: getattr(learned, key) for key in _LEARNED})
        return [stored[pull.task_id] for pull in pulls if pull.task_id in stored]


def _ask_github(
    repository: Repository, task_ids: list[str], seen: dict[str, PullRequest], *, afresh: bool
) -> set[str]:
    """Updates `seen` from GitHub. Returns the tasks of which git could tell nothing new."""
    host, is_current, answered = repository.host, set(), set()
    try:
        if unnamed := [seen[key] for key in task_ids if not seen[key].id]:
            seen |= {pull.task_id: pull for pull in github.find(repository, unnamed)}
        named = [seen[key] for key in task_ids if seen[key].id]
        for pull, brief in zip(named, githubstatus.briefs(host, named), strict=True):
            if brief is None:
                seen[pull.task_id] = pull.but(problem=f"{host} no longer has {pull.name}.")
                continue
            with gh.understanding(host):
                status = githubstatus.status(host, pull, brief, afresh=afresh)
                tip = githubstatus.target_tip(brief)
            if status.state == "open" and _is_old_news(pull, status.head):
                status = pull.status
            seen[pull.task_id] = pull.but(status=status)
            answered.add(pull.task_id)
            if (tip, status.state) == (pull.target_tip, pull.status.state):
                is_current.add(pull.task_id)
    except OaError as error:
        for key in set(task_ids) - answered:
            if seen[key].id or error.check not in gh.UNUSABLE:
                seen[key] = seen[key].but(problem=f"{error.reason} {error.remediation}")
    return is_current


def _is_old_news(pull: PullRequest, head: str | None) -> bool:
    """Tells whether the forge still shows the round before the one that was just pushed."""
    push = pull.pushed
    is_the_old_head = push is not None and head == push.replaced != push.commit
    return is_the_old_head and standing.is_settling(pull, time.time())


def _ask_git(repo: Repo, task_ids: list[str], seen: dict[str, PullRequest]) -> None:
    """Updates `seen` from the remotes' branches."""
    failure, tips = None, {}
    try:
        tips = remotes.tips(repo, (seen[key].route for key in task_ids))
    except OaError as error:
        failure = error
    for key in task_ids:
        try:
            if failure:
                raise failure
            seen[key] = _by_git(repo, seen[key], tips)
        except OaError as error:  # Without the target's tip, the next look asks git again.
            seen[key] = seen[key].but(problem=seen[key].problem or error.reason, target_tip=None)


def _by_git(repo: Repo, pull: PullRequest, tips: dict[str, str]) -> PullRequest:
    route, status = pull.route, pull.status
    if (tip := tips.get(route.base_name)) is None:
        raise OaError("not_found", f"There is no branch {route.base_name} any more.", "")
    head = tips.get(route.branch_name)
    if not pull.id:
        known = status.head if status.state == "open" else None
        if (tip, head) == (pull.target_tip, known):
            return pull
        conflicts = changes.conflicts(repo, tip, head) if head else None
        objections = (githubstatus.conflict(str(head), some(conflicts)),) if conflicts else ()
        state = "open" if head else "closed"
        status = status.but(state=state, head=head or status.head, objections=objections)
    elif status.state == "merged" and status.head:
        with suppress(OaError):  # The work can still be recognised by what it changed.
            remotes.fetch_commit(repo, route.remote, status.head)
    pull = pull.but(status=status)
    if landed := finding.where_it_landed(repo, pull, tip):
        return pull.but(status=status.but(state="merged"), landed=landed, target_tip=tip)
    return pull.but(target_tip=tip)
