"""Records what a hook reports, and decides what to tell the agent.

This runs on every tool call. It uses the standard library alone, takes only the session's own
lock, and never reads the board. What few calls need is imported where it is used.
"""

import os
import time
from typing import NamedTuple

from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError, io_errors
from oa_tui.core.base.files import atomic, jsontext
from oa_tui.core.base.text import headline, quoted
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import (
    activity,
    checklist,
    guard,
    mail,
    mirror,
    ownprocesses,
    status,
    todofile,
)
from oa_tui.core.sessions.items import Json
from oa_tui.core.sessions.observation import Kind, Observation, Place, Signal
from oa_tui.core.sessions.reply import Reply, cut_at_a_line, in_parts
from oa_tui.core.sessions.summary import Summary, after

HEARTBEAT = 60
"""The TODO file's `updatedAt` is at most this many seconds behind the agent."""
_ENDINGS = ("stop", "idle", "interrupt", "failure", "end", "compact", "answered", "spend")
"""These do not begin a session."""
_NOT_A_TITLE = ("/", "<", guard.REMINDER_START, mail.START)


class Feedback(NamedTuple):
    """What a hook is to tell its agent."""

    message: str = ""
    send_on: bool = False
    """Whether the agent is to carry on instead of stopping."""
    fault: str = ""
    """What failed after the message had been marked delivered."""


def record(project: Project, signal: Signal) -> Feedback:
    """Records an event. A subagent's counts for its parent, and for itself once it has a list."""
    if signal.subagent_tool and signal.seen.kind in ("tool_start", "tool_end", "request"):
        signal = _told_apart(project, signal)
    if signal.parent is None:
        return _record(project, signal)
    seen = signal.seen._replace(by=signal.session)
    shared_change = signal.change if signal.changes_parents_list else None
    _record(project, Signal(signal.agent, signal.parent, seen, change=shared_change))
    if shared_change:
        signal = signal._replace(change=None)
    if signal.change or activity.path_of(project, signal.session).exists():
        return _record(project, signal)
    return Feedback()


def _told_apart(project: Project, signal: Signal) -> Signal:
    """Credits a call to a subagent, if it came while the parent waits for one."""
    summary = activity.read(activity.path_of(project, signal.session)).summary
    if not any(call.tool == signal.subagent_tool for call in summary.running):
        return signal
    child = signal._replace(session=f"{signal.session}.subagent", parent=signal.session)
    child = child._replace(name="subagent", subagent_tool=None, can_listen=False)
    if signal.seen.tool != signal.subagent_tool:
        return child
    if signal.seen.kind == "tool_end":
        record(project, child._replace(seen=Observation("end", signal.seen.at)))
    return signal


def _record(project: Project, signal: Signal) -> Feedback:
    log_path = activity.path_of(project, signal.session)
    path = todofile.find(project.todos, signal.session)
    inherited: Json = {}
    if not path.exists():
        if signal.seen.kind in _ENDINGS:
            return Feedback()
        inherited = _begin(project, signal)
    elif signal.ends_another:
        from oa_tui.core.sessions import handover

        inherited = handover.take_over(project, signal)
    with activity.locked(project, signal.session) as has_lock:
        log = activity.read(log_path)
        if _has_outlived_its_agent(log.summary.place, signal):
            signal = signal._replace(place=None)
        ownprocesses.note(project.root, signal, log.summary.place)
        if _is_a_late_start(log.summary, signal):
            if inherited and has_lock and (record := todofile.read(path)):
                todofile.write(path, todofile.updated(record, inherited))
            return Feedback()
        try:
            if not has_lock:
                raise OaError("timeout", f"{path} stayed locked.", "The event is recorded.")
            old = todofile.read(path)
            blank: Json = {
                "sessionId": signal.session,
                "agent": None,
                "updatedAt": None,
                "todos": [],
            }
            # Another hook may have made the file while this one fetched what it inherits.
            before = todofile.updated(old or blank, inherited)
            new = _with_event(before, signal)
        except (OaError, ValueError):
            activity.append(log_path, log, signal.seen, signal.place)
            raise
        if signal.seen.kind == "stop" and not signal.seen.by:
            feedback, kind, fields = _stopping(project, new, log.summary, signal)
        else:
            kind = signal.seen.kind
            feedback, fields = _news(project, new, signal)
        summary = activity.append(log_path, log, signal.seen._replace(kind=kind), signal.place)
        new = todofile.updated(new, fields | _whereabouts(summary))
        if new != old or signal.seen.at - os.path.getmtime(path) > HEARTBEAT:
            with atomic.without_waiting_for_the_drive():
                todofile.write(path, new | {"updatedAt": timestamp()})
            try:
                mail.Inbox(project.root, signal.session).spend_vouchers(before, new)
                with atomic.without_waiting_for_the_drive():
                    _log(project, old, new, signal)
            except OaError as error:  # The receipt is written, so the agent must still be told.
                return feedback._replace(fault=error.reason)
    return feedback


