"""Opens, merges and answers pull requests on GitHub. `githubstatus` reads how they stand."""

import re
from collections.abc import Sequence
from typing import Any

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import last_lines, printable
from oa_tui.core.work.pulls import gh, githubstatus
from oa_tui.core.work.pulls.record import PullRequest, Reply, Repository

_LOG_LINES, _LOG_LENGTH = 40, 3000
_COLOURS_AND_TIMES = re.compile(
    r"(\x1b|\^\[)\[[0-9;]*[A-Za-z]|^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE
)
_NAMES = "id number url"
_ID = "query Id($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }"


def find(repository: Repository, pulls: Sequence[PullRequest]) -> list[PullRequest]:
    """Gives each record its branch's open pull request, if there is one, in one request."""
    branches = {f"b{number}": pull.route.branch for number, pull in enumerate(pulls)}
    declared = "".join(f", ${alias}: String!" for alias in branches)
    fields = " ".join(
        f"{alias}: pullRequests(headRefName: ${alias}, states: OPEN, first: 100)"
        f" {{ nodes {{ {_NAMES} baseRefName headRepositoryOwner {{ login }} }} }}"
        for alias in branches
    )
    query = (
        f"query Find($owner: String!, $name: String!{declared})"
        f" {{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
    )
    data = gh.graphql(repository.host, query, **_address(repository), **branches)
    with gh.understanding(repository.host):
        lists = (data["repository"][alias]["nodes"] for alias in branches)
        return [_with_its_own(pull, nodes) for pull, nodes in zip(pulls, lists, strict=True)]


def _address(repository: Repository) -> Json:
    return {"owner": repository.owner, "name": repository.name}


def _with_its_own(pull: PullRequest, nodes: list[Json]) -> PullRequest:
    """Passes over a stranger's pull request whose branch has the same name."""
    for node in nodes:
        owner = (node["headRepositoryOwner"] or {}).get("login", "")
        if owner.lower() == pull.head_owner.lower() and node["baseRefName"] == pull.route.base:
            return _named(pull, node)
    return pull


def _named(pull: PullRequest, node: Json) -> PullRequest:
    return pull.but(id=str(node["id"]), number=int(node["number"]), url=str(node["url"]))


def create(
    repository: Repository, pull: PullRequest, title: str, body: str, *, as_draft: bool
) -> PullRequest:
    """Opens a pull request. GitHub itself refuses a second for one branch."""
    head = pull.route.branch
    if pull.head_owner.lower() != repository.owner.lower():
        head = f"{pull.head_owner}:{head}"
    with gh.understanding(repository.host):
        created = _change(
            repository,
            "createPullRequest",
            f"pullRequest {{ {_NAMES} }}",
            repositoryId=gh.graphql(repository.host, _ID, **_address(repository))["repository"][
                "id"
            ],
            baseRefName=pull.route.base,
            headRefName=head,
            title=title,
            body=body,
            draft=as_draft,
        )
        return _named(pull, created["pullRequest"])


def replace_body(repository: Repository, pull: PullRequest, body: str) -> bool:
    """Replaces the body that oa last wrote. Returns False if someone has put another there."""
    query = "query Body($id: ID!) { node(id: $id) { ... on PullRequest { body } } }"
    with gh.understanding(repository.host):
        there = gh.graphql(repository.host, query, id=pull.id)["node"]["body"]
    if there == pull.body:
        _change(repository, "updatePullRequest", pullRequestId=pull.id, body=body)
    return there in (pull.body, body)


def merge(repository: Repository, pull: PullRequest, head: str, method: str) -> None:
    """Merges, unless the pull request's head is no longer this commit."""
    bound = {"pullRequestId": pull.id, "expectedHeadOid": head}
    _change(repository, "mergePullRequest", **bound, mergeMethod=method.upper())


def update_branch(repository: Repository, pull: PullRequest, head: str) -> None:
    _change(repository, "updatePullRequestBranch", pullRequestId=pull.id, expectedHeadOid=head)


def mark_ready(repository: Repository, pull: PullRequest) -> None:
    _change(repository, "markPullRequestReadyForReview", pullRequestId=pull.id)


def answer(repository: Repository, reply: Reply) -> bool:
    """Replies to a thread, unless it has that reply already. Returns whether it resolved it."""
    if (thread := githubstatus.thread(repository, reply.thread)) is None:
        return True
    with gh.understanding(repository.host):
        ours = filter(githubstatus.is_a_reply_of_ours, thread["comments"]["nodes"])
        has_it = any(comment["body"] == reply.text for comment in ours)
        is_unchanged = githubstatus.objection_in(thread).key == reply.key
        resolves = bool(reply.resolves and is_unchanged and thread["viewerCanResolve"])
    if not has_it:
        given = {"pullRequestReviewThreadId": reply.thread, "body": reply.text}
        _change(repository, "addPullRequestReviewThreadReply", **given)
    if resolves:
        _change(repository, "resolveReviewThread", threadId=reply.thread)
    return resolves


def _change(
    repository: Repository, mutation: str, wanted: str = "clientMutationId", **given: Any
) -> Json:
    kind = f"{mutation[0].upper()}{mutation[1:]}Input!"
    query = f"mutation Change($input: {kind}) {{ {mutation}(input: $input) {{ {wanted} }} }}"
    result: Json = gh.graphql(repository.host, query, input=given)[mutation]
    return result


def end_of_log(repository: Repository, job: str) -> str:
    """Returns a failed job's last lines, without the clean-up that follows its error."""
    try:
        log = gh.download(repository, f"actions/jobs/{job}/logs")
    except OaError as error:
        return f"(Its log could not be read. {error.reason})"
    if (last_error := log.rfind("##[error]")) >= 0:
        log = log[:last_error] + log[last_error:].partition("\n")[0]
    plain = _COLOURS_AND_TIMES.sub("", last_lines(log[-100 * _LOG_LENGTH :], _LOG_LINES))
    return printable(plain[-_LOG_LENGTH:])
