"""Declares `oa trust`."""

import os

import click

from oa_tui.cli import output
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.answering import rules
from oa_tui.core.base.errors import OaError
from oa_tui.core.project.agreements import Proposed
from oa_tui.core.store.store import Store
from oa_tui.core.work import powers, trust


@command("trust", "oa trust", "oa trust --yes", "oa trust --no allowPush")
@click.argument("names", nargs=-1, metavar="[SETTING...]")
@click.option("--yes", "-y", is_flag=True, help="Agree to all that waits, or to those named.")
@click.option("--no", is_flag=True, help="Refuse, and go on with what you agreed to before.")
@click.option("--revoke", is_flag=True, help="Take back all that you agreed to in this clone.")
def show_or_answer(call: Call, names: tuple[str, ...], yes: bool, no: bool, revoke: bool) -> None:
    """Show what this clone may run, push and follow, and what waits for your consent."""
    if [yes, no, revoke].count(True) > 1 or (names and not (yes or no)):
        raise click.UsageError("Give --yes or --no, with any names, or --revoke alone.")
    store = call.store
    if revoke:
        trust.revoke(store)
        rules.remove_all(store.project)
    elif no:
        trust.refuse(store, _chosen(store, names))
    elif names:
        trust.agree_ahead(store, _chosen(store, names), by_name=True)
    elif yes:
        # What lies behind a link is read only once the link is agreed to.
        while changes := trust.waiting(store):
            trust.agree_ahead(store, changes)
    elif os.isatty(0) and not call.json:
        _ask_about_each(store)
    _show(call)


def _chosen(store: Store, names: tuple[str, ...]) -> list[Proposed]:
    """Returns the changes with these names, even if refused before. With none, all that wait."""
    waiting = trust.waiting(store)
    if not names:
        return waiting
    known = {change.key: change for change in (*_refused(store, waiting), *waiting)}
    if unknown := [name for name in names if name not in known]:
        raise OaError(
            "not_found", f"{unknown[0]!r} neither waits nor was refused.", "See `oa trust`."
        )
    return [known[name] for name in names]


def _refused(store: Store, waiting: list[Proposed]) -> list[Proposed]:
    is_behind_a_link = any(change.key.startswith(powers.LINK) for change in waiting)
    return [] if is_behind_a_link else trust.refused(store)


def _ask_about_each(store: Store) -> None:
    asked: list[Proposed] = []
    while change := next((each for each in trust.waiting(store) if each not in asked), None):
        asked.append(change)
        output.tell(powers.describe([change]))
        if click.confirm("Agree?", err=True):
            trust.agree(store, [change])


def _show(call: Call) -> None:
    waiting = trust.waiting(call.store)
    trust.note_printed(call.store, waiting, is_all=True)
    agreed, refused = trust.agreed(call.project), _refused(call.store, waiting)
    parts = [f"Agreed:\n{powers.describe_agreed(agreed)}" if agreed else "Nothing is agreed here."]
    if refused:
        parts.append(f"Refused, so what it was still counts:\n{powers.describe(refused)}")
        parts.append("`oa trust --yes SETTING` agrees to one after all.")
    if waiting:
        parts.append(f"Waiting:\n{powers.describe(waiting)}")
        refusal = ", and `--no` refuses" if any(map(trust.can_refuse, waiting)) else ""
        parts.append(f"`oa trust --yes` agrees{refusal}.")
    data = {
        "agreed": agreed,
        "waiting": list(map(powers.to_json, waiting)),
        "refused": list(map(powers.to_json, refused)),
    }
    call.reply(data, "\n\n".join(parts))
