"""Declares the commands that get a user or an agent started: init, demo, completion and mcp."""

import click

from oa_tui.cli import output, shells
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.project.paths import place_for_new
from oa_tui.core.store.commands import project
from oa_tui.core.store.reader import Reader


@command("init", "oa init", "oa init --project-id webshop --merge-driver")
@click.option("--project-id", metavar="NAME", help="The project's name; by default the folder's.")
@click.option("--merge-driver", is_flag=True, help="Have git merge the board by task and field.")
def init(call: Call, project_id: str | None, merge_driver: bool) -> None:
    """Create .openagents/ here. Safe to run twice."""
    place = place_for_new(call.start)
    if merge_driver:
        from oa_tui.core.storage.exchange import driver

        driver.register(place)
    config = project.init(place, call.actor, project_id)
    for notice in Reader(place).live().problems:
        output.warn(f"{notice}; see `oa doctor`")
    said = f"The board is in {place.folder}. Open it with `oa`."
    if merge_driver:
        said += "\nGit now merges it by task in this clone. Commit .openagents/.gitattributes."
    call.reply(
        {
            "projectId": config.project_id,
            "projectPath": str(place.config),
            "tasksPath": str(place.tasks),
        },
        said,
    )


@command("demo")
def demo(call: Call) -> int:
    """Open a temporary project in which simulated agents work."""
    return call.front_ends.demo(call.person)


@command("completion", 'eval "$(oa completion bash)"', "oa completion fish | source")
@click.argument("shell", type=click.Choice(list(shells.SCRIPTS)))
def completion(call: Call, shell: str) -> None:
    """Print the script that completes commands, options and task ids."""
    script = shells.SCRIPTS[shell]
    call.reply(script, lambda: output.write(script + "\n"))


@command("mcp", "oa mcp --as claude")
def mcp(call: Call) -> int:
    """Serve the board to an agent over MCP, on stdio."""
    from oa_tui.core.agents import borrowing

    actor = call.actor._replace(name=borrowing.name_to_serve(call.actor.name))
    return call.front_ends.mcp(call.start, actor)
