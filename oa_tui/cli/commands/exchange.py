"""Declares the commands that move boards between places: export and merge."""

import os
from pathlib import Path

import click

from oa_tui.cli import output
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files import atomic, jsontext
from oa_tui.core.base.text import count
from oa_tui.core.store.commands import merging, transfer

_FILE = click.Path(path_type=Path, dir_okay=False)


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
