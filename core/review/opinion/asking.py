"""Gets a second opinion on a piece of work from an agent's headless run. It decides nothing."""

import time
from collections.abc import Sequence
from pathlib import Path
from threading import Event
from typing import NamedTuple

from oa_tui.core.agents import catalog, variables
from oa_tui.core.base.errors import OaError, invalid, io_errors
from oa_tui.core.base.model import explain
from oa_tui.core.base.text import flat, how_it_ended
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.project import usersettings
from oa_tui.core.review import reading as readings
from oa_tui.core.review.opinion import choosing, folder, reply
from oa_tui.core.review.reading import Reading
from oa_tui.core.review.work import Work
from oa_tui.core.store import person
from oa_tui.core.store.store import Store
from oa_tui.core.work import changes, notes, process
from oa_tui.core.work.notes import DraftComment, Notes

MOST_UNPROMPTED = 5
"""The settings have at most this many versions of one task's work read."""
_MOST_DRAFTS = 300
_DEED = "ask for a second opinion"
_AGAIN = "Nothing was changed. Ask again, or ask another agent."


class Turn(NamedTuple):
    reading: Reading
    agent: str


def ask(
    store: Store, work: Work, reading: Reading, agent: str, stop: Event | None = None
) -> list[DraftComment]:
    """Returns an agent's remarks on what was read, and keeps them in place of its earlier ones.

    Setting `stop` ends the run.
    """
    person.require(store.reader, store.actor, _DEED)
    if (change := reading.change) is None or not reading.files:
        raise invalid(f"{work.title!r} has no changed files to read.", "Ask once it has some.")
    command, repo = _command(agent), changes.repo_of(store.project, change)
    files = changes.files(store.project, change) if reading.is_since_last_round else reading.files
    files = changes.with_contents(store.project, change, files)
    with folder.laid_out(repo, change.state.tree, work, files) as place:
        answer = _answer_of(agent, command, place, stop)
        try:
            comments = reply.comments_in(answer, files, place / folder.COPY)
        except ValueError as error:
            reason = f"The reply of {agent} cannot be used: {flat(explain(error))}."
            raise invalid(reason, _AGAIN, check="reply") from None
    found = [DraftComment(agent=agent, version=reading.version, comment=c) for c in comments]
    drafts = [draft for number, draft in enumerate(found) if draft not in found[:number]]

    def edit(kept: Notes) -> dict[str, object]:
        others = [d for d in kept.drafts if (d.agent, d.version) != (agent, reading.version)]
        return {"drafts": (*others, *drafts)[-_MOST_DRAFTS:]}

    if not _has_closed_since(store, work):  # Its notes have gone with it.
        notes.change(store.project, work.key, edit)
    return drafts


def _has_closed_since(store: Store, work: Work) -> bool:
    if work.task is None or work.task.closed:
        return False
    task = store.board().tasks.get(work.key)
    return task is None or task.closed


def take_turn(store: Store, snapshot: Snapshot, work: Work, wanted: Sequence[str]) -> Turn | None:
    """Returns what to read of a hand-in, and which of the `wanted` agents reads it.

    It returns each version once, to one dashboard, unless that gives the turn back.
    """
    person.require(store.reader, store.actor, _DEED)
    reading = readings.read(snapshot, work)
    if reading.change is None or reading.change.is_merged or not reading.files:
        return None
    usable = set(choosing.installed()) - choosing.authors(snapshot, work, reading)
    if (agent := next((name for name in wanted if name in usable), None)) is None:
        return None
    is_due = False

    def edit(kept: Notes) -> dict[str, object]:
        nonlocal is_due
        asked = kept.asked_unprompted
        is_due = reading.version not in asked and len(asked) < MOST_UNPROMPTED
        return {"asked_unprompted": (*asked, reading.version)} if is_due else {}

    notes.change(store.project, work.key, edit)
    return Turn(reading, agent) if is_due else None


def give_turn_back(store: Store, work: Work, turn: Turn) -> None:
    """Leaves a version to the next dashboard, as this one was closed before the reply came."""

    def edit(kept: Notes) -> dict[str, object]:
        others = (each for each in kept.asked_unprompted if each != turn.reading.version)
        return {"asked_unprompted": tuple(others)}

    if not _has_closed_since(store, work):
        notes.change(store.project, work.key, edit)


def _command(name: str) -> list[str]:
    agent = catalog.load(name)
    with catalog.blaming(name):
        command = agent.headless_command(may_edit=False, is_sandboxed=False)
        if command is None:
            raise invalid(f"{name} has no headless mode.", "Ask another agent.")
        if (program := Launcher(name, tuple(command)).path()) is None:
            reason = f"The program {command[0]} is not on PATH."
            raise OaError("not_found", reason, "Install it, or ask another.", check="agent_missing")
        with io_errors("run", Path(program)):
            return [program, *command[1:], *agent.scratch_options(program)]


def _answer_of(agent: str, command: list[str], place: Path, stop: Event | None) -> str:
    def watch(_pid: int) -> None:
        if stop and stop.is_set():
            raise OaError("io_error", f"{agent} was ended before it answered.", _AGAIN)

    minutes = usersettings.minutes_to_answer()
    own = {"PWD": str(place), "GIT_CEILING_DIRECTORIES": str(place.parent)}
    needed = catalog.load(agent).headless_variables(may_edit=False)
    done = process.run(
        command,
        folder=place,
        environment=variables.for_workers() | own | needed,
        stdin=reply.PROMPT.encode(),
        deadline=time.monotonic() + 60 * minutes,
        relay=lambda _line: None,
        watch=watch,
    )
    if done.status is None:
        reason = f"{agent} had not answered after {minutes:g} minutes, so it was ended."
        remedy = "Nothing was changed. Ask again, or raise review.ask_minutes in settings.toml."
        raise OaError("timeout", reason, remedy, check="late")
    if done.status:
        reason = f"{agent} {how_it_ended(done.status)}: {flat(done.tail[-400:])}"
        raise OaError("io_error", reason.removesuffix(": "), _AGAIN, check="agent")
    return done.output.decode(errors="replace")
