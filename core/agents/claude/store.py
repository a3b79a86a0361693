"""Finds Claude Code's sessions in its transcripts and task files, read-only."""

import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.claude import tasklist
from oa_tui.core.agents.found import MOST, found_session, is_within
from oa_tui.core.agents.payloads import as_todos, objects, section
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.sessions.model import Session
from oa_tui.core.sessions.observation import Json

_HEAD = 1 << 18
_TAIL = 16 << 20
"""Of a longer transcript, only this much of the end is read."""
_RESCAN = 20
_RELEVANT = re.compile(rb'"(?:TodoWrite|TaskCreate|TaskUpdate|TaskGet|custom-title|ai-title)"')


class _Transcript:
    """Reads each line once, and only parses those about the list or the title."""

    def __init__(self, agent: Agent, path: Path) -> None:
        self._agent, self.path = agent, path
        self.cwd: str | None = None
        self.branch: str | None = None
        self.titles: dict[str, str] = {}
        self.todos: list[Json] = []
        self._offset = 0
        self._calls: dict[str, tuple[str, Json]] = {}

    def read_head(self) -> None:
        with open(self.path, "rb") as file:
            for line in file.read(_HEAD).split(b"\n"):
                entry = jsontext.object_in(line)
                # A first line can be longer than the head, when something large was pasted.
                if self.cwd is None and (match := re.search(rb'"cwd": ?("(?:[^"\\]|\\.)*")', line)):
                    self.cwd = json.loads(match[1])
                if isinstance(entry.get("gitBranch"), str):
                    self.branch = entry["gitBranch"] or None
                is_own = not entry.get("isMeta") and not entry.get("isSidechain")
                if entry.get("type") == "user" and is_own:
                    if (said := _words(entry)) and not said.startswith(
                        ("<", "[Request interrupted")
                    ):
                        self.titles["prompt"] = said
                        return

    def read_on(self, size: int) -> None:
        if size < self._offset:
            self._offset, self.todos = 0, []
        with open(self.path, "rb") as file:
            self._offset = file.seek(max(self._offset, size - _TAIL))
            while (line := file.readline(_TAIL)).endswith(b"\n") or jsontext.object_in(line):
                self._offset += len(line)
                if _RELEVANT.search(line) or any(call.encode() in line for call in self._calls):
                    self._take(jsontext.object_in(line))

    def _take(self, entry: Json) -> None:
        for key in ("customTitle", "aiTitle"):
            if isinstance(entry.get(key), str):
                self.titles[key] = entry[key]
        content = section(entry, "message").get("content")
        for block in () if entry.get("isSidechain") else objects(content):
            if block.get("type") == "tool_use" and isinstance(block.get("input"), dict):
                self._calls[str(block.get("id"))] = (str(block.get("name")), block["input"])
            elif call := self._calls.pop(str(block.get("tool_use_id")), None):
                with suppress(ValueError):
                    change = self._agent.list_change(*call, entry.get("toolUseResult"))
                    if change and not block.get("is_error"):
                        self.todos = change(self.todos)


def _words(entry: Json) -> str:
    if isinstance(content := section(entry, "message").get("content"), str):
        return content
    return next((str(block["text"]) for block in objects(content) if "text" in block), "")


class ClaudeStore:
    def __init__(self, agent: Agent, home: Path) -> None:
        self._agent, self._home = agent, home
        self._folders: list[Path] = []
        self._newest: list[Path] = []
        self._scanned: tuple[object, float] = (None, 0.0)
        self._transcripts: dict[Path, _Transcript] = {}
        self._sessions: dict[Path, tuple[object, Session | None]] = {}

    def poll(self, roots: Sequence[Path]) -> list[Session]:
        projects = self._home / "projects"
        state = [roots, *map(disk.signature, [projects, *self._folders])]
        if state != self._scanned[0] or time.monotonic() > self._scanned[1] + _RESCAN:
            self._scan(projects, roots)
            self._scanned = state, time.monotonic()
        return [session for path in self._newest if (session := self._session(path, roots))]

    def _scan(self, projects: Path, roots: Sequence[Path]) -> None:
        """A folder's name is lossy, and only narrows the search. The file's `cwd` decides."""
        names = [re.sub("[^a-zA-Z0-9]", "-", str(root))[:190] for root in roots]
        names += filter(None, [os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")])
        self._folders = [
            projects / n for n in disk.listing(projects, "") if n.startswith(tuple(names))
        ]
        paths = [
            folder / name for folder in self._folders for name in disk.listing(folder, ".jsonl")
        ]
        paths.sort(key=disk.modified_ns, reverse=True)
        self._newest = []
        for path in (path for path in paths[: MOST * 10] if not path.name.startswith("agent-")):
            cwd = self._transcript(path).cwd
            if len(self._newest) < MOST and (cwd is None or is_within(cwd, roots)):
                self._newest.append(path)

    def _transcript(self, path: Path) -> _Transcript:
        if path not in self._transcripts:
            self._transcripts[path] = _Transcript(self._agent, path)
            with suppress(OSError, ValueError):
                self._transcripts[path].read_head()
        return self._transcripts[path]

    def _session(self, path: Path, roots: Sequence[Path]) -> Session | None:
        # Each change to a list is a tool call, so the transcript changes whenever a task file does.
        signature, earlier = disk.signature(path), self._sessions.get(path)
        recent = signature and time.time() - signature.modified_ns / 1e9 < 3600
        files = self._task_files(path.stem) if recent or not earlier else None
        state = (signature, [disk.signature(file) for file in files] if files and recent else None)
        if signature and (not earlier or earlier[0] != state):
            transcript = self._transcript(path)
            if transcript.cwd is None or "prompt" not in transcript.titles:
                transcript.read_head()
            session = None
            if is_within(transcript.cwd, roots):
                transcript.read_on(signature.size)
                title = next(
                    filter(None, map(transcript.titles.get, ("customTitle", "aiTitle", "prompt"))),
                    None,
                )
                todos = self._todos(transcript, self._task_files(path.stem))
                off = self._agent.todo_tool_is_off(Path(transcript.cwd or ""))
                session = found_session(
                    "claude", path.stem, title, signature.modified_ns / 1e9, todos, tool_off=off
                ).model_copy(update={"branch": transcript.branch})
            self._sessions[path] = state, session
        return self._sessions[path][1] if signature else None

    def _task_files(self, session_id: str) -> list[Path]:
        names = (session_id, f"session-{session_id[:8]}")
        return [file for name in names for file in tasklist.files_in(self._home, name)]

    def _todos(self, transcript: _Transcript, files: list[Path]) -> list[Json]:
        """Claude Code deletes finished task files, so what they showed is kept."""
        if stored := tasklist.read_files(files):
            tasks = {item.get("id"): item for item in [*transcript.todos, *stored]}
            transcript.todos = tasklist.in_order(list(tasks.values()))
        elif not transcript.todos:
            name = transcript.path.stem
            path = self._home / "todos" / f"{name}-agent-{name}.json"
            return as_todos(disk.parsed(path, jsontext.loads_readable))
        return transcript.todos
