"""Declares the commands that create, edit, comment on, archive and delete tasks."""

from collections.abc import Callable
from typing import Any

import click

from oa_tui.cli.arguments import Days, complete_id, dry_run_option, either, listed, task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.cli.edits import (
    change,
    field_options,
    given_fields,
    named_ids,
    parse_link,
    with_whole_ids,
)
from oa_tui.core.base.text import count
from oa_tui.core.store.commands import ranking, removal, shelving, tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import DEP_TYPES, Task


@command(
    "create",
    'oa create "Fix the login redirect" --type bug -p 1 --labels auth',
    'echo \'{"title": "Add settings", "priority": 2}\' | oa create --json-input',
)
@click.argument("bare_title", required=False, metavar="[TITLE]")
@field_options
def create(call: Call, bare_title: str | None, **flags: Any) -> None:
    """Add a task."""
    if bare_title is not None:
        flags["title"] = either(bare_title, flags["title"], "title")
    fields = given_fields(flags)
    task = call.store.apply(lambda draft: tasks.create(draft, with_whole_ids(draft, fields)))
    call.reply(task.to_json(), f"Created {task.label}")


@command(
    "update",
    "oa update 91f147 820036 -p 0 --add-label urgent",
    "oa update 91f147 --add-dep 4b9dce --remove-label later",
    'oa update 91f147 --block "Waiting for the API key"',
    "oa update 91f147 --defer monday",
    "oa update 91f147 --above 820036",
    'echo \'{"id": "oa-91f147", "status": "in_progress"}\' | oa update --json-input',
)
@task_ids(many=True, required=False)
@field_options
@click.option("--append-notes", metavar="TEXT", help="Add a line to the notes.")
@click.option("--add-label", multiple=True, metavar="A,B", help="Add labels.")
@click.option("--remove-label", multiple=True, metavar="A,B", help="Remove labels.")
@click.option(
    "--add-dep",
    multiple=True,
    metavar="ID[:TYPE]",
    help=f"Add a dependency: {', '.join(DEP_TYPES)}.",
)
@click.option("--remove-dep", multiple=True, metavar="ID", help="Remove a dependency.")
@click.option("--block", metavar="REASON", help="Mark it blocked, and say why.")
@click.option(
    "--defer", metavar="WHEN", help="Put it off until 3d, monday or a date. '' ends that."
)
@click.option("--above", metavar="ID", help="Put it just before this task of its priority.")
@click.option("--below", metavar="ID", help="Put it just after this task of its priority.")
def update(call: Call, ids: list[str], **flags: Any) -> None:
    """Change one task, or several as one change."""
    add, remove, link, unlink = (
        listed(flags.pop(n)) for n in ("add_label", "remove_label", "add_dep", "remove_dep")
    )
    options = [flags.pop(name) for name in ("append_notes", "block", "defer", "above", "below")]
    more_notes, block, defer, above, below = options
    fields = given_fields(flags)
    ids = named_ids(ids, fields)
    if not (fields or add or remove or link or unlink or set(options) != {None}):
        raise click.UsageError("Say what to change.")
    if above is not None and below is not None:
        raise click.UsageError("Give --above or --below, not both.")
    if block is not None and fields.get("status", "blocked") != "blocked":
        raise click.UsageError("Give --block or --status, not both.")

    def edit(draft: Draft, task_id: str) -> None:
        tasks.update(draft, task_id, with_whole_ids(draft, fields, draft.task(task_id)))
        if more_notes is not None:
            tasks.append_notes(draft, task_id, more_notes)
        if add or remove:
            tasks.relabel(draft, task_id, add, remove)
        for dep in with_whole_ids(draft, {"deps": [parse_link(text) for text in link]})["deps"]:
            tasks.add_dependency(draft, task_id, dep["id"], dep["type"])
        for text in unlink:
            stored = any(dep.id == text for dep in draft.task(task_id).deps)
            tasks.remove_dependency(draft, task_id, text if stored else draft.resolve(text))
        if defer is not None:
            shelving.put_off(draft, task_id, defer)
        if block is not None:
            shelving.block(draft, task_id, block)
        if above is not None:
            ranking.put_next_to(draft, task_id, draft.resolve(above), above=True)
        if below is not None:
            # Each goes under the one named before it, so that they keep the order given.
            named = list(dict.fromkeys(map(draft.resolve, [below, *ids])))
            ranking.put_next_to(
                draft, task_id, named[max(named.index(task_id) - 1, 0)], above=False
            )

    change(call, ids, edit, "Updated")


@command("comment:add", 'oa comment:add 91f147 "Reproduced on staging" --as claude')
@click.argument("words", nargs=-1, metavar="ID TEXT", shell_complete=complete_id)
@click.option("--id", "flagged", metavar="ID", help="The task, or a unique part of its id.")
@click.option("--text", help="The comment.")
@click.option("--author", metavar="NAME", help="By default, who is acting.")
def comment(
    call: Call, words: tuple[str, ...], flagged: str | None, text: str | None, author: str | None
) -> None:
    """Comment on a task."""
    task_id, rest = flagged, words
    if words and not flagged:
        task_id, rest = words[0], words[1:]
    if task_id is None:
        raise click.UsageError("Name a task: ID or --id ID.")
    said = either(" ".join(rest) or None, text, "text")
    task = call.store.apply(
        lambda draft: tasks.comment(draft, draft.resolve(task_id), said, author)
    )
    call.reply(task.comments[-1].to_json(), f"Commented on {task.label}")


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
@dry_run_option
def delete(call: Call, task_id: str, cascade: bool, dry_run: bool) -> None:
    """Delete a task, and the dependencies on it. The ledger keeps a copy."""

    def run(draft: Draft) -> list[Task]:
        return removal.delete(draft, draft.resolve(task_id), cascade=cascade)

    _remove(call, run, "deleted", dry_run=dry_run)


@command("archive", "oa archive --days 90")
@click.option(
    "--days", type=Days(), default=30, show_default=True, help="Closed at least this long ago."
)
@dry_run_option
def archive(call: Call, days: float, dry_run: bool) -> None:
    """Move old closed tasks to tasks-archive.jsonl."""
    _remove(call, lambda draft: removal.archive(draft, days), "archived", dry_run=dry_run)
