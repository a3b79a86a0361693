"""Describes what a piece of work has changed, as a review shows it, and whether it would merge."""

import hashlib
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.git import submodules, worktreestate
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.git.worktreestate import WorktreeState
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import Project
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import notes, patch, target
from oa_tui.core.work.notes import Span
from oa_tui.core.work.patch import FileDiff

LARGEST_FILE = 512 * 1024
"""A file of more bytes is named, not drawn."""
MOST_BYTES = 20 * 1024 * 1024
"""Past this many bytes of changed files in all, the largest are named and not drawn."""


class Change(NamedTuple):
    base: str
    """The commit that the work is measured from."""
    state: WorktreeState
    top: Path | None = None
    """The checkout that it is in, if any."""
    is_merged: bool = False
    target: str = ""
    """The branch that it lands on."""
    has_own_target: bool = False
    """Whether that is not the default branch."""
    keeps_commits: bool = False
    """Whether its own commits land, and not one commit of its tree."""

    @property
    def version(self) -> str:
        """Names exactly this diff. An accept is bound to it."""
        facts = f"{self.base} {self.state.tree}"
        if self.has_own_target:
            facts += f" onto {self.target}"
        if self.keeps_commits:
            facts += f" with {self.state.head}"
        return hashlib.sha256(facts.encode()).hexdigest()[:12]


def onto(change: Change, config: ProjectConfig, branch: str) -> Change:
    """Returns a change with the branch that it lands on, and how it lands."""
    is_own = branch != config.default_branch
    return change._replace(target=branch, has_own_target=is_own, keeps_commits=config.keep_commits)


def of_proposed(project: Project, config: ProjectConfig, task_id: str, commit: str) -> Change:
    """Returns the change in a commit that a proposal names."""
    repo = Repo(project.root, NO_HOOKS)
    branch = target.of_task(project, task_id, config.default_branch)
    accepted = notes.load(project, task_id).accepted
    found = None
    if accepted and accepted.copied_head == commit:
        found = of_accepted(repo, accepted, branch)
    if found is None:
        base = target.fork_point_from_newest(project, repo, branch, commit)
        found = Change(base, state_of(repo, commit))
    return onto(found, config, branch)


def of_commit(repo: Repo, commit: str, branch: str, start: str | None = None) -> Change:
    """Returns what a commit has that a branch lacks."""
    return Change(target.fork_point(repo, branch, commit, start), state_of(repo, commit))


def of_accepted(repo: Repo, accepted: Span, branch: str) -> Change | None:
    """Returns what an accept set out to land, if the branch has it."""
    if not repo.is_ancestor(accepted.end, f"refs/heads/{branch}"):
        return None
    reviewed = accepted.reviewed or accepted
    state = state_of(repo, reviewed.end)
    state = state._replace(head=accepted.copied_head or state.head)
    return Change(reviewed.base, state, is_merged=True)


def began(repo: Repo, config: ProjectConfig, task: Task | None) -> str | None:
    """Returns the commit at which a task's branch began, if its work is measured from that."""
    # Commits that are kept would bring all of their history, so all of that has to be shown.
    # A pull request refuses those that stand on anything but its target.
    if task and (config.lands_by_pull_request or not config.keep_commits):
        return find_commit(repo, task.start_commit)
    return None


def find_commit(repo: Repo, name: str | None) -> str | None:
    """Returns the commit that an id from a file names, if this repository has it."""
    if name and re.fullmatch(r"[0-9a-f]{7,64}\^?", name):
        return repo.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
    return None


def state_of(repo: Repo, commit: str) -> WorktreeState:
    return WorktreeState(commit, repo.run("rev-parse", f"{commit}^{{tree}}"))


def repo_of(project: Project, change: Change) -> Repo:
    if change.top:
        return worktreestate.repo_at(project.root, change.top)
    return Repo(project.root, NO_HOOKS)


def files(project: Project, change: Change) -> list[FileDiff]:
    """Returns the diff of the whole change."""
    return _diff(repo_of(project, change), change.base, change.state.tree)


