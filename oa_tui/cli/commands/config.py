"""Declares the commands that read and change the settings in project.json."""

from contextlib import suppress
from typing import Any

import click

from oa_tui.cli import tables
from oa_tui.cli.arguments import either
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import jsontext
from oa_tui.core.project.agreements import COMMAND_LISTS
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.store.commands import config

_key = click.option(
    "--key", "flagged", metavar="KEY", help="The setting; dots reach into sections."
)


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.compact(value)


@command("config:list", "oa config:list")
def list_settings(call: Call) -> None:
    """List the settings, with their defaults."""
    settings = config.effective(call.store.reader.written_config())
    call.reply(
        settings, lambda: tables.pairs({k: _plain(v) for k, v in settings.items()}, "SETTING")
    )


@command("config:get", "oa config:get defaultBranch")
@click.argument("key", required=False, metavar="KEY")
@_key
def get(call: Call, key: str | None, flagged: str | None) -> None:
    """Print one setting."""
    value = config.get(call.store.reader.written_config(), either(key, flagged, "key"))
    call.reply(value, _plain(value))


@command(
    "config:set",
    "oa config:set staleMinutes 60",
    "oa config:set testCommands 'make test'",
    'oa config:set testCommands \'["make lint", "make test"]\'',
)
@click.argument("words", nargs=-1, metavar="KEY VALUE")
@_key
@click.option("--value", help="JSON, or else plain text.")
def set_setting(call: Call, words: tuple[str, ...], flagged: str | None, value: str | None) -> None:
    """Change one setting."""
    given = list(words)
    if flagged:
        given.insert(0, flagged)
    if value is not None:
        given.append(value)
    if len(given) != 2:
        raise click.UsageError("Give one KEY and one VALUE.")
    key, text = given
    parsed: Any = text
    default = config.effective(ProjectConfig()).get(key, 0)
    if not isinstance(default, str) and (default is not None or text == "null"):
        with suppress(ValueError):
            parsed = jsontext.loads(text.encode(errors="replace"))
    # For a list of commands, plain text is a list of one.
    if key in COMMAND_LISTS and parsed is not None and text.strip()[:1] not in ("", "[", "{"):
        parsed = [parsed if isinstance(parsed, str) else text]
    call.store.apply(config.set_value, key, parsed)
    saved = parsed
    with suppress(OaError):  # A null reads as absent.
        saved = config.get(call.store.reader.written_config(), key)
    call.reply({"key": key, "value": saved}, f"{key} = {_plain(saved)}")
