"""Declares the commands that take tasks off the board."""

from collections.abc import Callable

import click

from oa_tui.cli.arguments import (
    Days,
    task_ids,
)
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.base.text import count
from oa_tui.core.store.commands import removal
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task

_dry_run = click.option(
    "--dry-run", is_flag=True, help="Say what would happen, and change nothing."
)


def _remove(call: Call, run: Callable[[Draft], list[Task]], verb: str, *, dry_run: bool) -> None:
    if dry_run:
        gone, said = call.store.dry_run(run), f"Would have {verb}"
    else:
        gone, said = call.store.apply(run), verb.title()
    lines = [f"{said} {count(len(gone), 'task')}", *(f"  {task.label}" for task in gone[:20])]
    if len(gone) > 20:
        lines.append("  …")
    call.reply({verb: [task.id for task in gone], "dryRun": dry_run}, "\n".join(lines))


@command("delete", "oa delete 91f147 --cascade --dry-run")
@task_ids()
@click.option("--cascade", is_flag=True, help="Delete the tasks that it contains, too.")
@_dry_run
def delete(call: Call, task_id: str, cascade: bool, dry_run: bool) -> None:
    """Delete a task, and the dependencies on it. The ledger keeps a copy."""

    def run(draft: Draft) -> list[Task]:
        return removal.delete(draft, draft.resolve(task_id), cascade=cascade)

    _remove(call, run, "deleted", dry_run=dry_run)


@command("archive", "oa archive --days 90")
@click.option(
    "--days", type=Days(), default=30, show_default=True, help="Closed at least this long ago."
)
@_dry_run
def archive(call: Call, days: float, dry_run: bool) -> None:
    """Move old closed tasks to tasks-archive.jsonl."""
    _remove(call, lambda draft: removal.archive(draft, days), "archived", dry_run=dry_run)