def _has_outlived_its_agent(known: Place, signal: Signal) -> bool:
    """Whether the agent died as this hook began, so that the process above it is another."""
    place = signal.place
    if place is None or place.is_certain or not known.is_certain or signal.seen.kind == "start":
        return False
    if place.processes == known.processes:
        return False
    caller = processes.of_token(place.runner)
    return not place.processes or (caller is not None and caller.adopts_orphans)


def _is_a_late_start(summary: Summary, signal: Signal) -> bool:
    """Whether a session's start is reported after its first prompt, and so is no news."""
    if signal.seen.kind != "start" or signal.seen.by or summary.turn != "working":
        return False
    is_same_run = signal.place is not None and signal.place.processes == summary.place.processes
    return signal.may_be_late and is_same_run


def _begin(project: Project, signal: Signal) -> Json:
    """Does what is needed only once for a session. Returns the fields that it inherits."""
    from oa_tui.core.sessions import handover, launches, pruning

    pruning.prune(project)
    if signal.after_clear and (inherited := handover.take_over(project, signal)):
        return inherited
    return launches.take_over(project, signal)


def _with_event(record: Json, signal: Signal) -> Json:
    """Returns the session's file with what the event says about it."""
    seen = signal.seen
    fields: Json = {"source": signal.agent}
    fields["agent"] = signal.name or record.get("agent") or signal.agent
    if signal.parent:
        fields["parentId"] = signal.parent
    if signal.change:
        fields |= mirror.mirrored(record, signal.change)
    if seen.by:
        return todofile.updated(record, fields)
    if signal.title:
        fields |= {"title": headline(signal.title), "hasOwnTitle": True}
    elif seen.kind == "prompt" and seen.text.strip() and not record.get("title"):
        if not seen.text.lstrip().startswith(_NOT_A_TITLE):
            fields["title"] = headline(seen.text)
    if seen.kind in ("start", "compact"):
        fields |= {"greeted": None, "heir": None}
    if seen.kind == "start":
        fields["todoToolOff"] = signal.todo_tool_off or None
    if signal.change:
        fields["todoToolOff"] = None
    counts = record.get("guard") or {}
    if seen.kind == "prompt" and guard.REMINDER_START not in seen.text:
        fields["guard"] = {"paused": True} if counts.get("paused") else None
    elif seen.kind in ("failure", "interrupt"):
        fields["guard"] = counts | {"failed": True}
    return todofile.updated(record, fields)


