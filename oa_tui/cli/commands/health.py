"""Finding what is wrong with a project, and repairing it."""

import click

from oa_tui.cli.call import Call, command
from oa_tui.core import findings
from oa_tui.core.commands import repair
from oa_tui.core.errors import invalid
from oa_tui.core.files.disk import Problem
from oa_tui.core.models.base import Json
from oa_tui.core.text import count


def _report(call: Call, problems: list[Problem], more: Json, lines: list[str]) -> int:
    """Print the problems. The status is 1 while there are any."""
    data = {"ok": not problems, "problems": [problem.to_json() for problem in problems]} | more
    lines += [f"{problem}\n  {findings.REMEDIES[problem.kind]}" for problem in problems]
    if problems:
        reason = f"{count(len(problems), 'problem')}, the first in {problems[0]}."
        data |= invalid(
            reason, findings.REMEDIES[problems[0].kind], check=problems[0].kind
        ).to_json()
    call.reply(
        data,
        "\n".join([*lines, f"{count(len(problems), 'problem')}." if problems else "No problems."]),
    )
    return int(bool(problems))


@command("validate", "oa validate  # in CI or a pre-commit hook")
def validate(call: Call) -> int:
    """Check that the files are whole and the rules hold. Exits 1 if not."""
    return _report(call, findings.find(call.store.reader.snapshot()), {}, [])


@command("doctor", "oa doctor", "oa doctor --fix")
@click.option("--fix", is_flag=True, help="Repair what is unambiguous, keeping a backup.")
def doctor(call: Call, fix: bool) -> int:
    """Find damage, broken rules and stale claims. Exits 1 for damage or a broken rule."""
    done = call.store.apply(repair.repair) if fix else repair.Repair([], None)
    snapshot = call.store.reader.snapshot()
    lines = [f"Fixed: {what}." for what in done.done]
    lines += [f"The file as it was is in {done.backup}."] * bool(done.backup)
    more: Json = {"fixed": done.done, "backup": done.backup and str(done.backup)}
    stale = findings.stale_claims(snapshot)
    lines += [
        f"Stale claim: {claim.message}.\n  {findings.REMEDIES[claim.kind]}" for claim in stale
    ]
    return _report(
        call, findings.find(snapshot), more | {"warnings": [c.to_json() for c in stale]}, lines
    )
