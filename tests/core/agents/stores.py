"""The agents' own storage, as each of them writes it."""

import json
import re
import sqlite3
import time

from oa_tui.core.overview.discovery import Discovery
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.project.paths import locate
from oa_tui.core.store.reader import Reader
from tests.hooks.driver import short_form

_SESSION = "(id PRIMARY KEY, directory, title, parent_id, time_updated, time_archived)"


def _now():
    return int(time.time() * 1000)


def _items(todos):
    return [{"content": content, "status": status} for content, status in todos.items()]


def _dump(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


class OpenCodeFiles:
    def __init__(self, home):
        self.folder = home / ".local/share/opencode/storage"

    def save(self, key, directory, todos, title="Checkout", parent=None):
        about = {"id": key, "directory": str(directory), "title": title, "parentID": parent}
        _dump(self.folder / f"session/p1/{key}.json", about)
        _dump(self.folder / f"todo/{key}.json", _items(todos))


class OpenCode1:
    table = "session"
    lists = "todo (session_id, content, status, priority, position, time_updated)"

    def __init__(self, home, name="opencode.db"):
        self.path = home / ".local/share/opencode" / name
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.executescript(
            f"""PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            CREATE TABLE {self.table} {_SESSION}; CREATE TABLE {self.lists};
            CREATE TABLE IF NOT EXISTS credential (token);
            INSERT INTO credential VALUES ('made-up-token')"""
        )

    def save(self, key, directory, todos, title="Checkout", parent=None):
        row = (key, str(directory), title, parent, _now())
        self.database.execute(f"REPLACE INTO {self.table} VALUES (?, ?, ?, ?, ?, NULL)", row)
        self.write(key, todos)

    def write(self, key, todos):
        self.database.execute("DELETE FROM todo WHERE session_id = ?", [key])
        rows = [(key, *todo, n, _now()) for n, todo in enumerate(todos.items())]
        self.database.executemany("INSERT INTO todo VALUES (?, ?, ?, 'low', ?, ?)", rows[::-1])


class OpenCode2(OpenCode1):
    table = "session_v2"
    lists = "session_message (seq INTEGER PRIMARY KEY, session_id, type, time_updated, data)"

    def write(self, key, todos, status="completed"):
        state = {"status": status, "input": {"todos": _items(todos)}}
        parts = [{"type": "text", "text": "Next."}, {"name": "todowrite", "state": state}]
        row = (key, _now(), json.dumps({"content": parts}))
        self.database.execute(
            "INSERT INTO session_message VALUES (NULL, ?, 'assistant', ?, ?)", row
        )


class ClaudeTranscript:
    def __init__(self, home):
        self.folder = home / ".claude"

    def path(self, key, directory):
        return self.folder / "projects" / re.sub(r"[\W_]", "-", str(directory)) / f"{key}.jsonl"

    def append(self, key, directory, *entries):
        (path := self.path(key, directory)).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a") as file:
            file.writelines(json.dumps({"cwd": str(directory)} | e) + "\n" for e in entries)

    def call(self, key, directory, name, given, response=None, **fields):
        use = {"type": "tool_use", "id": "toolu_1", "name": name, "input": given}
        result = {"type": "tool_result", "tool_use_id": "toolu_1"}
        self.append(
            key,
            directory,
            {"type": "assistant", "message": {"content": [use]}} | fields,
            {"type": "user", "message": {"content": [result]}, "toolUseResult": response} | fields,
        )

    def save(self, key, directory, todos, title="Checkout"):
        self.append(key, directory, {"type": "user", "message": {"content": title}})
        self.write(key, directory, todos)

    def write(self, key, directory, todos):
        self.call(key, directory, "TodoWrite", {"todos": _items(todos)})


class ClaudeTasks(ClaudeTranscript):
    def write(self, key, directory, todos):
        for n, (subject, status) in enumerate(todos.items(), 1):
            task = {"id": str(n), "subject": subject, "status": status}
            _dump(self.folder / f"tasks/{key}/{n}.json", task)


class Looker:
    """One long-lived discovery, as the dashboard has."""

    def __init__(self, folder):
        self.reader = Reader(locate(folder))
        self._discovery = Discovery(self.reader)

    def sessions(self):
        self._discovery.poll()
        return take_snapshot(self.reader).sessions

    def lists(self):
        return {key: short_form(session) for key, session in self.sessions().items()}

    def notices(self):
        self._discovery.poll()
        return self.reader.found.notices
