"""Where a project's files are."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import checkouts
from oa_tui.core.base.authority import make_state_folder, state_folder
from oa_tui.core.base.checkouts import FOLDER
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.filenames import file_name, real_path
from oa_tui.core.base.files import atomic, disk, fence

MANIFEST = ".manifest.yaml"
_PRIVATE_FILES = (
    *("hook.*", "todos/*", "proposals/*", "backups/*"),
    *("work/*.log", "work/runs/*"),
)
"""What in local/ holds tasks, prompts, code or command output."""


class Project(NamedTuple):
    root: Path
    """The folder that holds, or would hold, the board's `.openagents/`."""
    is_outside: bool = False
    """Whether it has no board, and its sessions are kept in the user's state folder instead."""

    @property
    def folder(self) -> Path:
        return self.root / FOLDER

    @property
    def tasks(self) -> Path:
        return self.folder / "tasks.jsonl"

    @property
    def archive(self) -> Path:
        return self.folder / "tasks-archive.jsonl"

    @property
    def config(self) -> Path:
        return self.folder / "project.json"

    @property
    def agents(self) -> Path:
        return self.folder / "agents.json"

    @property
    def local(self) -> Path:
        return _outside_folder(self.root) if self.is_outside else self.folder / "local"

    @property
    def todos(self) -> Path:
        return self.local / "todos"

    @property
    def sessions(self) -> Path:
        """What agents are seen doing. Only the user can read it."""
        return self.local / "sessions"

    @property
    def proposals(self) -> Path:
        return self.local / "proposals"

    @property
    def handovers(self) -> Path:
        return self.local / "handovers"

    @property
    def ledger(self) -> Path:
        return self.local / "ledger.jsonl"

    @property
    def index_folder(self) -> Path:
        """What was worked out from other files, and can be deleted at any time."""
        return self.local / "index"

    @property
    def workers(self) -> Path:
        return self.folder / "workers"

    @property
    def manifest_folders(self) -> tuple[Path, Path]:
        """Where workers' manifests may be. Of two with one name, the later wins."""
        return self.root / ".work/tasks/.workers", self.workers

    def review_details(self, key: str) -> Path:
        """Returns where the code and output of sent-back work are kept, off the board."""
        return self.local / "sent-back" / file_name(key, ".txt")

    def worktree_for(self, task_id: str) -> Path:
        """Returns where a task's worktree is, or would go.

        By default that is inside the project, so that agents trust it as they do the project. It is
        outside `.openagents/`, which a sandboxed agent may write, so none can write in another's.
        """
        import zlib

        from oa_tui.core.project import usersettings

        inside = self.root / checkouts.TASK_WORKTREES / file_name(task_id, "")
        if inside.exists() or (elsewhere := usersettings.worktrees_folder()) is None:
            return inside
        name = f"{self.root.name}-{zlib.crc32(os.fsencode(self.root)):08x}"
        return elsewhere / name / inside.relative_to(self.root)

    def safe_folders(self) -> list[Path]:
        """Returns where the board's safe copy may be, the safest place first."""
        in_git = checkouts.safe_folder(self.root)
        return [in_git, self.local / "safe"] if in_git else [self.local / "safe"]

    def exists(self) -> bool:
        return checkouts.has_board(self.root)

    @property
    def copy_mode(self) -> int:
        """The most open mode for a copy of the board's tasks: that of the board itself."""
        try:
            return self.tasks.stat().st_mode & 0o666 | atomic.PRIVATE
        except OSError:
            return 0o666

    @property
    def log_mode(self) -> int:
        """The most open mode for a file that the board's writers share, and no one else reads."""
        writers = self.copy_mode & 0o222 if os.path.exists(self.tasks) else 0
        return writers | writers << 1 | atomic.PRIVATE

    def most_open_mode(self, path: Path) -> int:
        """Returns how open one of the project's files may be."""
        if path.parent == self.proposals or path == self.ledger:
            return self.log_mode
        if path == self.archive or path.parent.name in ("backups", "safe"):
            return self.copy_mode
        return atomic.PRIVATE if path.is_relative_to(self.local) else atomic.ANY_MODE

    def make_local(self) -> None:
        """Creates local/, which keeps itself out of git."""
        with io_errors("create", self.local):
            if self.is_outside:
                make_state_folder()
                self.local.mkdir(parents=True, exist_ok=True, mode=0o700)
                return
            fence.make_folder(self.local)
            if not disk.size(ignore := self.local / ".gitignore"):
                with open(fence.open_regular(ignore, os.O_WRONLY | os.O_CREAT, 0o666), "w") as file:
                    file.write("*\n")
        self._close_what_is_too_open()
        checkouts.follow_move(self.root)
        checkouts.record_home(self.root)

    def _close_what_is_too_open(self) -> None:
        """Narrows modes after the board's own was narrowed. The ledger tells when that is due."""
        with suppress(OSError):
            status = self.ledger.lstat()
            if status.st_uid != os.geteuid() or not status.st_mode & 0o777 & ~self.log_mode:
                return
            files = [path for pattern in _PRIVATE_FILES for path in self.local.glob(pattern)]
            # Format 2's notes are known by their files' times, which a new mode would change.
            with suppress(OSError):
                os.fchmod(notes := fence.open_file(self.local / "reviews", os.O_DIRECTORY), 0o700)
                os.close(notes)
            for path in (*files, self.archive, self.ledger):
                with suppress(OSError), open(fence.open_regular(path, os.O_RDONLY), "rb") as file:
                    status = os.fstat(file.fileno())
                    if status.st_nlink == 1:
                        os.fchmod(file.fileno(), status.st_mode & self.most_open_mode(path))

    def manifests(self) -> dict[str, Path]:
        """Lists the workers' manifests. Having one, even a bad one, makes a name a worker."""
        return {
            name.removesuffix(MANIFEST): folder / name
            for folder in self.manifest_folders
            for name in disk.listing(folder, MANIFEST)
        }

    def root_in_worktree(self, folder: Path) -> Path:
        """Returns the project's root in the worktree that holds `folder`."""
        folder = Path(real_path(folder))
        holding = filter(folder.is_relative_to, checkouts.roots_in_worktrees(self.root))
        return max(holding, key=lambda twin: len(twin.parts), default=self.root)

    def require(self) -> "Project":
        if not self.exists():
            raise OaError(
                "not_found",
                f"No {FOLDER} folder in {self.root} or above it.",
                "Run `oa init` there, or name a project with --dir.",
                check="project",
            )
        return self

    def require_local(self) -> "Project":
        """Refuses unless it has somewhere to keep sessions, which needs no board."""
        return self if self.is_outside else self.require()


