"""Recording what an agent's hooks report, and deciding what to tell it."""

import shlex
from typing import NamedTuple

from oa_tui.core.agents import guard
from oa_tui.core.agents.agent import Signal
from oa_tui.core.agents.found import read_json
from oa_tui.core.commands import todos
from oa_tui.core.draft import Draft
from oa_tui.core.files import disk
from oa_tui.core.models.base import Json
from oa_tui.core.sessions import steering
from oa_tui.core.sessions.model import Guard, Session, Todo, identify, with_ids
from oa_tui.core.sessions.todorules import REMINDER_START, reminder
from oa_tui.core.text import headline

_STATES = {"start": "idle", "waiting": "waiting", "failed": "idle", "end": "ended"}


class Answer(NamedTuple):
    message: str = ""
    send_on: bool = False
    """Whether the agent is to carry on instead of stopping."""


def report(draft: Draft, signal: Signal, *, tool_off: bool = False) -> Answer:
    old = draft.session(signal.session)
    if old is None and (
        signal.kind in ("stop", "failed", "end") or (signal.parent and not signal.change)
    ):
        return Answer()
    fields = _about(old, signal, tool_off)
    if signal.change:
        fields |= _mirrored(draft.session_record(signal.session) or {}, signal)
    if signal.kind == "stop" and old:
        answer, more = _stopping(draft, old, signal)
        draft.set_session(signal.session, fields | more, "mirror")
        return answer
    draft.set_session(signal.session, fields, "mirror")
    if signal.kind not in ("start", "prompt", "tool"):
        return Answer()
    greet = signal.kind == "start" or not (old and old.extra("greeted"))
    news, told = _deliver(draft, signal.session)
    draft.set_session(signal.session, told | {"greeted": True}, "mirror")
    return Answer("\n\n".join(filter(None, [_greeting(signal) * greet, news])))


def _state(old: Session | None, signal: Signal) -> str:
    if signal.kind == "end" and old and old.state == "stalled":
        return "stalled"  # A headless agent ends at once, before anyone has seen that.
    if signal.kind == "start" and signal.busy:
        return (old and old.state) or "working"
    return _STATES.get(signal.kind, "working")


def _about(old: Session | None, signal: Signal, tool_off: bool) -> Json:
    fields: Json = {"source": signal.agent, "state": _state(old, signal)}
    fields["agent"] = signal.name or (old.agent if old else None) or signal.agent
    title = signal.title or (old and old.title) or signal.prompt
    optional = {"title": title and headline(title), "parentId": signal.parent, "pane": signal.pane}
    fields |= {key: value for key, value in optional.items() if value}
    if signal.kind == "start" or signal.change:
        fields["todoToolOff"] = (tool_off and not signal.change) or None
    state = (old and old.guard) or Guard()
    if signal.kind == "prompt" and REMINDER_START not in signal.prompt:
        fields["guard"] = Guard(paused=state.paused).to_json()
    elif signal.kind == "failed":
        fields["guard"] = state.to_json() | {"failed": True}
    return fields


def _mirrored(record: Json, signal: Signal) -> Json:
    """The agent's list is stored as it comes, under whatever edits a person has made."""
    assert signal.change
    shown = with_ids(record.get("todos", []))
    agents = shown if record.get("agentTodos") is None else record["agentTodos"]
    new = steering.recognise(agents, shown, signal.change(agents))
    new = with_ids(identify([Todo.model_validate(item) for item in agents], new))
    told = record.get("told") or ()
    heard = {i.gist for i in steering.instructions(agents, shown) if i.text in told}
    merged = steering.merge(agents, shown, new, {todo for todo, _ in heard if todo})
    told = [i.text for i in steering.instructions(new, merged) if i.gist in heard]
    return {"agentTodos": new, "todos": merged, "told": told or None}


def _deliver(draft: Draft, session_id: str) -> tuple[str, Json]:
    """The person's edits that the agent has not heard, and the fields that say it now has."""
    record = draft.session_record(session_id) or {}
    if record.get("agentTodos") is None:
        return "", {}
    pending = steering.undelivered(record)
    told = [i.text for i in steering.instructions(record["agentTodos"], record["todos"])]
    return steering.message(pending) if pending else "", {"told": told or None}


def _stopping(draft: Draft, session: Session, signal: Signal) -> tuple[Answer, Json]:
    awaits = awaits_approval(draft, session.session_id)
    if guard.must_let_go(session, signal, awaits_approval=awaits):
        waiting = signal.asking or awaits or session.state == "waiting"
        state = "working" if signal.busy else "waiting" if waiting else "idle"
        return Answer(), {"state": state}
    news, fields = _deliver(draft, session.session_id)
    verdict: guard.Verdict = "allow"
    if signal.agent in draft.reader.config().stop_guard:
        verdict, counts = guard.judge(session)
        fields["guard"] = counts.to_json()
    message = "\n\n".join(filter(None, [news, reminder(session) if verdict == "nudge" else ""]))
    fields["state"] = "working" if message else "stalled" if verdict == "stalled" else "idle"
    if fields["state"] == "stalled" != session.state:
        draft.note("session.stalled", "stopped with TODOs unfinished", session.task_id)
    return Answer(message, send_on=bool(message)), fields


def _greeting(signal: Signal) -> str:
    flags = shlex.join(["--as", signal.agent, "--session", signal.session])
    return (
        f"Your oa session id is {signal.session}. Add `{flags}` to every `oa` command, "
        "and pass it as `session` to oa's `execute` tool."
    )


def pause_guard(draft: Draft, session_id: str, *, paused: bool) -> Session:
    session = todos.writable(draft, session_id)
    fields: Json = {"guard": Guard(paused=paused).to_json()}
    draft.note(
        "session.guard", f"{'paused' if paused else 'resumed'} the stop guard of {session.name}"
    )
    return _quietly(
        draft, session, fields | ({"state": "idle"} if session.state == "stalled" else {})
    )


def dismiss(draft: Draft, session_id: str) -> Session:
    """A person has seen that the session waits or has stalled, and needs no more telling."""
    return _quietly(draft, todos.writable(draft, session_id), {"state": "idle"})


def _quietly(draft: Draft, session: Session, fields: Json) -> Session:
    """A person's act is no sign of the agent's life, so the session's age stays."""
    updated = session.to_json().get("updatedAt")
    return draft.set_session(session.session_id, fields | {"updatedAt": updated}, "mirror")


def awaits_approval(draft: Draft, session_id: str) -> bool:
    folder = draft.project.proposals
    records = (read_json(folder / name) for name in disk.listing(folder, ".json"))
    return any(
        isinstance(r, dict) and (r.get("session"), r.get("status")) == (session_id, "pending")
        for r in records
    )
