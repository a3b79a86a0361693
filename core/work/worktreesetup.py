"""Gives a new worktree what a checkout alone lacks: submodules, ignored files and set-up."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.checkouts import ITS_PROJECT, TASK_WORKTREES
from oa_tui.core.base.errors import OaError, invalid, io_errors
from oa_tui.core.base.files import disk, fence
from oa_tui.core.git import submodules
from oa_tui.core.git.repo import NO_HOOKS, WORK, Repo

INCLUDE_FILE = ".worktreeinclude"


def require_no_link(worktree: Path) -> None:
    """Refuses a place for a worktree that a repository's link would move elsewhere."""
    for link in fence.links_on_the_way(worktree.parent.parent, worktree):
        reason = f"{link} is a link, and oa makes no worktree through one."
        raise invalid(reason, "Remove the link, and try again.", check="link")


def make_folder(root: Path, folder: Path) -> None:
    """Makes the folder for a project's worktrees, and has git ignore all of it."""
    with io_errors("create", folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(ignore := folder / ".gitignore"):
            ignore.write_text("*\n")
        if folder.parent != root and not os.path.lexists(folder / ITS_PROJECT):
            (folder / ITS_PROJECT).write_bytes(bytes(root))


def keep_out_of_git(common: Path) -> None:
    """Has git ignore the folder for worktrees, even after `git clean` takes its `.gitignore`."""
    exclude, line = common / "info" / "exclude", f"\n{TASK_WORKTREES}/\n".encode()
    with suppress(OSError, OaError):
        if line not in (disk.read(exclude) or b""):
            exclude.parent.mkdir(exist_ok=True)
            with open(exclude, "ab") as file:
                file.write(line)


def check_out(home: Repo, *arguments: str) -> None:
    """Runs `git worktree add`, and explains the failure of a filter such as git-crypt's."""
    try:
        home.run("worktree", "add", "--quiet", *arguments)
    except OaError as error:
        if found := re.search(r"smudge filter (\S+) failed", error.reason):
            raise OaError(
                "io_error",
                f"Git's filter {found[1]} does not work in a new worktree.\n{error.reason}",
                "Use a version of it that supports worktrees, or dispatch with --here.",
                check="filter",
            ) from None
        raise


def add_submodules(home: Repo, worktree: Repo) -> None:
    """Checks out the submodules that `home` has, from its copies, so that no host is contacted."""
    for name, path in _submodule_paths(worktree).items():
        source, target = home.folder / path, worktree.folder / path
        if not submodules.is_checked_out(source):
            continue
        if not submodules.is_checked_out(target):
            settings = (f"submodule.{name}.url={source}", "protocol.file.allow=always")
            local = Repo(worktree.folder, (*NO_HOOKS, *settings), checkout=worktree.checkout)
            local.run("submodule", "update", "--init", "--checkout", "--", path)
            if origin := home.at(source).ask("config", "--get", "remote.origin.url"):
                submodules.enter(worktree, target).run("config", "--", "remote.origin.url", origin)
        add_submodules(home.at(source), submodules.enter(worktree, target))


def _submodule_paths(repo: Repo) -> dict[str, str]:
    """Returns the path of each submodule in a checkout, by its name."""
    if not (repo.folder / ".gitmodules").exists():
        return {}
    query = ("--null", "--get-regexp", r"^submodule\..*\.path$")
    listing = repo.ask("config", "--file", ".gitmodules", *query)
    if not listing:
        return {}
    present, found = submodules.folders(repo), {}
    for entry in listing.split("\0"):
        key, _, path = entry.partition("\n")
        if path in present and "=" not in key:  # `git -c` would end the name there.
            found[key.removeprefix("submodule.").removesuffix(".path")] = path
    return found


def copy_included(home: Repo, top: Path) -> list[str]:
    """Copies the files that git ignores and `.worktreeinclude` names. Returns their names."""
    if not (home.folder / INCLUDE_FILE).is_file():
        return []
    untracked = ("ls-files", "-z", "--others", "--ignored")
    named = home.names(*untracked, f"--exclude-from={INCLUDE_FILE}", "--", *WORK)
    ignored = set(home.names(*untracked, "--exclude-standard", "--", *WORK))
    # A name that ends in a slash is another checkout.
    files = (name for name in named if name in ignored and not name.endswith("/"))
    new = (name for name in files if not os.path.lexists(top / name))
    return [name for name in new if copy_into(top, name, home.folder / name)]


def copy_into(top: Path, name: str, source: Path) -> bool:
    """Copies a file or a link into a worktree. Returns False if a link would lead it outside."""
    target = top / name
    if not target.parent.resolve().is_relative_to(top.resolve()):
        return False
    temporary = target.with_name(f".{target.name}.oa-copy")
    with io_errors("copy", source):
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.unlink(missing_ok=True)
        shutil.copy2(source, temporary, follow_symlinks=False)
        temporary.replace(target)
    return True
