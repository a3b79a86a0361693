"""Commits, tests and pushes one round of reviewed work to its task's branch on the remote."""

import re
import time
from dataclasses import replace

from oa_tui.core.base.errors import conflict, invalid
from oa_tui.core.base.text import count, one_line, shorten, some
from oa_tui.core.git import hooks
from oa_tui.core.git.repo import Repo
from oa_tui.core.project.paths import Project
from oa_tui.core.store.store import Store
from oa_tui.core.work import integration, notes, pushing
from oa_tui.core.work import landing as landings
from oa_tui.core.work.integration import Merge
from oa_tui.core.work.landing import Landing
from oa_tui.core.work.notes import Span
from oa_tui.core.work.pulls import (
    building,
    finding,
    record,
    remotes,
    wording,
)
from oa_tui.core.work.pulls.record import PullRequest, Push, Reply, Status
from oa_tui.core.work.pulls.wording import Opening

OWN_REFS = "refs/oa/pulls/"
"""Keeps each task's reviewed work from git's garbage collector while its pull request is open."""
_LINK = re.compile(
    r"^remote:.*?(https?://[!-~]*(?:pull|merge_request|compare)[!-~]*)", re.MULTILINE
)


def push_round(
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
