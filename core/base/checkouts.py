"""Finds a repository's checkouts, and the one that holds its board.

This reads git's files, as starting git is slow.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base.filenames import file_name, name_of, real_path

FOLDER = ".openagents"
TASK_WORKTREES = ".oa-worktrees"
"""The folder in a project for the worktrees that oa makes for agents and workers."""
ITS_PROJECT = ".project"
"""A file in that folder, if it is outside the project. It holds the project's path."""
MERGE_PREFIX = "oa-merge-"
"""Starts the name of a worktree that oa makes for one merge."""
SAFE_STATE = "state.json"
_LONGEST_TEXT = 8 << 20
_FALSE = ("false", "no", "off", "f", "n", "0")
"""What `ProjectConfig` reads as false."""


class Checkout(NamedTuple):
    """The folders of a main checkout or of a linked worktree."""

    top: Path
    common: Path
    """Git's folder that all worktrees of the repository share."""
    private: Path
    """Git's folder for this worktree alone. In a main checkout it is the common one."""

    @property
    def branch_in_file(self) -> str | None:
        """The branch that the file HEAD names. `git.head.branch` knows reftables too."""
        head = _text(self.private / "HEAD")
        return head.removeprefix("ref: ") if head.startswith("ref: refs/") else None

    @property
    def main(self) -> Path | None:
        """The main checkout. A bare repository has none."""
        bare = "bare=true" in "".join(_text(self.common / "config").split()).lower()
        return self.common.parent if self.common.name == ".git" and not bare else None

    @property
    def home_record(self) -> Path:
        return self.common / "oa-home"

    def linked(self) -> dict[str, Path]:
        """Maps git's name for each linked worktree to its top folder. A move keeps the name."""
        links = sorted((self.common / "worktrees").glob("*/gitdir"))
        links = [link for link in links if not link.parent.name.startswith(MERGE_PREFIX)]
        return {link.parent.name: _recorded_top(link.parent) for link in links}

    def recorded(self) -> Path | None:
        """Returns the checkout that `record_home` noted as the board's, if it noted one."""
        text = _text(self.home_record)
        return Path(text) if os.path.isabs(text) else self.linked().get(text) if text else None

    def all(self) -> list[Path]:
        """Returns the top folder of every checkout of the repository."""
        tops = [self.main, *self.linked().values(), self.top]
        return [top for top in dict.fromkeys(tops) if top and top.is_dir()]


def _text(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size, _LONGEST_TEXT))
        return os.fsdecode(data).replace("\0", "").strip()
    except OSError:
        return ""


def _recorded_top(private: Path) -> Path:
    """Returns where git has a linked worktree. Its `.git` is not resolved: it may be a link."""
    return Path(real_path((private / _text(private / "gitdir")).parent))


def checkout_of(folder: Path) -> Checkout | None:
    """Returns the checkout that holds a folder.

    An agent can rewrite its own worktree's `.git`, so for a task's worktree git's records decide.
    """
    found = _by_marker(folder)
    if TASK_WORKTREES in folder.parts:
        above = Path(*folder.parts[: folder.parts.index(TASK_WORKTREES)])
        ours = registered(above, folder)
        if ours is None and (root := _text(above / TASK_WORKTREES / ITS_PROJECT)):
            ours = registered(Path(root), folder)
        if ours and (found is None or ours.top.is_relative_to(found.top)):
            return ours
    return found


def registered(root: Path, folder: Path) -> Checkout | None:
    """Returns the checkout that holds a folder, if the repository at `root` has registered it.

    Only the repository's own records count, and nothing that lies in that folder.
    """
    if (own := _by_marker(root)) is None:
        return None
    folder = Path(real_path(folder))
    holding = (c for c in _candidates(own, _by_marker(folder)) if folder.is_relative_to(c.top))
    found = max(holding, key=lambda checkout: len(checkout.top.parts), default=None)
    if found is None or TASK_WORKTREES in folder.relative_to(found.top).parts:
        return None
    is_in_a_board = found.top != own.top and FOLDER in set(found.top.parts) - set(root.parts)
    return None if is_in_a_board else found


def has_its_own_marker(checkout: Checkout) -> bool:
    """Tells whether the `.git` of a registered checkout still leads git to its record."""
    found = _by_marker(checkout.top)
    return found is not None and real_path(found.private) == real_path(checkout.private)


def _candidates(own: Checkout, claimed: Checkout | None) -> list[Checkout]:
    """Lists a repository's checkouts, or only the one that is claimed if git's records agree."""
    records = own.common / "worktrees"
    if claimed == own:
        return [own]
    if claimed and claimed.private.parent == records:
        if _recorded_top(claimed.private) == claimed.top:
            return [claimed._replace(common=own.common)]
    found = [Checkout(top, own.common, records / name) for name, top in own.linked().items()]
    if main := own.main:
        found.append(Checkout(main, own.common, own.common))
    return [*found, own]


