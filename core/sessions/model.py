"""An agent session and its TODO list."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from oa_tui.core.errors import over_limit
from oa_tui.core.models.base import Json, Model, Time, slug, without_blanks
from oa_tui.core.sessions import steering

TODO_STATUSES = ("pending", "in_progress", "completed", "cancelled")
TODO_PRIORITIES = ("high", "medium", "low")
MAX_TODOS = 1000
_MAX_AGENT_TODOS = 10 * MAX_TODOS
"""An agent's own list also holds the items that a person has removed from the one shown."""


class Todo(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    content: str
    status: str = "pending"
    priority: str = "medium"

    @property
    def finished(self) -> bool:
        return self.status in ("completed", "cancelled")

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        data = without_blanks(data)
        for key in ("status", "priority"):
            if isinstance(data, dict) and isinstance(data.get(key), str):
                data[key] = slug(data[key]).replace("canceled", "cancelled")
        return data


class Guard(Model):
    """Where the stop guard stands with one session."""

    paused: bool = False
    failed: bool = False
    """The turn was aborted, or ended in an error."""
    nudges: int = 0
    turn_nudges: int = 0
    finished: int = 0
    """How many items were finished at the last nudge."""


class Session(Model):
    session_id: str
    agent: str | None = None
    title: str | None = None
    task_id: str | None = None
    updated_at: Time | None = None
    state: str | None = None
    """`working`, `idle`, `waiting` (for a person), `stalled` or `ended`, where a hook tells us."""
    source: str | None = None
    """The agent whose hook or storage reported it."""
    parent_id: str | None = None
    pane: str | None = None
    guard: Guard | None = None
    read_only: bool = False
    todo_tool_off: bool = False
    agent_todos: Annotated[tuple[Todo, ...], Field(max_length=_MAX_AGENT_TODOS)] | None = None
    """The agent's own last list, which `todos` differs from by a person's edits."""
    told: tuple[str, ...] = ()
    todos: tuple[Todo, ...] = ()

    @property
    def name(self) -> str:
        return self.agent or self.session_id

    @property
    def current(self) -> Todo | None:
        return next((todo for todo in self.todos if todo.status == "in_progress"), None)

    @property
    def unfinished(self) -> list[Todo]:
        return [todo for todo in self.todos if not todo.finished]

    @property
    def progress(self) -> tuple[int, int]:
        """Items completed, and items that count: cancelled ones do not."""
        statuses = [todo.status for todo in self.todos]
        return statuses.count("completed"), len(statuses) - statuses.count("cancelled")

    @property
    def finished(self) -> bool:
        return self.state == "ended" or (bool(self.todos) and not self.unfinished)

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

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        data = without_blanks(data)
        if isinstance(data, dict) and isinstance(todos := data.get("todos"), list):
            if len(todos) > MAX_TODOS:
                raise ValueError(f"{len(todos):,} TODOs is over the limit of {MAX_TODOS:,} a list")
            data["todos"] = with_ids(todos)
        return data


def with_ids(items: list[Any]) -> list[Any]:
    """The items, where one with no id, or a repeated one, takes its position as its id."""
    given = {str(item.get("id")) for item in items if isinstance(item, dict)}
    seen: set[str] = set()
    result = []
    for position, item in enumerate(items, 1):
        if isinstance(item, dict):
            if item.get("id") in (None, "") or str(item["id"]) in seen:
                item = _with_id(item, free_id(given | seen, position))
            seen.add(str(item["id"]))
        result.append(item)
    return result


def identify(earlier: Sequence[Todo], items: list[Json]) -> list[Json]:
    """Give items without ids those of an earlier list: matched by content, then by position."""
    if len(items) > _MAX_AGENT_TODOS:  # Matching so many would be slow, and all for nothing.
        reason = f"{len(items):,} TODOs is over the limit of {MAX_TODOS:,} a list."
        raise over_limit(reason, "Split the work into tasks.", "todos", MAX_TODOS, len(items))
    chosen = {
        n: str(item["id"]) for n, item in enumerate(items) if item.get("id") not in (None, "")
    }
    unclaimed = {todo.id: todo for todo in earlier if todo.id not in chosen.values()}
    for by_position in (False, True):
        for position, item in enumerate(items):
            if position not in chosen:
                same = (t for t in unclaimed.values() if t.content == item.get("content"))
                rivals = earlier[position : position + 1] if by_position else same
                if match := next((todo for todo in rivals if todo.id in unclaimed), None):
                    chosen[position] = unclaimed.pop(match.id).id
    taken = {*chosen.values(), *(todo.id for todo in earlier)}
    for position in range(len(items)):
        if position not in chosen:
            chosen[position] = free_id(taken, position + 1)
            taken.add(chosen[position])
    return [_with_id(item, chosen[position]) for position, item in enumerate(items)]


def free_id(taken: set[str], first: int) -> str:
    while str(first) in taken:
        first += 1
    return str(first)


def _with_id(item: Json, todo_id: str) -> Json:
    return {"id": todo_id} | {key: value for key, value in item.items() if key != "id"}
