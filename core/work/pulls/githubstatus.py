"""Reads how pull requests stand on GitHub.

One brief query covers them all. Checks and threads are read only of one whose brief has changed.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from oa_tui.core.base.model import Json
from oa_tui.core.base.text import last_lines, shorten
from oa_tui.core.work.pulls import gh, wording
from oa_tui.core.work.pulls.record import Checks, Objection, PullRequest, Repository, Status

_AT_ONCE = 100
_MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = (None, "PENDING", "EXPECTED", "STALE")
_METHODS = {
    "squash": "squashMergeAllowed",
    "merge": "mergeCommitAllowed",
    "rebase": "rebaseMergeAllowed",
}
_LONGEST_TEXT, _LINES_OF_CODE = 4000, 6

# Resolving a thread changes nothing else of a pull request's, so the brief has to list them.
_BRIEFS = """
query Briefs($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequest {
  state isDraft headRefOid baseRefName mergeable mergeStateStatus reviewDecision updatedAt
  mergeCommit { oid }
  baseRef { target { oid } }
  repository { squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed viewerDefaultMergeMethod }
  reviews(first: 1) { totalCount }
  early: reviewThreads(first: 100) { totalCount nodes { isResolved } }
  late: reviewThreads(last: 100) { nodes { isResolved } }
  commits(last: 1) { nodes { commit { statusCheckRollup { contexts(first: 1) {
    checkRunCountsByState { state count }
    statusContextCountsByState { state count }
  } } } } }
} } }"""
_PAGE = "pageInfo { hasNextPage endCursor }"
_COMMENT = "id body author { login } authorAssociation url"
_THREAD = f"""id isResolved viewerCanResolve path line originalLine
  comments(last: 100) {{ nodes {{ {_COMMENT} diffHunk viewerDidAuthor }} }}"""
_CHECKS = f"""
commits(last: 1) {{ nodes {{ commit {{ statusCheckRollup {{ contexts(first: 100, after: $after) {{
  {_PAGE}
  nodes {{
    ... on StatusContext {{ context state description targetUrl }}
    ... on CheckRun {{
      name conclusion startedAt title summary detailsUrl databaseId
      checkSuite {{ workflowRun {{ event workflow {{ name }} }} }}
    }}
  }}
}} }} }} }} }}"""
_THREADS = f"reviewThreads(first: 100, after: $after) {{ {_PAGE} nodes {{ {_THREAD} }} }}"
_REVIEWS = f"""latestOpinionatedReviews(first: 100, after: $after) {{
  {_PAGE} nodes {{ state {_COMMENT} }}
}}"""


def briefs(host: str, pulls: Sequence[PullRequest]) -> list[Json | None]:
    """Returns each pull request's brief, or None for one that GitHub no longer has."""
    found: list[Json | None] = []
    for start in range(0, len(pulls), _AT_ONCE):
        ids = [pull.id for pull in pulls[start : start + _AT_ONCE]]
        with gh.understanding(host):
            nodes = gh.graphql(host, _BRIEFS, ids=ids)["nodes"]
            found += [node for _, node in zip(ids, nodes, strict=True)]
    return found


def target_tip(brief: Json) -> str | None:
    return brief["baseRef"]["target"]["oid"] if brief["baseRef"] else None


def status(host: str, pull: PullRequest, brief: Json, *, afresh: bool) -> Status:
    """Returns a pull request's status. Unless its brief is new, that costs no request."""
    digest = _key(json.dumps(brief | {"baseRef": None}, sort_keys=True))
    lists_every_thread = brief["early"]["totalCount"] <= 2 * _AT_ONCE
    if digest == pull.status.digest and lists_every_thread and not afresh:
        return pull.status
    checks, objections, rules = Checks(), list[Objection](), brief["repository"]
    if brief["state"] == "OPEN":
        checks, objections = _checks(host, pull, brief["headRefOid"])
        if brief["mergeable"] == "CONFLICTING":
            objections.insert(0, conflict(brief["headRefOid"], ""))
        objections += _comments(host, pull)
    usual = rules["viewerDefaultMergeMethod"].lower()
    methods = [method for method, allowed in _METHODS.items() if rules[allowed]]
    return Status(
        state=brief["state"].lower(),
        head=brief["headRefOid"],
        base=brief["baseRefName"],
        is_draft=brief["isDraft"],
        checks=checks,
        review=(brief["reviewDecision"] or "").lower(),
        merge_state=brief["mergeStateStatus"].lower(),
        methods=tuple(sorted(methods, key=lambda method: method != usual)),
        merge_commit=(brief["mergeCommit"] or {}).get("oid"),
        objections=tuple(objections),
        digest=digest,
    )


def conflict(head: str, files: str) -> Objection:
    return Objection(key=_key("conflict", head), kind="conflict", subject=files)


def _key(*facts: str) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:10]


