"""Declares `oa trust`."""

import os

import click

from oa_tui.cli import output
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.confinement import powers, trust


@command("trust", "oa trust", "oa trust --yes")
@click.option("--yes", "-y", is_flag=True, help="Agree to all that waits.")
@click.option("--no", is_flag=True, help="Refuse it, and go on with what you agreed to before.")
@click.option("--revoke", is_flag=True, help="Take back all that you agreed to in this clone.")
def show_or_answer(call: Call, yes: bool, no: bool, revoke: bool) -> None:
    """Show what this clone may run, push and follow, and what waits for your consent."""
    if [yes, no, revoke].count(True) > 1:
        raise click.UsageError("Give one of --yes, --no and --revoke.")
    store = call.store
    if revoke:
        trust.revoke(store)
    may_ask = os.isatty(0) and not (call.json or yes or no or revoke)
    # What lies behind a link is read, and asked about, once the link is agreed to.
    while (changes := trust.waiting(store)) and (yes or no or may_ask):
        output.tell(powers.describe(changes))
        if no:
            trust.refuse(store, changes)
        if no or not (yes or click.confirm("Agree?", err=True)):
            break
        trust.agree(store, changes)
    agreed, waiting = trust.agreed(call.project), trust.waiting(store)
    parts = [f"Agreed:\n{powers.describe_agreed(agreed)}" if agreed else "Nothing is agreed here."]
    if waiting:
        parts.append(f"Waiting:\n{powers.describe(waiting)}")
        parts.append("`oa trust --yes` agrees, and `oa trust --no` refuses.")
    data = {"agreed": agreed, "waiting": [powers.to_json(change) for change in waiting]}
    call.reply(data, "\n\n".join(parts))