def files_between(project: Project, change: Change, start: str, end: str) -> list[FileDiff]:
    """Returns the diff of one stretch of a change."""
    return _diff(repo_of(project, change), start, end)


def files_since(project: Project, change: Change, earlier: Span) -> list[FileDiff]:
    """Returns what changed since an earlier round, less files that only a merge brought in."""
    repo, own = repo_of(project, change), set()
    for base, end in ((earlier.base, earlier.end), (change.base, change.state.tree)):
        own.update(repo.changed_paths(base, end))
    return [file for file in _diff(repo, earlier.end, change.state.tree) if file.path in own]


def with_contents(project: Project, change: Change, found: Sequence[FileDiff]) -> list[FileDiff]:
    """Adds the whole new text to each file whose diff may leave some of it out."""
    # A diff with no unchanged line has the whole file already.
    blobs = {file.path: file.blob for file in found if "\n " in file.body}
    contents = _contents(repo_of(project, change), list(blobs.values()))
    return [replace(file, content=contents.get(blobs.get(file.path, ""))) for file in found]


def files_named(project: Project, change: Change, paths: Collection[str]) -> list[FileDiff]:
    """Returns these files of the work with their contents, whether it changes them or not."""
    repo, tree = repo_of(project, change), change.state.tree
    changed = [file for file in files(project, change) if file.path in paths and file.body]
    others, blobs = set(paths) - {file.path for file in changed}, {}
    for entry in repo.names("ls-tree", "-r", "-z", "--full-tree", tree) if others else ():
        header, _, path = entry.partition("\t")
        if path in others:
            blobs[path] = header.split()[2]
    contents = _contents(repo, list(blobs.values()))
    unchanged = [FileDiff(path, content=contents.get(blob)) for path, blob in blobs.items()]
    return [*with_contents(project, change, changed), *unchanged]


def _contents(repo: Repo, blobs: Sequence[str]) -> dict[str, str]:
    if not blobs:
        return {}
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    answer = io.BytesIO(repo.attempt_bytes("cat-file", "--batch", stdin=asked).stdout)
    contents = {}
    while header := answer.readline().decode().split():
        if header[1] == "blob":
            contents[header[0]] = patch.as_text(answer.read(int(header[2]) + 1)[:-1])
    return contents


def _diff(repo: Repo, base: str, end: str) -> list[FileDiff]:
    sizes = _blob_sizes(repo, base, end)
    largest = _largest_to_draw([size for _, size in sizes])
    # Git calls a file over the threshold binary, and so never reads it.
    settings = (*NO_HOOKS, f"core.bigFileThreshold={largest}")
    limited = Repo(repo.folder, settings, checkout=repo.checkout)
    options = ("-r", "-p", "-M", "--full-index", "--no-ext-diff", "--no-textconv")
    found = patch.parse(limited.run("diff-tree", *options, base, end))
    huge = {blob for blob, size in sizes if size > largest}
    if not huge:
        return found
    counts = _lines_changed(repo, base, end)
    for number, file in enumerate(found):
        if file.hidden and (file.blob in huge or file.path in counts):
            added, removed = counts.get(file.path, (0, 0))
            found[number] = replace(file, hidden="huge", added=added, removed=removed)
    return found


def _lines_changed(repo: Repo, base: str, end: str) -> dict[str, tuple[int, int]]:
    """Returns how many lines each file gains and loses, however large, unless it is binary."""
    options = ("-r", "-z", "-M", "--numstat", "--no-ext-diff", "--no-textconv")
    fields, counts = iter(repo.names("diff-tree", *options, base, end)), {}
    for field in fields:
        added, removed, path = field.split("\t", 2)
        if not path:  # It was renamed, and its two names follow.
            _old_path, path = next(fields), next(fields)
        if added != "-":
            counts[path] = int(added), int(removed)
    return counts


def _blob_sizes(repo: Repo, base: str, end: str) -> list[tuple[str, int]]:
    """Returns the id and size of each changed file, before and after."""
    entries = repo.names("diff-tree", "-r", "-z", "--no-renames", base, end)[::2]
    if not (blobs := [blob for entry in entries for blob in entry.split()[2:4]]):
        return []
    sizes = repo.run("cat-file", "--batch-check=%(objectsize)", stdin="\n".join(blobs) + "\n")
    pairs = zip(blobs, sizes.split("\n"), strict=True)
    return [(blob, int(size)) for blob, size in pairs if size.isdecimal()]


