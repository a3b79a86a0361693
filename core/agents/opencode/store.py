"""Finds OpenCode's sessions in its JSON files and its 1.x and 2.x databases, read-only."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from oa_tui.core.agents.found import MOST, found_session, is_within
from oa_tui.core.agents.payloads import as_todos
from oa_tui.core.agents.source import PartlyReadError
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.sessions.model import Session

_SECONDS = 2.0
# The same database holds credentials. SQLite itself refuses to read any table but these.
_TABLES = {"sqlite_master", "sqlite_schema", "session", "todo", "session_v2", "session_message"}

_SESSIONS = """SELECT id, directory, title, parent_id, time_updated FROM {}
    WHERE time_archived IS NULL ORDER BY time_updated DESC"""
_V1_TODOS = """SELECT content, status, priority, time_updated FROM todo
    WHERE session_id = ? ORDER BY position"""
_V2_LATEST = (
    "SELECT seq, time_updated FROM session_message WHERE session_id = ? ORDER BY seq DESC LIMIT 1"
)
_V2_CALLS = """SELECT data FROM session_message
    WHERE session_id = ? AND seq >= ? AND type = 'assistant' AND instr(data, '"todowrite"')
    ORDER BY seq DESC"""


class OpenCodeStore:
    def __init__(self, folder: Path, lacks_todo_tool: Callable[[Path], bool]) -> None:
        self._folder, self._lacks_todo_tool = folder, lacks_todo_tool
        self._databases: dict[Path, tuple[object, list[Session]]] = {}
        self._v2_lists: dict[str, tuple[int, Any]] = {}
        self._legacy: tuple[object, list[Path]] = (None, [])
        self._legacy_sessions: dict[Path, tuple[object, Session | None]] = {}

    def poll(self, roots: Sequence[Path]) -> list[Session]:
        names = [name for name in disk.listing(self._folder, ".db") if name.startswith("opencode")]
        sessions: list[Session] = []
        faults = []
        if chosen := os.environ.get("OPENCODE_DB"):
            names = [chosen]
        for name in names:
            path = self._folder / name
            if (signature := disk.signature(path)) is None:
                continue
            state = (roots, signature, _log_signature(path))
            earlier, known = self._databases.get(path, (None, []))
            if state != earlier:
                try:
                    known = self._query(path, roots)
                    self._databases[path] = state, known
                except (OSError, ValueError) as error:
                    faults.append(str(error))
            sessions += known
        sessions += self._from_files(roots)
        if faults:
            raise PartlyReadError(faults[0], sessions)
        return sessions

    def _query(self, path: Path, roots: Sequence[Path]) -> list[Session]:
        deadline = time.monotonic() + _SECONDS
        try:
            with closing(_connect(path)) as database:
                database.set_progress_handler(lambda: time.monotonic() > deadline, 2000)
                tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
                if tables and not {"session_v2", "todo"} & tables:
                    raise ValueError(f"{path.name} has a layout that oa does not know")
                sessions: list[Session] = []
                if "session_v2" in tables:
                    sessions += self._v2(database, roots)
                if {"session", "todo"} <= tables:
                    sessions += _v1(database, roots)
                return sessions
        except sqlite3.Error as error:
            cause = "it is too large to search" if time.monotonic() > deadline else error
            raise ValueError(f"{path.name}: {cause}") from None

    def _v2(self, database: sqlite3.Connection, roots: Sequence[Path]) -> Iterator[Session]:
        for key, folder, title, parent, updated in _project_sessions(database, "session_v2", roots):
            latest, touched = database.execute(_V2_LATEST, [key]).fetchone() or (0, 0)
            since, todos = self._v2_lists.get(key, (0, []))
            calls = (
                call
                for (data,) in database.execute(_V2_CALLS, [key, since])
                for call in _calls(data)
            )
            todos = next(calls, todos)
            self._v2_lists[key] = latest, todos
            off = not todos and self._lacks_todo_tool(Path(folder))
            yield _session(key, title, max(updated or 0, touched or 0), todos, parent, tool_off=off)

    def _from_files(self, roots: Sequence[Path]) -> Iterator[Session]:
        storage = self._folder / "storage"
        folders = [storage / "session" / name for name in disk.listing(storage / "session", "")]
        state = (roots, list(map(disk.signature, folders)))
        if state != self._legacy[0]:
            paths = [folder / name for folder in folders for name in disk.listing(folder, ".json")]
            paths.sort(key=disk.modified_ns, reverse=True)
            ours = [path for path in paths[:2000] if self._from_file(path, roots)]
            self._legacy = state, ours[:MOST]
        return filter(None, (self._from_file(path, roots) for path in self._legacy[1]))

    def _from_file(self, path: Path, roots: Sequence[Path]) -> Session | None:
        todo_file = self._folder / "storage" / "todo" / path.name
        signatures = [s for s in map(disk.signature, (path, todo_file)) if s]
        if self._legacy_sessions.get(path, [None])[0] != (roots, signatures):
            about, session = disk.parsed(path, jsontext.loads_readable), None
            if signatures and isinstance(about, dict) and is_within(about.get("directory"), roots):
                updated = max(signature.modified_ns for signature in signatures) / 1e6
                todos = disk.parsed(todo_file, jsontext.loads_readable)
                session = _session(
                    path.stem, about.get("title"), updated, todos, about.get("parentID")
                )
            self._legacy_sessions[path] = (roots, signatures), session
        return self._legacy_sessions[path][1]


def _log_signature(database: Path) -> tuple[int, int, int] | None:
    """Returns the signature of a database's write-ahead log, without its ctime."""
    # SQLite sets the log's owner on opening it as root, so its ctime means nothing.
    log = disk.signature(f"{database}-wal")
    return (log.inode, log.size, log.modified_ns) if log else None


