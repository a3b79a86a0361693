"""Asks the person before a project's commands run, or its settings grant anything."""

import os
from collections.abc import Callable
from typing import TypeVar

import click

from oa_tui.cli import output
from oa_tui.cli.call import Call
from oa_tui.core.base.errors import OaError
from oa_tui.core.work import powers, trust

T = TypeVar("T")

yes_option = click.option(
    "--yes", "-y", is_flag=True, help="Agree to the repository's commands without being asked."
)


def with_consent(call: Call, yes: bool, job: Callable[[], T]) -> T:
    """Runs a job. Whenever it needs consent and the person gives that, runs it again."""
    while True:
        try:
            return job()
        except OaError as error:
            changes = trust.asked_in(error)
            is_agreed = yes and all(map(powers.is_about_commands, changes))
            if not changes or not (is_agreed or os.isatty(0)):
                trust.note_printed(call.store, changes)
                raise
            if is_agreed:
                trust.agree_ahead(call.store, changes)
                output.tell(f"Agreed, by --yes:\n{powers.describe(changes)}")
                continue
            output.tell(error.reason)
            if not click.confirm("Agree?", err=True):
                remedy = "`oa trust --no` has oa go on with what you agreed to before."
                raise OaError(error.error, "Nothing was run.", remedy, check=error.check) from None
            trust.agree(call.store, changes)
