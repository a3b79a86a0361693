"""The type of an argument that names a coding agent."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import click

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent


class AgentChoice(click.Choice[str]):
    """A choice of the agents that fit. It lists them only to show them, since that is slow."""

    def __init__(self, fits: Callable[[Agent], bool] = lambda agent: True) -> None:
        self._fits = fits
        self.case_sensitive = True

    @cached_property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        return tuple(name for name, fits in catalog.ask_each(self._fits).items() if fits)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if catalog.is_known(value) and self._fits(catalog.load(value)):
            return str(value)
        return super().convert(value, param, ctx)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str | None:
        if isinstance(param, click.Argument):
            return "|".join(self.choices)
        return super().get_metavar(param, ctx)
