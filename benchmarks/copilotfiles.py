"""The files that Copilot CLI keeps for a session. oa's hook reads them too."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

_EARLIER_CALLS = 500
"""The transcript begins with this many results of tools, which make a megabyte."""


class CopilotFiles:
    def __init__(self, home: Path, session: str) -> None:
        self._folder = home / ".copilot/session-state" / session
        self._folder.mkdir(parents=True)

    def begin_work(self) -> None:
        self.log("user.message", delivery="idle")
        for _ in range(_EARLIER_CALLS):
            self.log("tool.execution_complete", result="x" * 2000)

    def log(self, kind: str, **data: object) -> None:
        event = {"type": kind, "data": data, "timestamp": datetime.now(UTC).isoformat()}
        with open(self._folder / "events.jsonl", "a") as file:
            print(json.dumps(event, separators=(",", ":")), file=file)

    def store(self, todos: list[dict[str, str]]) -> None:
        rows = [
            (number, todo["content"], todo["status"].replace("completed", "done"))
            for number, todo in enumerate(todos, 1)
        ]
        with closing(sqlite3.connect(self._folder / "session.db")) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS todos (id PRIMARY KEY, title, status)")
            database.executemany("REPLACE INTO todos VALUES (?, ?, ?)", rows)

    @contextmanager
    def held_open(self) -> Iterator[None]:
        """Shows that this process, which runs the hooks, has the session open."""
        (self._folder / f"inuse.{os.getpid()}.lock").touch()
        listed = self._folder.parents[1] / "open-sessions-state.json"
        listed.write_text(json.dumps({self._folder.name: {}}))
        yield
        listed.unlink()
