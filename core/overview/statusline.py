"""Works out the counts and the line that a status bar shows."""

from datetime import timedelta

from oa_tui.core.base import clock
from oa_tui.core.base.text import one_line, shorten
from oa_tui.core.overview import laststatus
from oa_tui.core.overview.laststatus import Answer
from oa_tui.core.overview.needs import Need, needs
from oa_tui.core.overview.snapshot import Snapshot, session_watch, take_snapshot
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.queries import selection


def counts_of(snapshot: Snapshot) -> dict[str, int]:
    return _counts(snapshot, needs(snapshot, clock.now()))


def _counts(snapshot: Snapshot, found: list[Need]) -> dict[str, int]:
    return selection.counts(snapshot.board) | {"needsYou": len(found)}


def line_of(counts: dict[str, int], session: LiveSession | None = None) -> str:
    parts = [f"{counts['ready']} ready", f"{counts['inProgress']} active"]
    if session:
        # tmux would read `#[...]` in a name as a style.
        name = shorten(one_line(session.name), 16).replace("#", "")
        parts.append("{} {}/{}".format(name, *session.progress))
    if counts["needsYou"]:
        parts.append(f"▲ {counts['needsYou']}")
    return " · ".join(parts)


def work_out(reader: Reader) -> Answer:
    """Returns one project's status, and leaves it for the next call if it will hold a while."""
    files = laststatus.files_now(reader.project)
    snapshot = take_snapshot(reader)
    now = clock.now()
    found = needs(snapshot, now)
    counts = _counts(snapshot, found)
    living = (session for session in snapshot.sessions.values() if session.state != "ended")
    at_work = next((session for session in living if session.current), None)
    answer = Answer(counts, line_of(counts, at_work))
    with session_watch(reader) as watch:
        signs = watch.signs_seen(files.at)
    if signs and files.has_settled:
        later = needs(snapshot, now + timedelta(seconds=laststatus.LIFE))
        if [need.key for need in later] == [need.key for need in found]:
            laststatus.remember(reader.project, answer, files, signs)
    return answer
