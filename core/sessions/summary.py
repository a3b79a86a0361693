"""Folds a session's observations into what its hooks have told us so far."""

from typing import Literal, NamedTuple

from oa_tui.core.sessions import observation
from oa_tui.core.sessions.observation import END_OF_TURN, MAX_TEXT, Json, Observation, Place

Turn = Literal["idle", "working", "stalled", "ended"]

_MOST_OPEN = 16
"""Of requests, and of running tool calls."""
_MOST_TEXT = 3 * MAX_TEXT
"""Characters in all open requests. Those beyond it are kept without their words."""
_MOST_SUBAGENTS = 50
_SAME_BATCH = 2.0
"""Calls that start within this many seconds of a request were made along with it."""
_HEADLESS = 10.0
"""An agent with no screen ends within this many seconds of its last turn."""
_LATE_NOTICE = 10.0
"""A notice that only says "permission is needed" follows its request within this many seconds."""
_ENDS_TURN = ("stop", "stall", "idle", "interrupt", "failure", "end")


class Summary(NamedTuple):
    at: float = 0.0
    """The time of the latest observation. Zero if there is none."""
    turn: Turn = "idle"
    since: float = 0.0
    """When `turn` last changed."""
    pushed_at: float = 0.0
    """When the agent last set something going. An older ending in its own records is stale."""
    asked_at: float = 0.0
    """When it, or a subagent, last made a request."""
    subagents: tuple[str, ...] = ()
    message: str = ""
    error: str = ""
    resets_at: float = 0.0
    """When the usage limit that caused the error ends."""
    cleared: bool = False
    """Whether it ended because the person cleared it."""
    model: str = ""
    tokens: tuple[int, ...] = ()
    failing: str = ""
    """The command that failed last, unless it has worked since."""
    failures: int = 0
    """How many times running it has failed."""
    requests: tuple[Observation, ...] = ()
    running: tuple[Observation, ...] = ()
    last_tool: Observation = Observation()
    place: Place = Place()

    def to_json(self) -> Json:
        data = self._asdict()
        data["requests"] = [observation.to_json(each) for each in self.requests]
        data["running"] = [observation.to_json(each) for each in self.running]
        data["last_tool"] = observation.to_json(self.last_tool)
        data["place"] = observation.to_json(self.place)
        return data


def summary_from(data: Json) -> Summary:
    """Reads a stored summary. Raises ValueError, KeyError or TypeError if it is damaged."""
    nested: Json = {
        "requests": tuple(map(observation.observation_from, data["requests"])),
        "running": tuple(map(observation.observation_from, data["running"])),
        "last_tool": observation.observation_from(data["last_tool"]),
        "place": observation.place_from(data["place"]),
    }
    plain = {name: value for name, value in data.items() if name not in nested}
    fields = observation.checked_fields(plain, Summary._field_defaults) | nested
    return Summary(**fields)


def with_place(summary: Summary, place: Place) -> Summary:
    """Returns the summary with a new place. A process seen twice in a row is surely the agent."""
    if place.processes and place.processes == summary.place.processes:
        place = place._replace(is_certain=True)
    return summary._replace(place=place)


