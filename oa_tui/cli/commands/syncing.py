"""Declares `oa sync`."""

import click

from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.base import clock
from oa_tui.core.base.text import count


@command("sync", "oa sync --enable --machine laptop", "oa sync", "oa sync --status")
@click.argument("remote", required=False)
@click.option("--enable", is_flag=True, help="Sync this clone with REMOTE, by default origin.")
@click.option("--machine", metavar="NAME", help="With --enable: the name on this clone's claims.")
@click.option("--disable", is_flag=True, help="Stop syncing this clone.")
@click.option("--status", "only_show", is_flag=True, help="Say when it last synced.")
def sync(
    call: Call,
    remote: str | None,
    enable: bool,
    machine: str | None,
    disable: bool,
    only_show: bool,
) -> None:
    """Share the board with other machines, through a git remote."""
    from oa_tui.core.store.sync import rounds, settings, status

    if enable + disable + only_show > 1:
        raise click.UsageError("Give only one of --enable, --disable and --status.")
    if not enable and (remote is not None or machine is not None):
        raise click.UsageError("A remote and --machine go with --enable.")
    store, outcome = call.store, rounds.RoundResult([], sent=False)
    if enable:
        outcome = rounds.enable(store, remote, machine)
    elif disable:
        settings.turn_off(store.project)
    elif not only_show:
        outcome = rounds.run(store)
    if (now := status.read(store.project)) is None:
        call.reply({"enabled": False}, "Sync is off in this clone.")
        return
    if only_show:
        when = clock.ago(now.synced_at, clock.now()) or "never"
        said = f"Last synced with {now.remote} as {now.machine}: {when}."
        if now.error:
            said += f"\nThe latest try failed. {now.error}"
    else:
        said = f"Synced with {now.remote} as {now.machine}: "
        said += f"{count(len(outcome.received), 'task')} changed here, and "
        said += "this clone's edits were sent." if outcome.sent else "there was nothing to send."
    call.reply({"enabled": True, **now.to_json(), **outcome._asdict()}, said)
