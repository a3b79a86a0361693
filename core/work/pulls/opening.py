"""Pushes reviewed work as its task's branch, and opens a pull request for it.

The caller holds the task's lock. Each step is noted before or found after it, so one that was
killed or refused carries on when the work is accepted again.
"""

import re
import time
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.base.text import count, one_line, shorten, some
from oa_tui.core.git import hooks
from oa_tui.core.git.repo import Repo, branch_for
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import catchup, integration, keeping, notes, pushing
from oa_tui.core.work import landing as landings
from oa_tui.core.work.branches import commit_message
from oa_tui.core.work.integration import Merge
from oa_tui.core.work.landing import Landing
from oa_tui.core.work.notes import Span
from oa_tui.core.work.pulls import (
    building,
    finding,
    gh,
    github,
    looking,
    record,
    remotes,
    standing,
    wording,
)
from oa_tui.core.work.pulls.record import PullRequest, Push, Reply, Route, Status

OWN_REFS = "refs/oa/pulls/"
"""Keeps each task's reviewed work from git's garbage collector while its pull request is open."""
_LINK = re.compile(
    r"^remote:.*?(https?://[!-~]*(?:pull|merge_request|compare)[!-~]*)", re.MULTILINE
)


class Wish(NamedTuple):
    """Holds what the person asks of one accept, beyond the project's settings."""

    as_pull_request: bool = False
    as_draft: bool = False


class Opening(NamedTuple):
    """Holds what a pull request is told of the work."""

    task: Task
    result: str
    """Of this round."""
    as_draft: bool = False
    proposal: str | None = None

    @property
    def message(self) -> str:
        """The commit's message, unless the person words one."""
        return wording.inert(commit_message(self.task, self.result))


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
        pushed = _push(store, landing, opening, merge, pull)
    if isinstance(pushed, str):
        warn_if_left_open(store, landing.key)
        catchup.run(store, pull.route.target, pull.route.base_name)
        reviewed = Span(base=unmerged.base, end=merge.commit)
        return Span(base=pushed, end=pushed, copied_head=unmerged.copied_head, reviewed=reviewed)
    return pushed if pushed.id else _open(store, pushed, opening)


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


def _push(
    store: Store, landing: Landing, opening: Opening, merge: Merge, pull: PullRequest
) -> PullRequest | str:
    """Commits, tests and pushes a round. Returns the target's tip instead, if that has the work."""
    project, repo, route = store.project, Repo(store.project.root), pull.route
    tips = remotes.tips(repo, [route])
    head, tip = tips.get(route.branch_name), tips.get(route.base_name)
    if tip is None:
        reason = f"{route.remote} has no branch {route.base} for a pull request to go into."
        raise invalid(reason, f"Push {route.target} first.", check="no_branch")
    if pull.pushing and head and repo.is_ancestor(pull.pushing.commit, head):
        pull = _note_pushed(project, pull, pull.pushing, opening)
    earlier, change = pull.pushed, landing.change
    is_there = earlier and head and repo.is_ancestor(earlier.commit, head)
    if is_there and earlier and earlier.version == change.version:
        return _note_pushed(project, pull, earlier, opening)
    if repo.is_ancestor(merge.commit, tip):
        return tip
    is_left_over = head is not None and earlier is None and finding.has_landed(repo, head, tip)
    if not is_left_over:
        _require_told_of_others(project, repo, pull, head, tip)
    base, is_under_way = tip, not is_left_over and pull.status.state != "merged"
    if change.keeps_commits:
        _require_published(repo, change.base, pull, tip)
    elif head and is_under_way and repo.is_ancestor(change.base, head):
        base = repo.run("merge-base", head, tip)  # The branch needs nothing newer.
    start = building.Start(
        route, base, head, earlier if head else None, change.state.head, is_left_over
    )
    user_hooks = hooks.folder_of(repo.at(repo.worktree_of(route.target) or repo.folder))
    merge = replace(merge, branch=route.base_name)
    with landings.tested(store, landing, merge) as merge:
        integration.require_same_board(repo, change.base, merge.commit)
        with integration.worktree(project, base, user_hooks) as tree:
            new, own = building.build(tree, merge, start, has_hooks=hooks.judge_commits(user_hooks))
            if base == tip and not repo.changed_paths(tip, own):
                return tip
            merge.check(tree.folder)
    landing.check_rules()
    reviewed = Span(base=change.base, end=merge.commit, copied_head=change.state.head)
    push = Push(
        commit=new,
        own=own,
        base=base,
        replaced=head,
        has_others=bool(repo.changed_paths(own, new)),
        version=change.version,
        reviewed=reviewed,
        at=time.time(),
    )
    repo.run("update-ref", OWN_REFS + route.branch, own)
    with record.editing(project) as pulls:
        pulls[pull.task_id] = _with_answers_since(pulls, pull).but(pushing=push)
    said = pushing.send(repo, route.push_remote, new, route.branch, "no pull request has it")
    if (link := _LINK.search(said)) and not pull.id:
        pull = pull.but(url=link[1])
    return _note_pushed(project, pull, push, opening)


def _require_told_of_others(
    project: Project, repo: Repo, pull: PullRequest, head: str | None, tip: str
) -> None:
    """Refuses once if the branch has others' commits, as the tests are about to run their code."""
    if head is None or head == notes.load(project, pull.task_id).others_head:
        return
    known = [tip, pull.pushed.commit] if pull.pushed else [tip]
    listing = ("log", "--no-show-signature", "--format=%h %s (%an)", head, "--not", *known, "--")
    if others := [shorten(one_line(line), 100) for line in repo.run(*listing).splitlines()]:
        notes.update(project, pull.task_id, others_head=head)
        raise conflict(
            f"{pull.route.branch_name} has {count(len(others), 'commit')} that oa did not push: "
            f"{some(others)}. Nothing was pushed.",
            "Accept again to keep them, test them with the work, and push that on top.",
            task_id=pull.task_id,
            check="others_commits",
        )


