"""Writes docs/reference.md from the commands, the models and the MCP tool. `make docs` runs it."""

import json
import textwrap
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
    "pull_objections": "A pull request has a failed check, a conflict or a comment",
    "pull_ready": "A pull request can be merged",
    "pull_behind": "A pull request's branch has to be updated",
    "pull_ended": "A pull request has ended, and its task could not close",
    "worker_failed": "A worker failed on a task",
    "launch_failed": "A dispatched agent ended before it began",
    "handed_back": "A dispatched agent released its task",
    "proposal": "A worker waits for a decision",
    "blocked": "An agent marked its task blocked, and stopped",
    "stale_claim": "A claim is [stale](rules.md#stale-claims)",
    "open_steps": "A task was closed with [steps](rules.md#steps) open",
    "board_replaced": "Another board took this one's place",
    "settings_went_back": "Git took back a setting that oa wrote",
    "local_state_lost": "`local/` was deleted",
    "unagreed_setting": "`autoApprove` lacks your consent",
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
    commands = dict(_commands())
    for name, command in commands.items():
        flags = " ".join(_flags(command))
        for word, owner in {"FILTERS": "ready", "FIELDS": "create"}.items():
            if name != owner:
                shared = [flag for flag in _flags(commands[owner]) if flag != "--offline"]
                flags = flags.replace(" ".join(shared), word)
        pieces = command.collect_usage_pieces(click.Context(command))
        usage = " ".join([name, *pieces[1:]]).replace("|", "\\|")
        summary = command.get_short_help_str(limit=200)
        yield f"`{usage}`", f"{summary} `{flags}`" if flags else summary


def _need_rows() -> Iterator[Sequence[str]]:
    for name, kind in KINDS.items():
        if kind.weight != "fault":
            yield f"`{name}`", _NEEDS[name]


def _faults() -> str:
    names = ", ".join(f"`{name}`" for name, kind in KINDS.items() if kind.weight == "fault")
    return textwrap.fill(f"The others fail `oa doctor`, which explains each: {names}.", 100)


def _setting_rows() -> Iterator[Sequence[str]]:
    defaults = effective(ProjectConfig())
    for field in ProjectConfig.model_fields.values():
        yield f"`{field.alias}`", f"`{json.dumps(defaults[field.alias])}`", field.description


def _limit_rows() -> Iterator[Sequence[str]]:
    for name, field in Limits.model_fields.items():
        yield f"`{name}`", json.dumps(field.default), _LIMITS[name]


def _mcp_declarations() -> str:
    """Returns the tool's description, less the introduction and the limits, which mcp.md has."""
    tool = (files("oa_tui.mcp") / "description.txt").read_text(encoding="utf-8")
    lines = tool.strip().partition("\n\n")[2].splitlines()
    return "\n".join(line for line in lines if not line.startswith("Limits:"))


def page() -> str:
    return f"""\
# Reference

<!-- Made by `make docs`. -->

## Commands

`oa COMMAND --help` explains each option. [Command line](cli.md) has the options that all share, and
what they print as JSON. FILTERS stands for the options of `ready`, and FIELDS for those of
`create`.

{_table(("Command", "Purpose and options"), _command_rows())}

## Needs

These are the kinds of thing that [need you](dashboard.md#needs-you).

{_table(("`kind`", "Means"), _need_rows())}

{_faults()}

## project.json

Set these with `oa config:set`, where plain text for `testCommands` and its like is one command.
`oa init` takes `defaultBranch` from the repository. Those that grant power count
[as you last agreed](trust.md#consent). Other tools' keys are kept.

{_table(("Key", "Default", "Meaning"), _setting_rows())}

## Worker limits

These go under `limits` in a [manifest](workers.md#manifests).

{_table(("Limit", "Default", "Applies to"), _limit_rows())}

## MCP methods

These are the declarations that [the `execute` tool](mcp.md) gives an agent.

```text
{_mcp_declarations()}
```
"""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
