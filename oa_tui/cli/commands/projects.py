"""Declares `oa projects`."""

import os
from pathlib import Path

import click

from oa_tui.cli import tables
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.cli.eachproject import place_of
from oa_tui.core.base.errors import OaError
from oa_tui.core.overview import allprojects
from oa_tui.core.overview.statusline import counts_of
from oa_tui.core.project import registry
from oa_tui.core.project.paths import locate

_PATH = click.Path(path_type=Path, readable=False)


@command("projects", "oa projects", "oa projects --add ~/shop", "oa projects --forget ~/old")
@click.option("--add", type=_PATH, metavar="PATH", help="Remember the project there.")
@click.option(
    "--forget", type=_PATH, metavar="PATH", help="Drop it from the list; it is not touched."
)
def projects(call: Call, add: Path | None, forget: Path | None) -> None:
    """List the projects that `--all` covers. Using one adds it."""
    if add and forget:
        raise click.UsageError("Give --add or --forget, not both.")
    if add:
        registry.add(root := locate(add).require_local().root)
        call.reply({"added": str(root)}, f"Added {root}.")
    elif forget:
        _forget(call, forget)
    else:
        _list(call)


def _forget(call: Call, given: Path) -> None:
    """Tries the path as it is first, since its disk may not answer."""
    root = Path(os.path.abspath(given.expanduser()))
    if not registry.forget(root) and not registry.forget(root := root.resolve()):
        raise OaError("not_found", f"{root} is not a known project.", "See `oa projects`.")
    call.reply({"forgotten": str(root)}, f"Forgot {root}.")


def _list(call: Call) -> None:
    answers = allprojects.ask(lambda snapshot: (snapshot.exists, counts_of(snapshot)))
    data, rows = [], []
    for answer in answers:
        has_board, counts = answer.value or (False, None)
        about = {"hasBoard": has_board, "counts": counts, "notice": answer.notice}
        data.append(place_of(answer) | about)
        numbers = [
            str(counts[key]) if counts else "" for key in ("ready", "inProgress", "needsYou")
        ]
        note = answer.notice or ("" if has_board else "no board")
        rows.append((answer.name, *numbers, str(answer.root), note))
    columns = ("PROJECT", "READY", "ACTIVE", "NEEDS", "PATH", "NOTE")
    call.reply(data, lambda: tables.table(columns, rows, wraps="PATH", empty="No projects yet."))
