"""Finds work that a commit would leave out, because it lies in a repository within ours."""

import os
from pathlib import Path

from oa_tui.core.base.checkouts import checkout_of
from oa_tui.core.base.errors import conflict, denied, io_errors
from oa_tui.core.base.text import some
from oa_tui.core.git.repo import WORK, Repo


def require_committed(repo: Repo) -> None:
    """Refuses if a commit of everything in this checkout would miss some of the work."""
    repo = repo.at(repo.top())
    if names := edited(repo):
        raise conflict(
            f"There are uncommitted changes inside the submodule {some(names)}, "
            "which a commit here would leave out.",
            "Commit them in the submodule, or have it ignore them. Then try again.",
            check="dirty_submodule",
        )
    untracked = repo.names("ls-files", "-z", "--others", "--exclude-standard", "--", *WORK)
    if nested := [name for name in untracked if name.endswith("/")]:
        raise conflict(
            f"{some(nested)} is a git checkout of its own, so a commit here would hold none of "
            "its files.",
            "Add it to .gitignore, move it out, or register it with `git submodule add`.",
            check="nested_repository",
        )


def require_at_home(repo: Repo, home: Repo, base: str, tree: str) -> None:
    """Refuses work that points a submodule at a commit which only its own worktree has."""
    fields, top = repo.names("diff-tree", "-r", "-z", "--no-renames", base, tree), home.top()
    for entry, name in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, commit, _ = entry.split()
        if mode != "160000" or repo.top() == top or name not in (inside := folders(repo)):
            continue
        if is_checked_out(top / name) and home.at(top / name).ask("cat-file", "-e", commit) == "":
            continue
        if not is_checked_out(inside[name]):
            continue
        on_remotes = ("for-each-ref", "--count=1", "--contains", commit, "refs/remotes")
        if not enter(repo, inside[name]).ask(*on_remotes):
            raise conflict(
                f"The work moves the submodule {name} to {commit[:9]}, which only its worktree "
                "has. Nothing was merged.",
                f"Push that commit from {inside[name]}, then accept again.",
                check="submodule_commit",
            )


def folders(repo: Repo) -> dict[str, Path]:
    """Maps each submodule's path in a checkout to its folder. A link is never followed."""
    if not (names := repo.submodule_paths()):
        return {}
    top, found = repo.top(), {}
    for name in names:
        if os.path.isdir(top / name) and (top / name).resolve() == top / name:
            found[name] = top / name
    return found


def is_checked_out(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def enter(repo: Repo, folder: Path) -> Repo:
    """Returns the repository of a submodule that is checked out.

    In an agent's worktree, it has to be one that git keeps in that worktree's own git folder.
    """
    if repo.checkout is None:
        return repo.at(folder)
    found = checkout_of(folder)
    if found and found.top == folder and found.private == found.common:
        if found.private.is_relative_to(repo.checkout.private / "modules"):
            return repo.at(folder, found)
    raise denied(
        f"{folder} has a git repository of its own, whose settings could run anything.",
        "If you made it, run `git submodule absorbgitdirs` in the worktree. Or send the work back.",
        check="foreign_repository",
    )


def edited(repo: Repo) -> list[str]:
    """Lists the submodules with uncommitted changes at any depth, whatever hides them in status."""
    return [name for name, folder in folders(repo).items() if _has_edits(repo, folder)]


def _has_edits(repo: Repo, folder: Path) -> bool:
    if is_checked_out(folder) and (submodule := enter(repo, folder)).top() == folder:
        return bool(submodule.changed_files() or edited(submodule))
    # Git does not see the files in a submodule that was never checked out.
    with io_errors("read", folder):
        return any(folder.iterdir())
