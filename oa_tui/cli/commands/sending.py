"""Declares `oa send`."""

from functools import partial

import click

from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.answering import waking
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.processes import wait_until
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.store.commands import messages


@command("send", 'oa send 0199a3f2 "Use the staging database" --wait 30')
@click.argument("session_id", metavar="SESSION")
@click.argument("text")
@click.option(
    "--wait",
    type=click.IntRange(0, 86400),
    default=0,
    metavar="SECONDS",
    help="Wait this long for the receipt.",
)
def send(call: Call, session_id: str, text: str, wait: int) -> None:
    """Send a message to an agent: by its next hook, or by waking it if it is idle."""
    store = call.session_store
    sessions = take_snapshot(store.reader).sessions
    session_id = whole_session_id(list(sessions), session_id)
    message = store.apply(messages.send, session_id, text)
    session_id = message["sessionId"]
    woken, note = False, "It is told at its next prompt, tool call or stop."
    if session := take_snapshot(store.reader).sessions.get(session_id):
        try:
            woken = waking.wake(store, session)
        except OaError as error:
            note = f"{error.reason} {note}"
        if session.state == "ended":
            note = "That session has ended. It is told if it is resumed."
    delivered_at = partial(store.dry_run, messages.delivered_at, session_id, message["id"])
    receipt = wait_until(delivered_at, wait, pause=0.1)
    said = "Delivered." if receipt else f"Not delivered yet. {'It is waking.' if woken else note}"
    call.reply(message | {"deliveredAt": receipt, "woken": woken}, said)


def whole_session_id(known: list[str], given: str) -> str:
    """Returns the only id that starts with what was given, else that as it is."""
    fitting = [key for key in known if key.startswith(given)]
    if given in known or len(given) < 4 or not fitting:
        return given
    shortest = min(fitting, key=len)
    # A subagent's id starts with its parent's.
    if all(key == shortest or key.startswith(f"{shortest}.") for key in fitting):
        return shortest
    return given
