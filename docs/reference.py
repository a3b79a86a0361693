"""Writes docs/reference.md from the commands, the models and the MCP tool. `make docs` runs it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import click

from oa_tui.cli.declare import shared_options
from oa_tui.cli.index import SECTIONS
from oa_tui.cli.root import oa
from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.store.commands.config import effective
from oa_tui.core.work.manifests.model import Limits

PAGE = Path(__file__).with_name("reference.md")

_NEEDS = {
    "waiting": "An agent asks a question, or for permission",
    "stalled": "The stop guard gave up on an agent",
    "failed": "An agent's turn ended in an error",
    "silent_launch": "A dispatched agent has not reported after 30 s",
    "left_open": "One stopped 30 s ago, and has not closed its task",
    "review": "Finished work waits",
    "worker_failed": "A worker failed on a task",
    "launch_failed": "A dispatched agent ended before it began",
    "proposal": "A worker waits for a decision",
    "blocked": "An agent marked its task blocked, and stopped",
    "stale_claim": "A claim is [stale](rules.md#stale-claims)",
    "open_steps": "A task was closed with [steps](rules.md#steps) open",
    "board_behind": "The task file [went back](git.md#when-the-file-goes-back)",
    "board_replaced": "Another board took this one's place",
    "settings_went_back": "Git took back a setting that oa wrote",
    "local_state_lost": "`local/` was deleted",
    "safe_copy_damaged": "The safe copy fails a checksum",
    "conflict_markers": "Git left a conflict in the task file",
    "duplicate_id": "One task is on several lines",
    "id_collision": "Two tasks have one id",
    "cycle": "Tasks wait on each other",
    "missing_dependency": "A dependency does not exist",
    "closed_container": "A closed container has an unfinished task",
    "single_in_progress": "A holder has too many tasks in progress",
    "todos_in_progress": "A list has several items in progress",
    "unagreed_link": "A [link](trust.md#links) lacks your consent",
    "unagreed_setting": "`autoApprove` lacks your consent",
    "local_link": "There is a link in `local/`",
    "local_tracked": "Git tracks `local/`",
    "unreadable_file": "A file cannot be read",
    "unreadable_line": "A task's line cannot be read",
    "unreadable_todos": "A TODO list cannot be read",
    "unreadable_proposal": "A proposal cannot be read",
    "bad_setting": "Your settings have a mistake",
}

_LIMITS = {
    "max_file_size_mb": "Each changed file that git does not ignore",
    "max_files_per_task": "Such files, counted against `defaultBranch` before the commit",
    "max_execution_time_minutes": "Each call of the worker, and each set-up or test command",
    "sandbox": "Turns [the sandbox](workers.md#the-sandbox) on",
    "network": "Lets the sandbox use your network",
    "max_memory_mb": "Each call or test command, in the sandbox only",
    "max_cpu_minutes": "The same",
    "max_processes": "The same. Threads count too",
    "max_written_file_mb": "Any file written in the sandbox, ignored or not",
}


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join(lines)


def _commands() -> Iterator[tuple[str, click.Command]]:
    """Yields each command with its full name, in the order of `oa --help`."""
    context = click.Context(oa)
    for section in SECTIONS.values():
        for name in section:
            command = oa.get_command(context, name)
            if isinstance(command, click.Group):
                for word, subcommand in command.commands.items():
                    yield f"{name} {word}", subcommand
            elif command:
                yield name, command


def _flags(command: click.Command) -> list[str]:
    """Returns a command's own options, each by its first name."""
    common = {"--id", *(option.opts[0] for option in shared_options())}
    options = [param for param in command.params if isinstance(param, click.Option)]
    flags = [flag for option in options for flag in (option.opts[0], *option.secondary_opts)]
    return [flag for flag in flags if flag not in common]


def _command_rows() -> Iterator[Sequence[str]]:
    filters = " ".join(f"`{flag}`" for flag in _flags(dict(_commands())["ready"]))
    for name, command in _commands():
        flags = " ".join(f"`{flag}`" for flag in _flags(command))
        if name != "ready":
            flags = flags.replace(filters, "FILTERS")
        pieces = command.collect_usage_pieces(click.Context(command))
        usage = " ".join([name, *pieces[1:]]).replace("|", "\\|")
        yield f"`{usage}`", " ".join((command.help or "").split("\n\n")[0].split()), flags


def _need_rows() -> Iterator[Sequence[str]]:
    others = {"go to its pane": "o", "review it": "enter", "read it": "enter", "dismiss": "r"}
    for name, kind in KINDS.items():
        key = others.get(kind.offer, "a")
        keys = f"`{key}`: {kind.offer}" + (f"; `r`: {kind.dismissal}" if kind.dismissal else "")
        yield f"`{name}`", _NEEDS[name], keys, "yes" if kind.weight == "fault" else ""


def _setting_rows() -> Iterator[Sequence[str]]:
    defaults = effective(ProjectConfig())
    for field in ProjectConfig.model_fields.values():
        yield f"`{field.alias}`", f"`{json.dumps(defaults[field.alias])}`", field.description


def _limit_rows() -> Iterator[Sequence[str]]:
    for name, field in Limits.model_fields.items():
        yield f"`{name}`", json.dumps(field.default), _LIMITS[name]


def page() -> str:
    tool = (files("oa_tui.mcp") / "description.txt").read_text(encoding="utf-8")
    return f"""\
# Reference

<!-- Made by `make docs`. -->

## Commands

`oa COMMAND --help` explains each option. [Command line](cli.md) has the options that all share, and
what they print as JSON. FILTERS stands for the options of `ready`.

{_table(("Command", "Does", "Options"), _command_rows())}

## Needs

These are the kinds of thing that [need you](dashboard.md#needs-you).

{_table(("`kind`", "Means", "In the dashboard", "Fails `oa doctor`"), _need_rows())}

## project.json

Set these with `oa config:set`, where plain text for `testCommands` and its like is one command.
`oa init` takes `defaultBranch` from the repository. Those that grant power count
[as you last agreed](trust.md#consent). Other tools' keys are kept.

{_table(("Key", "Default", "Meaning"), _setting_rows())}

## Worker limits

These go under `limits` in a [manifest](workers.md#manifests).

{_table(("Limit", "Default", "Applies to"), _limit_rows())}

## MCP methods

This is the description of [the `execute` tool](mcp.md), as an agent reads it.

```text
{tool.strip()}
```
"""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
