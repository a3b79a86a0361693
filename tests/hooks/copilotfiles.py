"""Writes the files that Copilot CLI keeps for a session, which oa's hook reads."""

import json
import sqlite3
from contextlib import closing
from uuid import uuid4

from oa_tui.core.agents.copilot import state
from oa_tui.core.base import clock


def log(session, kind, by=None, **data):
    """Adds an event to the transcript, a moment after any hook so far. `by` is a subagent."""
    now = clock.at(clock.now().timestamp() + 0.002)
    event = {"type": kind, "data": data, "id": uuid4().hex, "timestamp": clock.iso(now)}
    event |= {"agentId": by} if by else {}
    with open(folder_of(session) / "events.jsonl", "a") as file:
        print(json.dumps(event, separators=(",", ":")), file=file)


def store(session, rows):
    """Adds rows of id, title and status to the table of TODOs, or replaces those with their ids."""
    with closing(sqlite3.connect(folder_of(session) / "session.db")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS todos (id PRIMARY KEY, title, status)")
        database.executemany("REPLACE INTO todos VALUES (?, ?, ?)", rows)


def folder_of(session):
    (folder := state.folder_of(session)).mkdir(parents=True, exist_ok=True)
    return folder
