"""Keeps what oa knows of each task's pull request, out of the agents' reach.

The board has only a summary, which any agent can edit. What was pushed, and what the forge said of
it, is believed from this record alone.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import atomic, disk, jsontext, lock
from oa_tui.core.base.model import Items, Members, Model, reading
from oa_tui.core.project.paths import Project
from oa_tui.core.work.notes import ObjectId, Span


class _Part(Model):
    model_config = ConfigDict(populate_by_name=True)

    def but(self, **changed: Any) -> Self:
        """Returns a copy in which these fields differ."""
        return self.model_copy(update=changed)


class Route(_Part):
    """Says where a task's work is pushed, and where it is to land."""

    target: str
    """The local branch that it lands on."""
    remote: str
    base: str
    """The name of the target on that remote."""
    push_remote: str
    """The same remote, or a fork."""
    branch: str

    @property
    def base_name(self) -> str:
        return f"{self.remote}/{self.base}"

    @property
    def branch_name(self) -> str:
        return f"{self.push_remote}/{self.branch}"


class Repository(_Part):
    """Names a repository on GitHub."""

    host: str
    owner: str
    name: str


class Push(_Part):
    """Describes one round of work, as it was pushed."""

    commit: ObjectId
    own: ObjectId
    """A commit that holds the reviewed work without anyone else's. It is never pushed."""
    base: ObjectId
    """The newest commit of the target that it has."""
    replaced: ObjectId | None = None
    """Where the remote's branch was before."""
    has_others: bool = False
    """Whether it holds changes beside the reviewed work."""
    version: str
    reviewed: Span
    at: float


class Objection(_Part):
    """Describes one thing that a pull request asks of whoever did the work."""

    key: str
    """Changes with what it says, so that a person's choice is bound to what they read."""
    kind: Literal["check", "conflict", "thread", "review"]
    subject: str
    """A check's name, the files in conflict, or a thread's file and line."""
    author: str = ""
    is_from_outside: bool = False
    """Whether anyone who is no member of the repository wrote part of it."""
    text: str = ""
    code: str = ""
    link: str = ""
    id: str = ""
    """The forge's id for a thread, or for the job whose log tells of a failed check."""


class Checks(_Part):
    passed: int = 0
    failed: int = 0
    pending: int = 0

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.pending

    @property
    def outcome(self) -> str | None:
        if self.failed:
            return "failing"
        if self.pending:
            return "pending"
        return "passing" if self.passed else None


class Status(_Part):
    """Holds how a pull request stood when it was last looked at."""

    state: Literal["open", "merged", "closed"] = "open"
    head: ObjectId | None = None
    base: str = ""
    is_draft: bool = False
    checks: Checks = Checks()
    review: str = ""
    """GitHub's review decision, in lower case."""
    merge_state: str = ""
    """GitHub's merge state, in lower case."""
    methods: Items[str] = ()
    """How the repository allows it to be merged, with the person's usual way first."""
    merge_commit: ObjectId | None = None
    objections: Items[Objection] = ()
    digest: str = ""
    """Stands for the forge's brief answer. While that is the same, no details are asked for."""


class Sent(_Part):
    """Notes an objection that the agent has been given."""

    todo: str
    thread: str = ""


class Reply(_Part):
    """Holds an answer that a thread is owed."""

    thread: str
    key: str
    """The thread's key when the agent was given it. One with newer comments stays unresolved."""
    text: str
    resolves: bool


class PullRequest(_Part):
    task_id: str
    route: Route
    repository: Repository | None = None
    """None on any forge but GitHub."""
    head_owner: str = ""
    """Who owns the repository that has the branch."""
    id: str = ""
    """GitHub's id for it. Without one, it is followed by git alone."""
    number: int | None = None
    url: str | None = None
    body: str = ""
    """The body that oa last wrote for it."""
    pushed: Push | None = None
    pushing: Push | None = None
    """A push that was begun. After a kill, the remote tells whether it arrived."""
    proposal: str | None = None
    """The worker's proposal whose work was pushed."""
    status: Status = Status()
    target_tip: ObjectId | None = None
    """Where the remote's target was when git last looked for the work on it."""
    landed: Span | None = None
    """Where the target has the work that was last pushed."""
    checked_at: float = 0
    problem: str = ""
    """Why the last look failed."""
    why_unclosed: str = ""
    """Why its task could not be closed, though the work has landed."""
    sent: Members[str, Sent] = Field(default_factory=dict)
    set_aside: Items[str] = ()
    """The keys of the objections that are dismissed or answered."""
    replies: Items[Reply] = ()

    @property
    def name(self) -> str:
        return f"#{self.number}" if self.number else self.route.branch

    @property
    def unsent(self) -> list[Objection]:
        """The objections that the person has yet to send or dismiss."""
        handled = {*self.sent, *self.set_aside, *(reply.key for reply in self.replies)}
        found = self.status.objections if self.status.state == "open" else ()
        return [objection for objection in found if objection.key not in handled]


class _File(Model):
    pull_requests: Items[PullRequest] = ()


def path_of(project: Project) -> Path:
    return authority.to_read(project.root, "pulls.json")


def load(project: Project) -> dict[str, PullRequest]:
    """Returns the records by task."""
    path = path_of(project)
    if disk.signature(path) is None:
        return {}
    remedy = "Delete that file. Accepting a task again then finds its pull request."
    with reading(str(path), remedy):
        stored = _File.model_validate(jsontext.loads_readable(disk.read(path) or b""))
    return {pull.task_id: pull for pull in stored.pull_requests}


def of_task(project: Project, task_id: str) -> PullRequest:
    if (pull := load(project).get(task_id)) is None or pull.pushed is None:
        reason = f"{task_id} has no pull request that was opened from this clone."
        raise OaError(
            "not_found",
            reason,
            "`oa pr` lists those. `oa show ID` links any other.",
            check="no_pull_request",
        )
    return pull


@contextmanager
def editing(project: Project) -> Iterator[dict[str, PullRequest]]:
    """Yields the records under their lock, and stores them if the block changes any."""
    path = authority.to_write(project.root, "pulls.json")
    with lock.locked(path.with_suffix(".lock"), lock.default_wait()):
        before = load(project)
        pulls = dict(before)
        yield pulls
        if pulls != before:
            stored = {"pullRequests": [pull.to_json() for pull in pulls.values()]}
            atomic.replace(path, jsontext.compact(stored).encode(), atomic.PRIVATE)


def answering(project: Project) -> AbstractContextManager[None]:
    """Lets one oa at a time reply to threads."""
    path = authority.to_write(project.root, "pulls.json").with_suffix(".replies.lock")
    return lock.locked(path, lock.default_wait())


def update(project: Project, task_id: str, **changed: Any) -> PullRequest:
    with editing(project) as pulls:
        pulls[task_id] = pulls[task_id].but(**changed)
        return pulls[task_id]


class Watch:
    """Reads the records again only when their file has changed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._cached: disk.Cached[dict[str, PullRequest]] | None = None

    def get(self) -> dict[str, PullRequest]:
        path = path_of(self._project)  # A clone gets its folder with its first record.
        if self._cached is None or self._cached.path != path:
            self._cached = disk.Cached(path, lambda _path, _last: load(self._project))
        return self._cached.get()
