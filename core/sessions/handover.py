"""Moves an agent's claim to the new session id that it has after `/clear`.

A hook may not wait for the board, so it leaves a note in local/handovers/. Readers go by the note
at once, and the next write puts the new id on the task.
"""

import os
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk, fence, jsontext
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, mail, todofile
from oa_tui.core.sessions.items import Json
from oa_tui.core.sessions.observation import Observation, Signal

_JUST_CLEARED = 10.0
_MOST_CANDIDATES = 60
_INHERITED = ("taskId", "taskTitle")
OF_ITS_LAUNCH = ("launchedFor", "launchedAs")
"""The fields that pass from session to session for as long as a dispatched agent runs."""


def take_over(project: Project, signal: Signal) -> Json:
    """Ends the session that this one replaces. Returns the fields that the new one inherits."""
    if (old_id := _predecessor(project, signal)) is None:
        return {}
    leave_note(project, old_id, signal.session)
    log, path = activity.path_of(project, old_id), todofile.find(project.todos, old_id)
    with activity.locked(project, old_id) as has_lock:
        activity.append(log, activity.read(log), Observation("end", signal.seen.at, text="clear"))
        old = todofile.read(path) or {"todos": []}
        inherited: Json = {"greeted": None} | {key: old[key] for key in OF_ITS_LAUNCH if key in old}
        if has_lock:
            unheard = mail.waiting(old)
            heard = [message for message in mail.stored(old) if message not in unheard]
            fields = {"state": "ended", "heir": signal.session, "messages": heard or None}
            todofile.write(path, todofile.updated(old, fields))
            if unheard:
                inherited["messages"] = [mail.from_its_start(message) for message in unheard]
            with suppress(OaError):  # A sandbox may forbid it.
                authority.vouch(project.root, "heir", old_id, signal.session)
                for message in unheard:
                    mail.Inbox(project.root, old_id).pass_on(message, signal.session)
    if not old.get("taskId"):
        return inherited
    from oa_tui.core.sessions import checklist

    steps = checklist.steps(old.get("taskSteps") or (), old["todos"], old.get("earlier") or ())
    return inherited | {key: old.get(key) for key in _INHERITED} | {"taskSteps": steps}


def leave_note(project: Project, old_id: str, new_id: str) -> None:
    atomic.replace(project.handovers / file_name(old_id), jsontext.pretty([old_id, new_id]))


def _predecessor(project: Project, signal: Signal) -> str | None:
    """Returns the session that was on this one's screen. It never guesses between two."""
    processes = signal.place.processes if signal.place else ()
    just_cleared = []
    for path in _newest_logs(project):
        is_recent = signal.seen.at - os.path.getmtime(path) < _JUST_CLEARED
        if not is_recent and not (processes and processes[0].encode() in (disk.read(path) or b"")):
            continue
        summary = activity.read(path).summary
        record = _record_of(project, path)
        if record.get("source") != signal.agent or record.get("sessionId") == signal.session:
            continue
        if record.get("parentId") or record.get("heir"):
            continue
        if signal.may_replace and not signal.may_replace(str(record["sessionId"])):
            continue
        if processes and summary.place.processes == processes:
            return str(record["sessionId"])
        if is_recent and summary.cleared and not summary.place.is_certain:
            just_cleared.append(str(record["sessionId"]))
    return just_cleared[0] if len(just_cleared) == 1 else None


def _newest_logs(project: Project) -> list[Path]:
    paths = [project.sessions / name for name in disk.listing(project.sessions, activity.SUFFIX)]
    return sorted(paths, key=os.path.getmtime, reverse=True)[:_MOST_CANDIDATES]


def _record_of(project: Project, log: Path) -> Json:
    with suppress(OaError):
        return todofile.read(project.todos / f"{log.stem}.json") or {}
    return {}


def pending(project: Project) -> dict[str, str]:
    """Returns the session that each cleared one has become, even after several clearings."""
    heirs: dict[str, str] = {}
    for name in disk.listing(project.handovers, ".json"):
        match disk.parsed(project.handovers / name, jsontext.loads):
            case [str(old_id), str(new_id)] if new_id:
                heirs[old_id] = new_id
    for old_id in heirs:
        for _ in heirs:
            heirs[old_id] = heirs.get(heirs[old_id], heirs[old_id])
    return heirs


def forget(project: Project, old_ids: list[str]) -> None:
    for old_id in old_ids:
        with suppress(OSError):
            fence.remove(project.handovers / file_name(old_id))
