"""Declares `--since`, which several commands take."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import click

from oa_tui.core.base import clock

Function = Callable[..., Any]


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
