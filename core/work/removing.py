"""Removes a task's worktree and branch, but nothing that anyone made and that has not landed."""

import os
import signal
from contextlib import suppress

from oa_tui.core.agents import catalog
from oa_tui.core.base import checkouts, processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import shorten
from oa_tui.core.git import environment, submodules, worktreestate
from oa_tui.core.git.repo import BOARD, STAY_OUT_OF_SUBMODULES, Repo
from oa_tui.core.work import keeping, leftovers
from oa_tui.core.work.trying import runs
from oa_tui.core.work.worktree import TaskWorktree

_TIME_TO_END = 2.0
"""The seconds that a process gets to end by itself, and again once it is asked to."""


def remove(
    worktree: TaskWorktree,
    settled_tree: str,
    base: str | None = None,
    copied_head: str | None = None,
) -> str | None:
    """Removes our worktree and the branch, if they hold nothing but what is settled.

    `settled_tree` is work that was merged, or a new worktree's files before any agent ran.
    `copied_head` is a commit whose work landed as a copy. Returns why something was kept.
    """
    worktree.put_format_2s_aside()
    runs.end(worktree.project, worktree.task_id)
    if (worktree.own / ".git").is_file():
        end_what_its_agent_started(worktree)
        state = worktree.state(worktree.own, base)
        is_merged = state.head == copied_head or _has_landed(worktree, state.head)
        if state.tree != settled_tree or not is_merged:
            return f"{worktree.own} is kept: it has changes that are not merged."
        if reason := remove_folder(worktree, settled_tree):
            return f"{worktree.own} is kept: {reason}."
    elif not worktree.own.exists():
        worktree.discard()
    return remove_branch(worktree, copied_head)


def remove_folder(worktree: TaskWorktree, settled_tree: str) -> str | None:
    """Removes a worktree whose files are safe elsewhere. Returns why not, or None."""
    runs.end(worktree.project, worktree.task_id)
    repo = worktree.repo_at(worktree.own)
    if reason := _why_it_is_in_use(worktree, repo) or _what_only_it_has(worktree, repo):
        return reason
    staged = repo.ask("write-tree")
    if staged and staged not in (settled_tree, repo.run("rev-parse", "HEAD^{tree}")):
        commit = worktreestate.on_base(repo, "HEAD", staged)
        keeping.keep_commits(worktree.home, worktree.task_id, commit)
    keeping.keep_files(worktree.home, worktree.task_id, worktree.own, worktree.new_ignored_files())
    worktree.discard()
    return None


def remove_a_workers(worktree: TaskWorktree) -> str | None:
    """Removes a worker's worktree, keeping aside what is uncommitted. Returns why not, or None."""
    if not worktree.is_a_workers or not worktree.own.exists():
        return None
    runs.end(worktree.project, worktree.task_id)
    if (worktree.own / ".git").is_file():
        repo = worktree.repo_at(worktree.own)
        if reason := _why_it_is_in_use(worktree, repo):
            return reason
        if repo.branch() == worktree.branch and not _what_only_it_has(worktree, repo):
            made = [*leftovers.uncommitted(repo), *worktree.new_ignored_files()]
            keeping.keep_files(worktree.home, worktree.task_id, worktree.own, made)
            worktree.discard()
            return None
    worktree.put_aside(worktree.own)
    return None


def remove_branch(worktree: TaskWorktree, copied_head: str | None = None) -> str | None:
    """Deletes the branch if it is merged and no checkout has it. Returns why not, or None."""
    home, branch = worktree.home, worktree.branch
    if (tip := home.tip(branch)) is None:
        return None
    if folder := home.worktree_of(branch):
        return f"{folder} is still on {branch}."
    if not _has_landed(worktree, tip):
        if tip != copied_head:
            return f"{branch} is kept: it has commits that are not merged."
        keeping.keep_commits(home, worktree.task_id, tip)
    home.run("update-ref", "-d", f"refs/heads/{branch}", tip)
    return None


def _has_landed(worktree: TaskWorktree, commit: str) -> bool:
    return worktree.home.is_ancestor(commit, worktree.newest_tip())


def _running_in(worktree: TaskWorktree) -> list[processes.Process]:
    ours = {os.getpid(), *(process.pid for process in processes.ancestors())}
    found = processes.working_in(str(worktree.own.resolve()), or_below=True)
    return [each for each in found if each.pid not in ours and not _is_shared(each, worktree)]


def _is_shared(process: processes.Process, worktree: TaskWorktree) -> bool:
    """Whether it is a server for all that the task's agent happened to start, or a server's helper.

    A server keeps a session's helpers, such as its MCP servers, for a while after it has ended.
    """
    if _is_marked(process, worktree):
        return catalog.is_a_server(process)
    parent = processes.find(process.parent)
    return parent is not None and catalog.is_a_server(parent)


def _is_marked(process: processes.Process, worktree: TaskWorktree) -> bool:
    return process.environment.get(environment.WORKTREE) == str(worktree.own.resolve())


def end_what_its_agent_started(worktree: TaskWorktree) -> None:
    """Ends a dev server or the like. A process that the person started there lacks the mark."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        marked = [process for process in _running_in(worktree) if _is_marked(process, worktree)]
        for process in marked:
            with suppress(OSError):
                os.kill(process.pid, number)
        processes.wait_for_the_end_of([process.token for process in marked], _TIME_TO_END)


def _why_it_is_in_use(worktree: TaskWorktree, repo: Repo) -> str | None:
    top, checkout = worktree.own.resolve(), checkouts.checkout_of(worktree.project.root)
    if (repo.git_folder() / "locked").exists():
        return "it is locked"
    for other in checkout.linked().values() if checkout else ():
        if other != top and other.is_relative_to(top) and other.is_dir():
            return f"it holds another worktree, {other}"
    processes.wait_until(lambda: not _running_in(worktree), _TIME_TO_END)
    for process in _running_in(worktree):
        return f"process {process.pid} still runs there ({shorten(' '.join(process.words))})"
    return None


def _what_only_it_has(worktree: TaskWorktree, repo: Repo) -> str | None:
    if repo.run("status", "--porcelain", STAY_OUT_OF_SUBMODULES, "--", BOARD):
        return "its own copy of .openagents/ was edited"
    for entry in repo.names("ls-files", "-z", "-v"):
        if entry[0] != "H" and os.path.lexists(worktree.own / entry[2:]):
            return f"git was told to overlook changes to {entry[2:]}"
    try:
        submodules.require_committed(repo)
    except OaError as error:
        return error.reason.rstrip(".")
    if name := _submodule_with_own_commits(repo, worktree.home.at(worktree.home.top())):
        return f"only its copy of the submodule {name} has some commits, or a stash"
    return None


def _submodule_with_own_commits(repo: Repo, home: Repo) -> str | None:
    for name, folder in submodules.folders(repo).items():
        if submodules.is_checked_out(folder):
            ours, theirs = submodules.enter(repo, folder), home.at(home.folder / name)
            tips = ours.run("rev-list", "--no-walk", "--branches", "HEAD").split()
            if any(theirs.ask("cat-file", "-e", tip) is None for tip in tips):
                return name
            if ours.ask("rev-parse", "--verify", "--quiet", "refs/stash"):
                return name
            if inner := _submodule_with_own_commits(ours, theirs):
                return f"{name}/{inner}"
    return None
