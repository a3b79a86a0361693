"""Shows one pull request: how it stands, and each thing that it asks for, with a tick."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from oa_tui.core.base import clock
from oa_tui.core.base.text import count
from oa_tui.core.work.pulls import standing
from oa_tui.core.work.pulls.record import Objection, PullRequest
from oa_tui.ui.kit.lines import Line, Span, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene

TOP = Ref("note", "title")
_GOOD: Span = ("✓ ", "good")
_BAD: Span = ("✗ ", "bad")
_WARN: Span = ("▲ ", "warn")
_OPEN: Span = ("○ ", "muted")
_QUOTED: Line = (("  │ ", "rule"),)
_REVIEWS = {
    "approved": (_GOOD, "Approved"),
    "changes_requested": (_BAD, "Changes are requested"),
    "review_required": (_OPEN, "It needs a review"),
}


@dataclass(frozen=True)
class PullLanes:
    """Builds the page, and keeps the ticks that the person has changed."""

    task_id: str
    ticks: dict[str, bool] = field(default_factory=dict)

    def is_ticked(self, objection: Objection) -> bool:
        return self.ticks.get(objection.key, standing.is_ticked_at_first(objection))

    def __call__(self, scene: Scene, _view_size: ViewSize) -> list[Lane]:
        rows, pull = Rows(), scene.snapshot.pulls.get(self.task_id)
        if pull is None:
            rows.say("This task no longer waits in a pull request.", "muted")
            return [rows.lane("Pull request")]
        rows.add(TOP, partial(_title, scene, pull))
        for mark, words in _status(scene, pull):
            rows.text(partial(wrap_indented, (mark,), words, ""))
        if pull.unsent:
            rows.heading("To send to the agent")
        for objection in pull.unsent:
            draw = partial(_objection, objection, self.is_ticked(objection))
            rows.add(Ref("objection", objection.key), draw)
        handled = [each for each in pull.status.objections if each not in pull.unsent]
        if handled:
            rows.heading("Dealt with")
        for objection in handled:
            how = "sent" if objection.key in pull.sent else "set aside"
            words = f"{standing.heading_of(objection)} · {how}"
            rows.add(Ref("note", objection.key), partial(wrap_indented, (_OPEN,), words, "muted"))
        return [rows.lane(f"Pull request {pull.name}", TOP)]


def pull_view(task_id: str) -> View:
    return View("pull", PullLanes(task_id), root=task_id)


def _title(scene: Scene, pull: PullRequest, width: int) -> list[Line]:
    head = (pull.status.head or "")[:9]
    return [
        *wrap_indented((), scene.board.tasks[pull.task_id].title, "strong", width),
        *wrap_indented((), f"{head} into {standing.base_of(pull)}", "faint", width),
        *(wrap_indented((), pull.url, "faint", width) if pull.url else ()),
    ]


def _status(scene: Scene, pull: PullRequest) -> Iterator[tuple[Span, str]]:
    status, now = pull.status, scene.now
    if (job := scene.jobs.get(pull.task_id)) and job.is_running:
        yield ("● ", "active"), job.words.capitalize()
    if standing.is_stale(pull, now.timestamp()):
        yield _WARN, f"Stale: last read {clock.ago(clock.at(pull.checked_at), now)}. {pull.problem}"
    if standing.has_others_commits(pull):
        yield _WARN, "It has commits that oa did not push, and no review here has shown."
    if status.checks.failed:
        yield _BAD, f"Checks: {status.checks.failed:,} of {status.checks.total:,} failed"
    if status.checks.pending:
        yield _OPEN, f"{count(status.checks.pending, 'check')} still running"
    elif status.checks.outcome == "passing":
        yield _GOOD, f"{count(status.checks.passed, 'check')} passed"
    if status.review in _REVIEWS:
        yield _REVIEWS[status.review]
    cause = standing.why_not_ready(pull)
    yield (_OPEN, f"oa cannot merge it: {cause}") if cause else (_GOOD, "It can be merged")


def _objection(objection: Objection, is_ticked: bool, width: int) -> list[Line]:
    """Draws all that would be sent, apart from a failed check's log."""
    box = ("[x] ", "accent") if is_ticked else ("[ ] ", "muted")
    lines = wrap_indented((box,), standing.heading_of(objection), "strong", width)
    if objection.is_from_outside:
        lines += wrap_indented((("  ", ""), _WARN), "from outside the repository", "warn", width)
    for text, role in ((objection.code, "faint"), (objection.text, "")):
        for line in text.splitlines():
            wrapped = wrap_indented((), line, role, width - 4)
            lines += [(*_QUOTED, *part) for part in wrapped]
    return lines
