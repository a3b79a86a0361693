"""Every kind of hook call, in CPU time, against a Python that only imports json."""

import json
from collections.abc import Callable
from contextlib import chdir
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple

from benchmarks import floors, tasks
from benchmarks.copilotfiles import CopilotFiles
from benchmarks.dialects import CLAUDE, OTHERS, Dialect, Json
from benchmarks.failure import require
from benchmarks.plan import Plan
from benchmarks.project import Project, todo_list
from benchmarks.report import Table
from benchmarks.sandbox import Sandbox
from benchmarks.timing import Figure, race

FLOOR_RATIO = 2.5
_COMMAND = "make test"
_OUTPUT = "tests/test_login.py ........ passed\n" * 100
_QUESTION = "Shall I also update the manual?"
_LONG_LOG = 480 * 1024
_UNSUMMARISED = 18
"""Lines after the last summary, which is about the most that a hook has to go through."""
_numbers = count()


class Pair(NamedTuple):
    call: Figure
    floor: Figure
    """Taken just before each call, since the machine's speed drifts."""


class Session:
    """One agent session. Each step makes a hook call, checks its effect, and returns its cost."""

    def __init__(self, plan: Plan, box: Sandbox, project: Project, dialect: Dialect) -> None:
        self._plan, self._box, self._project, self._words = plan, box, project, dialect
        self._begin()

    def start(self) -> float:
        cpu, reply = self._call("SessionStart", {"source": "startup"}, "start")
        self._require_greeting(reply, self._words.greets_at_start)
        return cpu

    def prompt(self) -> float:
        cpu, reply = self._call(self._words.prompt, {"prompt": "Fix the login"}, "prompt")
        self._require_greeting(reply, not self._words.greets_at_start)
        require(self._stored().get("title") == "Fix the login", "the session has no title")
        return cpu

    def before_tool(self) -> float:
        cpu, _ = self._call(self._words.before_tool, self._words.shell_call(_COMMAND), "tool_start")
        self._require_state("working")
        return cpu

    def request(self) -> float:
        cpu, _ = self._call(self._words.request, self._words.permission(_COMMAND), "request")
        self._require_state("waiting")
        if self._words.answered:
            self._call(self._words.answered, self._words.permission(_COMMAND), "answered")
        return cpu

    def after_tool(self) -> float:
        cpu, _ = self._tool_ended()
        self._require_state("working")
        return cpu

    def new_list(self) -> float:
        return self._write_list(todo_list(0, self._id))

    def changed_list(self) -> float:
        return self._write_list(todo_list(1, self._id))

    def news(self) -> float:
        record = self._stored()
        record["todos"].append({"id": "99", "content": "Add a test", "status": "pending"})
        self._file.write_text(json.dumps(record))
        cpu, reply = self._tool_ended()
        require("Add a test" in reply, "it did not pass on the person's edit")
        return cpu

    def guarded_stop(self) -> float:
        cpu, reply = self._stop_saying("Done.", "nudge")
        require("unfinished" in reply, "the guard did not send the agent on")
        return cpu

    def long_session(self) -> float:
        line = b'{"kind":"tool_end","at":1.0,"tool":"Bash","detail":"make test","call":"c1"}\n'
        with open(self._log, "ab", buffering=0) as log:
            log.write(line * (_LONG_LOG // len(line)))
            self._tool_ended()  # This one writes a summary.
            log.write(line * _UNSUMMARISED)
        return self.after_tool()

    def question(self) -> float:
        cpu, _ = self._stop_saying(f"{_OUTPUT}\nThe login is fixed. {_QUESTION}", "stop")
        require(_QUESTION in self._last_seen().get("question", ""), "it missed the question")
        self._require_state("waiting")
        return cpu

    def end(self) -> float:
        cpu, _ = self._call("SessionEnd", {"reason": "clear"}, "end")
        self._require_state("ended")
        return cpu

    def start_after_clear(self) -> float:
        cleared = self._file
        self._begin()
        cpu, _ = self._call("SessionStart", {"source": "clear"}, "start")
        require(json.loads(cleared.read_bytes()).get("heir") == self._id, "it took nothing over")
        return cpu

    def _begin(self) -> None:
        self._id = f"hooked-{next(_numbers)}"
        self._file = self._project.todos / f"{self._id}.json"
        self._log = self._project.todos.with_name("sessions") / f"{self._id}.jsonl"

    def _write_list(self, todos: list[dict[str, str]]) -> float:
        cpu, _ = self._call(self._words.after_tool, self._words.todo_call(todos), "tool_end")
        stored = [{"content": t["content"], "status": t["status"]} for t in self._stored()["todos"]]
        require(stored == todos, "the TODO file does not hold the new list")
        return cpu

    def _stop_saying(self, words: str, kind: str) -> tuple[float, str]:
        return self._call(self._words.stop, {self._words.last_message: words}, kind)

    def _tool_ended(self) -> tuple[float, str]:
        fields = self._words.shell_call(_COMMAND) | {"tool_response": {"stdout": _OUTPUT}}
        return self._call(self._words.after_tool, fields, "tool_end")

    def _call(self, event: str, fields: Json, kind: str) -> tuple[float, str]:
        root, before = self._project.root, self._last_seen()
        payload = {"session_id": self._id, "cwd": str(root), "hook_event_name": event} | fields
        if self._words.agent == "claude":
            payload.setdefault("transcript_path", f"~/.claude/projects/{self._id}.jsonl")
        command = [str(self._plan.oa), "hook", self._words.agent]
        finished = self._box.run_for_cpu(command, root, json.dumps(payload))
        seen = self._last_seen()
        require(seen != before and seen["kind"] == kind, f"{event} was not recorded as {kind}")
        return finished

    def _last_seen(self) -> Json:
        lines = self._log.read_bytes().splitlines() if self._log.exists() else []
        return next((seen for seen in map(json.loads, reversed(lines)) if "kind" in seen), {})

    def _stored(self) -> Json:
        require(self._file.exists(), "it wrote no TODO file")
        record: Json = json.loads(self._file.read_bytes())
        return record

    def _require_greeting(self, reply: str, is_due: bool) -> None:
        require((self._id in reply) == is_due, "it did not tell the agent its session id once")

    def _require_state(self, state: str) -> None:
        require(self._stored().get("state") == state, f"the session is not {state}")


class CopilotSession(Session):
    """Writes what Copilot CLI would have in its own files before each hook."""

    def prompt(self) -> float:
        self._own.begin_work()
        return super().prompt()

    def request(self) -> float:
        asked = {"kind": "shell", "fullCommandText": _COMMAND}
        self._own.log("permission.requested", requestId="r1", permissionRequest=asked)
        return super().request()

    def start_after_clear(self) -> float:
        cleared, cleared_id = self._file, self._id
        self._begin()
        with self._own.held_open():
            cpu, _ = self._call("SessionEnd", {"session_id": cleared_id}, "start")
        require(json.loads(cleared.read_bytes()).get("heir") == self._id, "it took nothing over")
        return cpu

    def _begin(self) -> None:
        super()._begin()
        self._own = CopilotFiles(self._box.root, self._id)

    def _write_list(self, todos: list[dict[str, str]]) -> float:
        self._own.store(todos)
        return super()._write_list(todos)

    def _stop_saying(self, words: str, kind: str) -> tuple[float, str]:
        self._own.log("assistant.message", content=words)
        return self._call(self._words.stop, {}, kind)

    def _call(self, event: str, fields: Json, kind: str) -> tuple[float, str]:
        fired = {"timestamp": datetime.now(UTC).isoformat()}
        self._own.log("hook.start")
        return super()._call(event, fields | fired, kind)


_STEPS: dict[str, Callable[[Session], float]] = {
    "a new session starts": lambda session: session.start(),
    "a prompt": lambda session: session.prompt(),
    "before a tool": lambda session: session.before_tool(),
    "a permission request": lambda session: session.request(),
    "after a tool": lambda session: session.after_tool(),
    "a first TODO list": lambda session: session.new_list(),
    "a change to the list": lambda session: session.changed_list(),
    "after a tool, with news": lambda session: session.news(),
    "a stop that the guard refuses": lambda session: session.guarded_stop(),
    "after a tool, in a long session": lambda session: session.long_session(),
    "a stop with a question": lambda session: session.question(),
    "the session ends": lambda session: session.end(),
    "a start after `/clear`": lambda session: session.start_after_clear(),
}
"""In the order of a session, as each step builds on those before it."""


def run(plan: Plan, box: Sandbox) -> None:
    table = Table(
        "Hook",
        "These times are CPU time, user and system. The floor is `python -c 'import json'`, run "
        "before each call. The effect of each call is checked.",
    )
    cases = [(CLAUDE, size) for size in plan.sizes] + [(each, plan.sizes[0]) for each in OTHERS]
    for dialect, size in cases:
        for name, (figure, floor) in _measure(plan, box, dialect, size).items():
            table.ratio(f"{dialect.agent}: {name}", size, figure, ("the floor", floor), FLOOR_RATIO)


def _measure(plan: Plan, box: Sandbox, dialect: Dialect, size: int) -> dict[str, Pair]:
    project = box.project(tasks.board(size))
    settings = project.board.with_name("project.json")
    guarded = json.loads(settings.read_bytes()) | {"stopGuard": [dialect.agent]}
    settings.write_text(json.dumps(guarded))
    calls: dict[str, list[float]] = {name: [] for name in _STEPS}
    floor: dict[str, list[float]] = {name: [] for name in _STEPS}

    def whole_session() -> float:
        kind = CopilotSession if dialect.agent == "copilot" else Session
        session = kind(plan, box, project, dialect)
        for name, step in _STEPS.items():
            floor[name].append(floors.json_import_cpu(box, plan.python))
            calls[name].append(step(session))
        return sum(costs[-1] for costs in calls.values())

    with chdir(project.root):  # A hook takes this process for the agent, which works there.
        runs = race({size: whole_session}, plan.repeats, plan.patience)[size]

    def after_warm_up(costs: list[float]) -> Figure:
        return Figure(costs[-len(runs.samples) :], runs.failure)

    return {name: Pair(after_warm_up(calls[name]), after_warm_up(floor[name])) for name in _STEPS}
