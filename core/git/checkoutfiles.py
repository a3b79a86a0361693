"""Brings a checkout's files from one commit to another, around the user's own edits.

Each function takes the repository at its top folder, and touches only the paths in which the two
commits differ.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.errors import conflict
from oa_tui.core.base.text import some
from oa_tui.core.git.repo import Repo

_DISK_BLOCK = 512


def require_no_edit_in_the_way(repo: Repo, old: str, new: str, joined: Sequence[str] = ()) -> None:
    """Refuses if `write` would replace anything that `old` does not hold.

    The `joined` files get their new entry in the index, so that `write` passes over them.
    """
    changes = _changes(repo, old, new)
    unstaged = set(_edited(repo, changes)) - set(joined)
    if edited := sorted(unstaged | (changes.keys() & _staged(repo, old))):
        raise conflict(
            f"The merge would overwrite your uncommitted changes to {some(edited)} "
            f"in {repo.folder}. Nothing was changed.",
            "Commit them or move them away, then try again.",
            check="local_changes",
        )
    if joined:
        repo.take_out(new, [f":(top,literal){name}" for name in joined])
    repo.run("read-tree", "--dry-run", "-m", "-u", old, new)


def write(repo: Repo, old: str, new: str) -> None:
    """Writes the files that differ in `new`, and puts them in the index."""
    repo.run("read-tree", "-m", "-u", old, new)


def take_back(repo: Repo, old: str, new: str, joined: Sequence[str] = ()) -> None:
    """Undoes a `write` that got part or all of the way, given the index from before it.

    A file that someone has edited or staged since then stays as it is.
    """
    changes = _changes(repo, old, new)
    staged = _staged(repo, old) | set(joined)
    edited = [name for name in _edited(repo, changes) if name not in staged]
    for name in edited:
        if changes[name] != "D" and _came_from(repo, new, name):
            (repo.folder / name).unlink()
            with suppress(OSError):
                os.removedirs((repo.folder / name).parent)
    missing = [n for n in edited if changes[n] != "A" and not os.path.lexists(repo.folder / n)]
    names = b"".join(os.fsencode(name) + b"\0" for name in missing)
    repo.attempt_bytes("checkout-index", "-z", "--stdin", stdin=names)


def _changes(repo: Repo, old: str, new: str) -> dict[str, str]:
    """Maps each path that differs to git's letter for it: A is added, and D is deleted."""
    fields = repo.names("diff-tree", "-z", "-r", "--name-status", "--no-renames", old, new)
    return dict(zip(fields[1::2], fields[::2], strict=True))


def _staged(repo: Repo, head: str) -> set[str]:
    return set(repo.names("diff-index", "-z", "--name-only", "--cached", head))


def _edited(repo: Repo, changes: dict[str, str]) -> list[str]:
    """Lists the changed paths where the disk differs from the index."""
    repo.attempt("update-index", "-q", "--ignore-submodules", "--refresh")
    unstaged = set(repo.names("diff-files", "-z", "--name-only", "--ignore-submodules=all"))
    return [
        name
        for name, letter in changes.items()
        if name in unstaged or (letter == "A" and _is_taken(repo, name, changes))
    ]


def _is_taken(repo: Repo, name: str, changes: dict[str, str]) -> bool:
    """Tells whether an untracked file is where a new one goes. Git replaces an ignored one."""
    for parent in reversed(Path(name).parents):
        if _is_file_or_link(repo.folder / parent):
            return str(parent) not in changes
    if _is_file_or_link(repo.folder / name):
        return True
    if os.path.isdir(repo.folder / name):
        return bool(repo.names("ls-files", "-z", "--others", "--", f":(literal){name}"))
    return False


def _is_file_or_link(path: Path) -> bool:
    return os.path.islink(path) or (os.path.exists(path) and not os.path.isdir(path))


def _came_from(repo: Repo, commit: str, name: str) -> bool:
    """Tells whether a file is a commit's version, or the start of it that a crash left."""
    path = repo.folder / name
    if not _is_file_or_link(path):
        return False
    found = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
    shown = repo.attempt_bytes("cat-file", "--filters", f"{commit}:{name}")
    if shown.returncode:
        return False
    cut_short = len(found) % _DISK_BLOCK == 0 and shown.stdout.startswith(found)
    return found == shown.stdout or cut_short