def _largest_to_draw(sizes: list[int]) -> int:
    total = 0
    for size in sorted(sizes):
        total += size
        if total > MOST_BYTES:
            return min(size - 1, LARGEST_FILE)
    return LARGEST_FILE


def commits(project: Project, change: Change) -> list[str]:
    """Lists the commits that would land beside the diff, newest first."""
    if not change.keeps_commits or change.is_merged:
        return []
    span = f"{change.base}..{change.state.head}"
    listed = repo_of(project, change).run("log", "--no-show-signature", "--format=%h %s", span)
    return listed.splitlines()


def unseen(project: Project, change: Change | None, files: Sequence[FileDiff]) -> list[str]:
    """Names what would land although the page does not draw it."""
    names = [file.path for file in files if not file.is_drawn_whole]
    if change and change.keeps_commits and not change.is_merged:
        repo, span = repo_of(project, change), f"{change.base}..{change.state.head}"
        ever = repo.names("log", "-z", "--format=", "--name-only", "--no-renames", span)
        gone = set(ever) - set(repo.changed_paths(change.base, change.state.tree))
        names += [
            f"{name} (only in its history)" for name in sorted(gone) if ".openagents/" not in name
        ]
    return names


def require_whole(project: Project, change: Change) -> None:
    """Refuses work that a commit would not hold, as some of it is in a repository or a merge."""
    repo = repo_of(project, change)
    if change.top:
        repo.require_nothing_under_way()
        submodules.require_committed(repo)
    submodules.require_at_home(repo, Repo(project.root), change.base, change.state.tree)


def conflicts_with_target(project: Project, change: Change) -> list[str] | None:
    """Returns the files that a merge would conflict in. None if this git cannot tell."""
    repo = repo_of(project, change)
    if change.is_merged or (tip := target.newest(project, repo, change.target).tip) is None:
        return None
    return [] if tip == change.base else conflicts(repo, *_both_on_the_base(repo, change, tip))


def has_landed_elsewhere(project: Project, change: Change) -> bool:
    """Tells whether the target has all of the work, as after someone's squash or rebase."""
    repo = repo_of(project, change)
    tip = target.newest(project, repo, change.target).tip
    if tip in (None, change.base) or not repo.changed_paths(change.base, change.state.tree):
        return False
    merged = repo.ask("merge-tree", "--write-tree", *_both_on_the_base(repo, change, str(tip)))
    return merged == repo.run("rev-parse", f"{tip}^{{tree}}")


def _both_on_the_base(repo: Repo, change: Change, tip: str) -> tuple[str, str]:
    """Returns commits of the target and of the work, whose merge base is the work's own."""
    theirs = worktreestate.on_base(repo, change.base, f"{tip}^{{tree}}")
    return theirs, worktreestate.on_base(repo, change.base, change.state.tree)


def conflicts(repo: Repo, one: str, other: str) -> list[str] | None:
    """Merges two commits in memory. None before git 2.38, which cannot."""
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    done = repo.attempt("merge-tree", *options, one, other)
    if done.returncode not in (0, 1) or not done.stdout:
        return None
    return list(dict.fromkeys(filter(None, done.stdout.split("\0")[1:])))


def conflicts_with_each(repo: Repo, one: str, others: Sequence[str]) -> list[list[str]]:
    """Like `conflicts` for many commits. From git 2.39 on, one git answers for all."""
    pairs = "".join(f"{one} {other}\n" for other in others)
    done = repo.attempt("merge-tree", "--stdin", "--name-only", "--no-messages", stdin=pairs)
    answers = done.stdout.split("\0\0")[:-1]
    if done.returncode or len(answers) != len(others):
        return [conflicts(repo, one, other) or [] for other in others]
    # Each answer is a status, a tree, and then the files.
    return [answer.split("\0")[2:] for answer in answers]
