"""Stands in for GitHub, behind the real gh: its published schema, over real bare repositories.

A query that GitHub's schema would refuse is refused. The resolvers are ours, so what GitHub does
beyond its schema is only as true as they are.
"""

import itertools
import os
import subprocess
from collections import Counter
from dataclasses import dataclass, field

from graphql import GraphQLError

OWNER, NAME, VIEWER = "team", "shop", "dev"
_PROTECTION = """#!/bin/sh
if [ -z "$BY_THE_FORGE" ] && grep -q ' refs/heads/main$'; then
    echo 'GH006: Protected branch update failed for refs/heads/main.' >&2; exit 1
fi
"""
_IDS = itertools.count(1000)


def git(folder, *words, check=True):
    variables = os.environ | {"BY_THE_FORGE": "1"}
    done = subprocess.run(
        ["git", *words], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout.strip() if done.returncode == 0 else None


def connection(nodes, **more):
    """Returns a resolver that gives a list in pages of at most 100, as GitHub does."""

    def resolve(_info, first=None, last=None, after=None, **_filters):
        if not 0 < (first or last or 0) <= 100:
            raise GraphQLError("You must provide a `first` or `last` value of at most 100.")
        start = int(after or 0) if first else max(0, len(nodes) - last)
        end = start + (first or last)
        info = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"nodes": nodes[start:end], "totalCount": len(nodes), "pageInfo": info, **more}

    return resolve


@dataclass
class Pull:
    number: int
    head_owner: str
    branch: str
    base: str
    title: str
    body: str
    is_draft: bool = False
    state: str = "OPEN"
    head: str = ""
    merge_commit: str | None = None
    decision: str | None = None
    merge_state: str | None = None
    """Overrules what the checks and the conflicts would make it."""
    checks: dict = field(default_factory=dict)
    """By commit."""
    threads: list = field(default_factory=list)
    reviews: list = field(default_factory=list)

    def run_checks(self, *conclusions):
        """Gives the head a job for each conclusion. None is one that still runs."""
        self.checks[self.head] = [
            {
                "__typename": "CheckRun",
                "name": f"job {number}",
                "conclusion": conclusion,
                "startedAt": "2030-01-01T00:00:00Z",
                "databaseId": number,
                "detailsUrl": f"https://github.com/{OWNER}/{NAME}/actions/runs/1/job/{number}",
                "checkSuite": {
                    "workflowRun": {"event": "pull_request", "workflow": {"name": "CI"}}
                },
            }
            for number, conclusion in enumerate(conclusions, 1)
        ]
        return self.checks[self.head]

    def start_thread(self, text, *, by="MEMBER", is_resolved=False):
        thread = {
            "__typename": "PullRequestReviewThread",
            "id": f"T_{next(_IDS)}",
            "isResolved": is_resolved,
            "viewerCanResolve": True,
            "path": "shared",
            "line": 2,
            "said": [],
        }
        self.threads.append(thread)
        self.reply(thread, text, by=by)
        return thread

    def reply(self, thread, text, *, by="MEMBER", login="reviewer"):
        thread["said"].append(self._comment(text, by, login) | {"diffHunk": "@@ -1 +1 @@\n+two"})

    def ask_for_changes(self, text):
        self.decision = "CHANGES_REQUESTED"
        self.reviews.append(self._comment(text, "MEMBER", "reviewer") | {"state": self.decision})

    def _comment(self, text, association, login):
        return {
            "id": f"C_{next(_IDS)}",
            "body": text,
            "author": {"__typename": "User", "login": login},
            "authorAssociation": association,
            "viewerDidAuthor": login == VIEWER,
            "url": f"{self.url}#comment",
        }

    @property
    def url(self):
        return f"https://github.com/{OWNER}/{NAME}/pull/{self.number}"


