"""An agent session and its TODO list: as stored, and with what it is doing now."""

from typing import Any, get_args

from pydantic import ConfigDict, Field, model_validator

from oa_tui.core.base.model import Items, Json, Members, Model, Time, without_blanks
from oa_tui.core.base.text import flat
from oa_tui.core.sessions import checklist, items, mail, steering
from oa_tui.core.sessions.observation import END_OF_TURN
from oa_tui.core.sessions.status import State, Status
from oa_tui.core.sessions.summary import Summary

TODO_STATUSES = ("pending", "in_progress", "completed", "cancelled")
TODO_PRIORITIES = ("high", "medium", "low")


class Todo(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    content: str
    status: str = "pending"
    priority: str = "medium"

    @property
    def finished(self) -> bool:
        return self.status in items.FINISHED

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        data = without_blanks(data)
        for key in ("status", "priority"):
            if isinstance(data, dict) and isinstance(data.get(key), str):
                data[key] = items.word(data[key])
        return data


class Guard(Model):
    """The stop guard's counts and switches for one session."""

    paused: bool = False
    failed: bool = False
    """The turn was aborted, or ended in an error."""
    nudges: int = 0
    turn_nudges: int = 0
    sent_on: int = 0
    """How often a hook has kept it going in this turn, with a nudge or a message."""
    finished: int = 0
    """How many items were finished at the last nudge."""


class Message(Model):
    """Something that a person or another agent has sent to a session."""

    id: str
    sender: str
    text: str
    sent_at: Time | None = None
    delivered_at: Time | None = None
    """When a hook handed it to the agent. This is its receipt."""


class Session(Model):
    """A file of local/todos/. Hooks write the same fields as plain data."""

    session_id: str
    agent: str | None = None
    title: str | None = None
    task_id: str | None = None
    updated_at: Time | None = None
    state: str | None = None
    """The state as of its last hook. Another program may have written any word."""
    source: str | None = None
    """The agent whose hook or storage reported it."""
    parent_id: str | None = None
    pane: str | None = None
    branch: str | None = None
    process: str | None = None
    """The token of the worker's runner, or of the dispatched program, that it stands for."""
    launched_at: Time | None = None
    """Set on a session that oa made, to hold a dispatched task until the agent reports."""
    launched_for: str | None = None
    """The task that oa launched its agent for, whether or not it still holds that."""
    launched_as: str | None = None
    """The name that oa launched it by, which may be of an entry in the user's settings."""
    guard: Guard | None = None
    greeted: bool = False
    has_own_title: bool = False
    """Whether the agent gave the title. If not, it is the first prompt."""
    read_only: bool = False
    todo_tool_off: bool = False
    dismissed_at: Time | None = None
    stopped_at: Time | None = None
    """When a person last had oa end it."""
    heir: str | None = None
    """The session that took its place after `/clear`."""
    task_title: str | None = None
    task_steps: Items[Json] = ()
    """The steps that were on its task when it claimed that."""
    tokens_at_claim: Members[str, tuple[int, int]] | None = None
    """By task, the input and output tokens that its hooks had reported when it claimed that."""
    earlier: Items[str] = ()
    """The text of the items that are about earlier work than its task."""
    news: Items[str] = ()
    """What its next hook is to tell the agent."""
    messages: Items[Message] = ()
    kept_by: str | None = None
    """If the agent keeps its list with `oa todo`, the name that it goes by. It may be empty."""
    agent_todos: Items[Todo] | None = Field(default=None, max_length=10 * items.MAX_TODOS)
    """The agent's own last list, which `todos` differs from by a person's edits."""
    told: Items[str] = ()
    todos: Items[Todo] = ()

    @property
    def name(self) -> str:
        return self.agent or self.session_id

    @property
    def has_hooks(self) -> bool:
        return self.source is not None and not self.read_only

    @property
    def is_silent_launch(self) -> bool:
        return self.launched_at is not None and not self.todos

    @property
    def undelivered(self) -> list[Message]:
        return [message for message in self.messages if message.delivered_at is None]

    @property
    def stored_state(self) -> State | None:
        return next((state for state in get_args(State) if state == self.state), None)

    @property
    def current(self) -> Todo | None:
        return next((todo for todo in self.todos if todo.status == "in_progress"), None)

    @property
    def unfinished(self) -> list[Todo]:
        return [todo for todo in self.todos if not todo.finished]

    @property
    def progress(self) -> tuple[int, int]:
        """How many items are completed, and how many there are that are not cancelled."""
        statuses = [todo.status for todo in self.todos]
        return statuses.count("completed"), len(statuses) - statuses.count("cancelled")

    @property
    def steering(self) -> list[tuple[str | None, bool]]:
        """For each edit of a person's: its item, if it has one, and whether it is delivered."""
        if self.agent_todos is None or self.agent_todos == self.todos:
            return []
        agents, shown = (
            [todo.to_json() for todo in side] for side in (self.agent_todos, self.todos)
        )
        return [(i.todo, i.text in self.told) for i in steering.instructions(agents, shown)]

    def todo(self, todo_id: str) -> Todo | None:
        return next((todo for todo in self.todos if todo.id == todo_id), None)

    def name_of(self, todo: Todo) -> checklist.StepName:
        """Returns the name under which a review knows one of its steps."""
        names = checklist.names_of(each.content for each in self.todos)
        return next(n for n, each in zip(names, self.todos, strict=True) if each.id == todo.id)

    def steps(self, kept: list[Json]) -> list[Json]:
        """Returns the steps of the task that it holds, given those that are kept on the task."""
        return checklist.steps(kept, [todo.to_json() for todo in self.todos], self.earlier)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        data = without_blanks(data)
        if isinstance(data, dict) and isinstance(todos := data.get("todos"), list):
            items.check_count(len(todos))
            data["todos"] = items.with_ids(todos)
        if isinstance(data, dict) and "messages" in data:
            data["messages"] = mail.stored(data)
        return data


class LiveSession(Session):
    """A session with what it is doing now. `state` and `updated_at` are up to date too."""

    status: Status = Field(default=Status(), exclude=True)
    summary: Summary = Field(default=Summary(), exclude=True)
    worktree: str | None = Field(default=None, exclude=True)

    def from_its_worktree(self, path: str) -> str:
        """Returns a path as it is named in the session's worktree, or whole if it leads out."""
        inside = path.removeprefix(f"{self.worktree}/") if self.worktree else path
        return path if inside.startswith("/") or ".." in inside.split("/") else inside

    @property
    def request_in_brief(self) -> str:
        """What it asks, such as `wants to edit: src/cart.py +14 -2`, or "" if nothing."""
        if (asking := self.status.asking) is None or not asking.text:
            return asking.verb if asking else ""
        if not asking.diff:
            return f"{asking.verb}: {flat(asking.text)}"
        signs = [line[:1] for line in asking.diff.split("\n")]
        path = self.from_its_worktree(asking.text.partition("\n")[0])
        return f"{asking.verb}: {flat(path)} +{signs.count('+')} -{signs.count('-')}"

    @property
    def is_at_its_prompt(self) -> bool:
        """Whether its turn is over, so that it has no dialog open and no hook is coming."""
        if self.state == "waiting":
            return all(request.call == END_OF_TURN for request in self.summary.requests)
        return self.state in ("idle", "stalled")

    @property
    def was_stopped(self) -> bool:
        """Whether it has ended because a person wanted that."""
        if self.stopped_at is None or self.state != "ended":
            return False
        return self.stopped_at.timestamp() >= self.summary.pushed_at

    @property
    def needs_a_person(self) -> bool:
        has_failed = self.status.error is not None and self.state != "ended"
        return self.state in ("waiting", "stalled") or has_failed

    @property
    def finished(self) -> bool:
        """Whether there is nothing more to watch. What the agent does outranks its list."""
        if self.state == "working" or self.needs_a_person:
            return False
        return self.state == "ended" or (bool(self.todos) and not self.unfinished)
