"""kanban-tui, a Textual board on SQLite."""

import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks import install
from benchmarks.failure import MeasurementError
from benchmarks.peers.peer import Arguments, Peer
from benchmarks.tasks import blockers

_COLUMNS = {"in_progress": 2, "closed": 3}


class Kanban(Peer):
    name = "kanban-tui"
    board_arguments = ()
    ready_arguments = ("task", "list", "--actionable", "--column", "1", "--json")
    started_arguments = ("task", "list", "--column", "2", "--json")

    @staticmethod
    def locate() -> Path:
        return install.from_pypi("kanban-tui", "ktui")

    def load(self) -> None:
        """It has no import command, so the rows go into the database that it made."""
        self.box.env["COLUMNS"] = "160"  # Or it wraps the lines of its JSON.
        self.run("board", "create", "bench", "--set-active")
        path = self.box.root / ".local" / "share" / "kanban_tui" / "kanban_tui.db"
        try:
            with closing(sqlite3.connect(path)) as database, database:
                self._insert(database)
        except sqlite3.Error as error:
            raise MeasurementError(f"its database has changed: {error}") from None

    def claim_arguments(self, number: int) -> Arguments:
        return "task", "move", str(number), "2"

    def create_arguments(self, title: str) -> Arguments:
        return "task", "create", title

    def _insert(self, database: sqlite3.Connection) -> None:
        for number, task in enumerate(self.tasks, 1):
            column, created = _COLUMNS.get(task["status"], 1), task["createdAt"][:19]
            dates = (created, created if column > 1 else None, created if column > 2 else None)
            database.execute(
                "INSERT INTO tasks (task_id, position, title, column, description,"
                " creation_date, start_date, finish_date) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (number, number, task["title"], column, task["description"], *dates),
            )
            database.executemany(
                "INSERT INTO dependencies (task_id, depends_on_task_id) VALUES (?, ?)",
                [(number, self.numbers[key]) for key in blockers(task)],
            )
