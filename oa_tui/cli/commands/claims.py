"""Declares the commands that take tasks, and finish or give them up."""

import re

import click

from oa_tui.cli.arguments import filters, json_input, listed, task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.cli.edits import change, read_request
from oa_tui.core.sessions import checklist
from oa_tui.core.store.commands import shelving, tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.queries.selection import Filter


@command("next", "oa next --as claude --json", "oa next --labels api --priority-max 1")
@filters
def next_task(call: Call, wanted: Filter) -> None:
    """Claim the first ready task. No two callers get the same one."""
    task = call.store.apply(tasks.claim_next, wanted)
    if task is None:
        call.reply(None, "Nothing is ready.")
        return
    said = f"Started {task.label}"
    if task.steps:
        said += "\n" + checklist.left_by_others(task.id, task.steps)
    call.reply(task.to_json(), said)


@command(
    "close",
    'oa close 91f147 --reason "Fixed the redirect"',
    'oa close 91f147 --wont-do --reason "The old checkout is going"',
)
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
@click.option("--wont-do", is_flag=True, help="Close as not to be done, recording no HEAD.")
@click.option("--merged", is_flag=True, help="Close dispatched work that you merged yourself.")
@json_input
def close(
    call: Call,
    ids: list[str],
    reason: str | None,
    commit: tuple[str, ...],
    no_commit: bool,
    wont_do: bool,
    merged: bool,
    json_input: bool,
) -> None:
    """Close tasks, recording commits."""
    from oa_tui.core.git.repo import Repo

    if commit and no_commit:
        raise click.UsageError("Give --commit or --no-commit, not both.")
    if merged and wont_do:
        raise click.UsageError("Give --merged or --wont-do, not both.")
    ids, fields = read_request(ids, json_input, "closeReason", "commits")
    repo = Repo(call.start)
    head = None if commit or no_commit or wont_do or "commits" in fields else repo.head()

    def pinned(name: str) -> str:
        """A name such as HEAD~1 will mean another commit tomorrow."""
        if re.fullmatch(r"[0-9a-f]{7,}|-.*", name) or not name.isprintable():
            return name
        return repo.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}") or name

    commits = [pinned(name) for name in listed(commit) or fields.get("commits") or ()]

    def edit(draft: Draft, task_id: str) -> None:
        by_default = [head] if head and not draft.task(task_id).closed else []
        finish = shelving.wont_do if wont_do else tasks.close
        if merged:
            finish = shelving.merged_elsewhere
        finish(draft, task_id, reason or fields.get("closeReason"), commits or by_default)

    change(call, ids, edit, "Won't do" if wont_do else "Closed")


@command("reopen", "oa reopen 91f147")
@task_ids(many=True, required=False)
@json_input
def reopen(call: Call, ids: list[str], json_input: bool) -> None:
    """Make closed or blocked tasks open again."""
    change(call, read_request(ids, json_input)[0], tasks.reopen, "Reopened")


@command("release", "oa release 91f147")
@task_ids(many=True, required=False)
@json_input
def release(call: Call, ids: list[str], json_input: bool) -> None:
    """Give up claims, so that others can take the tasks."""
    change(call, read_request(ids, json_input)[0], tasks.release, "Released")
