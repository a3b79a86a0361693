"""Declares the `oa` command, which finds and runs a subcommand."""

from importlib import import_module

import click

from oa_tui.cli import outcome
from oa_tui.cli.call import Call, FrontEnds
from oa_tui.cli.declare import Group, shared_options
from oa_tui.cli.index import ALIASES, FURTHER, GUESSES, LEADING, SECTIONS
from oa_tui.core.base.errors import invalid

_PLACES = {name: place for section in SECTIONS.values() for name, place in section.items()}


class Root(Group):
    """Imports only the module of the command that was asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_PLACES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        place = _PLACES.get(ALIASES.get(cmd_name, cmd_name))
        if place is None:
            if not ctx.resilient_parsing:
                import difflib

                message = f"No such command {cmd_name!r}."
                if cmd_name in GUESSES:
                    message += f" Try `{GUESSES[cmd_name]}`."
                elif near := difflib.get_close_matches(cmd_name, _PLACES, 1):
                    message += f" Did you mean {near[0]!r}?"
                ctx.fail(message)
            return None
        module, _, name = place.partition(":")
        found: click.Command = getattr(import_module(f"oa_tui.cli.commands.{module}"), name)
        return found

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in LEADING.items():
            found = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl([(name, c.get_short_help_str(100)) for name, c in found if c])
        with formatter.section("More, each with its own --help"):
            formatter.write_dl([(title, ", ".join(names)) for title, names in FURTHER.items()])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Puts the commands before the options, which few people need."""
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)


@click.group(
    "oa",
    cls=Root,
    invoke_without_command=True,
    params=shared_options(),
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="For a bug report, run it with OA_DEBUG=1, and see ~/.local/state/oa/debug.log.",
)
@click.version_option(package_name="oa-tui", message="oa %(version)s")
@click.option(
    "--read-only", is_flag=True, help="Open the dashboard as a monitor that edits nothing."
)
@click.option("--all", "for_all", is_flag=True, help="Open the dashboard on every project.")
@click.pass_context
def oa(context: click.Context, read_only: bool, for_all: bool) -> None:
    """A live task board and TODO sidebar for the pane beside your coding agents.

    With no command, opens the dashboard, where you hand out work, answer, review and merge.
    """
    if context.invoked_subcommand is None:
        call: Call = context.obj
        dashboard = call.front_ends.dashboard
        context.exit(dashboard(call.project, call.person, read_only=read_only, for_all=for_all))
    if read_only:
        context.fail("--read-only is for the dashboard, and takes no command.")
    if for_all:
        context.fail("Put --all after the command: needs, sessions, status or report.")


def run(arguments: list[str], front_ends: FrontEnds) -> int:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    call = Call(front_ends, json="--json" in options or "--json-input" in options)

    def parse_and_run() -> int:
        try:
            status = oa.main(arguments, "oa", standalone_mode=False, obj=call)
        except click.UsageError as error:
            path = error.ctx.command_path if error.ctx else "oa"
            raise invalid(error.format_message(), f"See `{path} --help`.", check="usage") from None
        except click.Abort:
            return 130
        return status if isinstance(status, int) else 0

    return outcome.status_of(call, parse_and_run)
