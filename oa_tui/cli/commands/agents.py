"""Connecting coding agents."""

import os

import click

from oa_tui.cli import output
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core import tmux as panes
from oa_tui.core.agents import agent as agents
from oa_tui.core.agents import setup as wiring
from oa_tui.core.commands import config, project
from oa_tui.core.store import Store

_AGENT = click.argument("name", type=click.Choice(agents.NAMES), metavar="|".join(agents.NAMES))


@command("setup", "oa setup claude", "oa setup codex --guard", "oa setup opencode --remove")
@_AGENT
@click.option(
    "--guard/--no-guard", default=None, help="Send the agent on when it stops with TODOs left."
)
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--remove", is_flag=True, help="Take out what set-up added.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def setup(
    call: Call, name: str, guard: bool | None, dry_run: bool, remove: bool, yes: bool
) -> None:
    """Wire an agent to this project: hooks, its TODO tool, the MCP server and instructions."""
    agent, store = agents.load(name), Store(call.project, call.actor)
    changes = wiring.plan(
        call.project, call.project.root_in_worktree(call.start), agent, remove=remove
    )
    guarded = name in store.reader.config().stop_guard
    guard = False if remove else guarded if guard is None else guard
    create = not remove and not call.project.tasks.exists()
    steps = [
        change.diff if change.before and change.after else _whole(change) for change in changes
    ]
    steps += [f"create {call.project.folder}"] * create
    steps += [f"turn the stop guard {'on' if guard else 'off'} for {name}"] * (guard != guarded)
    if not call.json and steps:
        output.text("\n".join(steps) + "\n")
        if not (dry_run or yes) and os.isatty(0) and os.isatty(1):
            click.confirm("Make these changes?", default=True, abort=True)
    if not dry_run:
        if not remove:
            project.init(call.project, call.actor)
        wiring.apply(call.project, changes, remove=remove)
        if guard != guarded:
            store.apply(config.set_guard, name, on=guard)
    said = "Removed." if remove else f"Done. {agent.after_setup}"
    said = "Dry run: nothing was changed." if dry_run else said if steps else "Nothing to change."
    files = [{"path": str(change.path), "diff": change.diff} for change in changes]
    note = None if remove else agent.after_setup
    call.reply(
        {"agent": name, "changes": files, "guard": guard, "dryRun": dry_run, "note": note}, said
    )


def _whole(change: wiring.FileChange) -> str:
    if not change.after:
        return f"delete {change.name}"
    lines = change.after.count("\n")
    return f"create {change.name} ({lines} lines)" if lines > 120 else change.diff


@command("hook", "oa hook claude < payload.json")
@click.argument("words", nargs=-1, metavar="|".join(agents.NAMES))
def hook(call: Call, words: tuple[str, ...]) -> int:
    """Take one hook event from an agent on stdin. Set-up registers this; it always exits 0."""
    folder = ["--dir", call.given["dir"]] if "dir" in call.given else []
    return call.front_ends.hook([*folder, *words])


# The hook judges its own usage: click would exit 2, which tells an agent not to stop.
hook.ignore_unknown_options = True


@command(
    "tmux",
    "oa tmux",
    "tmux bind a run-shell 'oa tmux --json --dir #{q:pane_current_path} >/dev/null'",
)
@click.option(
    "--width", type=click.IntRange(20, 500), default=42, show_default=True, help="In columns."
)
def tmux(call: Call, width: int) -> None:
    """Open the dashboard in a tmux pane beside this one, or close it."""
    name = ["--as", call.given["as"]] if "as" in call.given else []
    done, pane = panes.toggle(call.start.resolve(), width, name)
    call.reply({"action": done, "pane": pane}, f"{done.title()} the side pane.")