def _connect(path: Path) -> sqlite3.Connection:
    with open(path, "rb") as file:
        uses_wal = file.read(19)[18:] == b"\2"
    address = f"{path.absolute().as_uri()}?mode=ro"
    # With no log beside it OpenCode is not running, and a plain reader would create one.
    if uses_wal and not os.path.exists(f"{path}-wal"):
        address += "&immutable=1"
    database = sqlite3.connect(address, timeout=0.2, uri=True)
    database.text_factory = lambda data: data.decode(errors="replace")
    database.set_authorizer(_authorize)
    return database


def _authorize(action: int, table: str | None, *_: object) -> int:
    if action == sqlite3.SQLITE_READ and table not in _TABLES:
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK


def _project_sessions(database: sqlite3.Connection, table: str, roots: Sequence[Path]) -> list[Any]:
    """Returns the rows of sessions in these folders. A project id would match other clones too."""
    rows = database.execute(_SESSIONS.format(table))
    return [row for row in rows if is_within(row[1], roots)][:MOST]


def _v1(database: sqlite3.Connection, roots: Sequence[Path]) -> Iterator[Session]:
    for key, _, title, parent, updated in _project_sessions(database, "session", roots):
        rows = database.execute(_V1_TODOS, [key]).fetchall()
        todos = [dict(zip(("content", "status", "priority"), row, strict=False)) for row in rows]
        yield _session(
            key, title, max([updated or 0, *(row[3] or 0 for row in rows)]), todos, parent
        )


def _calls(data: str) -> Iterator[Any]:
    """Yields the list of each completed todowrite call in a message, the last first."""
    for part in reversed(json.loads(data).get("content", [])):
        if part.get("name") == "todowrite" and part["state"].get("status") == "completed":
            yield part["state"]["input"].get("todos")


def _session(
    key: str, title: Any, milliseconds: float, todos: Any, parent: Any, *, tool_off: bool = False
) -> Session:
    named = title if isinstance(title, str) and not title.startswith("New session - ") else None
    return found_session(
        "opencode", key, named, milliseconds / 1000, as_todos(todos), parent, tool_off=tool_off
    )
