"""What is happening now: sessions, the event stream, and a line for a status bar."""

import gc
import select
import threading

from oa_tui.cli import output, tables
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core import clock
from oa_tui.core.models.base import Json
from oa_tui.core.overview import findings
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.overview.watch import Feed
from oa_tui.core.queries import selection
from oa_tui.core.reader import Reader
from oa_tui.core.sessions.model import Session
from oa_tui.core.text import one_line, shorten


def _summary(session: Session) -> Json:
    done, total = session.progress
    return {
        "sessionId": session.session_id,
        "agent": session.agent,
        "title": session.title,
        "taskId": session.task_id,
        "updatedAt": session.updated_at and clock.iso(session.updated_at),
        "state": session.state,
        "parentId": session.parent_id,
        "readOnly": session.read_only,
        "completed": done,
        "total": total,
        "current": session.current and session.current.content,
        "todos": [todo.to_json() for todo in session.todos],
    }


@command("sessions", "oa sessions --json")
def sessions(call: Call) -> None:
    """List agent sessions and their progress, newest first."""
    from oa_tui.core.overview.discovery import Discovery

    Discovery(reader := Reader(call.project)).poll()
    snapshot, now = take_snapshot(reader), clock.now()
    if not snapshot.sessions:
        call.project.require()
    for problem in (*snapshot.problems, *snapshot.found.notices):
        output.warn(str(problem))
    found = list(snapshot.sessions.values())
    rows = (
        (
            s.session_id,
            s.agent,
            s.state,
            "{}/{}".format(*s.progress),
            clock.age(s.updated_at, now),
            s.current.content if s.current else s.title,
        )
        for s in found
    )
    columns = ("SESSION", "AGENT", "STATE", "DONE", "AGE", "NOW")
    call.reply(
        [_summary(session) for session in found],
        lambda: tables.table(
            columns, rows, wraps="NOW", empty="No sessions.", optional=["SESSION", "STATE"]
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
    needs = len(findings.find(snapshot) + findings.stale_claims(snapshot))
    parts = [f"{counts['ready']} ready", f"{counts['inProgress']} active"]
    if session := next((s for s in snapshot.sessions.values() if s.current), None):
        # tmux would read `#[...]` in a name as a style.
        name = shorten(one_line(session.name), 16).replace("#", "")
        parts.append("{} {}/{}".format(name, *session.progress))
    call.reply(counts | {"needsYou": needs}, " · ".join(parts + [f"▲ {needs}"] * bool(needs)))