class GitHub:
    """Holds the repository `team/shop`, whose main is protected, and any fork of it."""

    def __init__(self, folder, source):
        self.folder, self.bare = folder, folder / OWNER / f"{NAME}.git"
        self.pulls, self.logs = [], {}
        self.methods = {"SQUASH", "MERGE", "REBASE"}
        folder.mkdir()
        git(folder, "clone", "--quiet", "--bare", source, self.bare)
        (hook := self.bare / "hooks" / "pre-receive").write_text(_PROTECTION)
        hook.chmod(0o755)
        self.clone = folder / "teammate"
        git(folder, "clone", "--quiet", self.bare, self.clone)

    def fork(self, owner):
        git(self.folder, "clone", "--quiet", "--bare", self.bare, f"{owner}/{NAME}.git")
        return f"https://github.com/{owner}/{NAME}.git"

    def show(self, revision):
        return git(self.bare, "show", revision, check=False)

    def tip(self, branch):
        return git(self.bare, "rev-parse", "--verify", f"refs/heads/{branch}", check=False)

    def commit(self, branch, files, message="A teammate's change"):
        """Pushes a teammate's commit."""
        self._check_out(branch if self.tip(branch) else "main")
        for name, text in files.items():
            (self.clone / name).write_text(text)
        git(self.clone, "add", "--all")
        git(self.clone, "commit", "--quiet", "--message", message)
        return self._publish(branch)

    def _check_out(self, branch):
        git(self.clone, "fetch", "--quiet", "origin", "+refs/*:refs/forge/*")
        git(self.clone, "checkout", "--quiet", "--force", "--detach", f"refs/forge/heads/{branch}")

    def _publish(self, branch):
        git(self.clone, "push", "--quiet", "origin", f"HEAD:refs/heads/{branch}")
        return self.tip(branch)

    def merge(self, pull, method="SQUASH"):
        self.follow_branch(pull)
        self._check_out(pull.base)
        if method == "SQUASH":
            git(self.clone, "merge", "--squash", pull.head)
            git(self.clone, "commit", "--message", f"{pull.title} (#{pull.number})")
        elif method == "MERGE":
            git(self.clone, "merge", "--no-ff", "--message", f"Merge #{pull.number}", pull.head)
        else:
            git(self.clone, "rebase", "--force-rebase", "HEAD", pull.head)
        pull.state, pull.merge_commit = "MERGED", self._publish(pull.base)

    def follow_branch(self, pull):
        """Moves an open pull request's head to its branch's tip."""
        source = self.folder / pull.head_owner / f"{NAME}.git"
        ref = source / "refs" / "heads" / pull.branch
        if pull.state == "OPEN" and ref.exists() and ref.read_text().strip() != pull.head:
            git(
                self.bare,
                "fetch",
                "--quiet",
                source,
                f"+{pull.branch}:refs/pull/{pull.number}/head",
            )
            pull.head = ref.read_text().strip()
        return pull

    # The resolvers

    def root(self):
        return {
            "repository": self._repository,
            "node": lambda _, id: self._node(id),
            "nodes": lambda _, ids: [self._node(each) for each in ids],
            "createPullRequest": self._create,
            "updatePullRequest": self._edit,
            "mergePullRequest": self._merge,
            "updatePullRequestBranch": self._update_branch,
            "markPullRequestReadyForReview": self._mark_ready,
            "addPullRequestReviewThreadReply": self._reply,
            "resolveReviewThread": self._resolve,
        }

    def _repository(self, _info=None, owner=OWNER, name=NAME, **_options):
        if (owner, name) != (OWNER, NAME):
            raise GraphQLError(f"Could not resolve to a Repository with the name '{owner}/{name}'.")

        def pull_requests(info, headRefName, states, **page):  # noqa: N803
            found = [p for p in self.pulls if p.branch == headRefName and p.state in states]
            return connection(list(map(self._pull_request, found)))(info, **page)

        return {
            "id": "R_1",
            "pullRequests": pull_requests,
            "squashMergeAllowed": "SQUASH" in self.methods,
            "mergeCommitAllowed": "MERGE" in self.methods,
            "rebaseMergeAllowed": "REBASE" in self.methods,
            "viewerDefaultMergeMethod": "SQUASH",
        }

    def _pull(self, node_id):
        return self.follow_branch(next(p for p in self.pulls if node_id == f"PR_{p.number}"))

    def _thread(self, node_id):
        return next((p, t) for p in self.pulls for t in p.threads if t["id"] == node_id)

    def _node(self, node_id):
        try:
            if node_id.startswith("PR_"):
                return self._pull_request(self._pull(node_id))
            return _with_comments(self._thread(node_id)[1])
        except StopIteration:
            return GraphQLError("Could not resolve to a node.", extensions={"type": "NOT_FOUND"})

    def _pull_request(self, pull):
        runs, base = pull.checks.get(pull.head, []), self.tip(pull.base)
        merges = base and git(self.bare, "merge-tree", "--write-tree", base, pull.head, check=False)
        states = Counter(run.get("conclusion", "FAILURE") or "PENDING" for run in runs)
        counts = [{"state": state, "count": number} for state, number in states.items()]
        contexts = connection(runs, checkRunCountsByState=counts, statusContextCountsByState=[])
        rollup = {"contexts": contexts} if runs else None
        is_blocked = states.keys() - {"SUCCESS"} or pull.decision not in (None, "APPROVED")
        merge_state = "DIRTY" if not merges else "BLOCKED" if is_blocked else "CLEAN"
        said = [comment for thread in pull.threads for comment in thread["said"]]
        return {
            "__typename": "PullRequest",
            "id": f"PR_{pull.number}",
            "number": pull.number,
            "url": pull.url,
            "body": pull.body,
            "state": pull.state,
            "isDraft": pull.is_draft,
            "headRefOid": pull.head,
            "headRepositoryOwner": {"__typename": "User", "login": pull.head_owner},
            "baseRefName": pull.base,
            "baseRef": base and {"target": {"__typename": "Commit", "oid": base}},
            "mergeable": "MERGEABLE" if merges else "CONFLICTING",
            "mergeStateStatus": pull.merge_state or merge_state,
            "reviewDecision": pull.decision,
            "updatedAt": "2030-01-01T00:00:00Z",
            "mergeCommit": pull.merge_commit and {"oid": pull.merge_commit},
            "repository": self._repository(),
            "reviews": connection([*pull.reviews, *said]),
            "latestOpinionatedReviews": connection(pull.reviews),
            "reviewThreads": connection(list(map(_with_comments, pull.threads))),
            "commits": connection([{"commit": {"statusCheckRollup": rollup}}]),
        }

    def open(self, branch, title="Opened by hand", body="", *, owner=OWNER, base="main"):
        pull = self.follow_branch(Pull(len(self.pulls) + 1, owner, branch, base, title, body))
        self.pulls.append(pull)
        return pull

    def _create(self, _info, input):
        owner, _, branch = input["headRefName"].rpartition(":")
        wanted = owner or OWNER, branch, input["baseRefName"], "OPEN"
        if any((p.head_owner, p.branch, p.base, p.state) == wanted for p in self.pulls):
            raise GraphQLError(f"A pull request already exists for {wanted[0]}:{branch}.")
        pull = self.open(branch, input["title"], input["body"], owner=wanted[0], base=wanted[2])
        pull.is_draft = input["draft"]
        return {"pullRequest": self._pull_request(pull)}

    def _edit(self, _info, input):
        self._pull(input["pullRequestId"]).body = input["body"]
        return {}

    def _at_its_head(self, given):
        pull = self._pull(given["pullRequestId"])
        if given.get("expectedHeadOid", pull.head) != pull.head:
            raise GraphQLError("Head branch was modified. Review and try the merge again.")
        return pull

    def _merge(self, _info, input):
        pull = self._at_its_head(input)
        is_clean = self._pull_request(pull)["mergeStateStatus"] == "CLEAN"
        if not is_clean or pull.state != "OPEN" or input["mergeMethod"] not in self.methods:
            raise GraphQLError("Pull Request is not mergeable")
        self.merge(pull, input["mergeMethod"])
        return {}

    def _update_branch(self, _info, input):
        pull = self._at_its_head(input)
        self._check_out(pull.branch)
        git(self.clone, "merge", "--message", "Merge main", f"refs/forge/heads/{pull.base}")
        self._publish(pull.branch)
        pull.merge_state = None
        return {}

    def _mark_ready(self, _info, input):
        self._pull(input["pullRequestId"]).is_draft = False
        return {}

    def _reply(self, _info, input):
        pull, thread = self._thread(input["pullRequestReviewThreadId"])
        pull.reply(thread, input["body"], login=VIEWER)
        return {}

    def _resolve(self, _info, input):
        self._thread(input["threadId"])[1]["isResolved"] = True
        return {}


def _with_comments(thread):
    return thread | {"comments": connection(thread["said"])}
