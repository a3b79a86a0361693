"""Declares the commands that ask about tasks."""

from collections.abc import Iterable
from datetime import datetime

import click

from oa_tui.cli import output, tables
from oa_tui.cli.arguments import Days, either, filters, since_option, task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.base import clock
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import one_line
from oa_tui.core.sessions.checklist import as_lines
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.queries import selection
from oa_tui.core.tasks.queries.selection import Filter
from oa_tui.core.tasks.rules import ready as rule
from oa_tui.core.tasks.task import Task


def _reply(call: Call, board: Board, found: Iterable[Task], wanted: Filter, empty: str) -> None:
    chosen = wanted.select(board, found)
    if call.json:
        output.json([task.to_json() for task in chosen])
        return
    columns = ("ID", "PRI", "STATUS", "TYPE", "ASSIGNEE", "TITLE", "LABELS")
    rows = (
        (t.id, f"P{t.priority}", t.status, t.type, t.assignee, t.title, ",".join(t.labels))
        for t in chosen
    )
    optional = ("LABELS", "TYPE", "ASSIGNEE", "STATUS")
    tables.table(columns, rows, wraps="TITLE", empty=empty, optional=optional)


@command("list", "oa list --status open --priority-max 2", "oa list --labels auth,api --json")
@filters
@since_option("Only those changed in this time.")
def list_tasks(call: Call, wanted: Filter, since: datetime | None) -> None:
    """List tasks in the order of work, closed ones last."""
    board = call.board()
    found = selection.everything(board)
    if since is not None:
        start = since.timestamp()
        found = (t for t in found if clock.seconds(t.updated_at or t.created_at) >= start)
    _reply(call, board, found, wanted, "No tasks match.")


@command("ready", "oa ready --limit 10 --json")
@filters
def ready(call: Call, wanted: Filter) -> None:
    """List the open and in-progress tasks that nothing blocks."""
    board = call.board()
    _reply(call, board, rule.ready(board), wanted, "Nothing is ready.")


@command("search", 'oa search "login redirect" --status open')
@click.argument("words", nargs=-1, metavar="QUERY")
@click.option("--query", help="The words to look for.")
@filters
def search(call: Call, words: tuple[str, ...], query: str | None, wanted: Filter) -> None:
    """Find tasks that have every word in their id, text, labels or comments."""
    text, board = either(" ".join(words) or None, query, "query"), call.board()
    _reply(call, board, selection.search(board, text), wanted, "No tasks match.")


@command("stale", "oa stale --days 14 --status in_progress")
@click.option("--days", type=Days(), default=30, show_default=True, help="Unchanged for this long.")
@filters
def stale(call: Call, days: float, wanted: Filter) -> None:
    """List unfinished tasks that no one has changed lately."""
    board = call.board()
    _reply(call, board, selection.untouched(board, days), wanted, "Nothing is that old.")


@command("stats", "oa stats --json")
def stats(call: Call) -> None:
    """Count tasks by column, status, type, priority and assignee."""
    numbers = selection.stats(call.board())
    lines = {
        name: ", ".join(f"{key}: {n}" for key, n in value.items())
        if isinstance(value, dict)
        else value
        for name, value in numbers.items()
    }
    call.reply(numbers, lambda: tables.pairs(lines))


@command("show", "oa show 91f147")
@task_ids()
def show(call: Call, task_id: str) -> None:
    """Show a task, what it waits on and what it blocks."""
    from oa_tui.core.overview import spending

    board, task = call.task(task_id)
    wait = rule.why_waiting(board, task)
    why = rule.describe(board, task, wait) if wait else None
    blockers = [board.tasks[key] for key in board.open_blockers(task) if key in board.tasks]
    related = {
        "blockedBy": blockers,
        "blocking": rule.unblocks(board, task),
        "children": board.children(task.id),
    }
    checklist = call.reader.steps_of(task)
    spent = spending.of_task(call.reader, task)
    data = {name: [other.to_json() for other in others] for name, others in related.items()}
    call.reply(
        {
            "task": task.to_json(),
            **data,
            "ready": wait is None,
            "whyNotReady": why,
            "steps": checklist,
            "tokens": spent.to_json() if spent else None,
        },
        lambda: output.text(_describe(task, why, related, checklist, str(spent or ""))),
    )


def _describe(
    task: Task, why: str | None, related: dict[str, list[Task]], checklist: list[Json], tokens: str
) -> str:
    facts = [f"P{task.priority} {task.type}", task.status, None if task.closed else why or "ready"]
    facts += [task.holder and f"assigned to {task.held_by}", " ".join(f"#{x}" for x in task.labels)]
    parts = [one_line(f"{task.id}  {task.title}") + "\n" + " · ".join(filter(None, facts))]
    parts += [task.description, _section("Steps", as_lines(checklist))]
    for title, others in zip(("Waits on", "Unblocks", "Children"), related.values(), strict=True):
        parts.append(_section(title, (one_line(f"{t.id}  {t.status}  {t.title}") for t in others)))
    texts = {
        "Design": task.design,
        "Acceptance criteria": task.acceptance_criteria,
        "Notes": task.notes,
        "Result": task.close_reason,
        "Pull request": task.pull_request_url,
    }
    parts += [_section(title, [str(text)]) for title, text in texts.items() if text]
    parts.append(_section("Learnings", (learning.content for learning in task.learnings or ())))
    parts += [_section("Commits", task.commits), _section("Tokens", [tokens])]
    now = clock.now()
    said = (f"{c.author}, {clock.ago(c.created_at, now)}: {c.text}" for c in task.comments)
    return "\n\n".join(filter(None, [*parts, _section("Comments", said)]))


def _section(title: str, entries: Iterable[str]) -> str:
    body = "".join(f"\n  {line}" for entry in entries for line in entry.splitlines())
    return body and title + body


@command("comment:list", "oa comment:list 91f147")
@task_ids()
def comments(call: Call, task_id: str) -> None:
    """List a task's comments."""
    _, task = call.task(task_id)
    found = task.comments
    rows = ((c.created_at and clock.iso(c.created_at), c.author, c.text) for c in found)
    call.reply(
        [comment.to_json() for comment in found],
        lambda: tables.table(
            ("WHEN", "AUTHOR", "TEXT"), rows, wraps="TEXT", empty="No comments.", optional=["WHEN"]
        ),
    )
