"""The branch that a task starts from and lands on, and how it stands to its upstream."""

import re
from contextlib import suppress
from typing import NamedTuple

from oa_tui.core.base import authority
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.base.text import count, headline, shorten, without_passwords
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.project import agreements
from oa_tui.core.project.paths import Project
from oa_tui.core.store.sync import timedgit
from oa_tui.core.tasks.task import Task

FETCH_OPTIONS = (
    *("--quiet", "--no-tags", "--no-recurse-submodules"),
    *("--no-write-fetch-head", "--no-auto-gc"),
)
_FETCH_SECONDS = 5


def of_task(project: Project, task_id: str, default_branch: str) -> str:
    chosen = disk.read(authority.to_read(project.root, "targets") / file_name(task_id, ""))
    return chosen.decode() if chosen else default_branch


def require_branch(repo: Repo, branch: str) -> None:
    if not branch.isprintable() or repo.tip(branch) is None:
        reason = f"There is no branch {shorten(branch)!r} here to start from."
        raise invalid(reason, "Name a local branch.", check="no_branch")


def choose(project: Project, task_id: str, branch: str) -> None:
    """Records a task's target where no agent in a sandbox can change it."""
    path = authority.to_write(project.root, "targets") / file_name(task_id, "")
    atomic.replace(path, branch.encode())


def forget(project: Project, task_id: str) -> None:
    with suppress(OSError):
        (authority.to_read(project.root, "targets") / file_name(task_id, "")).unlink()


def choices(repo: Repo) -> list[str]:
    """Lists the local branches, with the one that was last committed to first."""
    names = ("--sort=-committerdate", "--format=%(refname:lstrip=2)")
    return repo.run("for-each-ref", *names, "refs/heads/").splitlines()


def has_work_of(repo: Repo, tip: str, task: Task) -> bool:
    """Tells whether a commit holds a finished task's work, be it merged, squashed or rebased."""
    commit = "".join(task.commits[-1:])
    if not re.fullmatch(r"[0-9a-f]{7,64}", commit) or repo.is_ancestor(commit, tip):
        return True
    literal = re.sub(r"[^\w-]", ".", task.id)
    if repo.ask("log", "-1", "--format=%h", "-E", f"--grep=^Task: {literal}$", tip, "--"):
        return True
    merged = repo.ask("merge-tree", "--write-tree", tip, commit)
    return merged == repo.run("rev-parse", f"{tip}^{{tree}}")


class Upstream(NamedTuple):
    """A branch's upstream, as it was last fetched."""

    branch: str
    name: str
    tip: str
    ahead: int
    """How many commits only the local branch has."""
    behind: int

    @property
    def is_newer(self) -> bool:
        """Whether the local branch is only behind."""
        return self.behind > 0 and self.ahead == 0

    @property
    def words(self) -> str | None:
        ahead, behind = count(self.ahead, "commit"), count(self.behind, "commit")
        if self.ahead and self.behind:
            return f"{self.branch} has diverged from {self.name}: {ahead} ahead, {behind} behind"
        if self.behind:
            return f"{self.branch} is {behind} behind {self.name}"
        return f"{self.branch} is {ahead} ahead of {self.name}" if self.ahead else None


def upstream_of(repo: Repo, branch: str) -> Upstream | None:
    local = f"refs/heads/{branch}"
    name = repo.ask("for-each-ref", "--count=1", "--format=%(upstream)", local)
    if not name or not name.startswith("refs/remotes/"):
        return None
    tip = repo.ask("rev-parse", "--verify", "--quiet", name)
    counts = tip and repo.ask("rev-list", "--left-right", "--count", f"{local}...{tip}", "--")
    if not tip or not counts:
        return None
    ahead, behind = map(int, counts.split())
    return Upstream(branch, name.removeprefix("refs/remotes/"), tip, ahead, behind)


class Newest(NamedTuple):
    """Names a branch or its upstream, with its commit. A branch that is missing has none."""

    name: str
    tip: str | None


def newest(project: Project, repo: Repo, branch: str) -> Newest:
    """Returns what work starts from and is compared with.

    That is the upstream if the branch is only behind it, or if work lands there by pull request.
    """
    upstream = upstream_of(repo, branch)
    if upstream and (upstream.ahead or upstream.behind):
        if upstream.is_newer or agreements.lands_by_pull_request(project):
            return Newest(upstream.name, upstream.tip)
    return Newest(branch, repo.tip(branch))


def fetch(project: Project, repo: Repo, branch: str) -> str | None:
    """Fetches a branch's upstream, with no prompt. Returns what a person should be told."""
    remote = repo.ask("config", "--get", f"branch.{branch}.remote")
    ref = remote and repo.ask("config", "--get", f"branch.{branch}.merge")
    if not remote or not ref or remote == ".":
        return None
    settings = [word for each in NO_HOOKS for word in ("-c", each)]
    words = [*settings, "fetch", *FETCH_OPTIONS, "--", remote, ref]
    done = timedgit.run(words, repo.folder, timedgit.Deadline(_FETCH_SECONDS))
    if done is None or done.returncode:
        cause = f"no answer in {_FETCH_SECONDS} s"
        if done:
            cause = without_passwords(headline(done.stderr.decode(errors="replace")))
        return f"{branch} may be out of date, as its upstream could not be fetched ({cause})."
    upstream = upstream_of(repo, branch)
    if upstream and upstream.ahead and upstream.behind:
        if not agreements.lands_by_pull_request(project):
            return f"{upstream.words}. oa uses your {branch}."
    return None


def fork_point_from_newest(project: Project, repo: Repo, branch: str, head: str) -> str:
    """Like `fork_point`, for work whose start is not noted, and that has merged `newest` in."""
    found = newest(project, repo, branch)
    return fork_point(repo, branch, head, None if found.name == branch else found.tip)


def fork_point(repo: Repo, branch: str, head: str, began: str | None = None) -> str:
    """Returns the commit that the work on `head` is measured from.

    With `began`, where the work started, it holds even if the branch has been rewritten since.
    """
    upstream = upstream_of(repo, branch)
    others = [f"refs/heads/{branch}", *filter(None, [began])]
    if upstream and (began or upstream.is_newer):  # Or its commits would land with the work's.
        others.append(upstream.tip)
    return repo.ask("merge-base", head, *others) or head
