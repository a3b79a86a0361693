"""An agent's side of `oa hook`, in this process."""

import io
import json
from contextlib import redirect_stdout
from unittest import mock

from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.reader import Reader
from oa_tui.hooks import entry
from tests import claude_contract
from tests.hooks import copilotfiles

_LIST_TOOLS = {
    "claude": ("TodoWrite", "todos", "content"),
    "codex": ("update_plan", "plan", "step"),
    "opencode": ("todowrite", "todos", "content"),
    "gemini": ("write_todos", "todos", "description"),
    "copilot": ("sql", "todos", "title"),
    "pi": ("todo_write", "todos", "content"),
}
_GEMINI = {
    "UserPromptSubmit": "BeforeAgent",
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "Stop": "AfterAgent",
}
_MARKS = {"+": "completed", ">": "in_progress", "-": "cancelled", "!": "blocked"}


def call(arguments, payload):
    """The hook's reply. It must exit 0, whatever it is given."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    session = payload.get("session_id") if isinstance(payload, dict) else None
    is_claudes = "claude" in arguments and isinstance(session, str) and session.isprintable()
    with (
        mock.patch.dict("os.environ", {"CLAUDE_CODE_SESSION_ID": session} if is_claudes else {}),
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))),
        redirect_stdout(io.StringIO()) as output,
    ):
        assert entry.run(list(arguments)) == 0
    claude_contract.record(arguments, payload, output.getvalue())
    return json.loads(output.getvalue() or "{}")


def told(reply):
    return reply.get("reason") or reply.get("hookSpecificOutput", reply).get(
        "additionalContext", ""
    )


class Hooked:
    """Lists are written short: "+a >b c -d" is completed, in progress, pending, cancelled."""

    def __init__(self, scratch, name="claude", session="s1", **common):
        self.scratch, self.name, self.id = scratch, name, session
        self._common = {"session_id": session, "cwd": str(scratch.root)} | common

    def payload(self, event, **fields):
        given = self._common | {"hook_event_name": event} | fields
        return claude_contract.completed(given) if self.name == "claude" else given

    def send(self, event, **fields):
        event = _GEMINI.get(event, event) if self.name == "gemini" else event
        reply = self._call(self.payload(event, **fields))
        log = self.scratch.project.local / "hook.log"
        assert not log.exists(), log.read_text()
        return reply

    def _call(self, payload):
        return call([self.name], payload)

    def prompt(self, words="Build the checkout"):
        return self.send("UserPromptSubmit", prompt=words)

    def tool(self, name="Read", given=None, response=None):
        return self.send(
            "PostToolUse", tool_name=name, tool_input=given or {}, tool_response=response
        )

    def write(self, short):
        tool, key, content = _LIST_TOOLS[self.name]
        items = [
            {content: word.lstrip("+>-!"), "status": _MARKS.get(word[0], "pending")}
            for word in short.split()
        ]
        if self.name == "copilot":  # Its list is in a table, and not in the call.
            (copilotfiles.folder_of(self.id) / "session.db").unlink(missing_ok=True)
            rows = [(None, i["title"], i["status"].replace("completed", "done")) for i in items]
            copilotfiles.store(self.id, rows)
            return self.tool(tool, {"query": "…"})
        return self.tool(tool, {key: items})

    def create(self, task_id, subject):
        return self.tool("TaskCreate", {"subject": subject}, {"task": {"id": task_id}})

    def update(self, task_id, **fields):
        return self.tool("TaskUpdate", {"taskId": task_id} | fields, {"success": True})

    def is_sent_on(self, **fields):
        return self.send("Stop", **fields) != {}

    @property
    def session(self):
        return take_snapshot(Reader(self.scratch.project)).sessions[self.id]

    @property
    def shown(self):
        return short_form(self.session)


def short_form(session):
    marks = {status: mark for mark, status in _MARKS.items()}
    return " ".join(marks.get(todo.status, "") + todo.content for todo in session.todos)
