"""Declares `oa allowed`."""

import click

from oa_tui.cli import tables
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.answering import rules
from oa_tui.core.base.errors import invalid
from oa_tui.core.store import person

_NONE = "Nothing is always allowed. In the dashboard, A on a request makes a rule."


@command("allowed", "oa allowed", "oa allowed --remove 5e0c91d2")
@click.option("--remove", "rule_id", metavar="RULE", help="Drop the rule with this id.")
def allowed(call: Call, rule_id: str | None) -> None:
    """List what agents are always allowed. Only the dashboard adds a rule."""
    if rule_id is not None:
        person.require(call.reader, call.actor, "drop a rule")
        rules.remove(call.project, rule_id)
        call.reply({"removed": rule_id}, f"Dropped the rule {rule_id}.")
        return
    found = rules.in_force(call.project, call.board())
    listed = [rule.to_listing() for rule in found.rules]
    rows = [(rule.id, rule.task or "project", rule.words) for rule in found.rules]

    def show() -> None:
        tables.table(("RULE", "FOR", "ALLOWS"), rows, wraps="ALLOWS", empty=_NONE)

    if not found.damaged:
        call.reply(listed, show)
        return
    if rows and not call.json:
        show()
    errors = found.damaged.values()
    raise invalid(
        "\n".join(error.reason for error in errors),
        " ".join(error.remediation for error in errors),
        check="rule",
        rules=listed,
    )
