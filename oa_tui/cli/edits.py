"""Reads fields and ids for the commands that edit tasks, and makes their one change."""

from collections.abc import Callable, Sequence

import click

from oa_tui.cli.arguments import json_input, listed, read_object, stack
from oa_tui.cli.call import Call
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.model import Json
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.inputs import check_fields, check_keys, task_edits
from oa_tui.core.tasks.task import DEP_TYPES, Task

field_options = stack(
    click.option("--title", help="1 to 500 characters."),
    click.option("--description", help="Markdown."),
    click.option("--type", metavar="TYPE", help="bug, feature, task, epic or chore."),
    click.option("--priority", "-p", metavar="0-4", help="0 is the most urgent."),
    click.option("--status", metavar="STATUS", help="open, in_progress, blocked or closed."),
    click.option("--assignee", metavar="NAME", help='"" for no one.'),
    click.option(
        "--labels", "--label", multiple=True, metavar="A,B", help="The whole list of labels."
    ),
    click.option(
        "--deps",
        "--dep",
        multiple=True,
        metavar="ID[:TYPE],…",
        help="The whole list of dependencies.",
    ),
    click.option(
        "--parent", "parentId", metavar="ID", help='The task that contains it; "" for none.'
    ),
    click.option("--notes", help="Free text."),
    json_input,
)


def parse_link(text: str) -> Json:
    target, _, kind = text.rpartition(":")
    return {"id": target, "type": kind} if kind in DEP_TYPES else {"id": text, "type": "blocks"}


def _with_stored_names(fields: Json) -> Json:
    fields = dict(fields)
    if "reason" in fields:
        fields["closeReason"] = fields.pop("reason")
    return fields


def given_fields(flags: Json) -> Json:
    """Returns the fields from stdin and from flags. A flag wins."""
    fields = read_object() if flags.pop("json_input") else {}
    for name, value in flags.items():
        if value not in (None, ()):
            fields[name] = listed(value) if isinstance(value, tuple) else value
    if flags["deps"]:
        fields["deps"] = [parse_link(text) for text in fields["deps"]]
    return fields


def with_whole_ids(draft: Draft, fields: Json, task: Task | None = None) -> Json:
    """Returns the checked fields, with a whole id for each part of one that they mention."""
    fields = check_fields(_with_stored_names(task_edits(task, fields) if task else fields))
    kept = {dep.id for dep in task.deps} if task else set()
    if fields.get("parentId"):
        fields["parentId"] = draft.resolve(fields["parentId"])
    for link in fields.get("deps") or ():
        if link["id"] not in draft.before and link["id"] not in kept:
            link["id"] = draft.resolve(link["id"])
    return fields


def named_ids(ids: Sequence[str], fields: Json) -> list[str]:
    """Returns the ids on the command line, and those it pops from the fields `id` and `ids`."""
    one = [fields.pop("id")] if "id" in fields else []
    many = fields.pop("ids", [])
    if not isinstance(many, list) or not all(isinstance(item, str) for item in one + many):
        raise invalid(
            "id must be text, and ids a list of it.", "Correct the input.", check="schema"
        )
    named = list(dict.fromkeys([*ids, *one, *many]))
    if not named:
        raise click.UsageError('Name a task: ID, --id ID, or "id" in the JSON.')
    return named


def read_request(ids: Sequence[str], json_input: bool, *allowed: str) -> tuple[list[str], Json]:
    """Returns the ids, and the checked fields from stdin, for a command that takes only a few."""
    fields = _with_stored_names(read_object()) if json_input else {}
    check_keys(fields, ["id", "ids", *allowed])
    return named_ids(ids, fields), check_fields(fields)


def change(call: Call, ids: Sequence[str], edit: Callable[[Draft, str], object], said: str) -> None:
    """Edits tasks as one change. One id prints its task, and several an array."""

    def run(draft: Draft) -> list[Task]:
        whole = list(dict.fromkeys(map(draft.resolve, ids)))
        for task_id in whole:
            edit(draft, task_id)
        return [draft.task(task_id) for task_id in whole]

    changed = call.store.apply(run)
    data = [task.to_json() for task in changed]
    lines = [outcome(said, task) for task in changed]
    call.reply(data if len(ids) > 1 else data[0], "\n".join(lines))


def outcome(verb: str, task: Task) -> str:
    """Says what was done to a task, or that it is not closed yet as its work is to be reviewed."""
    if task.in_review and verb in ("Closed", "Completed"):
        return f"{task.label} now waits for a person's review, and is closed once it is merged."
    return f"{verb} {task.label}"
