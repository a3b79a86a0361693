"""Declares the commands that connect coding agents: `setup`, `hook` and `tmux`."""

import os
from pathlib import Path
from typing import NamedTuple

import click

from oa_tui.cli import output
from oa_tui.cli.agentchoice import AgentChoice
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.agents import catalog, diagnosis
from oa_tui.core.agents import setup as wiring
from oa_tui.core.agents.agent import Agent
from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import invalid
from oa_tui.core.hosts.current import HOST
from oa_tui.core.project.paths import Project
from oa_tui.core.store.commands import config, project
from oa_tui.core.store.store import Store


@command(
    "setup",
    "oa setup claude",
    "oa setup claude --guard",
    "oa setup codex --user",
    "oa setup opencode --remove",
)
@click.argument("name", type=AgentChoice())
@click.option(
    "--guard/--no-guard", default=None, help="Send the agent on when it stops with TODOs left."
)
@click.option(
    "--answers/--no-answers",
    default=None,
    help="Whether hooks may wait for the dashboard's answers and messages. They do unless refused.",
)
@click.option("--user", is_flag=True, help="Wire it once, for all of your repositories.")
@click.option("--diff", is_flag=True, help="Show each changed line too.")
@click.option("--dry-run", is_flag=True, help="Show the changes with their diff, and make none.")
@click.option("--remove", is_flag=True, help="Take out what set-up added.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def setup(
    call: Call,
    name: str,
    guard: bool | None,
    answers: bool | None,
    user: bool,
    diff: bool,
    dry_run: bool,
    remove: bool,
    yes: bool,
) -> None:
    """Wire an agent to this project: hooks, its TODO tool, the MCP server and instructions."""
    agent = catalog.load(name)
    if answers and not agent.waiting_hooks([]):
        raise invalid(f"{name} is answered without --answers.", "Leave that option out.")
    if user:
        if guard is not None:
            raise click.UsageError("The stop guard is a project's setting, so it takes no --user.")
        with catalog.blaming(name):
            changes = wiring.plan_for_user(agent, remove=remove, answers=answers)
        _confirm(
            call,
            changes,
            [_summary(c._replace(name=str(c.path))) for c in changes],
            diff or dry_run,
            dry_run or yes,
        )
        if not dry_run:
            wiring.apply_for_user(agent, changes, remove=remove)
        more = "`oa --all` then shows its sessions in every repository."
        _report(call, agent, changes, _SetupResult(bool(changes), None, dry_run, remove, [], more))
        return
    store = Store(Project(call.project.root), call.actor)
    root = call.project.root_in_worktree(call.start)
    with catalog.blaming(name):
        changes = wiring.plan(call.project, root, agent, remove=remove, answers=answers)
    was_guarded = name in store.reader.config().stop_guard
    if remove:
        guard = False
    elif guard is None:
        guard = was_guarded
    steps = [_summary(change) for change in changes]
    if not remove and not call.project.tasks.exists():
        steps.append(f"create {os.path.relpath(call.project.folder, root)}/: the board")
    if guard != was_guarded:
        steps.append(f"turn the stop guard {'on' if guard else 'off'} for {name}")
    _confirm(call, changes, steps, diff or dry_run, dry_run or yes)
    if not dry_run:
        if not remove:
            project.init(call.project, call.actor)
        wiring.apply(call.project, changes)
        if guard != was_guarded:
            store.apply(config.set_guard, name, on=guard)
    warnings = [] if remove or dry_run else _warnings(call, root, agent)
    more = "Commit these files, so that other clones have them."
    if not changes or not checkouts.checkout_of(root):
        more = ""
    _report(call, agent, changes, _SetupResult(bool(steps), guard, dry_run, remove, warnings, more))


class _SetupResult(NamedTuple):
    has_steps: bool
    guard: bool | None
    is_dry_run: bool
    is_removal: bool
    warnings: list[str]
    advice: str


def _confirm(
    call: Call, changes: list[wiring.FileChange], steps: list[str], with_diff: bool, is_agreed: bool
) -> None:
    if steps and not call.json:
        if changes and with_diff:
            output.text("\n".join(change.diff for change in changes) + "\n")
        output.text("\n".join(steps) + "\n")
        if not is_agreed and os.isatty(0) and os.isatty(1):
            click.confirm("Make these changes?", default=True, abort=True)


def _report(
    call: Call, agent: Agent, changes: list[wiring.FileChange], outcome: _SetupResult
) -> None:
    if outcome.is_dry_run:
        said = ["Dry run: nothing was changed."]
    elif not outcome.has_steps:
        said = ["Nothing to change."]
    elif outcome.is_removal:
        said = ["Removed."]
    else:
        said = [f"Done. {agent.after_setup}", outcome.advice]
    result = {
        "agent": agent.name,
        "changes": [{"path": str(change.path), "diff": change.diff} for change in changes],
        "guard": outcome.guard,
        "dryRun": outcome.is_dry_run,
        "note": None if outcome.is_removal else agent.after_setup,
        "warnings": outcome.warnings,
    }
    said += [f"Note: {warning}." for warning in outcome.warnings]
    call.reply(result, "\n".join(filter(None, said)))


def _summary(change: wiring.FileChange) -> str:
    if change.purposes:
        verb = "edit" if change.path.exists() else "create"
        return f"{verb} {change.name}: {', '.join(change.purposes)}"
    if change.after:
        return f"edit {change.name}: take out what oa added"
    return f"delete {change.name}"


def _warnings(call: Call, root: Path, agent: Agent) -> list[str]:
    """Returns what set-up cannot put right itself."""
    found = diagnosis.unreadable_settings(root, agent)
    # Elsewhere the closing words cover an agent's own obstacles, such as trust.
    if root != call.project.root:
        found += agent.obstacles(root)
    return found + diagnosis.notes(call.project, root, agent)


@command("hook", "oa hook claude < payload.json")
@click.argument("words", nargs=-1, metavar="|".join(catalog.built_in()))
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
    of_agents = catalog.ask_each(lambda agent: agent.folder_variables).values()
    variables = [variable for each in of_agents for variable in each]
    done, pane = HOST.toggle_side_pane(call.start.resolve(), width, name, variables)
    call.reply({"action": done, "pane": pane}, f"{done.title()} the side pane.")
