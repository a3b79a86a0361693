"""Changes to tasks."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from oa_tui.cli.arguments import (
    Days,
    complete_id,
    either,
    filters,
    json_input,
    listed,
    read_object,
    stack,
    task_ids,
)
from oa_tui.cli.call import Call, command
from oa_tui.core.commands import removal, tasks
from oa_tui.core.draft import Draft
from oa_tui.core.errors import invalid
from oa_tui.core.models.base import Json
from oa_tui.core.models.inputs import check_fields, check_keys
from oa_tui.core.models.task import DEP_TYPES, Task
from oa_tui.core.selection import Filter
from oa_tui.core.text import count

_fields = stack(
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
_dry_run = click.option(
    "--dry-run", is_flag=True, help="Say what would happen, and change nothing."
)


def _link(text: str) -> Json:
    target, _, kind = text.rpartition(":")
    return {"id": target, "type": kind} if kind in DEP_TYPES else {"id": text, "type": "blocks"}


def _read_fields() -> Json:
    fields = read_object()
    if "reason" in fields:
        fields["closeReason"] = fields.pop("reason")
    return fields


def _given(flags: Json) -> Json:
    """The fields from stdin and from flags, which win."""
    fields = _read_fields() if flags.pop("json_input") else {}
    for name, value in flags.items():
        if value not in (None, ()):
            fields[name] = listed(value) if isinstance(value, tuple) else value
    if flags["deps"]:
        fields["deps"] = [_link(text) for text in fields["deps"]]
    return fields


def _resolved(draft: Draft, fields: Json, task: Task | None = None) -> Json:
    """The fields, with whole ids for the parts of ids that they mention."""
    fields, kept = check_fields(fields), {dep.id for dep in task.deps} if task else set()
    if fields.get("parentId"):
        fields["parentId"] = draft.before.resolve(fields["parentId"])
    for link in fields.get("deps") or ():
        if link["id"] not in draft.before and link["id"] not in kept:
            link["id"] = draft.before.resolve(link["id"])
    return fields


def _named(ids: Sequence[str], fields: Json) -> list[str]:
    """The tasks on the command line, and those that `id` and `ids` take out of the fields."""
    one, many = [fields.pop("id")] if "id" in fields else [], fields.pop("ids", [])
    if not isinstance(many, list) or not all(isinstance(item, str) for item in one + many):
        raise invalid(
            "id must be text, and ids a list of it.", "Correct the input.", check="schema"
        )
    if not (named := list(dict.fromkeys([*ids, *one, *many]))):
        raise click.UsageError('Name a task: ID, --id ID, or "id" in the JSON.')
    return named


def _request(ids: Sequence[str], json_input: bool, *allowed: str) -> tuple[list[str], Json]:
    """The tasks, and the checked fields from stdin, for a command that takes only a few."""
    fields = _read_fields() if json_input else {}
    check_keys(fields, ["id", "ids", *allowed])
    return _named(ids, fields), check_fields(fields)


def change(call: Call, ids: Sequence[str], edit: Callable[[Draft, str], object], said: str) -> None:
    """Edit tasks as one change. One id prints its task, and several an array."""

    def run(draft: Draft) -> list[Task]:
        whole = list(dict.fromkeys(map(draft.before.resolve, ids)))
        for task_id in whole:
            edit(draft, task_id)
        return [draft.task(task_id) for task_id in whole]

    changed = call.store.apply(run)
    data = [task.to_json() for task in changed]
    call.reply(data if len(ids) > 1 else data[0], "\n".join(f"{said} {t.label}" for t in changed))


@command(
    "create",
    'oa create "Fix the login redirect" --type bug -p 1 --labels auth',
    'echo \'{"title": "Add settings", "priority": 2}\' | oa create --json-input',
)
@click.argument("bare_title", required=False, metavar="[TITLE]")
@_fields
def create(call: Call, bare_title: str | None, **flags: Any) -> None:
    """Add a task."""
    if bare_title is not None:
        flags["title"] = either(bare_title, flags["title"], "title")
    fields = _given(flags)
    task = call.store.apply(lambda draft: tasks.create(draft, _resolved(draft, fields)))
    call.reply(task.to_json(), f"Created {task.label}")


@command(
    "update",
    "oa update 91f147 820036 -p 0 --add-label urgent",
    "oa update 91f147 --add-dep 4b9dce --remove-label later",
    'echo \'{"id": "oa-91f147", "status": "in_progress"}\' | oa update --json-input',
)
@task_ids(many=True, required=False)
@_fields
@click.option("--add-label", multiple=True, metavar="A,B", help="Add labels.")
@click.option("--remove-label", multiple=True, metavar="A,B", help="Remove labels.")
@click.option(
    "--add-dep",
    multiple=True,
    metavar="ID[:TYPE]",
    help=f"Add a dependency: {', '.join(DEP_TYPES)}.",
)
@click.option("--remove-dep", multiple=True, metavar="ID", help="Remove a dependency.")
def update(call: Call, ids: list[str], **flags: Any) -> None:
    """Change one task, or several as one change."""
    add, remove, link, unlink = (
        listed(flags.pop(n)) for n in ("add_label", "remove_label", "add_dep", "remove_dep")
    )
    fields = _given(flags)
    ids = _named(ids, fields)
    if not (fields or add or remove or link or unlink):
        raise click.UsageError("Say what to change.")

    def edit(draft: Draft, task_id: str) -> None:
        tasks.update(draft, task_id, _resolved(draft, fields, draft.task(task_id)))
        if add or remove:
            tasks.relabel(draft, task_id, add, remove)
        for dep in _resolved(draft, {"deps": [_link(text) for text in link]})["deps"]:
            tasks.add_dependency(draft, task_id, dep["id"], dep["type"])
        for text in unlink:
            stored = any(dep.id == text for dep in draft.task(task_id).deps)
            tasks.remove_dependency(draft, task_id, text if stored else draft.before.resolve(text))

    change(call, ids, edit, "Updated")


@command("next", "oa next --as claude --json", "oa next --labels api --priority-max 1")
@filters
def next_task(call: Call, wanted: Filter) -> None:
    """Claim the first ready task. No two callers get the same one."""
    task = call.store.apply(tasks.claim_next, wanted)
    call.reply(task and task.to_json(), f"Started {task.label}" if task else "Nothing is ready.")


@command("close", 'oa close 91f147 --reason "Fixed the redirect"')
@task_ids(many=True, required=False)
@click.option("--reason", help="What was done, or why not.")
@click.option(
    "--commit",
    "--commits",
    multiple=True,
    metavar="SHA",
    help="Commits to record; by default HEAD.",
)
@click.option("--no-commit", is_flag=True, help="Record no commit.")
@json_input
def close(
    call: Call,
    ids: list[str],
    reason: str | None,
    commit: tuple[str, ...],
    no_commit: bool,
    json_input: bool,
) -> None:
    """Close tasks, recording commits."""
    from oa_tui.core.git.repo import Repo

    if commit and no_commit:
        raise click.UsageError("Give --commit or --no-commit, not both.")
    ids, fields = _request(ids, json_input, "closeReason", "commits")
    repo = Repo(Path(os.path.expanduser(call.start)))
    head = None if commit or no_commit or "commits" in fields else repo.head()

    def pinned(name: str) -> str:
        """A name such as HEAD~1 will mean another commit tomorrow."""
        if re.fullmatch(r"[0-9a-f]{7,}|-.*", name) or not name.isprintable():
            return name
        return repo.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}") or name

    commits = [pinned(name) for name in listed(commit) or fields.get("commits") or ()]

    def edit(draft: Draft, task_id: str) -> None:
        by_default = [head] if head and not draft.task(task_id).closed else []
        tasks.close(draft, task_id, reason or fields.get("closeReason"), commits or by_default)

    change(call, ids, edit, "Closed")


@command("reopen", "oa reopen 91f147")
@task_ids(many=True, required=False)
@json_input
def reopen(call: Call, ids: list[str], json_input: bool) -> None:
    """Make closed or blocked tasks open again."""
    change(call, _request(ids, json_input)[0], tasks.reopen, "Reopened")


@command("release", "oa release 91f147")
@task_ids(many=True, required=False)
@json_input
def release(call: Call, ids: list[str], json_input: bool) -> None:
    """Give up claims, so that others can take the tasks."""
    change(call, _request(ids, json_input)[0], tasks.release, "Released")


@command("comment:add", 'oa comment:add 91f147 "Reproduced on staging" --as claude')
@click.argument("words", nargs=-1, metavar="ID TEXT", shell_complete=complete_id)
@click.option("--id", "flagged", metavar="ID", help="The task, or a unique part of its id.")
@click.option("--text", help="The comment.")
@click.option("--author", metavar="NAME", help="By default, who is acting.")
def comment(
    call: Call, words: tuple[str, ...], flagged: str | None, text: str | None, author: str | None
) -> None:
    """Comment on a task."""
    task_id, rest = (flagged, words) if flagged or not words else (words[0], words[1:])
    if task_id is None:
        raise click.UsageError("Name a task: ID or --id ID.")
    said = either(" ".join(rest) or None, text, "text")
    task = call.store.apply(
        lambda draft: tasks.comment(draft, draft.before.resolve(task_id), said, author)
    )
    call.reply(task.comments[-1].to_json(), f"Commented on {task.label}")


def _remove(call: Call, run: Callable[[Draft], list[Task]], verb: str, *, dry_run: bool) -> None:
    gone = (call.store.rehearse if dry_run else call.store.apply)(run)
    said = f"{'Would have ' + verb if dry_run else verb.title()} {count(len(gone), 'task')}"
    lines = [said, *(f"  {task.label}" for task in gone[:20]), *["  …"] * (len(gone) > 20)]
    call.reply({verb: [task.id for task in gone], "dryRun": dry_run}, "\n".join(lines))


@command("delete", "oa delete 91f147 --cascade --dry-run")
@task_ids()
@click.option("--cascade", is_flag=True, help="Delete the tasks that it contains, too.")
@_dry_run
def delete(call: Call, task_id: str, cascade: bool, dry_run: bool) -> None:
    """Delete a task, and the dependencies on it. The ledger keeps a copy."""

    def run(draft: Draft) -> list[Task]:
        return removal.delete(draft, draft.before.resolve(task_id), cascade=cascade)

    _remove(call, run, "deleted", dry_run=dry_run)


@command("archive", "oa archive --days 90")
@click.option(
    "--days", type=Days(), default=30, show_default=True, help="Closed at least this long ago."
)
@_dry_run
def archive(call: Call, days: float, dry_run: bool) -> None:
    """Move old closed tasks to tasks-archive.jsonl."""
    _remove(call, lambda draft: removal.archive(draft, days), "archived", dry_run=dry_run)