def _all(
    host: str, pull: PullRequest, fields: str, page_in: Callable[[Json], Json | None]
) -> Iterator[Json]:
    """Yields every node of one of a pull request's lists, which come 100 at a time."""
    query = (
        "query Details($id: ID!, $after: String)"
        f" {{ node(id: $id) {{ ... on PullRequest {{ {fields} }} }} }}"
    )
    after, seen = None, set[str | None]()
    while page := page_in(gh.graphql(host, query, id=pull.id, after=after)["node"]):
        yield from filter(None, page["nodes"])
        seen.add(after)
        after = page["pageInfo"]["endCursor"]
        if not page["pageInfo"]["hasNextPage"] or after in seen:
            return


def _checks(host: str, pull: PullRequest, head: str) -> tuple[Checks, list[Objection]]:
    def page_in(node: Json) -> Json | None:
        rollups = [each["commit"]["statusCheckRollup"] for each in node["commits"]["nodes"]]
        return rollups[0]["contexts"] if any(rollups) else None

    # A check that was run again is listed beside its earlier runs. One that is queued has no time.
    runs = sorted(_all(host, pull, _CHECKS, page_in), key=lambda run: run.get("startedAt") or "~")
    latest = {_identity(run): run for run in runs}
    outcomes = {identity: _outcome(run) for identity, run in latest.items()}
    failed = [_failed_check(latest[key], head) for key in latest if outcomes[key] == "failed"]
    return Checks(**Counter(outcomes.values())), failed


def _workflow_run(run: Json) -> Json | None:
    found: Json | None = (run.get("checkSuite") or {}).get("workflowRun")
    return found


def _identity(run: Json) -> tuple[str, ...]:
    """Returns a check's name, then those of its workflow and of the event that started that."""
    name = run.get("name") or run["context"]
    if workflow := _workflow_run(run):
        return name, workflow["workflow"]["name"], workflow["event"]
    return (name,)


def _outcome(run: Json) -> str:
    result = run.get("conclusion") or run.get("state")
    if result in _PASSED:
        return "passed"
    return "pending" if result in _PENDING else "failed"


def _failed_check(run: Json, head: str) -> Objection:
    texts = (run.get(name) for name in ("title", "summary", "description"))
    return Objection(
        key=_key(head, *_identity(run)),
        kind="check",
        subject=_identity(run)[0],
        text=shorten("\n".join(filter(None, texts)), _LONGEST_TEXT),
        link=run.get("detailsUrl") or run.get("targetUrl") or "",
        id=str(int(run["databaseId"])) if _workflow_run(run) else "",
    )


def _comments(host: str, pull: PullRequest) -> Iterator[Objection]:
    for review in _all(host, pull, _REVIEWS, lambda node: node["latestOpinionatedReviews"]):
        if review["state"] == "CHANGES_REQUESTED" and review["body"].strip():
            yield _said("review", review["id"], "", [review])
    for each in _all(host, pull, _THREADS, lambda node: node["reviewThreads"]):
        if not each["isResolved"] and each["comments"]["nodes"]:
            yield objection_in(each)


def thread(repository: Repository, thread_id: str) -> Json | None:
    """Returns a thread as it is now, or None if it has been deleted."""
    fields = f"... on PullRequestReviewThread {{ {_THREAD} }}"
    query = f"query Thread($ids: [ID!]!) {{ nodes(ids: $ids) {{ {fields} }} }}"
    with gh.understanding(repository.host):
        found: Json | None = gh.graphql(repository.host, query, ids=[thread_id])["nodes"][0]
        return found


def objection_in(node: Json) -> Objection:
    """Returns what a thread asks. A reply of oa's does not make it another objection."""
    first, *later = node["comments"]["nodes"]
    comments = [first, *(comment for comment in later if not is_a_reply_of_ours(comment))]
    line = node["line"] or node["originalLine"]
    said = _said("thread", node["id"], f"{node['path']}:{line}" if line else node["path"], comments)
    code = last_lines(comments[0]["diffHunk"] or "", _LINES_OF_CODE)
    return said.but(code=shorten(code, _LONGEST_TEXT), id=node["id"])


def is_a_reply_of_ours(comment: Json) -> bool:
    return bool(comment["viewerDidAuthor"] and comment["body"].endswith(wording.REPLY_MARK))


def _said(kind: str, node_id: str, subject: str, comments: list[Json]) -> Objection:
    authors = [(comment["author"] or {}).get("login", "ghost") for comment in comments]
    texts = [comment["body"] for comment in comments]
    if len(comments) > 1:
        texts = [f"{author}: {text}" for author, text in zip(authors, texts, strict=True)]
    fields = {
        "key": _key(node_id, *texts),
        "kind": kind,
        "subject": subject,
        "author": authors[0],
        "is_from_outside": any(each["authorAssociation"] not in _MEMBERS for each in comments),
        "text": "\n".join(shorten(text, _LONGEST_TEXT // len(texts) + 200) for text in texts),
        "link": comments[0]["url"],
    }
    return Objection.model_validate(fields)
