"""Declares commands to click, with the options that all of them share."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import click

_CLAIMING = ("next", "start", "dispatch", "update", "create", "approve")
"""The commands that can claim a task, and so take --offline."""
_JUDGING_FIRST = ("start", "dispatch")
"""These look at the board before they claim, so a synced board that is behind can mislead them."""
_NARROWEST_HELP, _WIDEST_HELP = 30, 100


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    if isinstance(value, str) and context.obj:
        context.obj.given[option.opts[0].removeprefix("--")] = value


def shared_options() -> list[click.Parameter]:
    """Returns the options that work before or after any command."""
    option = partial(click.Option, expose_value=False, callback=_remember)
    return [
        option(["--dir"], metavar="PATH", help="Act as if run in this folder [env: OA_DIR]."),
        option(["--as"], metavar="NAME", help="Who is acting [env: OA_ACTOR]."),
        option(
            ["--session"], metavar="ID", help="The agent session that is acting [env: OA_SESSION]."
        ),
        click.Option(["--json"], is_flag=True, expose_value=False, help="Print one JSON value."),
    ]


class Formatter(click.HelpFormatter):
    """Fits help to a side pane too. By itself, click never wraps at under 50 columns."""

    def __init__(self, **_from_click: int | None) -> None:
        import shutil

        columns = min(shutil.get_terminal_size().columns, _WIDEST_HELP)
        super().__init__(width=max(columns - 2, _NARROWEST_HELP))

    def write_dl(
        self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2
    ) -> None:
        """Gives a long name a line of its own, where it would leave its text too little room."""
        super().write_dl(list(rows), min(col_max, self.width // 3), col_spacing)


class Context(click.Context):
    formatter_class = Formatter


class Group(click.Group):
    context_class = Context


class Command(click.Command):
    context_class = Context

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.name in _CLAIMING:
            text = "On a synced board, claim without asking the remote [env: OA_OFFLINE]."
            self.params.append(click.Option(["--offline"], is_flag=True, help=text))
        self.params += shared_options()

    def invoke(self, ctx: click.Context) -> Any:
        if ctx.params.pop("offline", False):
            ctx.obj.store.offline = True
        if self.name not in _JUDGING_FIRST:
            return super().invoke(ctx)

        return ctx.obj.store.retrying_after_sync(partial(super().invoke, ctx))


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def command(name: str, *shown: str) -> Callable[[Callable[..., Any]], Command]:
    """Declares a command, with examples for its help. Its function takes the `Call` first."""
    declare = click.command(name, cls=Command, epilog=examples(*shown) if shown else None)
    return lambda function: declare(click.pass_obj(function))
