"""Pushes reviewed work as its task's branch, and opens a pull request for it.

The caller holds the task's lock. Each step is noted before or found after it, so one that was
killed or refused carries on when the work is accepted again.
"""

from contextlib import suppress
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.git.repo import Repo, branch_for
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import catchup, integration, keeping, notes
from oa_tui.core.work import landing as landings
from oa_tui.core.work.landing import Landing
from oa_tui.core.work.notes import Span
from oa_tui.core.work.pulls import (
    gh,
    github,
    looking,
    pushes,
    record,
    remotes,
    standing,
    wording,
)
from oa_tui.core.work.pulls.record import PullRequest, Route
from oa_tui.core.work.pulls.wording import Opening


class Wish(NamedTuple):
    """Holds what the person asks of one accept, beyond the project's settings."""

    as_pull_request: bool = False
    as_draft: bool = False


def is_the_way(
    project: Project, config: ProjectConfig, task_id: str, wish: Wish | None = None
) -> bool:
    """Tells whether a task lands by pull request: by setting or wish, or as it has begun to."""
    if config.lands_by_pull_request or (wish and wish.as_pull_request):
        return True
    pull = record.load(project).get(task_id)
    return pull is not None and pull.pushed is not None and pull.status.state == "open"


def run(store: Store, landing: Landing, opening: Opening) -> PullRequest | Span:
    """Returns the pull request, or where the work is if the target has it already."""
    project, repo = store.project, Repo(store.project.root).require()
    merge, unmerged = landings.planned(store, landing)
    if merge is None:
        warn_if_left_open(store, landing.key)
        return unmerged
    pull = _record_for(project, repo, landing)
    if pull.landed and pull.pushed and pull.pushed.version == landing.change.version:
        catchup.run(store, pull.route.target, pull.route.base_name)
        return pull.landed
    with integration.turn(project):
        pushed = pushes.push_round(store, landing, opening, merge, pull)
    if isinstance(pushed, str):
        warn_if_left_open(store, landing.key)
        catchup.run(store, pull.route.target, pull.route.base_name)
        reviewed = Span(base=unmerged.base, end=merge.commit)
        return Span(base=pushed, end=pushed, copied_head=unmerged.copied_head, reviewed=reviewed)
    if pushed.id:
        return _tell_the_round(store, pushed, opening)
    return _open(store, pushed, opening)


def warn_if_left_open(store: Store, task_id: str) -> None:
    """Names the pull request that still offers an earlier round, as its task closes without it."""
    pull = record.load(store.project).get(task_id)
    if pull and pull.pushed and pull.status.state == "open":
        store.warn(f"{pull.name} is still open, with an earlier round. Close it on the forge.")


def _record_for(project: Project, repo: Repo, landing: Landing) -> PullRequest:
    """Returns the task's record as the forge has it now, or a new one."""
    route = remotes.route_for(repo, landing.change.target, branch_for(landing.key))
    pull = record.load(project).get(landing.key)
    if pull and pull.pushed and (pull.route == route or _is_bound(repo, pull, route)):
        return looking.look(project, [pull])[0]
    if pull is None or pull.route != route:
        pull = PullRequest(task_id=landing.key, route=route)
    fork = gh.repository_of(repo, route.push_remote, for_pushing=True)
    if fork and (repository := gh.repository_of(repo, route.remote)):
        return pull.but(repository=repository, head_owner=fork.owner)
    return pull


def _is_bound(repo: Repo, pull: PullRequest, route: Route) -> bool:
    """Tells whether an open pull request gets the next round, though git's remotes changed."""
    known = set(repo.run("remote").split("\n"))
    is_usable = {pull.route.remote, pull.route.push_remote} <= known
    is_open = bool(pull.id) and pull.status.state == "open"
    return is_open and is_usable and pull.route.target == route.target


def _open(store: Store, pull: PullRequest, opening: Opening) -> PullRequest:
    """Opens the pull request on GitHub, unless it is open. Elsewhere the person is given a link."""
    route, repository = pull.route, pull.repository
    pushed = f"{route.branch} is pushed to {route.push_remote}"
    if repository is None:
        if opening.as_draft:
            store.warn("oa opens a pull request only on GitHub, so mark it as a draft yourself.")
        return pull
    title, body = wording.title(opening.task), _body(store, opening)
    try:
        found = github.find(repository, [pull])[0]
        if not found.id:
            found = github.create(repository, pull, title, body, as_draft=opening.as_draft)
    except OaError as error:
        if error.check in gh.UNUSABLE:
            store.warn(
                f"{error.reason} So oa opens no pull request, and goes on by git alone. "
                f"{error.remediation}"
            )
            return pull
        found = pull
        with suppress(OaError):  # Someone was faster, or only the answer was lost.
            found = github.find(repository, [pull])[0]
        if not found.id:
            error.reason = f"{pushed}, but has no pull request yet. {error.reason}"
            error.task_id = pull.task_id
            raise
    return record.update(
        store.project, pull.task_id, id=found.id, number=found.number, url=found.url, body=body
    )


def _body(store: Store, opening: Opening) -> str:
    trial = notes.load(store.project, opening.task.id).trial
    return wording.body(opening, trial.tests if trial else ())


def _tell_the_round(store: Store, pull: PullRequest, opening: Opening) -> PullRequest:
    """Brings the pull request's body up to date, unless someone has edited it."""
    body = _body(store, opening)
    try:
        if pull.repository and pull.body not in ("", body):
            if github.replace_body(pull.repository, pull, body):
                return record.update(store.project, pull.task_id, body=body)
    except OaError as error:
        store.warn(f"The body of {pull.name} does not tell of this round. {error.reason}")
    return pull


def note_on_task(draft: Draft, pull: PullRequest) -> Task:
    """Notes on a task in review that this round is accepted, and waits in its pull request."""
    draft.tags["merged"] = True  # No undo can take a push back.
    review = draft.task(pull.task_id).review | {"pushedAt": clock.iso(draft.now)}
    return draft.set(pull.task_id, {"review": review, "pullRequest": standing.for_the_board(pull)})


def let_go(project: Project, task_id: str) -> None:
    """Drops the record of a task whose work has landed, or that is gone."""
    if task_id in record.load(project):
        repo, ref = Repo(project.root), pushes.OWN_REFS + branch_for(task_id)
        if own := repo.ask("rev-parse", "--verify", "--quiet", ref):
            keeping.keep_commits(repo, task_id, own)
            repo.run("update-ref", "-d", ref)
        with record.editing(project) as pulls:
            pulls.pop(task_id, None)
