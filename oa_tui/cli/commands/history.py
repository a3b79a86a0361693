"""Declares the commands that look back: `report` and `log`."""

from datetime import datetime
from itertools import islice, takewhile

import click

from oa_tui.cli import output, tables
from oa_tui.cli.arguments import since_option, task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.cli.eachproject import all_option, ask_each_project
from oa_tui.core.base import clock
from oa_tui.core.storage import ledger
from oa_tui.core.storage.ledger import LedgerEntry

_USUAL_LIMIT = 100


@command("report", "oa report", "oa report --since 1w --json")
@since_option("What was done and said in this time.", default="1d")
@all_option
def report(call: Call, since: datetime, in_all_projects: bool) -> None:
    """Print a stand-up report: done, in progress, blocked, in review and next."""
    from oa_tui.core.overview import report_text
    from oa_tui.core.overview.report import gather
    from oa_tui.core.overview.snapshot import take_snapshot

    if in_all_projects:
        answers = ask_each_project(lambda each: gather(each, since) if each.exists else None)
        reports = [(place, found) for place, found in answers if found]
        text = "\n".join(report_text.markdown(found) for _, found in reports)
        call.reply(
            [found.to_json() | place for place, found in reports], lambda: output.write(text)
        )
        return
    call.store.board()  # Refuses a board that cannot be read, which a snapshot takes for empty.
    found = gather(take_snapshot(call.store.reader), since)
    call.reply(found.to_json(), lambda: output.write(report_text.markdown(found)))


@command("log", "oa log 91f147", "oa log --since 2h --json")
@task_ids(required=False)
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    help=f"The latest so many; {_USUAL_LIMIT} unless --since is given.",
)
@since_option("Only the changes made in this time.")
def log(call: Call, task_id: str | None, limit: int | None, since: datetime | None) -> None:
    """Show the ledger of who changed what, oldest first."""
    path = call.store.project.ledger
    # A deleted task has only its ledger left, so its whole id is tried there first.
    if task_id and not next(ledger.of_task(path, task_id), None):
        task_id = call.store.resolve(task_id)
    newest_first = ledger.of_task(path, task_id) if task_id else ledger.newest_first(path)
    if since is not None:
        newest_first = takewhile(lambda entry: entry.ts >= since, newest_first)
    elif limit is None:
        limit = _USUAL_LIMIT
    entries = list(islice(newest_first, limit))
    entries.reverse()
    rows = ((clock.iso(e.ts)[:19].replace("T", " "), e.who, e.task, _what(e)) for e in entries)
    columns = ("UTC", "WHO", "TASK", "WHAT")
    empty = "Nothing in that time." if since else "Nothing yet."
    call.reply(
        [entry.to_json() for entry in entries],
        lambda: tables.table(columns, rows, wraps="WHAT", empty=empty, optional=["UTC"]),
    )


def _what(entry: LedgerEntry) -> str:
    from oa_tui.core.tasks.history import said_in

    said = said_in(entry.before, entry.after)
    return f"{entry.desc}: {said}" if said else entry.desc
