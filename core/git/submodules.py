"""Finds work that a commit would leave out, because it lies in a repository within ours."""

import os
from pathlib import Path

from oa_tui.core.errors import OaError, io_errors
from oa_tui.core.git.repo import WORK, Repo
from oa_tui.core.text import some

_SUBMODULE_MODE = "160000"


def require_committed(repo: Repo) -> None:
    """Refuses if a commit of everything in this checkout would miss some of the work."""
    repo = repo.at(repo.top())
    if edited := _edited(repo):
        raise OaError(
            "conflict",
            f"There are uncommitted changes inside the submodule {some(edited)}, "
            "which a commit here would leave out.",
            "Commit them in the submodule, or have it ignore them. Then try again.",
            check="dirty_submodule",
        )
    untracked = repo.names("ls-files", "-z", "--others", "--exclude-standard", "--", *WORK)
    if nested := [name for name in untracked if name.endswith("/")]:
        raise OaError(
            "conflict",
            f"{some(nested)} is a git checkout of its own, so a commit here would hold none of "
            "its files.",
            "Add it to .gitignore, move it out, or register it with `git submodule add`.",
            check="nested_repository",
        )


def folders(repo: Repo) -> dict[str, Path]:
    """Maps each submodule's path in a checkout to its folder. A link is never followed."""
    entries = repo.names("ls-files", "-z", "--stage", "--full-name", "--", *WORK)
    names = [entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE_MODE)]
    if not names:
        return {}
    top, found = repo.top(), {}
    for name in names:
        if os.path.isdir(top / name) and (top / name).resolve() == top / name:
            found[name] = top / name
    return found


def is_checked_out(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def _edited(repo: Repo) -> list[str]:
    """Lists the submodules with uncommitted changes at any depth, whatever hides them in status."""
    return [name for name, folder in folders(repo).items() if _has_edits(repo.at(folder))]


def _has_edits(submodule: Repo) -> bool:
    if is_checked_out(submodule.folder) and submodule.top() == submodule.folder:
        return bool(submodule.changed_files() or _edited(submodule))
    # Git does not see the files in a submodule that was never checked out.
    with io_errors("read", submodule.folder):
        return any(submodule.folder.iterdir())