def after(summary: Summary, seen: Observation) -> Summary:
    """Returns the summary with one more observation."""
    summary = summary._replace(tokens=_tokens(summary, seen))
    if seen.kind in ("spend", "allowed"):
        return summary
    if _is_vague(seen):
        return _after_vague_request(summary, seen)
    if seen.kind == "request":
        summary = summary._replace(asked_at=seen.at)
    summary = _with_calls(summary._replace(at=seen.at), seen)
    if seen.kind == "tool_end" and seen.detail:
        summary = _with_outcome(summary, seen)
    if seen.by:
        return _after_subagent(summary, seen)
    summary = summary._replace(model=seen.model or summary.model)
    turn = _next_turn(summary, seen)
    if turn != summary.turn or seen.kind in ("failure", "stall"):
        summary = summary._replace(turn=turn, since=seen.at)
    if seen.kind in ("start", "prompt", "nudge", "tool_start", "request"):
        summary = summary._replace(pushed_at=seen.at, error="", cleared=False)
    if seen.kind in ("stop", "nudge", "stall") and seen.text:
        summary = summary._replace(message=seen.text)
    if seen.lists_background:
        in_a_call = [call.by for call in summary.running if call.by and seen.has_teammates]
        summary = summary._replace(subagents=(*seen.background, *in_a_call)[:_MOST_SUBAGENTS])
    if seen.kind in ("start", "interrupt", "end"):
        summary = summary._replace(subagents=(), requests=(), cleared=seen.text == "clear")
    elif seen.kind == "failure":
        error = seen.text or "The turn ended in an error."
        summary = summary._replace(error=error, resets_at=seen.resets_at)
    elif seen.kind == "stop" and summary.resets_at:  # It has waited for the limit to end.
        summary = summary._replace(error="", resets_at=0.0, since=seen.at)
    elif seen.kind == "tool_end":
        summary = summary._replace(running=_without_call(summary.running, seen))
    return summary


def _is_vague(seen: Observation) -> bool:
    """Whether a request says neither what is asked nor who asks."""
    return seen.kind == "request" and seen.asks == "permission" and not (seen.tool or seen.text)


def _after_vague_request(summary: Summary, seen: Observation) -> Summary:
    """Opens a request only if it is news. It is taken to be about the call that began last."""
    if summary.requests or seen.at - summary.asked_at < _LATE_NOTICE:
        return summary
    if summary.running:
        seen = seen._replace(by=summary.running[-1].by)
    elif summary.subagents and summary.turn != "working":
        seen = seen._replace(by=summary.subagents[-1])
    summary = _with_calls(summary._replace(at=seen.at), seen)
    if seen.by:
        return summary
    since = summary.since if summary.turn == "working" else seen.at
    return summary._replace(turn="working", since=since, pushed_at=seen.at)


def _with_outcome(summary: Summary, seen: Observation) -> Summary:
    """Counts one command's failures. Other calls in between, such as edits, do not matter."""
    is_same = seen.detail == summary.failing
    if seen.failed:
        return summary._replace(
            failing=seen.detail, failures=summary.failures + 1 if is_same else 1
        )
    return summary._replace(failing="", failures=0) if is_same else summary


def _next_turn(summary: Summary, seen: Observation) -> Turn:
    if seen.kind == "compact":
        return summary.turn
    if seen.kind == "stall":
        return "stalled"
    if summary.turn == "stalled" and seen.kind == "idle":
        return "stalled"
    if seen.kind == "end":
        # No one has had the time to see that it stalled.
        unseen = summary.turn == "stalled" and seen.at - summary.since < _HEADLESS
        return "stalled" if unseen else "ended"
    if seen.kind == "idle" and summary.turn == "ended":
        return "ended"
    if seen.kind == "start" or seen.kind in _ENDS_TURN:
        return "idle"
    if seen.kind == "tool_end" and summary.turn != "working":
        if any(_is_same_call(call, seen) for call in summary.running):
            return summary.turn  # The call has outlived its turn.
    return "working"


def _after_subagent(summary: Summary, seen: Observation) -> Summary:
    """Counts a subagent's event as its parent's work, without ending the parent's turn."""
    others = tuple(name for name in summary.subagents if name != seen.by)
    if seen.kind in _ENDS_TURN:
        running = tuple(call for call in summary.running if call.by != seen.by)
        return summary._replace(subagents=others, running=running)
    if seen.kind == "tool_end":
        return summary._replace(running=_without_call(summary.running, seen))
    return summary._replace(subagents=(*others, seen.by)[-_MOST_SUBAGENTS:])


