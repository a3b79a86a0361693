"""Declares the arguments that several commands take: ids, filters, times, and JSON on stdin."""

import math
import os
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any, BinaryIO

import click

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError, invalid, io_errors, over_limit
from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.files.jsontext import MAX_INPUT
from oa_tui.core.base.text import split_list

Function = Callable[..., Any]


def stack(*decorators: Callable[[Function], Function]) -> Callable[[Function], Function]:
    """Combines several decorators into one."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def complete_id(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from oa_tui.core.base.text import one_line
    from oa_tui.core.project.paths import locate
    from oa_tui.core.store.reader import Reader

    try:
        tasks = Reader(locate(Path(os.environ.get("OA_DIR") or "."))).tasks().tasks
    except OaError:
        return []
    found = sorted((tasks[key] for key in tasks if key.startswith(typed)), key=lambda t: t.closed)
    return [CompletionItem(one_line(task.id), help=one_line(task.title)) for task in found[:200]]


def task_ids(*, many: bool = False, required: bool = True) -> Callable[[Function], Function]:
    """Accepts `ID` or `--id ID`, and passes the list `ids` or the single `task_id`."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def merged(*args: Any, named: Sequence[str], flagged: Sequence[str], **kwargs: Any) -> Any:
            ids = [*named, *flagged]
            if required and not ids:
                raise click.UsageError("Name a task: ID or --id ID.")
            if many:
                return function(*args, **kwargs, ids=ids)
            if len(ids) > 1:
                raise click.UsageError("Name one task.")
            return function(*args, **kwargs, task_id=ids[0] if ids else None)

        if many:
            shown = "ID..."
        elif required:
            shown = "ID"
        else:
            shown = "[ID]"
        return stack(
            click.argument("named", nargs=-1, metavar=shown, shell_complete=complete_id),
            click.option(
                "--id",
                "flagged",
                multiple=True,
                metavar="ID",
                shell_complete=complete_id,
                help="The task, or a unique part of its id.",
            ),
        )(merged)

    return decorate


def either(positional: str | None, flagged: str | None, name: str) -> str:
    """Returns a value that may come bare or after a flag, and refuses both or neither."""
    if positional is not None and flagged is None:
        return positional
    if flagged is not None and positional is None:
        return flagged
    raise click.UsageError(f"Give {name.upper()} or --{name}, once.")


def listed(values: Sequence[str]) -> list[str]:
    """Returns the values of a repeatable option, each of which may also hold commas."""
    return split_list(",".join(values))


def _priority(_context: click.Context, _parameter: click.Parameter, text: str | None) -> Any:
    from oa_tui.core.tasks.inputs import check_fields

    return None if text is None else check_fields({"priority": text})["priority"]


def filters(function: Function) -> Function:
    """Adds the filter options, and passes them as one `wanted`."""

    @wraps(function)
    def merged(*args: Any, **kwargs: Any) -> Any:
        from oa_tui.core.tasks.queries.selection import Filter

        lists: dict[str, Any] = {
            name: listed(kwargs.pop(name)) for name in ("status", "type", "labels")
        }
        names = ("priority", "priority_max", "assignee", "unassigned", "limit")
        wanted = Filter(**lists, **{name: kwargs.pop(name) for name in names})
        return function(*args, wanted=wanted, **kwargs)

    return stack(
        click.option("--status", multiple=True, metavar="A,B", help="With one of these statuses."),
        click.option("--type", multiple=True, metavar="A,B", help="Of one of these types."),
        click.option(
            "--labels", "--label", multiple=True, metavar="A,B", help="With one of these labels."
        ),
        click.option("--priority", metavar="0-4", callback=_priority, help="Of this priority."),
        click.option(
            "--priority-max", metavar="0-4", callback=_priority, help="At least this urgent."
        ),
        click.option("--assignee", metavar="NAME", help="Assigned to this name."),
        click.option("--unassigned", is_flag=True, help="Assigned to no one."),
        click.option(
            "--limit", type=click.IntRange(0, 10**9), metavar="N", help="At most so many."
        ),
    )(merged)


class Days(click.FloatRange):
    name = "days"

    def __init__(self) -> None:
        super().__init__(0, 100_000)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        days = super().convert(value, param, ctx)
        if math.isnan(days):
            self.fail("nan is not a number of days.", param, ctx)
        return days


dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Say what would happen, and change nothing."
)
json_input = click.option(
    "--json-input", is_flag=True, help="Read a JSON object from stdin; implies --json."
)


def read_pipe(path: str) -> bytes:
    """Reads a pipe such as `<(bd export)`, or stdin for `-`."""
    if path == "-":
        data = _stdin().read(disk.MAX_FILE + 1)
    else:
        with io_errors("read", Path(path)), open(path, "rb") as pipe:
            data = pipe.read(disk.MAX_FILE + 1)
    if len(data) > disk.MAX_FILE:
        raise disk.too_large(Path("The input"), len(data))
    return data


def _stdin() -> BinaryIO:
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError("This reads its input from stdin; pipe it in.")
    return sys.stdin.buffer


def read_json() -> Any:
    """Reads one request from stdin. Whatever lies past the limit is never read."""
    data = _stdin().read(MAX_INPUT + 1)
    if len(data) > MAX_INPUT:
        raise over_limit(
            f"The input is over the limit of {MAX_INPUT >> 20} MB.",
            "Send less: keep long text in a file, and name the file. `oa import` takes a board.",
            "input_bytes",
            MAX_INPUT,
            len(data),
        )
    try:
        return jsontext.loads_readable(data)
    except ValueError as error:
        raise invalid(
            f"The input: {error}.", "Send one JSON value on stdin.", check="json"
        ) from None


def read_object() -> dict[str, Any]:
    value = read_json()
    if not isinstance(value, dict):
        raise invalid("The input is not a JSON object.", 'Send one such as {"title": "…"}.')
    return value


def since_option(meaning: str, default: str | None = None) -> Callable[[Function], Function]:
    return click.option(
        "--since",
        metavar="WHEN",
        default=default,
        show_default=True,
        callback=_moment,
        help=f"{meaning} For example 2h, 3d, yesterday or 2026-03-01.",
    )


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
    try:
        return None if text is None else clock.since(text, clock.now())
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
