"""What an agent is seen doing, in terms that do not depend on the agent."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

Json = dict[str, Any]

Kind = Literal[
    "start",
    "prompt",
    "tool_start",
    "tool_end",
    "request",
    "answered",
    "allowed",
    "compact",
    "spend",
    "stop",
    "nudge",
    "stall",
    "idle",
    "interrupt",
    "failure",
    "end",
]
"""A `request` waits for a person. A `stop` ends a turn, unless oa answers it with a `nudge` or
gives up on it as a `stall`. `idle` says only that no turn is running, and `spend` only brings
tokens. `allowed` names the rule that answered a request, and changes no state."""

RequestKind = Literal["permission", "question"]

MAX_TEXT = 16_000
"""Characters of a request. Longer text is cut, and ends in an ellipsis."""
MAX_NOTE = 2_000
"""Characters of any other text."""
END_OF_TURN = "end of turn"
"""The `call` of a question that the agent asked in plain words."""
_LAST_TIME = 253_402_000_000
"""Late in the year 9999, which is as far as dates go."""


class Observation(NamedTuple):
    """One event. Whatever the agent does not tell is empty."""

    kind: Kind = "idle"
    at: float = 0.0
    by: str = ""
    """The subagent that did it."""
    tool: str = ""
    detail: str = ""
    """The tool's command or path."""
    folders: tuple[str, ...] = ()
    """Where the call runs or reaches, if that is not the session's own folder."""
    call: str = ""
    """The agent's id for the tool call."""
    failed: bool = False
    """Whether the agent says that the call failed."""
    asks: RequestKind | Literal[""] = ""
    text: str = ""
    """A prompt, a request, the turn's last message, an error, or why the session ended."""
    question: str = ""
    """The question that a last message ends in."""
    options: tuple[str, ...] = ()
    meanings: tuple[str, ...] = ()
    """What the agent says of each option."""
    background: tuple[str, ...] = ()
    """At a stop, the subagents that are still at work."""
    lists_background: bool = False
    """Whether the agent lists those at all."""
    diff: str = ""
    """What an edit that it asks about would change, as the hunks of a unified diff."""
    has_teammates: bool = False
    """Whether it also has subagents that it lists all their lives, at work or not."""
    resets_at: float = 0.0
    """At a failure, when the usage limit that caused it ends."""
    model: str = ""
    tokens: tuple[int, ...] = ()
    """Input and output since the last report, then the context's size and limit."""


class Place(NamedTuple):
    """Where a session runs."""

    cwd: str = ""
    transcript: str = ""
    pane: str = ""
    processes: tuple[str, ...] = ()
    """Tokens of the processes that make up the agent. It has ended once any has."""
    is_certain: bool = False
    """Whether those are known to be the agent's, and not some short-lived wrapper's."""
    runner: str = ""
    """The token of the process that runs its commands."""


ListChange = Callable[[list[Json]], list[Json]]
"""Makes the agent's new TODO list from its last one."""


class Limits(NamedTuple):
    """How much an agent takes from its hooks."""

    reply: int = 1 << 30
    """Characters in one reply."""
    sendings_on: int = 1 << 30
    """How often a hook may send it on in one turn."""


class Tools(NamedTuple):
    """An agent's names, in lower case, for the tools that run a command and that edit a file."""

    shell: tuple[str, ...] = ()
    edit: tuple[str, ...] = ()


class Signal(NamedTuple):
    """One hook call: an observation, and what else oa needs to act on it."""

    agent: str
    session: str
    seen: Observation
    parent: str | None = None
    name: str | None = None
    """What a subagent is called."""
    title: str | None = None
    change: ListChange | None = None
    tells_failure: bool = True
    """Whether a call that is not said to have failed is known to have succeeded."""
    place: Place | None = None
    """None where this event says nothing new about that."""
    can_listen: bool = False
    """Whether the hook's reply reaches the model."""
    after_clear: bool = False
    """Whether this session may begin because the person cleared another, or branched from it."""
    may_replace: Callable[[str], bool] | None = None
    """Tells by its id whether a session can be that other, where one process has several open."""
    ends_another: bool = False
    """Whether the other's end tells of this start, which may be after this one's first event."""
    may_stop: Callable[[], bool] | None = None
    """Tells whether the agent has a reason of its own to stop, such as plan mode."""
    todo_tool_off: bool = False
    subagent_tool: str | None = None
    """A tool during which a subagent's calls carry its parent's id."""
    changes_parents_list: bool = False
    """Whether a subagent's `change` is to a list that it shares with its parent."""
    limits: Limits = Limits()
    may_be_late: bool = False
    """Whether this start's hook runs along with the first prompt's, and may be the slower."""
    fault: str = ""
    """What could not be read of the payload."""


def to_json(record: Observation | Place) -> Json:
    """Returns the fields that are not empty."""
    return {name: value for name, value in record._asdict().items() if value}


def checked_fields(data: object, defaults: dict[str, Any]) -> Json:
    """Returns the known fields of stored data. Raises ValueError if one has the wrong type."""
    if not isinstance(data, dict):
        raise ValueError("not an object")
    fields = {}
    for name, value in data.items():
        if name in defaults:
            if isinstance(value, list):
                value = tuple(value)
                items = int if name == "tokens" else str
                if not all(type(item) is items for item in value):
                    raise ValueError(f"{name} holds the wrong type")
            if type(value) is not type(defaults[name]):
                raise ValueError(f"{name} has the wrong type")
            if isinstance(value, float) and not 0 <= value < _LAST_TIME:
                raise ValueError(f"{name} is not a time")
            if name == "kind" and value not in get_args(Kind):
                raise ValueError("the kind is unknown")
            fields[name] = value
    return fields


def observation_from(data: object) -> Observation:
    return Observation(**checked_fields(data, Observation._field_defaults))


def place_from(data: object) -> Place:
    return Place(**checked_fields(data, Place._field_defaults))
