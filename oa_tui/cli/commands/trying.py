"""Declares `oa shell` and `oa run`."""

import click

from oa_tui.cli import output
from oa_tui.cli.arguments import task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.consent import with_consent, yes_option
from oa_tui.cli.declare import command
from oa_tui.core.base.text import printable
from oa_tui.core.work.trying import programs


@command("shell", "oa shell 91f147", 'cd "$(oa shell 91f147 --print)"')
@task_ids()
@click.option("--print", "only_the_path", is_flag=True, help="Print the worktree's path instead.")
def shell(call: Call, task_id: str, only_the_path: bool) -> None:
    """Open your shell in a task's worktree, with the task's port in OA_PORT."""
    _, task = call.task(task_id)
    top = programs.worktree_of(call.store, task.id)
    if only_the_path or call.json:
        line = printable(f"{top}\n")
        call.reply({"taskId": task.id, "worktree": str(top)}, lambda: output.write(line))
    else:
        programs.become_shell(top)


@command("run", "oa run 91f147")
@task_ids()
@yes_option
def run(call: Call, task_id: str, yes: bool) -> None:
    """Run the project's runCommands in a task's worktree, with a free port in OA_PORT."""
    store, (_, task) = call.store, call.task(task_id)
    top = programs.worktree_of(store, task.id)
    with_consent(call, yes, lambda: programs.settings_to_run(store))
    port = programs.run(store, task.id, output.tell, output=2 if call.json else 1)
    if call.json:
        output.json({"taskId": task.id, "worktree": str(top), "port": port})
