"""Tells a hook whether any dashboard is open on a project, so that it never waits for no one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oa_tui.core.base import processes
from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import disk
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions.routes import mailbox


def _folder(project: Project) -> Path:
    return state_folder() / "dashboards" / file_name(str(project.root.resolve()), "")


@contextmanager
def announced(project: Project) -> Iterator[None]:
    """Marks this dashboard as open, and clears away the marks and mailboxes of dead processes."""
    folder = _folder(project)
    own = folder / (processes.own_token() or "unknown")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        own.touch()
        for token in disk.listing(folder, ""):
            if processes.is_alive(token) is False:
                (folder / token).unlink()
    mailbox.clear_abandoned()
    try:
        yield
    finally:
        with suppress(OSError):
            own.unlink()
            folder.rmdir()


def is_watched(project: Project) -> bool:
    return any(map(processes.is_alive, disk.listing(_folder(project), "")))
