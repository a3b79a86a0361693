"""Asks the user before a repository's commands run."""

import os
from collections.abc import Callable
from typing import TypeVar

import click

from oa_tui.cli import output
from oa_tui.cli.call import Call
from oa_tui.core.dispatch import scripts
from oa_tui.core.errors import OaError

T = TypeVar("T")

yes_option = click.option(
    "--yes", "-y", is_flag=True, help="Agree to the repository's commands without being asked."
)


def with_consent(call: Call, yes: bool, job: Callable[[], T]) -> T:
    """Runs a job. If it needs consent and the user gives that, runs it again."""
    try:
        return job()
    except OaError as error:
        if error.check != "consent" or not (yes or os.isatty(0)):
            raise
        output.tell(error.reason)
        if not yes and not click.confirm("Run them?", err=True):
            raise OaError("permission_denied", "Nothing was run.", error.remediation) from None
        scripts.consent(call.project, error)
    return job()
