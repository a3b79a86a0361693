"""Declares the commands of the git workflow, and `oa mcp`."""

import click

from oa_tui.cli.arguments import task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.cli.edits import outcome
from oa_tui.core.git.repo import Repo
from oa_tui.core.work import branches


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


@command("mcp", "oa mcp --as claude")
def mcp(call: Call) -> int:
    """Serve the board to an agent over MCP, on stdio."""
    return call.front_ends.mcp(call.start, call.actor)