def _by_marker(folder: Path) -> Checkout | None:
    """Returns the checkout that the nearest `.git` at or above a folder describes."""
    for top in (folder, *folder.parents):
        marker = top / ".git"
        # Some sandboxes leave an empty `.git` behind, which is no repository.
        if (marker / "HEAD").exists():
            return Checkout(top, marker, marker)
        if (pointer := _text(marker)).startswith("gitdir:"):
            private = Path(real_path(top / pointer.removeprefix("gitdir:").strip()))
            return Checkout(top, (private / _text(private / "commondir")).resolve(), private)
    return None


def home(checkout: Checkout, folder: Path) -> Path | None:
    """Returns the top of the checkout whose board `folder` shares, if any has one at that path."""
    inside = folder.relative_to(checkout.top)
    for top in (checkout.main, checkout.recorded()):
        if top and (top / inside / FOLDER).is_dir():
            return top
    # Git may have taken the folder away. Another worktree's stale copy must not stand in for it.
    if (_safe_place(checkout.common, inside) / SAFE_STATE).exists():
        for top in (checkout.recorded(), checkout.main):
            if top and (top / inside).is_dir():
                return top
    if checkout.main == checkout.top and not (checkout.common / "worktrees").is_dir():
        return None
    # Every worktree makes the same choice, and the first write records it.
    return next((top for top in checkout.all() if (top / inside / FOLDER).is_dir()), None)


def safe_folder(root: Path) -> Path | None:
    """Returns the place in git's own folder, which no git command cleans, for a board's copy."""
    place = _own_safe_folder(root)
    if place is None or place.exists():
        return place
    return _left_behind(root, place.parent) or place


def follow_move(root: Path) -> None:
    """Gives a board that has moved within its repository the safe folder that it had."""
    if (place := _own_safe_folder(root)) and not place.exists():
        with suppress(OSError):
            if earlier := _left_behind(root, place.parent):
                earlier.rename(place)


def _left_behind(root: Path, places: Path) -> Path | None:
    """Finds the safe folder of a board that has gone, and whose first task this board has."""
    if (checkout := checkout_of(root)) is None or not (root / FOLDER).is_dir():
        return None
    for copy in sorted(places.glob("board*/tasks-*")):
        inside = Path(name_of(copy.parent.name)).parts[1:]
        has_gone = not checkout.top.joinpath(*inside, FOLDER, "tasks.jsonl").exists()
        if has_gone and "~" not in copy.parent.name:
            first = re.findall(r'"(?:id|createdAt)": ?"[^"]*"', _text(copy).partition("\n")[0])
            here = _text(root / FOLDER / "tasks.jsonl")
            if first and all(field in here for field in first):
                return copy.parent
    return None


def _own_safe_folder(root: Path) -> Path | None:
    if (checkout := checkout_of(root)) is None:
        return None
    shared = checkout.private == checkout.common or (
        is_shared(root) and home(checkout, root) == checkout.top
    )
    git_folder = checkout.common if shared else checkout.private
    return _safe_place(git_folder, root.relative_to(checkout.top))


def _safe_place(git_folder: Path, inside: Path) -> Path:
    return git_folder / "oa" / file_name("/".join(("board", *inside.parts)), "")


def has_board(root: Path) -> bool:
    """Whether a folder has a board, or had one that git took away and oa has kept."""
    if (root / FOLDER).is_dir():
        return True
    return (safe := safe_folder(root)) is not None and (safe / SAFE_STATE).exists()


def is_shared(folder: Path) -> bool:
    """Tells whether a project's worktrees share one board, which is the default."""
    with suppress(ValueError, AttributeError, RecursionError):
        settings = json.loads(_text(folder / FOLDER / "project.json").lstrip("\ufeff"))
        return str(settings.get("shareWorktrees")).lower() not in _FALSE
    return True


def record_home(root: Path) -> None:
    """Notes where a board is that no main checkout holds, so that no new worktree outranks it."""
    checkout = checkout_of(root)
    if checkout and checkout.common != checkout.top / ".git" and is_shared(root):
        if checkout.recorded() != checkout.top and home(checkout, root) == checkout.top:
            names = {top: name for name, top in checkout.linked().items()}
            with suppress(OSError):
                record = os.fsencode(names.get(checkout.top, checkout.top))
                checkout.home_record.write_bytes(record + b"\n")


def roots_in_worktrees(root: Path) -> list[Path]:
    """Returns a project's folder in every checkout that shares its board."""
    checkout = checkout_of(root)
    if checkout is None or not is_shared(root):
        return [root]
    return [top / root.relative_to(checkout.top) for top in checkout.all()]