def _outside_folder(root: Path) -> Path:
    return state_folder() / "repositories" / file_name(str(root), "")


def at(root: Path) -> Project:
    """Returns the project in this very folder. One with sessions and no board is outside."""
    is_outside = not checkouts.has_board(root) and _outside_folder(root).is_dir()
    return Project(root, is_outside)


def locate(start: Path) -> Project:
    """Returns the project at or above `start`, or else where a new one would go."""
    start = _folder(start)
    checkout = checkouts.checkout_of(start)
    for folder in (start, *start.parents):
        if root := _board_for(folder, checkout):
            return Project(root)
    return at(place_for_new(checkout.top if checkout else start).root)


def place_for_new(start: Path) -> Project:
    """Returns where `init` makes a project: in `start`, or its twin in the main checkout."""
    start = _folder(start)
    checkout = checkouts.checkout_of(start)
    if root := _board_for(start, checkout):
        return Project(root)
    twin = checkout and checkout.main and checkout.main / start.relative_to(checkout.top)
    return Project(twin if twin and twin.is_dir() and checkouts.is_shared(twin) else start)


def _board_for(folder: Path, checkout: checkouts.Checkout | None) -> Path | None:
    """Returns the root of the board that serves this very folder. Worktrees share one."""
    if checkout and folder.is_relative_to(checkout.top) and checkouts.is_shared(folder):
        if top := checkouts.home(checkout, folder):
            shared = top / folder.relative_to(checkout.top)
            if checkouts.is_shared(shared):
                return shared
    return folder if checkouts.has_board(folder) else None


def _folder(path: Path) -> Path:
    with io_errors("open", path):
        path = Path(real_path(os.path.expanduser(path)))
        if not path.is_dir():
            raise OaError("not_found", f"{path} is not a folder.", "Check the path given as --dir.")
    return path.parent if path.name == FOLDER else path
