"""Declares the commands that show the present: sessions, needs, status and the event stream."""

import gc
import select
import threading

import click

from oa_tui.cli import output, tables
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.cli.eachproject import all_option, ask_each_project
from oa_tui.core.agents.usage import Usage
from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.overview import finished, statusline
from oa_tui.core.overview.needs import across_projects, needs
from oa_tui.core.overview.sessions import usage_of
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.sessions.model import LiveSession, Message
from oa_tui.core.store.reader import Reader

_COUNTS = ("ready", "inProgress", "waiting", "closed", "needsYou")


def _summary(snapshot: Snapshot, session: LiveSession) -> Json:
    done, total = session.progress
    task, asking, usage = snapshot.task_of(session), session.status.asking, usage_of(session)
    seen, limit = session.summary, session.status.limit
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
        "usageLimit": limit and {"until": limit.until and clock.iso(clock.at(limit.until))},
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
    asking, limit, step = session.status.asking, session.status.limit, session.current
    return (
        (asking and asking.text)
        or (limit.words(clock.now().timestamp()) if limit and limit.until else None)
        or session.status.error
        or (step and step.content)
        or snapshot.name_of(session)
    )


@command("sessions", "oa sessions --json", "oa sessions --remove 0199a3f2")
@click.option("--remove", metavar="ID", help="Delete a session, with all that was seen of it.")
@all_option
def sessions(call: Call, remove: str | None, in_all_projects: bool) -> None:
    """List agent sessions and what they are doing, newest first."""
    from oa_tui.core.overview.discovery import Discovery

    if in_all_projects:
        if remove is not None:
            raise click.UsageError("--remove is for one project, and takes no --all.")
        _sessions_everywhere(call)
        return
    if remove is not None:
        from oa_tui.core.store.commands import sessions as decisions

        decisions.remove(call.session_store, remove)
        call.reply({"removed": remove}, f"Removed the session {remove}.")
        return
    Discovery(reader := Reader(call.project)).poll()
    snapshot = take_snapshot(reader)
    if not snapshot.sessions:
        call.project.require_local()
    for problem in (*snapshot.problems, *snapshot.found.notices):
        output.warn(str(problem))
    found = snapshot.sessions.values()
    if call.json:
        output.json([_summary(snapshot, session) for session in found])
        return
    _sessions_table([_session_row(snapshot, session) for session in found])


def _session_row(snapshot: Snapshot, session: LiveSession) -> tuple[str | None, ...]:
    done, age = "{}/{}".format(*session.progress), clock.age(session.updated_at, clock.now())
    return session.session_id, session.agent, session.state, done, age, _now(snapshot, session)


def _sessions_table(rows: list[tuple[str | None, ...]], *first: str) -> None:
    columns = (*first, "SESSION", "AGENT", "STATE", "DONE", "AGE", "NOW")
    tables.table(columns, rows, wraps="NOW", empty="No sessions.", optional=["SESSION", "STATE"])


def _sessions_everywhere(call: Call) -> None:
    def describe(snapshot: Snapshot) -> list[tuple[Json, tuple[str | None, ...]]]:
        return [
            (_summary(snapshot, s), _session_row(snapshot, s)) for s in snapshot.sessions.values()
        ]

    found = [
        (place | summary, (place["project"], *row))
        for place, described in ask_each_project(describe, discover=True)
        for summary, row in described
    ]
    found.sort(key=lambda pair: pair[0]["updatedAt"] or "", reverse=True)
    rows = [row for _, row in found]
    call.reply([data for data, _ in found], lambda: _sessions_table(rows, "PROJECT"))


@command("needs", "oa needs", "oa needs --all --json")
@all_option
def list_needs(call: Call, in_all_projects: bool) -> None:
    """List what needs a person, most pressing first."""
    columns = ["KIND", "ID", "WHAT"]
    if in_all_projects:
        answers = ask_each_project(lambda snapshot: needs(snapshot, clock.now()))
        found = [(place, need) for place, listed in answers for need in listed]
        found.sort(key=lambda pair: across_projects(pair[1]))
        columns.insert(0, "PROJECT")
        rows = [[place["project"], need.kind, need.subject, need.text] for place, need in found]
    else:
        snapshot = finished.snapshot_without_them(call.session_reader)
        found = [({}, need) for need in needs(snapshot, clock.now())]
        rows = [[need.kind, need.subject, need.text] for _, need in found]
    call.reply(
        [place | need.to_json() for place, need in found],
        lambda: tables.table(
            columns, rows, wraps="WHAT", empty="Nothing needs you.", optional=["ID"]
        ),
    )


@command("watch", "oa watch | jq -r .type")
def watch(call: Call) -> None:
    """Print each change as a line of JSON, whoever makes it, until interrupted."""
    from oa_tui.core.overview.watch import Feed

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
@all_option
def status(call: Call, in_all_projects: bool) -> None:
    """Print one short line for a status bar."""
    if not in_all_projects:
        call.reply(*statusline.work_out(call.session_reader))
        return
    answers = [place | counts for place, counts in ask_each_project(statusline.counts_of)]
    counts = {key: sum(answer[key] for answer in answers) for key in _COUNTS}
    call.reply({**counts, "projects": answers}, statusline.line_of(counts))
