"""Says how a pull request stands, and what a person can do about it, for every front end."""

from collections import Counter
from typing import Literal

from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count, one_line, shorten
from oa_tui.core.work.pulls.record import Objection, PullRequest

SETTLING = 60
"""The seconds after a push in which a forge may not yet know of it, or of its checks."""
_STALE = 600
_MERGEABLE = ("clean", "has_hooks", "unstable")
_REVIEWS = {
    "approved": "approved",
    "changes_requested": "changes requested",
    "review_required": "needs a review",
}

Step = Literal["merge", "mark ready", "update"]


def is_settling(pull: PullRequest, now: float) -> bool:
    return pull.pushed is not None and now - pull.pushed.at < SETTLING


def is_stale(pull: PullRequest, now: float) -> bool:
    return bool(pull.problem) or now - pull.checked_at > _STALE


def base_of(pull: PullRequest) -> str:
    """Names the branch that a merge would go into. Someone may have changed it on the forge."""
    return f"{pull.route.remote}/{pull.status.base or pull.route.base}"


def has_others_commits(pull: PullRequest) -> bool:
    push = pull.pushed
    return push is not None and (push.has_others or pull.status.head != push.commit)


def is_ticked_at_first(objection: Objection) -> bool:
    """Tells whether an objection is sent unless the person chooses. No outsider's words are."""
    return not objection.is_from_outside


def ticked_at_first(pull: PullRequest) -> list[str]:
    return [objection.key for objection in pull.unsent if is_ticked_at_first(objection)]


def next_step(pull: PullRequest) -> Step | None:
    """Returns what the person's yes would do to a pull request on GitHub, if anything."""
    status = pull.status
    if not pull.id or status.state != "open" or status.head is None:
        return None
    if status.is_draft:
        return "mark ready"
    if status.merge_state == "behind":
        return "update"
    return None if why_not_ready(pull) else "merge"


def why_not_ready(pull: PullRequest) -> str | None:
    """Says why a pull request cannot be merged from here."""
    status = pull.status
    if status.state != "open":
        return f"it is {status.state}"
    if not pull.id:
        return "oa follows it by git alone, so merge it on your forge"
    if status.is_draft:
        return "it is a draft"
    if pull.unsent:
        return f"it has {summary_of(pull.unsent)}"
    if status.checks.pending:
        return "its checks are still running"
    if status.merge_state in _MERGEABLE and status.methods:
        return None
    if status.merge_state == "behind":
        return f"it is behind {status.base}"
    if status.merge_state == "dirty":
        return f"it conflicts with {status.base}"
    if status.merge_state == "blocked":
        return "the repository's rules block it"
    return "GitHub has not yet said whether it merges"


def need_of(pull: PullRequest, now: float, *, is_pushed: bool) -> tuple[str, str] | None:
    """Returns the kind of need that a pull request is, if any, and the words after its name.

    `is_pushed` says that its task has had no further round since.
    """
    status = pull.status
    if pull.unsent:
        return "pull_objections", f"has {summary_of(pull.unsent)}"
    if status.state == "closed":
        return "pull_ended", "was closed without merging" if pull.id else "was deleted unmerged"
    if status.state == "merged" and not is_pushed:
        return "pull_ended", "was merged, though its task had been taken back"
    if status.state == "merged" and not pull.landed and not pull.problem:
        return "pull_ended", f"was merged, but {pull.route.base_name} lacks its last round"
    if pull.landed and pull.why_unclosed:
        return "pull_ended", f"was merged, but its task is not closed: {pull.why_unclosed}"
    # Its checks may be yet to start.
    if not is_pushed or is_stale(pull, now) or (is_settling(pull, now) and not status.checks.total):
        return None
    if (step := next_step(pull)) == "update" and not status.checks.pending:
        return "pull_behind", f"is behind {status.base}"
    return ("pull_ready", "is ready to merge") if step == "merge" else None


def summary_of(objections: list[Objection]) -> str:
    """Counts objections by kind, as in `1 failed check, 2 threads`."""
    kinds = Counter(objection.kind for objection in objections)
    nouns = {"check": "failed check", "thread": "thread", "review": "review asking for changes"}
    plurals = {"review": "reviews asking for changes"}
    parts = ["a conflict"] if kinds.pop("conflict", 0) else []
    parts += [count(number, nouns[kind], plurals.get(kind, "")) for kind, number in kinds.items()]
    return ", ".join(parts)


def heading_of(objection: Objection) -> str:
    subject = shorten(one_line(objection.subject), 200)
    if objection.kind == "check":
        return f"Check fails: {subject}"
    if objection.kind == "conflict":
        return f"Conflicts in {subject}" if subject else "It has conflicts"
    author = one_line(objection.author)
    return f"{author} on {subject}" if subject else f"{author} asks for changes"


def facts(pull: PullRequest, now: float) -> list[str]:
    """Returns a few words each on its state, its checks, its reviews and whether it can merge."""
    status, found = pull.status, []
    if is_stale(pull, now):
        found.append(f"stale {clock.span(now - pull.checked_at)}")
    if status.state != "open":
        return [*found, status.state]
    if not pull.id:
        return [*found, "conflicts" if status.objections else "pushed"]
    if status.is_draft:
        found.append("draft")
    if status.checks.total:
        found.append(f"checks {status.checks.passed}/{status.checks.total}")
    if review := _REVIEWS.get(status.review):
        found.append(review)
    if next_step(pull) == "merge":
        found.append("can merge")
    elif status.merge_state == "dirty" or any(x.kind == "conflict" for x in status.objections):
        found.append("conflicts")
    elif status.merge_state == "behind":
        found.append("behind")
    elif status.merge_state == "blocked" and status.review in ("", "approved"):
        found.append("blocked")
    return found or ["open"]


def whereabouts(pull: PullRequest) -> str:
    """Says where work that was just accepted is, and what is left to the person."""
    if pull.id:
        return f"It is in {pull.name}: {one_line(pull.url or '')}"
    pushed = f"It is pushed as {pull.route.branch_name}"
    if pull.url:
        return f"{pushed}. Open or see its pull request at {pull.url}"
    return f"{pushed}. Open a pull request into {pull.route.base} for it, unless it has one."


def for_the_board(pull: PullRequest) -> Json:
    """Returns a task's `pullRequest`. It has no counts, so that it seldom changes the board."""
    checks = pull.status.checks.outcome
    return {"url": pull.url, "number": pull.number, "state": pull.status.state, "checks": checks}


def to_json(pull: PullRequest, now: float) -> Json:
    status, unsent = pull.status, pull.unsent
    hidden = {"id"}
    return {
        "taskId": pull.task_id,
        **for_the_board(pull),
        "branch": pull.route.branch_name,
        "base": base_of(pull),
        "hasOthersCommits": has_others_commits(pull),
        "head": status.head,
        "isDraft": status.is_draft,
        "checkCounts": status.checks.to_json(),
        "review": status.review or None,
        "methods": list(status.methods),
        "whyNotReady": why_not_ready(pull),
        "objections": [
            each.model_dump(by_alias=True, exclude=hidden) | {"isHandled": each not in unsent}
            for each in status.objections
        ],
        "checkedAt": clock.iso(clock.at(pull.checked_at)),
        "isStale": is_stale(pull, now),
        "problem": pull.problem or None,
    }
