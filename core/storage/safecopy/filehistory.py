"""Asks git about the history of one of the board's files. Outside a repository it has none."""

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path

from oa_tui.core.base import checkouts, clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import bytelines, disk
from oa_tui.core.base.text import headline
from oa_tui.core.git import head
from oa_tui.core.git.repo import Repo
from oa_tui.core.storage import taskfile, taskline
from oa_tui.core.storage.taskfile import TaskFile
from oa_tui.core.storage.taskline import Version
from oa_tui.core.tasks.task import Task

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
    """One file's history in git. Each answer starts git, so ask only where there is a doubt."""

    def __init__(self, root: Path, path: Path) -> None:
        self._repo, self._path = Repo(root), path
        self._name = f"./{os.path.relpath(path, root)}"
        self._checkout = checkouts.checkout_of(root)
        self.failure: str | None = None
        """Why git could not answer. From then on each answer is the one that drops no task."""

    def _ask(self, *question: str) -> str | None:
        """Returns git's answer, or None for a no."""
        if self._checkout and not self.failure:
            try:
                return self._repo.yes_or_no(*question)
            except OaError as error:
                self.failure = headline(error.reason).rstrip(".")
        return None

    def _object(self, name: str) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", name)

    @cached_property
    def _blob(self) -> str | None:
        return self._ask("hash-object", "--", self._name) if self._path.exists() else None

    @cached_property
    def is_stored(self) -> bool:
        """Whether git holds this very content. If not, an editor or a program wrote it."""
        is_there = self._blob is not None and self._ask("cat-file", "-e", self._blob) is not None
        return is_there or self.failure is not None

    @cached_property
    def committed(self) -> str:
        """The file's text in HEAD."""
        return self._text_at("HEAD")

    def file_at(self, commit: str) -> TaskFile:
        text = self.committed if commit == "HEAD" else self._text_at(commit)
        return taskfile.parse(self._path.name, text.encode())

    def _text_at(self, commit: str) -> str:
        blob = self._object(f"{commit}:{self._name}")
        return (blob and self._ask("cat-file", "blob", blob)) or ""

    def heads_until(self, log_size: int) -> list[str]:
        """Returns the commits that HEAD had been at when its log had this size, newest first."""
        if self._checkout is None or not self._object("HEAD"):
            return []
        if head.log_size(self._checkout) < log_size:
            return []  # Git has pruned the log, so the size marks no place in it.
        later = len(head.moves_since(self._checkout, log_size).reasons)
        return (self._ask("rev-list", "--walk-reflogs", "HEAD", "--") or "").split()[later:]

    def fork_from(self, commit: str) -> str | None:
        """Returns the latest commit in the history of both this one and HEAD."""
        return self._ask("merge-base", commit, "HEAD")

    @property
    def saved_at(self) -> datetime:
        return clock.at(disk.modified_ns(self._path) // 1_000_000 / 1000)

    def was_saved_by_hand(self, log_size: int) -> bool:
        """Whether an editor or a program wrote the file, and git has at most committed it.

        `log_size` is the size that HEAD's log had when oa last wrote the file.
        """
        if self._checkout is None:
            return True
        moves = head.moves_since(self._checkout, log_size)
        if not all(reason.startswith("commit") for reason in moves.reasons):
            return False
        if moves.reasons and disk.modified_ns(self._path) <= moves.last_ns:
            return True
        return not self.is_stored

    def differs_on(self, branch: str) -> bool:
        """Whether a branch exists, and switching to it would bring other content."""
        there = self._object(f"{branch}:{self._name}")
        return there is not None and there != self._blob

    def stashed_since(self, moment: datetime) -> bool:
        """Whether a stash that was made since then still waits, with other content in it."""
        if not self._object("refs/stash"):
            return False
        entries = self._ask("log", "--walk-reflogs", "--format=%ct %H", "refs/stash", "--")
        for entry in (entries or "").splitlines():
            made, _, commit = entry.partition(" ")
            if made.isdigit() and int(made) >= int(moment.timestamp()):
                # The third parent holds untracked files.
                if self.differs_on(commit) or self.differs_on(f"{commit}^3"):
                    return True
        return False

    def changes_since(self, since: float, *options: str, commits: str = "HEAD") -> str:
        """Returns the lines that some commits added and removed, newest commit first.

        Each commit begins with a NUL and its id.
        """
        limits = [f"--max-count={_MOST_COMMITS}", *options]
        if since - _CLOCK_SLACK > 1e8:  # Git takes a smaller number for something else.
            limits.append(f"--max-age={int(since - _CLOCK_SLACK)}")
        patches = ("--patch", "--unified=0", "--diff-merges=separate", "--format=%x00%H")
        if not self._object("HEAD"):
            return ""
        return self._ask("log", *limits, *patches, *_PLAIN_DIFF, commits, "--", self._name) or ""

    def replaced_versions(self, commits: str, since: float = 0) -> list[Version]:
        """Returns the versions of tasks that the latest of these commits replaced, newest first."""
        patches = self.changes_since(since, commits=commits).split("\n")
        return list(_versions(line[1:] for line in patches if line.startswith("-")))

    def versions_before(self, versions: list[Version]) -> list[Version]:
        """Returns what HEAD's history replaced before it came to each of these versions of tasks.

        For a version that HEAD never had, as in a rebase, that is its whole history.
        """
        wanted, past = {version.task.id: version.task for version in versions}, list[Version]()
        for patch in self.changes_since(0).split("\0"):
            commit, *lines = patch.split("\n")
            added = _tasks_in(lines, "+")
            if brought := {key for key in wanted if added.get(key) == wanted[key]}:
                past += (old for old in self.replaced_versions(commit) if old.task.id in brought)
                wanted = {key: task for key, task in wanted.items() if key not in brought}
        rest = [old for old in self.replaced_versions("HEAD") if old.task.id in wanted]
        # These came before the commits that were read, so all of those are later.
        too_early = {old.task.id for old in rest if old.task == wanted[old.task.id]}
        return past + [old for old in rest if old.task.id not in too_early]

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


def _versions(lines: Iterable[str]) -> Iterator[Version]:
    for line in lines:
        data = bytelines.plain(line.encode())
        if isinstance(task := taskline.parse_line(data), Task):
            yield Version(task, data)


def _tasks_in(patch: list[str], sign: str) -> dict[str, Task]:
    lines = (line[1:] for line in patch if line.startswith(sign))
    return {version.task.id: version.task for version in _versions(lines)}
