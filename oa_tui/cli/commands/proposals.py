"""Declares the commands that propose and decide."""

from functools import partial

import click

from oa_tui.cli import tables
from oa_tui.cli.arguments import json_input, read_object
from oa_tui.cli.call import Call
from oa_tui.cli.consent import with_consent, yes_option
from oa_tui.cli.declare import command
from oa_tui.core.base.actor import login_name
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.files import jsontext
from oa_tui.core.store import person
from oa_tui.core.store.store import Store
from oa_tui.core.workers.proposals import decisions, inbox, integrating, seals, submitting
from oa_tui.core.workers.proposals.model import Proposal, WorkPlan

_wait = click.option("--wait", is_flag=True, help="Return only once a person has decided.")
_timeout = click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=3600,
    metavar="SECONDS",
    help="How long to wait; by default an hour.",
)


def _reply(
    call: Call, proposal: Proposal, wait_seconds: float | None = None, *, whole: bool = False
) -> None:
    """Prints a proposal, after waiting up to `wait_seconds` seconds for a decision on it."""
    if wait_seconds is not None:
        proposal = inbox.wait(call.store, proposal.id, wait_seconds)
    data = inbox.shown(call.store, proposal)
    if wait_seconds is not None and data["status"] == "pending":
        reason = f"No one decided {proposal.id} within {wait_seconds:g} s."
        raise OaError(
            "timeout", reason, f"Wait on with `oa proposals {proposal.id} --wait`.", id=proposal.id
        )
    lines = [f"{proposal.id}: {proposal.gist} for {proposal.task_id} is {data['status']}"]
    if line := proposal.summary_line:
        lines.append(line)
    if data.get("feedback"):
        lines.append(data["feedback"])
    if whole:
        if person.agent_behind(call.reader, call.actor) is None:
            seals.note_shown(call.project, proposal)
        if not proposal.measured and proposal.capability in ("execute", "merge", "propose_move"):
            lines.append("oa did not measure this: its tests and diff are the proposer's word.")
        findings = {"findings": proposal.findings.to_json()} if proposal.findings else {}
        lines.append(jsontext.pretty(proposal.result | findings).decode())
        if data["status"] == "pending" and integrating.is_a_runners_work(proposal):
            lines.append(f"`oa approve {proposal.id} --merge` merges it and closes the task.")
    call.reply(data, "\n".join(lines))


@command(
    "propose",
    """echo '{"capability": "propose_move", "task_id": "91f147", "to_stage": "closed"}' \\""",
    "  | oa propose --json-input --as my-worker --wait",
)
@click.option("--json-input", is_flag=True, expose_value=False, help="The same as --json.")
@_wait
@_timeout
def propose(call: Call, wait: bool, timeout: float) -> None:
    """Propose the plan, result or move on stdin, for a person to decide."""
    _reply(call, submitting.submit(call.store, read_object()), timeout if wait else None)


@command("proposals", "oa proposals", "oa proposals p-5c1e09aa --wait --json")
@click.argument("proposal_id", required=False, metavar="[ID]")
@click.option("--all", "decided", is_flag=True, help="Decided ones too.")
@_wait
@_timeout
def listing(call: Call, proposal_id: str | None, decided: bool, wait: bool, timeout: float) -> None:
    """List the proposals that wait for a person, or show one."""
    if proposal_id:
        _reply(
            call, inbox.find(call.store.reader, proposal_id), timeout if wait else None, whole=True
        )
        return
    if wait:
        raise click.UsageError("Name the proposal to wait for.")
    found = inbox.listing(call.store, decided=decided)
    data = [inbox.shown(call.store, proposal) for proposal in found]
    rows = (
        (p.id, shown["status"], p.worker, p.task_id, _asks_for(p))
        for p, shown in zip(found, data, strict=True)
    )
    columns = ("ID", "STATUS", "WORKER", "TASK", "ASKS FOR")
    call.reply(data, lambda: tables.table(columns, rows, wraps="ASKS FOR", empty="No proposals."))


def _asks_for(proposal: Proposal) -> str:
    line = proposal.summary_line
    return f"{proposal.gist}: {line}" if line else proposal.gist


def _decider(call: Call) -> Store:
    return call.store.acting_as(call.actor._replace(name=call.actor.name or login_name()))


@command(
    "approve",
    "oa approve p-5c1e09aa",
    "oa approve p-77b0c2d1 --merge",
    """echo '{"steps": ["…"]}' | oa approve p-5c1e09aa --json-input""",
)
@click.argument("proposal_id", metavar="ID")
@json_input
@click.option("--merge", is_flag=True, help="For finished work: also merge it and close the task.")
@click.option("--unseen", is_flag=True, help="Also merge what a review cannot draw.")
@yes_option
def approve(
    call: Call, proposal_id: str, json_input: bool, merge: bool, unseen: bool, yes: bool
) -> None:
    """Approve a proposal and apply it. With --json-input, stdin replaces a plan's fields."""
    edited = None
    if json_input:
        proposal = inbox.find(call.store.reader, proposal_id)
        if proposal.capability != "plan":
            raise invalid("Only a plan can be edited.", "Reject it with feedback instead.")
        edited = submitting.parse_result("plan", proposal.result | read_object())
    assert edited is None or isinstance(edited, WorkPlan)
    approval = partial(
        decisions.approve, _decider(call), proposal_id, edited, land=merge, unseen=unseen
    )
    _reply(call, with_consent(call, yes, approval))


@command("reject", 'oa reject p-5c1e09aa --reason "Add a test for the empty cart"')
@click.argument("proposal_id", metavar="ID")
@click.option("--reason", default="", help="Feedback, which the worker reads.")
def reject(call: Call, proposal_id: str, reason: str) -> None:
    """Reject a proposal."""
    _reply(call, decisions.reject(_decider(call), proposal_id, reason))
