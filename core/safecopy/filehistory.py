"""What git knows about one of the board's files. Outside a repository it knows nothing."""

from datetime import datetime
from functools import cached_property
from pathlib import Path

from oa_tui.core import clock, worktrees
from oa_tui.core.files import disk
from oa_tui.core.git.repo import Repo
from oa_tui.core.models.task import Task
from oa_tui.core.storage import taskline

_MOST_COMMITS = 100
_CLOCK_SLACK = 86400
"""A commit may be dated this many seconds before a change that it holds."""
_PLAIN_DIFF = (
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-renames",
    "--no-show-signature",
)


class FileHistory:
    """Each answer starts git, so it is asked only when the file itself leaves a doubt."""

    def __init__(self, root: Path, path: Path) -> None:
        self._repo, self._path = Repo(root), path
        self._name = f"./{path.relative_to(root)}"

    @cached_property
    def _blob(self) -> str | None:
        return self._repo.ask("hash-object", "--", self._name)

    @cached_property
    def is_stored(self) -> bool:
        """Whether git holds this very content. If not, an editor or a program wrote it."""
        return self._blob is not None and self._repo.ask("cat-file", "-e", self._blob) is not None

    @cached_property
    def committed(self) -> str:
        """The file's text in HEAD."""
        return self._repo.ask("cat-file", "blob", f"HEAD:{self._name}") or ""

    def was_saved_by_hand(self, log_size: int) -> bool:
        """Whether an editor or a program wrote the file, and git has at most committed it.

        `log_size` is the size that HEAD's log had when oa last wrote the file.
        """
        checkout = worktrees.checkout_of(self._repo.folder)
        if checkout is None:
            return True
        try:
            moves = checkout.head_log.read_bytes()[log_size:].splitlines()
        except OSError:
            moves = []
        if not all(move.partition(b"\t")[2].startswith(b"commit") for move in moves):
            return False
        if moves and disk.modified_ns(self._path) <= disk.modified_ns(checkout.head_log):
            return True
        return not self.is_stored

    def differs_on(self, branch: str) -> bool:
        """Whether a branch exists, and switching to it would bring other content."""
        there = self._repo.ask("rev-parse", "--verify", "--quiet", f"{branch}:{self._name}")
        return there is not None and there != self._blob

    def stashed_since(self, moment: datetime) -> bool:
        """Whether a stash that was made since then still waits, with other content in it."""
        entries = self._repo.ask("log", "--walk-reflogs", "--format=%ct %H", "refs/stash", "--")
        for entry in (entries or "").splitlines():
            made, _, commit = entry.partition(" ")
            if made.isdigit() and int(made) >= int(moment.timestamp()):
                # The third parent holds untracked files.
                if self.differs_on(commit) or self.differs_on(f"{commit}^3"):
                    return True
        return False

    def changes_since(self, since: float, *options: str) -> str:
        """Returns the lines that HEAD's commits added and removed, newest commit first."""
        limits = [f"--max-count={_MOST_COMMITS}", *options]
        if since - _CLOCK_SLACK > 1e8:  # Git takes a smaller number for something else.
            limits.append(f"--max-age={int(since - _CLOCK_SLACK)}")
        patches = ("--patch", "--unified=0", "--diff-merges=separate", "--format=%x00")
        return (
            self._repo.ask("log", *limits, *patches, *_PLAIN_DIFF, "HEAD", "--", self._name) or ""
        )

    def removals(self, tasks: list[Task], *, made_here: bool = False) -> dict[str, Task]:
        """Returns, by id, each of these tasks that a commit removed, as it was then.

        With `made_here`, only commits that were made in this checkout count.
        """
        since = min(clock.seconds(task.created_at) for task in tasks)
        options = ("--walk-reflogs", "--grep-reflog=^commit") if made_here else ()
        wanted, found = {task.id: task for task in tasks}, dict[str, Task]()
        for commit in self.changes_since(since, *options).split("\0"):
            lines = commit.split("\n")
            removed, added = _tasks_in(lines, "-"), _tasks_in(lines, "+")
            if not made_here and any(
                removed[k].is_newer_than(added[k]) for k in added if k in removed
            ):
                continue  # Someone committed an old copy, which never had the tasks.
            for task_id in (removed.keys() & wanted.keys()) - added.keys() - found.keys():
                if removed[task_id].created_at == wanted[task_id].created_at:
                    found[task_id] = removed[task_id]
        return found


def _tasks_in(patch: list[str], sign: str) -> dict[str, Task]:
    entries = (taskline.parse_line(line[1:].encode()) for line in patch if line.startswith(sign))
    return {entry.id: entry for entry in entries if isinstance(entry, Task)}
