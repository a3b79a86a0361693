"""Reads what Copilot CLI keeps for each session: its transcript, its TODO table and its lock."""

import os
from collections.abc import Iterator
from pathlib import Path

from oa_tui.core.agents import records
from oa_tui.core.agents.payloads import section, text
from oa_tui.core.base import processes
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.sessions.items import MAX_TODOS
from oa_tui.core.sessions.observation import Json

TRANSCRIPT = "events.jsonl"
_LONG_TURN = 32 << 20
_WRITING = 2.0
"""The most seconds that a hook waits for the transcript."""
_CLEARING = 10.0
"""The most seconds from the opening of a session to the end of the one that it replaces."""
_ROUNDING = 0.0005


def home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


def folder_of(session: str) -> Path:
    return home() / "session-state" / file_name(session, "")


def transcript_of(session: str) -> str:
    return str(folder_of(session) / TRANSCRIPT)


def events(transcript: str, *types: str, within: int = records.TAIL) -> Iterator[Json]:
    """Yields a transcript's events of these types, newest first. A subagent's have an `agentId`."""
    needles = [f'"type":"{name}"'.encode() for name in types]
    for event in records.newest_first(transcript, *needles, within=within):
        if event.get("type") in types:
            yield event


def catch_up(payload: Json) -> None:
    """Waits for the transcript, which is written a moment late, to get as far as this hook."""
    stamp = payload.get("timestamp")
    fired_at = stamp / 1000 if isinstance(stamp, int) else records.time_of(payload)

    def has_this_hook() -> bool:
        latest = next(events(payload["transcript_path"], "hook.start"), {})
        return records.time_of(latest) >= fired_at - _ROUNDING

    processes.wait_until(has_this_hook, _WRITING)


def _latest_own(transcript: str, *types: str, within: int = records.TAIL) -> Json:
    """Returns the data of the latest such event that is not a subagent's."""
    own = (event for event in events(transcript, *types, within=within) if "agentId" not in event)
    return section(next(own, None), "data")


def last_message(transcript: str) -> str:
    return text(_latest_own(transcript, "assistant.message"), "content")


def is_planning(transcript: str) -> bool:
    latest = _latest_own(transcript, "user.message", "session.mode_changed", within=_LONG_TURN)
    return "plan" in (latest.get("agentMode"), latest.get("newMode"))


def subagents_at_work(transcript: str) -> list[str]:
    """Returns the ids of the subagents that this run has started, and that have not ended."""
    latest: dict[str, str] = {}
    of_subagents = ("subagent.started", "subagent.completed", "subagent.failed")
    for event in events(transcript, *of_subagents, "session.resume"):
        if event["type"] == "session.resume":
            break
        latest.setdefault(text(event, "agentId"), event["type"])
    return [subagent for subagent, what in latest.items() if what == "subagent.started"]


def open_requests(transcript: str) -> list[Json]:
    """Returns the events that ask for a permission which is still undecided, oldest first."""
    decided, waiting = set(), []
    types = ("permission.requested", "permission.completed", "session.resume")
    for event in events(transcript, *types):
        request_id = text(section(event, "data"), "requestId")
        if event["type"] == "session.resume":
            break
        if event["type"] == "permission.completed":
            decided.add(request_id)
        elif request_id not in decided:
            waiting.append(event)
    return waiting[::-1]


def todos(session: str) -> list[Json] | None:
    """Returns the rows of a session's `todos` table, or None if it has no database yet."""
    import sqlite3

    database = folder_of(session) / "session.db"
    if not database.is_file():
        return None
    connection = sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", timeout=2, uri=True)
    try:
        query = "SELECT id, title, status FROM todos ORDER BY rowid LIMIT ?"
        rows = connection.execute(query, [MAX_TODOS + 1]).fetchall()
    except sqlite3.Error:  # The model is free to drop the table, or to alter it.
        return None
    finally:
        connection.close()
    return [
        {"id": todo_id, "content": title, "status": "completed" if status == "done" else status}
        for todo_id, title, status in rows
    ]


def successor(ending: Json, pid: int) -> str | None:
    """Returns the session that `/clear` has opened in place of the one in a hook's payload.

    The hook's payload is the same for `/clear` and `/exit`, but the process holds a lock in the
    folder of each session that it has open. The hook can be slower than the next prompt.
    """
    listed = section(disk.parsed(home() / "open-sessions-state.json", jsontext.object_in))
    others = [
        other
        for other in listed
        if other != ending["session_id"] and (folder_of(other) / f"inuse.{pid}.lock").exists()
    ]
    if not others:
        return None
    newest = max(others, key=lambda other: text(section(listed, other), "openedAt"))
    if is_blank(newest):
        return newest
    opened_at = records.time_of(section(listed, newest), "openedAt")
    return newest if abs(records.time_of(ending) - opened_at) < _CLEARING else None


def is_blank(session: str) -> bool:
    """Whether a session has had no prompt. Until then it has no transcript, or a short one."""
    transcript = transcript_of(session)
    return disk.size(Path(transcript)) < records.TAIL and not any(
        events(transcript, "user.message")
    )
