"""Keeps the records of what the person has agreed to, seen or said, out of a project's reach.

A repository's authors and a sandboxed agent can write every file in `.openagents/`. So whatever
says "the person agreed to this", "saw this" or "said this" is in the user's state folder, in a
folder that belongs to one clone. Hooks call this, so it uses the standard library alone.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import io_errors
from oa_tui.core.base.filenames import file_name

Record = Literal[
    "consent.json",
    "setup.json",
    "pulls.json",
    "reviews",
    "shown",
    "runs",
    "merges",
    "targets",
    "running",
    "rules",
    "allowed",
]
"""What a clone's folder holds beside its vouchers. docs/files.md describes each."""

Voucher = Literal[
    "link", "message", "heir", "todo-edit", "measured", "decision", "landed", "processes", "source"
]
"""The kinds of fact in a project that oa believes only if it has vouched for them."""

_OF_IDS: tuple[Voucher, ...] = ("heir", "processes", "source")
"""The kinds whose facts are ids and no one's words. Each session's first hook writes these."""
_LONGEST_NAME = 200
_BEGAN = "began"
_TOKEN_LENGTH = 32


def state_folder() -> Path:
    """Returns the user's own folder for what no project may write."""
    given = os.environ.get("XDG_STATE_HOME", "")
    return (Path(given) if os.path.isabs(given) else Path.home() / ".local/state") / "oa"


def make_state_folder() -> Path:
    """Creates the state folder, and closes it to other users."""
    folder = state_folder()
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    return folder


def opinions_folder() -> Path:
    """Returns where an agent works while it gives a second opinion, which is no session."""
    return Path(os.path.realpath(state_folder())) / "opinions"


# A clone's records


def to_read(root: Path, record: Record) -> Path:
    """Returns the path of one of a project's records, which may not exist. It writes nothing."""
    return _folder(root) / record


def to_write(root: Path, record: Record) -> Path:
    """Returns the path of one of a project's records, having made the folder that holds it."""
    return _made_folder(root) / record


def is_in_reach(root: Path) -> bool:
    """Tells whether this process can write a project's records, which a sandbox forbids."""
    try:
        return os.access(_make_folder(root), os.W_OK)
    except OSError:
        return False


def is_older_than_records(root: Path, path: Path) -> bool:
    """Tells whether a file has been as it is since before the clone had any records.

    Earlier releases kept some records in `local/`. One that was written later is not theirs.
    """
    try:
        changed = path.lstat().st_ctime_ns  # No program can set this time back.
    except OSError:
        return False
    began = _folder(root) / _BEGAN
    return not os.path.exists(began) or changed <= began.stat().st_mtime_ns


def _folder(root: Path) -> Path:
    """Returns a project's folder of records.

    A clone is known by a random token in git's folder, and by the inode of that token's file. So a
    clone that is moved keeps its records, and neither a copy of it nor a new clone at its path
    gets them. With no repository or no board, the project's path and inode have to serve.
    """
    clones, checkout = state_folder() / "clones", _repository_of(root)
    if checkout is None:
        with suppress(OSError):
            return clones / file_name(f"{root}-{root.stat().st_ino}", "")
    else:
        board = file_name("/".join(("board", *root.relative_to(checkout.top).parts)), "")
        with suppress(OSError), open(_token_file(checkout), "rb") as file:
            if len(token := file.read(_TOKEN_LENGTH)) == _TOKEN_LENGTH and token.isalnum():
                return clones / f"{token.decode()}-{os.fstat(file.fileno()).st_ino}" / board
    return clones / "none"


def _repository_of(root: Path) -> checkouts.Checkout | None:
    """Returns the checkout of a project that has a board. Any other is left without a token."""
    return checkouts.checkout_of(root) if checkouts.has_board(root) else None


def _token_file(checkout: checkouts.Checkout) -> Path:
    return checkout.common / "oa" / "clone"


def _made_folder(root: Path) -> Path:
    with io_errors("write", state_folder()):
        return _make_folder(root)


def _make_folder(root: Path) -> Path:
    if os.path.exists((folder := _folder(root)) / _BEGAN):
        return folder
    make_state_folder()
    if checkout := _repository_of(root):
        _make_token(_token_file(checkout))
    folder = _folder(root)
    folder.mkdir(parents=True, exist_ok=True)
    if checkout:
        _take_reviews_of_the_original(folder)
    with suppress(FileExistsError):
        (folder / _BEGAN).touch(exist_ok=False)
    return folder


def _make_token(path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with open(path, "a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        if len(token := file.read(_TOKEN_LENGTH)) < _TOKEN_LENGTH or not token.isalnum():
            file.truncate(0)
            file.write(os.urandom(_TOKEN_LENGTH // 2).hex().encode())


def _take_reviews_of_the_original(folder: Path) -> None:
    """Gives a copy of a clone, such as a restored backup, the comments that were not yet sent."""
    import shutil

    token = folder.parent.name.partition("-")[0]
    others = set(folder.parents[1].glob(f"{token}-*/{folder.name}/reviews")) - {folder / "reviews"}
    if others:
        shutil.copytree(max(others, key=os.path.getmtime), folder / "reviews", dirs_exist_ok=True)


# Vouchers


def vouch(root: Path, kind: Voucher, *facts: str) -> None:
    """Records that these facts come from the person, or from oa acting for them."""
    path = _vouchers(_made_folder(root), kind) / next(_voucher_names(kind, facts))
    with io_errors("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def is_vouched(root: Path, kind: Voucher, *facts: str) -> bool:
    folder = _vouchers(_folder(root), kind)
    return any(os.path.exists(folder / name) for name in _voucher_names(kind, facts))


def withdraw(root: Path, kind: Voucher, *facts: str) -> None:
    folder = _vouchers(_folder(root), kind)
    for name in _voucher_names(kind, facts):
        with suppress(OSError):
            (folder / name).unlink()


def withdraw_all(root: Path, kind: Voucher) -> None:
    folder = _vouchers(_folder(root), kind)
    with io_errors("remove", folder):
        for path in folder.glob("*"):
            path.unlink(missing_ok=True)


def _vouchers(records: Path, kind: Voucher) -> Path:
    return records / "vouchers" / kind


def _voucher_names(kind: Voucher, facts: tuple[str, ...]) -> Iterator[str]:
    """Yields the names that a voucher's empty file may have. A new one gets the first.

    Any voucher may be named by a hash of its facts. A few short ids are spelt out instead, as
    loading `hashlib` would add a tenth to the time of a hook.
    """
    if kind in _OF_IDS and all(facts):
        name = "".join(f"+{file_name(fact, '')}" for fact in facts)
        if 0 < len(name) <= _LONGEST_NAME:
            yield name
    import hashlib

    yield hashlib.sha256(ascii(facts).encode()).hexdigest()


# tmux servers


def note_tmux_server(socket: str) -> None:
    """Records a tmux server that a process of the user's own was seen to run in."""
    is_an_agents = {checkouts.FOLDER, checkouts.TASK_WORKTREES}.intersection(Path(socket).parts)
    if not is_an_agents and not knows_tmux_server(socket):
        with suppress(OSError):
            make_state_folder()
            _tmux_record(socket).parent.mkdir(exist_ok=True)
            _tmux_record(socket).touch()


def knows_tmux_server(socket: str) -> bool:
    return os.path.exists(_tmux_record(socket))


def _tmux_record(socket: str) -> Path:
    return state_folder() / "tmux-servers" / file_name(socket, "")
