"""Declares the commands that find what is wrong with a project, and repair it."""

from pathlib import Path

import click

from oa_tui.cli import output
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.agents import catalog, diagnosis, hooklog
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count
from oa_tui.core.overview import findings
from oa_tui.core.overview.discovery import Discovery
from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot


def _report(call: Call, problems: list[Problem], more: Json, lines: list[str]) -> int:
    """Print the problems. The status is 1 while there are any."""
    data = {"ok": not problems, "problems": [problem.to_json() for problem in problems]} | more
    lines += [f"{problem}\n  {KINDS[problem.kind].advice}" for problem in problems]
    if problems:
        reason = f"{count(len(problems), 'problem')}, the first in {problems[0]}."
        data |= invalid(reason, KINDS[problems[0].kind].advice, check=problems[0].kind).to_json()
    call.reply(
        data,
        "\n".join([*lines, f"{count(len(problems), 'problem')}." if problems else "No problems."]),
    )
    return int(bool(problems))


@command("validate", "oa validate  # in CI or a pre-commit hook")
def validate(call: Call) -> int:
    """Check that the files are whole and the rules hold. Exits 1 if not."""
    snapshot = take_snapshot(call.reader)
    # A commit hook sees an older copy by design, and must not fail for that.
    for notice in snapshot.notices:
        output.warn(str(notice))
    return _report(call, [p for p in findings.find(snapshot) if p not in snapshot.notices], {}, [])


def _agent_health(call: Call, snapshot: Snapshot, name: str) -> Json:
    try:
        with catalog.blaming(name):
            return _examine(call, snapshot, name)
    except catalog.BrokenAgentError as error:
        cause = f"{error.reason} {error.remediation}".rstrip(".")
        return {"setUp": False, "lastEvent": None, "obstacles": [cause], "notes": []}


def _examine(call: Call, snapshot: Snapshot, name: str) -> Json:
    root, agent = call.project.root_in_worktree(call.start), catalog.load(name)
    obstacles = diagnosis.obstacles(call.project, root, agent)
    if cause := diagnosis.shared_checkout(call.project):
        obstacles.insert(0, cause)
    hooked = [s for s in snapshot.sessions.values() if s.source == name and s.state]
    last = hooked[0].to_json().get("updatedAt", "") if hooked else ""
    notes = diagnosis.notes(call.project, root, agent)
    for fault in hooklog.recent_faults(call.project, name):
        cause = fault.cause.rstrip(".")
        if fault.last_at > last:
            obstacles.append(f"its hook last failed at {fault.last_at}: {cause}")
        else:
            notes.append(f"its hook skipped {count(fault.times, 'event')} this week: {cause}")
    if not obstacles and not any(session.todos for session in hooked):
        obstacles.append(
            "it has not made a list yet" if hooked else "no hook has run yet: start a new session"
        )
    return {
        "setUp": agent.is_wired(root) or agent.is_wired_for_user(),
        "lastEvent": last or None,
        "obstacles": obstacles,
        "notes": notes,
    }


@command("doctor", "oa doctor", "oa doctor --fix")
@click.option("--fix", is_flag=True, help="Repair what is unambiguous, keeping a backup.")
@click.option(
    "--accept-file",
    is_flag=True,
    help="If tasks.jsonl went back on purpose, drop the changes that it lacks, keeping a backup.",
)
def doctor(call: Call, fix: bool, accept_file: bool) -> int:
    """Find damage, broken rules, stale claims, and why an agent's list is not arriving."""
    if fix and accept_file:
        raise click.UsageError("Give --fix or --accept-file, not both.")
    fixed, backup, lines = _mend(call, accept_file) if fix or accept_file else ([], None, [])
    Discovery(call.reader).poll()
    snapshot = take_snapshot(call.reader)
    more: Json = {"fixed": fixed, "backup": backup and str(backup)}
    more["agents"] = {name: _agent_health(call, snapshot, name) for name in catalog.names()}
    for name, health in more["agents"].items():
        lines.append(f"{name}: {'; '.join(health['obstacles']) or 'set up, and its lists arrive'}.")
        lines += [f"  Note: {note}." for note in health["notes"]]
    lines += snapshot.found.notices
    lines += _merge_driver_notes(call)
    stale = findings.stale_claims(snapshot)
    lines += [f"Stale claim: {claim.message}.\n  {KINDS[claim.kind].advice}" for claim in stale]
    notices = [notice for notice in snapshot.notices if KINDS[notice.kind].weight != "fault"]
    lines += [f"Notice: {notice}.\n  {KINDS[notice.kind].advice}" for notice in notices]
    more["warnings"] = [warning.to_json() for warning in (*stale, *notices)]
    return _report(call, [p for p in findings.find(snapshot) if p not in notices], more, lines)


def _merge_driver_notes(call: Call) -> list[str]:
    if not (call.project.folder / ".gitattributes").is_file():  # Most need no git code loaded.
        return []
    from oa_tui.core.storage.exchange import driver

    if driver.is_missing(call.project):
        return ["Note: this clone merges the board as plain text: run `oa init --merge-driver`."]
    return []


def _mend(call: Call, accept_file: bool) -> tuple[list[str], Path | None, list[str]]:
    """Repairs the file or accepts it. Returns what was done, the backup, and the lines to say."""
    from oa_tui.core.store.commands import recovery, repair

    if accept_file:
        if (backup := call.store.apply(recovery.accept_file)) is None:
            return [], None, []
        said = f"Went back to the file as it is. The board as it was is in {backup}."
        return ["went back to the file as it is"], backup, [said]
    fixed, backup = call.store.apply(repair.repair)
    lines = [f"Fixed: {what}." for what in fixed]
    if backup:
        lines.append(f"The file as it was is in {backup}.")
    return fixed, backup, lines
