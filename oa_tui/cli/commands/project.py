"""Creating a project, and trying the dashboard without one."""

import click

from oa_tui.cli.call import Call, command
from oa_tui.core.commands import project
from oa_tui.core.project import place_for_new


@command("init", "oa init", "oa init --project-id webshop")
@click.option("--project-id", metavar="NAME", help="The project's name; by default the folder's.")
def init(call: Call, project_id: str | None) -> None:
    """Create .openagents/ here. Safe to run twice."""
    place = place_for_new(call.start)
    config = project.init(place, call.actor, project_id)
    call.reply(
        {
            "projectId": config.project_id,
            "projectPath": str(place.config),
            "tasksPath": str(place.tasks),
        },
        f"The board is in {place.folder}. Open it with `oa`.",
    )


@command("demo")
def demo(call: Call) -> int:
    """Open a temporary project in which simulated agents work."""
    return call.front_ends.demo(call.person)
