"""Keeps out of a task's work the files that are in its checkout only because of oa.

Those are agents' set-up files that oa lent a worktree, which may hold the user's keys, whatever
`setupCommands` wrote, and the live board in a main checkout. `git add -A` would commit them.
"""

import hashlib
import json
import os
import re
import stat
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import atomic, disk, jsontext
from oa_tui.core.git.repo import Repo

_RECORD = "oa-lent.json"
_MADE = "made "
_PRIVATE = "private"
_LIVE_BOARD = ":(top,glob)**/.openagents/tasks*.jsonl"
_WHO = [f"{role}_{part}" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL", "DATE")]


def note(repo: Repo, *names: str) -> None:
    """Notes that oa copied these files into a worktree."""
    _record(repo, {name: _digest_of_copy(repo.folder / name) for name in names})


def note_made(repo: Repo, names: Iterable[str]) -> None:
    """Notes that set-up wrote or deleted these files."""
    _record(repo, {name: _digest_of_made(repo.folder / name) for name in names})


def note_private(repo: Repo, names: Iterable[str]) -> None:
    """Notes copies of files that the person keeps out of git. No edit makes one of them work."""
    if digests := dict.fromkeys(names, _PRIVATE):
        _record(repo, digests)


def _record(repo: Repo, digests: dict[str, str]) -> None:
    own = repo.git_folder()
    atomic.replace(own / _RECORD, json.dumps(_recorded(own) | digests).encode())


def untouched(repo: Repo, git_folder: Path) -> list[str]:
    """Lists the files that oa or set-up put in a checkout, and that the agent has not edited."""
    found = []
    for name, digest in _recorded(git_folder).items():
        measure = _digest_of_made if str(digest).startswith(_MADE) else _digest_of_copy
        if digest != _PRIVATE and measure(repo.folder / name) == digest:
            found.append(name)
    return found


def exposed(repo: Repo, git_folder: Path) -> list[str]:
    """Lists the private files that git does not ignore there, as after an edit of `.gitignore`."""
    if not (private := {name for name, kind in _recorded(git_folder).items() if kind == _PRIVATE}):
        return []
    options = ("-z", "--cached", "--others", "--exclude-standard", "--full-name")
    return sorted(private.intersection(repo.names("ls-files", *options, "--", ":/")))


def not_work(repo: Repo, git_folder: Path) -> list[str]:
    """Lists the files that must be kept out of a commit."""
    return [*untouched(repo, git_folder), *exposed(repo, git_folder)]


def committed_by_the_agent(repo: Repo, base: str) -> list[str]:
    """Lists what set-up made and the agent then committed, perhaps on purpose."""
    own = repo.git_folder()
    recorded, committed = _recorded(own), repo.changed_paths(base, "HEAD")
    return [n for n in untouched(repo, own) if n in committed and recorded[n].startswith(_MADE)]


def pathspecs(repo: Repo, git_folder: Path) -> list[str]:
    """Returns git's pathspecs for the files that are not work, the live board's among them."""
    found = [f":(top,literal){name}" for name in not_work(repo, git_folder)]
    is_main = repo.checkout is None and (repo.folder / ".git").is_dir()
    return [*found, _LIVE_BOARD] if is_main else found


def history_without(repo: Repo, base: str, head: str) -> str:
    """Returns `head`, or a copy of its commits since `base` that leaves out oa's own files."""
    paths = pathspecs(repo, repo.git_folder())
    span = f"{base}..{head}"
    if not paths or not repo.run("rev-list", "--full-history", "-1", span, "--", *paths):
        return head
    copies: dict[str, str] = {}
    with tempfile.TemporaryDirectory(prefix="oa-index-") as folder:
        staging = repo.with_variables({"GIT_INDEX_FILE": str(Path(folder, "index"))})
        for line in repo.run("rev-list", "--reverse", "--topo-order", "--parents", span).split(
            "\n"
        ):
            commit, *parents = line.split()
            staging.run("read-tree", commit)
            staging.take_out(base, paths)
            new_parents = [copies.get(parent, parent) for parent in parents]
            copies[commit] = _copy(repo, commit, staging.run("write-tree"), new_parents)
    return copies[head]


def _copy(repo: Repo, commit: str, tree: str, parents: list[str]) -> str:
    """Returns a commit with the same people, dates and message."""
    fields = "--format=" + "%x00".join(["%an", "%ae", "%aI", "%cn", "%ce", "%cI", "%B"])
    *people, message = repo.run("log", "-1", "--no-show-signature", fields, commit).split("\0", 6)
    same = repo.with_variables({f"GIT_{k}": v for k, v in zip(_WHO, people, strict=True)})
    options = [word for parent in parents for word in ("-p", parent)]
    return same.run("commit-tree", *options, tree, stdin=f"{message}\n")


def _recorded(git_folder: Path) -> dict[str, str]:
    return disk.parsed(git_folder / _RECORD, jsontext.object_in) or {}


def _digest_of_copy(path: Path) -> str:
    """Returns a digest of a copied file that ignores its mode, and a `$schema` that an agent adds.

    Neither is anyone's work, and a copy that counted as work would commit the user's keys.
    """
    with suppress(OaError):
        if not path.is_symlink() and (data := disk.read(path)) is not None:
            return hashlib.sha256(re.sub(rb'\s*"\$schema": *"[^"]*",?', b"", data)).hexdigest()
    return ""


def _digest_of_made(path: Path) -> str:
    """Returns an exact digest of what set-up left at a path: a file, a link or nothing."""
    try:
        mode = path.lstat().st_mode
        if stat.S_ISREG(mode):
            with open(path, "rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
        else:
            content = os.readlink(path) if stat.S_ISLNK(mode) else ""
    except OSError:
        return f"{_MADE}nothing"
    return f"{_MADE}{mode:o} {content}"