def _with_calls(summary: Summary, seen: Observation) -> Summary:
    """Opens and closes requests, and notes tool calls."""
    requests = tuple(request for request in summary.requests if not _closes(seen, request))
    running, last_tool = summary.running, summary.last_tool
    if seen.tool:
        last_tool = _brief(seen)
    if seen.kind == "prompt":
        running = tuple(call for call in running if call.by != seen.by)
    elif seen.kind == "tool_start":
        running = (*running, _brief(seen))[-_MOST_OPEN:]
    elif seen.kind == "request":
        request = _tied_to_its_call(seen, running, requests)
        if not any(_is_same_call(request, earlier) for earlier in requests):
            if sum(map(_size, (*requests, request))) > _MOST_TEXT:
                request = request._replace(text="", diff="", folders=(), options=(), meanings=())
            requests = (*requests, request)
    elif seen.kind == "stop" and seen.question and not seen.by:
        asked = Observation("request", seen.at, call=END_OF_TURN, asks="question")
        requests = (*requests, asked._replace(text=seen.question, options=seen.options))
    return summary._replace(requests=requests[:_MOST_OPEN], running=running, last_tool=last_tool)


def _brief(seen: Observation) -> Observation:
    return Observation(seen.kind, seen.at, seen.by, seen.tool, seen.detail, seen.folders, seen.call)


def _size(request: Observation) -> int:
    return sum(
        map(
            len, (request.text, request.diff, *request.folders, *request.options, *request.meanings)
        )
    )


def _tied_to_its_call(
    request: Observation, running: tuple[Observation, ...], others: tuple[Observation, ...]
) -> Observation:
    """Gives a request that names no tool call the latest call that fits it.

    Calls that were made together and look alike, such as edits of one file, are taken in order.
    """
    fitting = [call for call in running if _is_same_call(call, request)]
    if request.call or not fitting:
        return request
    call = fitting[-1]
    if request.detail:
        taken = {other.call for other in others}
        together = [each for each in fitting if call.at - each.at <= _SAME_BATCH]
        call = next((each for each in together if each.call not in taken), call)
    if not request.folders and not call.call and any(each.folders for each in fitting):
        # With no ids it could be about any of these calls, so it names the folders of them all.
        folders = (folder for each in fitting for folder in each.folders or (".",))
        request = request._replace(folders=tuple(dict.fromkeys(folders)))
    return request._replace(
        tool=call.tool, detail=call.detail, call=call.call, text=request.text or call.detail
    )


def _closes(seen: Observation, request: Observation) -> bool:
    if request.by != seen.by or seen.kind == "compact":
        return False
    if request.call == END_OF_TURN:
        return seen.kind != "idle"
    if seen.kind == "answered" and seen.asks not in ("", request.asks):
        return False
    if seen.kind in ("tool_end", "answered"):
        return _is_same_call(request, seen)
    if seen.kind == "tool_start":
        # A refusal with a reason fires no hook, and the model just moves on. A request that names
        # its call is settled by that call's result instead.
        return (
            request.asks == "permission" and not request.call and seen.at - request.at > _SAME_BATCH
        )
    return seen.kind != "request"


def _is_same_call(one: Observation, other: Observation) -> bool:
    """Whether two observations can be of one tool call, going by what both of them say."""
    if one.by != other.by:
        return False
    if one.call and other.call:
        return one.call == other.call
    if one.tool and other.tool and one.tool != other.tool:
        return False
    return not (one.detail and other.detail) or one.detail == other.detail


def _without_call(running: tuple[Observation, ...], seen: Observation) -> tuple[Observation, ...]:
    return tuple(
        call for call in running if not _is_same_call(call, seen) or call.folders != seen.folders
    )


def _tokens(summary: Summary, seen: Observation) -> tuple[int, ...]:
    """Adds an observation's tokens. A subagent's count, but it has a context of its own."""
    if len(seen.tokens) != 4:
        return summary.tokens
    so_far = summary.tokens if len(summary.tokens) == 4 else (0, 0, 0, 0)
    context = so_far[2:] if seen.by else seen.tokens[2:]
    return so_far[0] + seen.tokens[0], so_far[1] + seen.tokens[1], *context
