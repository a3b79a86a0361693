"""Makes the first session that reports from a dispatched task's worktree its holder.

Until then a stand-in session holds the task. Dispatch leaves a note in local/launches/, and the
new session's first hook turns that into a handover. This uses the standard library alone.
"""

from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk, fence, jsontext
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, handover, pruning, todofile
from oa_tui.core.sessions.items import Json
from oa_tui.core.sessions.observation import Signal

_INHERITED = ("taskId", "taskTitle", "taskSteps", *handover.OF_ITS_LAUNCH)


def expect(project: Project, stand_in: str, top: Path, agent: str | None) -> None:
    """Notes that an agent is about to start in a checkout. With no name, any agent counts."""
    note = {"session": stand_in, "checkout": str(top), "agent": agent}
    atomic.replace(_folder(project) / file_name(stand_in), jsontext.pretty(note))


def is_expected(project: Project, stand_in: str) -> bool:
    return (_folder(project) / file_name(stand_in)).exists()


def take_over(project: Project, signal: Signal) -> Json:
    """Replaces the stand-in that waits for this new session, if any. Returns what it inherits."""
    names = disk.listing(_folder(project), ".json")
    if not names or signal.parent or signal.place is None or not signal.place.cwd:
        return {}
    if (checkout := checkouts.checkout_of(Path(signal.place.cwd).resolve())) is None:
        return {}
    for path in (_folder(project) / name for name in names):
        with suppress(OaError, OSError, ValueError):
            match jsontext.loads(disk.read(path) or b""):
                case {"session": str(stand_in), "checkout": str(top), "agent": agent}:
                    if top == str(checkout.top) and agent in (None, signal.agent):
                        # Of two sessions, only one succeeds in this.
                        fence.remove(path, missing_ok=False)
                        return _replace(project, stand_in, signal.session)
    return {}


def _replace(project: Project, stand_in: str, session: str) -> Json:
    record = todofile.read(project.todos / file_name(stand_in)) or {}
    if not record.get("taskId"):  # Its claim has ended since.
        return {}
    handover.leave_note(project, stand_in, session)
    forget(project, stand_in)
    return {key: record.get(key) for key in _INHERITED} | {"title": record.get("taskTitle")}


def update(project: Project, stand_in: str, fields: Json) -> None:
    """Sets members of a stand-in's file, unless an agent has taken its place already."""
    path = project.todos / file_name(stand_in)
    if path.exists():
        with activity.locked(project, stand_in):
            if record := todofile.read(path):
                todofile.write(path, todofile.updated(record, fields))


def stop_expecting(project: Project, stand_in: str) -> None:
    with suppress(OSError):
        fence.remove(_folder(project) / file_name(stand_in))


def forget(project: Project, stand_in: str) -> None:
    """Removes a stand-in, and its note."""
    stop_expecting(project, stand_in)
    with activity.locked(project, stand_in):
        pruning.remove(project, project.todos / file_name(stand_in))


def _folder(project: Project) -> Path:
    return project.local / "launches"
