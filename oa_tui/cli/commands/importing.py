"""Declares `oa import`."""

from pathlib import Path

import click

from oa_tui.cli.arguments import read_bytes
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.base.text import count, one_line
from oa_tui.core.plans import provenance
from oa_tui.core.plans.model import DESCRIBED, Format
from oa_tui.core.store.commands import importing
from oa_tui.core.store.commands.importresult import ImportResult

_NOTES_SHOWN = 2


@command(
    "import",
    "oa import TODO.md --dry-run --details",
    "oa import .taskmaster/tasks/tasks.json",
    "gh issue list --json number,title,body,state,labels | oa import -",
    "oa import --undo",
)
@click.argument("source", type=click.Path(allow_dash=True), metavar="FILE", required=False)
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@click.option("--details", is_flag=True, help="List every task, and every note.")
@click.option("--overwrite", is_flag=True, help="Take the file's side where a task differs.")
@click.option("--format", "named", type=click.Choice(list(DESCRIBED)), help="Read it as this.")
@click.option("--undo", is_flag=True, help="Take back the latest import.")
def import_file(
    call: Call,
    source: str | None,
    dry_run: bool,
    details: bool,
    overwrite: bool,
    named: Format | None,
    undo: bool,
) -> None:
    """Add the tasks of a Markdown plan, another tracker or an export."""
    if undo == (source is not None):
        raise click.UsageError("Name a FILE, or give --undo.")
    run = call.store.dry_run if dry_run else call.store.apply
    if source is None:
        undone = run(importing.take_back)
        said = f"{'Would undo' if dry_run else 'Undid'}: {undone}"
        call.reply({"undone": undone, "dryRun": dry_run}, said)
        return
    from oa_tui.core.plans import formats

    path, name = Path(source), ""
    if source != "-" and (path.is_file() or path.is_dir()):
        found, name = formats.read_path(path, named), provenance.name_of(path, call.project.root)
    else:
        found = formats.read(read_bytes(source), named)
    outcome = run(importing.add, found, name, overwrite=overwrite)
    result = outcome.to_json() | {"dryRun": dry_run}
    call.reply(result, "" if call.json else _describe(outcome, dry_run=dry_run, details=details))


def _describe(outcome: ImportResult, *, dry_run: bool, details: bool) -> str:
    lines = outcome.summary("Would import" if dry_run else "Imported", in_full=details)
    if details:
        for task in (*outcome.tasks, *outcome.updated):
            indent, column = "  " * min(outcome.depths[task.id], 8), outcome.columns[task.id]
            lines.append(f"{column:<7} P{task.priority} {indent}{task.id}  {task.title}")
            if task.steps:
                lines[-1] += f"  ({count(len(task.steps), 'step')})"
    if details or len(outcome.notes) <= _NOTES_SHOWN:
        lines += outcome.notes
    else:
        lines.append(f"{count(len(outcome.notes), 'note')}; add --details to read them")
    if (outcome.tasks or outcome.updated) and not dry_run:
        lines.append("`oa import --undo` takes it back")
    return "\n  ".join(map(one_line, lines))
