"""Declares the commands that move boards between places: import, export, merge and sync."""

import os
from pathlib import Path

import click

from oa_tui.cli import output
from oa_tui.cli.arguments import dry_run_option, read_pipe
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.base import clock
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files import atomic, jsontext
from oa_tui.core.base.text import count, one_line
from oa_tui.core.plans import provenance
from oa_tui.core.plans.model import DESCRIBED, Format
from oa_tui.core.store.commands import importing, merging, transfer
from oa_tui.core.store.commands.importresult import ImportResult

_FILE = click.Path(path_type=Path, dir_okay=False)
_NOTES_SHOWN = 2


def _replaceable(target: Path) -> Path:
    """Refuses a pipe or a device, which writing a file by renaming would destroy."""
    if target.exists() and not target.is_file():
        raise invalid(f"{target} is not a regular file.", "Name an ordinary file.", check="output")
    return target


@command("export", "oa export -o backup.json")
@click.option("--output", "-o", "target", type=_FILE, help="Write this file instead of stdout.")
def export(call: Call, target: Path | None) -> None:
    """Write the tasks, learnings, archive and settings as one JSON document."""
    backup = call.store.dry_run(transfer.export)
    if target is None:
        output.json(backup)
        return
    project = call.project
    own = (project.tasks, project.archive, project.config, project.agents, project.ledger)
    if os.path.realpath(target) in map(os.path.realpath, own):
        raise invalid(f"{target} is one of the board's files.", "Name another.", check="output")
    atomic.replace(_replaceable(target), jsontext.pretty(backup), project.copy_mode)
    total = len(backup["tasks"])
    call.reply({"path": str(target), "tasks": total}, f"Wrote {count(total, 'task')} to {target}")


@command("merge", "oa init --merge-driver  # git then calls this itself")
@click.option("--base", type=_FILE, required=True, help="The common ancestor.")
@click.option("--current", type=_FILE, required=True, help="Our side; the result replaces it.")
@click.option("--incoming", type=_FILE, required=True, help="Their side.")
@click.option("--output", "target", type=_FILE, help="Write the result here instead.")
@click.option("--path", type=_FILE, help="The file's path in the repository, which git gives.")
def merge(
    call: Call, base: Path, current: Path, incoming: Path, target: Path | None, path: Path | None
) -> None:
    """Merge three versions of tasks.jsonl by id and field.

    This is git's merge driver. To merge an agent's work, run `oa review ID --accept`.
    """
    result = _replaceable(target or current)
    outcome = merging.merge_files((base, current, incoming), result, call.actor, call.start, path)
    for old, new in outcome.renumbered:
        output.warn(f"both sides added a task {old}; the newer is now {new}")
    for task_id in outcome.contested:
        output.warn(f"both sides changed {task_id}; the older value is in a comment")
    renumbered = [{"from": old, "to": new} for old, new in outcome.renumbered]
    call.reply({"renumbered": renumbered, "contested": outcome.contested}, lambda: None)


@command(
    "import",
    "oa import TODO.md --dry-run --details",
    "oa import .taskmaster/tasks/tasks.json",
    "gh issue list --json number,title,body,state,labels | oa import -",
    "oa import --undo",
)
@click.argument("source", type=click.Path(allow_dash=True), metavar="FILE", required=False)
@dry_run_option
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
    if source == "-" or path.is_fifo():
        found = formats.read(read_pipe(source), named)
    else:
        found, name = formats.read_path(path, named), provenance.name_of(path, call.project.root)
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


@command("sync", "oa sync --enable --machine laptop", "oa sync", "oa sync --status")
@click.argument("remote", required=False)
@click.option("--enable", is_flag=True, help="Sync this clone with REMOTE, by default origin.")
@click.option("--machine", metavar="NAME", help="With --enable: the name on this clone's claims.")
@click.option("--disable", is_flag=True, help="Stop syncing this clone.")
@click.option("--status", "only_show", is_flag=True, help="Say when it last synced.")
def sync(
    call: Call,
    remote: str | None,
    enable: bool,
    machine: str | None,
    disable: bool,
    only_show: bool,
) -> None:
    """Share the board with other machines, through a git remote."""
    from oa_tui.core.store.sync import rounds, settings, status

    if enable + disable + only_show > 1:
        raise click.UsageError("Give only one of --enable, --disable and --status.")
    if not enable and (remote is not None or machine is not None):
        raise click.UsageError("A remote and --machine go with --enable.")
    store, outcome = call.store, rounds.RoundResult([], sent=False)
    if enable:
        outcome = rounds.enable(store, remote, machine)
    elif disable:
        settings.turn_off(store.project)
    elif not only_show:
        outcome = rounds.run(store)
    if (now := status.read(store.project)) is None:
        call.reply({"enabled": False}, "Sync is off in this clone.")
        return
    if only_show:
        when = clock.ago(now.synced_at, clock.now()) or "never"
        said = f"Last synced with {now.remote} as {now.machine}: {when}."
        if now.error:
            said += f"\nThe latest try failed. {now.error}"
    else:
        said = f"Synced with {now.remote} as {now.machine}: "
        said += f"{count(len(outcome.received), 'task')} changed here, and "
        said += "this clone's edits were sent." if outcome.sent else "there was nothing to send."
    call.reply({"enabled": True, **now.to_json(), **outcome._asdict()}, said)
