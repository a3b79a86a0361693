"""Records all of a worktree's work as a git tree, without touching its index, branch or files."""

import hashlib
import json
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.errors import OaError, invalid, io_errors
from oa_tui.core.files import atomic, disk, jsontext
from oa_tui.core.git.repo import NO_HOOKS, WORK, Repo

_LENT = "oa-lent.json"


class State(NamedTuple):
    head: str
    tree: str
    """HEAD's files with every uncommitted change, apart from the board's."""


def repo_at(top: Path) -> Repo:
    """Returns a worktree's repository. Refuses without `.git`, as git would use the one above."""
    if not (top / ".git").exists():
        raise invalid(f"{top} is no longer a git worktree.", "Move it away, and try again.")
    return Repo(top, (*NO_HOOKS, "core.splitIndex=false"))


def capture(repo: Repo, trunk: str) -> State:
    """Returns a checkout's state.

    Files that oa lent it count as they were where HEAD left `trunk`, a full ref or a commit.
    """
    if (head := repo.head()) is None:
        raise invalid(f"{repo.folder} has no commit yet.", "Make a first commit.")
    own = repo.git_folder()
    with io_errors("read", own), tempfile.TemporaryDirectory(prefix="oa-index-") as folder:
        index = Path(folder, "index")
        staging = repo.with_variables({"GIT_INDEX_FILE": str(index)})
        if (own / "index").exists():
            shutil.copy2(own / "index", index)  # With its file times, git reads only what changed.
        else:
            staging.run("read-tree", head)
        staging.run("add", "--all", "--", *WORK)
        if lent := _still_as_lent(repo.folder, own):
            base = repo.ask("merge-base", trunk, head) or head
            staging.run("reset", "--quiet", base, "--", *(f":(top,literal){n}" for n in lent))
        return State(head, staging.run("write-tree"))


def as_commit(repo: Repo, state: State, message: str) -> str:
    """Returns a commit that holds the state: HEAD itself, or a new one on no branch."""
    if repo.run("rev-parse", f"{state.head}^{{tree}}") == state.tree:
        return state.head
    return repo.run("commit-tree", "-p", state.head, state.tree, stdin=message.replace("\0", ""))


def note_lent(repo: Repo, name: str) -> None:
    """Notes that oa put a file in a worktree, so that it is no part of the work."""
    own = repo.git_folder()
    lent = _lent(own) | {name: _digest(repo.folder / name)}
    atomic.replace(own / _LENT, jsontext.pretty(lent))


def _lent(own: Path) -> dict[str, str]:
    with suppress(OaError, ValueError, TypeError):
        return dict(json.loads(disk.read(own / _LENT) or b""))
    return {}


def _still_as_lent(top: Path, own: Path) -> list[str]:
    return [name for name, digest in _lent(own).items() if _digest(top / name) == digest]


def _digest(path: Path) -> str:
    """OpenCode adds `$schema` to its settings whenever it starts, and that is no one's work."""
    with suppress(OaError):
        if not path.is_symlink() and (data := disk.read(path, disk.MAX_SMALL)) is not None:
            return hashlib.sha256(re.sub(rb'\s*"\$schema": *"[^"]*",?', b"", data)).hexdigest()
    return ""
