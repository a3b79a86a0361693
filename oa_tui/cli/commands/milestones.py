"""Declares the commands that show a milestone's tasks, and work through them on branches."""

import click

from oa_tui.cli import output
from oa_tui.cli.arguments import task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.cli.edits import outcome
from oa_tui.core.base.text import one_line
from oa_tui.core.git.repo import Repo
from oa_tui.core.tasks.queries import hierarchy
from oa_tui.core.tasks.rules import ready
from oa_tui.core.work import branches

_MARKS = {"closed": "✓", "in_progress": "▶", "open": "○"}


@command("tree", "oa tree", "oa tree 91f147 --json")
@task_ids(required=False)
def tree(call: Call, task_id: str | None) -> None:
    """Show tasks under their containers and epics."""
    board, root = call.task(task_id) if task_id else (call.board(), None)
    outline = hierarchy.outline(board)
    tops = [root] if root else outline.tops
    if call.json:
        trees = [outline.to_json(top) for top in tops]
        output.json(trees[0] if task_id else trees)
        return
    lines = []
    for task, depth in (pair for top in tops for pair in outline.walk(top)):
        score = ""
        if task.id in outline.below and depth < 4:
            closed, total = outline.score(task)
            score = f"  {closed}/{total}"
        waiting = task.status == "open" and not ready.is_ready(board, task)
        lead = "  " * min(depth, 20) + ("◌" if waiting else _MARKS.get(task.status, "◌"))
        lines.append(one_line(f"{lead} {task.id}  {task.title}{score}"))
    output.text("\n".join(lines) or "No tasks yet.")


@command("progress", "oa progress 91f147")
@task_ids(required=False)
def progress(call: Call, task_id: str | None) -> None:
    """Count the completed, ready and blocked tasks of a milestone, or of the board."""
    board, root = call.task(task_id) if task_id else (call.board(), None)
    counts = hierarchy.progress(board, root.id if root else None)
    call.reply(
        counts,
        "{completed} of {total} completed, {ready} ready, {blocked} blocked".format(**counts),
    )


@command("start", "oa start 91f147 --as claude")
@task_ids()
def start(call: Call, task_id: str) -> None:
    """Claim a task, or the work in its way, and check out a branch for it."""
    task = branches.start(call.store, Repo(call.start), call.store.resolve(task_id, to_change=True))
    call.reply(task.to_json(), f"Started {task.label} on {task.bookmark}")


@command(
    "complete", 'oa complete 91f147 --result "Added the route" --learning "Tokens last an hour"'
)
@task_ids()
@click.option("--result", help="What was done.")
@click.option("--learning", multiple=True, help="Something worth knowing for related tasks.")
def complete(call: Call, task_id: str, result: str | None, learning: tuple[str, ...]) -> None:
    """Commit the work, and close the task and any container that it finishes."""
    whole = call.store.resolve(task_id, to_change=True)
    task = branches.complete(call.store, Repo(call.start), whole, result, learning)
    said = outcome("Completed", task)
    if task.commits and task.closed:
        said += f" at {task.commits[-1][:9]}"
    call.reply(task.to_json(), said)
