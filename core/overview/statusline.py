"""Works out the counts and the line that a status bar shows."""

from oa_tui.core.base import clock
from oa_tui.core.base.text import one_line, shorten
from oa_tui.core.overview import finished, laststatus
from oa_tui.core.overview.laststatus import StatusLine
from oa_tui.core.overview.needs import needs
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.queries import selection


def counts_of(snapshot: Snapshot) -> dict[str, int]:
    return selection.counts(snapshot.board) | {"needsYou": len(needs(snapshot, clock.now()))}


def line_of(counts: dict[str, int], session: LiveSession | None = None) -> str:
    parts = [f"{counts['ready']} ready", f"{counts['inProgress']} active"]
    if session:
        # tmux would read `#[...]` in a name as a style.
        name = shorten(one_line(session.name), 16).replace("#", "")
        parts.append("{} {}/{}".format(name, *session.progress))
    if counts["needsYou"]:
        parts.append(f"▲ {counts['needsYou']}")
    return " · ".join(parts)


def work_out(reader: Reader) -> StatusLine:
    """Returns one project's status, and leaves it for the next call."""
    files = laststatus.signature(reader.project)
    snapshot = finished.snapshot_without_them(reader)
    counts = counts_of(snapshot)
    living = (session for session in snapshot.sessions.values() if session.state != "ended")
    at_work = next((session for session in living if session.current), None)
    status = StatusLine(counts, line_of(counts, at_work))
    if files:
        laststatus.remember(reader.project, status, files)
    return status