def _news(project: Project, record: Json, signal: Signal) -> tuple[Feedback, Json]:
    """Returns what the agent has yet to hear and has room for, and the fields that say it has."""
    if not signal.can_listen:
        return Feedback(), {}
    reply, greets = Reply(signal.limits.reply), not project.is_outside
    if greets and not record.get("greeted"):
        reply.add(_greeting(signal))
        reply.add(cut_at_a_line(checklist.reminder(record), signal.limits.reply // 2))
    news = [part for text in record.get("news") or () for part in in_parts(text)]
    told = reply.take([f"From the board:\n{quoted(text)}" for text in news])
    fields = _add_edits_and_messages(project, record, signal, reply)
    return Feedback(reply.text), fields | {"greeted": greets or None, "news": news[told:] or None}


def _add_edits_and_messages(project: Project, record: Json, signal: Signal, reply: Reply) -> Json:
    """Adds what others have for the agent. Returns the fields that say it has been told."""
    fields = mirror.deliver(project.root, signal.session, record, reply)
    prompt = signal.seen.text if signal.seen.kind == "prompt" else ""
    inbox = mail.Inbox(project.root, signal.session)
    return fields | inbox.deliver(record, timestamp(), reply, prompt)


def _greeting(signal: Signal) -> str:
    import shlex

    flags = shlex.join(["--as", signal.agent, "--session", signal.session])
    return (
        f"Your oa session id is {signal.session}. Add `{flags}` to every `oa` command, "
        "and pass it as `session` to oa's `execute` tool."
    )


def _stopping(
    project: Project, record: Json, summary: Summary, signal: Signal
) -> tuple[Feedback, Kind, Json]:
    """Returns the feedback on a stop, what becomes of the turn, and the fields that change."""
    counts = record.get("guard") or {}
    reply = Reply(signal.limits.reply)
    fields = _add_edits_and_messages(project, record, signal, reply)
    verdict: guard.Verdict = "allow"
    counts_after = counts
    if guard.is_on(project, signal.agent):
        verdict, counts_after = guard.judge(counts, record["todos"])
    if (not reply.text and verdict == "allow") or _must_let_go(project, counts, summary, signal):
        return Feedback(), "stop", {}
    sent_on = counts.get("sentOn", 0)
    if sent_on >= signal.limits.sendings_on:
        return Feedback(), "stop" if verdict == "allow" else "stall", {}
    if verdict == "nudge":
        reply.add(cut_at_a_line(guard.reminder(record["todos"]), reply.room))
    if not reply.text:
        return Feedback(), "stall", fields
    fields["guard"] = counts_after | {"sentOn": sent_on + 1}
    return Feedback(reply.text, send_on=True), "nudge", fields


def _must_let_go(project: Project, counts: Json, summary: Summary, signal: Signal) -> bool:
    """Whether this is one of the cases in which nothing of ours may keep an agent going."""
    if counts.get("paused") or counts.get("failed") or signal.parent:
        return True
    if signal.seen.question or summary.requests or after(summary, signal.seen).subagents:
        return True
    if signal.may_stop and signal.may_stop():
        return True
    return guard.awaits_approval(project, signal.session)


def _whereabouts(summary: Summary) -> Json:
    """Returns the fields that keep the TODO file current for other programs."""
    state = status.derive(summary, status.Signs(), summary.at).state
    return {"state": state, "pane": summary.place.pane or None}


def _log(project: Project, old: Json | None, new: Json, signal: Signal) -> None:
    """Adds the ledger's lines for a change to a session's file."""
    now = timestamp()
    entries = [todofile.ledger_entry(old, new)]
    if new["state"] == "stalled" and (old or {}).get("state") != "stalled":
        stalled = {"event": "session.stalled", "desc": "stopped with TODOs unfinished"}
        entries.append(stalled | {"task": new.get("taskId")})
    who = {"ts": now, "user": signal.agent}
    more = {"session": signal.session, "change": os.urandom(6).hex()}
    if lines := "".join(jsontext.compact(who | e | more) + "\n" for e in entries if e):
        from oa_tui.core.storage import ledgerfile

        with io_errors("write", project.ledger):
            ledgerfile.append(project, lines.encode())


def timestamp() -> str:
    """Spells the time now as `clock.iso` would, since loading `datetime` slows a hook down."""
    seconds, milliseconds = divmod(int(time.time() * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}Z"