def _require_published(repo: Repo, base: str, pull: PullRequest, tip: str) -> None:
    """Refuses to push the agent's own commits if others, which no review showed, lie below them."""
    if unpublished := repo.run("rev-list", base, "--not", tip, "--").split():
        raise conflict(
            f"The work stands on {count(len(unpublished), 'commit')} that "
            f"{pull.route.base_name} lacks, which a push would publish too.",
            f"Have the agent rebase onto {pull.route.base_name}, or turn keepCommits off.",
            task_id=pull.task_id,
            check="unpublished_commits",
        )


def _note_pushed(project: Project, pull: PullRequest, push: Push, opening: Opening) -> PullRequest:
    """Records a round as pushed. The threads that its agent was given are now owed an answer."""
    cancelled = {step["content"] for step in opening.task.steps if step["status"] == "cancelled"}
    done = {key: sent for key, sent in pull.sent.items() if sent.todo not in cancelled}
    is_new = push != pull.pushed and push.commit != push.replaced
    text = wording.reply(push.commit if is_new else None, opening.result)
    replies = [
        Reply(thread=sent.thread, key=key, text=text, resolves=is_new)
        for key, sent in done.items()
        if sent.thread
    ]
    # A review stands until it is given again. A check that still fails is the person's to see.
    reviews = [each.key for each in pull.status.objections if each.kind == "review"]
    if pull.status.state != "open":
        pull = pull.but(id="", number=None, url=None if pull.id else pull.url, status=Status())
    if is_new or pull.status.head is None:
        pull = pull.but(status=Status(head=push.commit), target_tip=None, landed=None)
    pull = pull.but(
        pushed=push,
        pushing=None,
        proposal=opening.proposal,
        checked_at=time.time(),
        problem="",
        why_unclosed="",
        sent={},
    )
    with record.editing(project) as pulls:
        pull = _with_answers_since(pulls, pull)
        pull = pulls[pull.task_id] = pull.but(
            set_aside=(*pull.set_aside, *(key for key in reviews if key in done)),
            replies=(*pull.replies, *replies),
        )
    notes.update(project, pull.task_id, shown_head=None)
    return pull


def _with_answers_since(stored: dict[str, PullRequest], pull: PullRequest) -> PullRequest:
    """Adds what was set aside or replied to during the tests, as neither takes the task's lock."""
    now = stored.get(pull.task_id)
    if now is None or now.route != pull.route:
        return pull
    return pull.but(set_aside=now.set_aside, replies=now.replies)


def _open(store: Store, pull: PullRequest, opening: Opening) -> PullRequest:
    """Opens the pull request on GitHub, unless it is open. Elsewhere the person is given a link."""
    route, repository = pull.route, pull.repository
    pushed = f"{route.branch} is pushed to {route.push_remote}"
    if repository is None:
        if opening.as_draft:
            store.warn("oa opens a pull request only on GitHub, so mark it as a draft yourself.")
        return pull
    trial = notes.load(store.project, pull.task_id).trial
    title, result = wording.title(opening.task), opening.task.handed_in or opening.result
    body = wording.body(opening.task, result, trial.tests if trial else ())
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
        store.project, pull.task_id, id=found.id, number=found.number, url=found.url
    )


def note_on_task(draft: Draft, pull: PullRequest) -> Task:
    """Notes on a task in review that this round is accepted, and waits in its pull request."""
    draft.tags["merged"] = True  # No undo can take a push back.
    review = draft.task(pull.task_id).review | {"pushedAt": clock.iso(draft.now)}
    return draft.set(pull.task_id, {"review": review, "pullRequest": standing.for_the_board(pull)})


def answer_threads(store: Store, pull: PullRequest) -> None:
    """Sends the replies that are owed. Those that fail stay owed, with a warning."""
    try:
        # Another oa may be following this pull request, and would reply too.
        with record.answering(store.project):
            now = record.load(store.project).get(pull.task_id)
            for reply in now.replies if now else ():
                is_resolved = pull.repository is None or github.answer(pull.repository, reply)
                with record.editing(store.project) as pulls:
                    if pull.task_id in pulls:  # Another oa may have closed the task meanwhile.
                        pulls[pull.task_id] = _answered(pulls[pull.task_id], reply, is_resolved)
    except OaError as error:
        store.warn(f"The threads of {pull.name} are not all answered yet. {error.reason}")


def _answered(pull: PullRequest, reply: Reply, is_resolved: bool) -> PullRequest:
    """Drops an answered thread. One that is resolved is a need again if someone reopens it."""
    pull = pull.but(replies=tuple(each for each in pull.replies if each != reply))
    if not is_resolved:
        return pull.but(set_aside=(*pull.set_aside, reply.key))
    left = tuple(each for each in pull.status.objections if each.key != reply.key)
    return pull.but(status=pull.status.but(objections=left, digest=""))


def let_go(project: Project, task_id: str) -> None:
    """Drops the record of a task whose work has landed, or that is gone."""
    if task_id in record.load(project):
        repo, ref = Repo(project.root), OWN_REFS + branch_for(task_id)
        if own := repo.ask("rev-parse", "--verify", "--quiet", ref):
            keeping.keep_commits(repo, task_id, own)
            repo.run("update-ref", "-d", ref)
        with record.editing(project) as pulls:
            pulls.pop(task_id, None)
