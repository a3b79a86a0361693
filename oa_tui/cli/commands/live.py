"""What is happening now: sessions, the event stream, and a line for a status bar."""

import gc
import select
import threading

import click

from oa_tui.cli import output, tables
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core import clock
from oa_tui.core.agents.records import Usage
from oa_tui.core.models.base import Json
from oa_tui.core.overview.needs import needs
from oa_tui.core.overview.sessions import usage_of
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.overview.watch import Feed
from oa_tui.core.queries import selection
from oa_tui.core.reader import Reader
from oa_tui.core.sessions.model import LiveSession, Message
from oa_tui.core.text import one_line, shorten


def _summary(snapshot: Snapshot, session: LiveSession) -> Json:
    done, total = session.progress
    task, asking, usage = snapshot.task_of(session), session.status.asking, usage_of(session)
    seen = session.summary
    return {
        "sessionId": session.session_id,
        "agent": session.agent,
        "title": session.title,
        "taskId": task.id if task else None if session.task_title else session.task_id,
        "updatedAt": session.updated_at and clock.iso(session.updated_at),
        "state": session.state,
        "parentId": session.parent_id,
        "readOnly": session.read_only,
        "completed": done,
        "total": total,
        "current": session.current and session.current.content,
        "todos": [todo.to_json() for todo in session.todos],
        "branch": session.branch,
        "worktree": session.worktree,
        "lastTool": seen.last_tool.tool or None,
        "lastToolDetail": seen.last_tool.detail or None,
        "lastMessage": seen.message or None,
        "error": session.status.error,
        "model": seen.model or (usage and usage.model),
        "tokens": usage and _tokens(usage),
        "asking": asking and {"kind": asking.kind, "text": asking.text, "options": asking.options},
        "messages": [_message(message) for message in session.messages],
    }


def _message(message: Message) -> Json:
    stored = message.to_json()
    return {key: stored.get(key) for key in ("id", "sender", "text", "sentAt", "deliveredAt")}


def _tokens(usage: Usage) -> Json:
    return {
        "input": usage.input,
        "output": usage.output,
        "context": usage.context,
        "contextLimit": usage.context_limit,
    }


def _now(snapshot: Snapshot, session: LiveSession) -> str | None:
    """Returns the one thing most worth knowing about a session."""
    asking, step = session.status.asking, session.current
    return (
        (asking and asking.text)
        or session.status.error
        or (step and step.content)
        or snapshot.name_of(session)
    )


@command("sessions", "oa sessions --json", "oa sessions --remove 0199a3f2")
@click.option("--remove", metavar="ID", help="Delete a session, with all that was seen of it.")
def sessions(call: Call, remove: str | None) -> None:
    """List agent sessions and what they are doing, newest first."""
    from oa_tui.core.overview.discovery import Discovery

    if remove is not None:
        from oa_tui.core.commands import sessions as decisions

        decisions.remove(call.store, remove)
        call.reply({"removed": remove}, f"Removed the session {remove}.")
        return
    Discovery(reader := Reader(call.project)).poll()
    snapshot, now = take_snapshot(reader), clock.now()
    if not snapshot.sessions:
        call.project.require()
    for problem in (*snapshot.problems, *snapshot.found.notices):
        output.warn(str(problem))
    found = snapshot.sessions.values()
    if call.json:
        output.json([_summary(snapshot, session) for session in found])
        return
    rows = (
        (
            s.session_id,
            s.agent,
            s.state,
            "{}/{}".format(*s.progress),
            clock.age(s.updated_at, now),
            _now(snapshot, s),
        )
        for s in found
    )
    columns = ("SESSION", "AGENT", "STATE", "DONE", "AGE", "NOW")
    tables.table(columns, rows, wraps="NOW", empty="No sessions.", optional=["SESSION", "STATE"])


@command("needs", "oa needs", "oa needs --json")
def list_needs(call: Call) -> None:
    """List what needs a person, most pressing first."""
    found = needs(take_snapshot(call.store.reader), clock.now())
    rows = ((need.kind, need.subject, need.text) for need in found)
    call.reply(
        [need.to_json() for need in found],
        lambda: tables.table(
            ("KIND", "ID", "WHAT"), rows, wraps="WHAT", empty="Nothing needs you.", optional=["ID"]
        ),
    )


@command("watch", "oa watch | jq -r .type")
def watch(call: Call) -> None:
    """Print each change as a line of JSON, whoever makes it, until interrupted."""
    feed, stop = Feed(call.store.reader), threading.Event()
    gc.enable()
    threading.Thread(target=_stop_when_unread, args=(stop,), daemon=True).start()
    output.tell(f"Watching {call.project.folder}")
    for event in feed.follow(stop):
        output.json(event.to_json())


def _stop_when_unread(stop: threading.Event) -> None:
    """`oa watch | head -1` should end without waiting for a second change."""
    poller = select.poll()
    poller.register(1, select.POLLERR | select.POLLHUP)
    if poller.poll()[0][1] & (select.POLLERR | select.POLLHUP):
        stop.set()


@command("status", "tmux set -g status-right '#(oa status --dir #{q:pane_current_path})'")
def status(call: Call) -> None:
    """Print one short line for a status bar."""
    snapshot = take_snapshot(call.store.reader)
    counts = selection.counts(snapshot.board)
    needing = len(needs(snapshot, clock.now()))
    parts = [f"{counts['ready']} ready", f"{counts['inProgress']} active"]
    if session := next((s for s in snapshot.sessions.values() if s.current), None):
        # tmux would read `#[...]` in a name as a style.
        name = shorten(one_line(session.name), 16).replace("#", "")
        parts.append("{} {}/{}".format(name, *session.progress))
    if needing:
        parts.append(f"▲ {needing}")
    call.reply(counts | {"needsYou": needing}, " · ".join(parts))
