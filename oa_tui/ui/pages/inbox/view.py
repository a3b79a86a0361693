"""Shows one proposal for reading. The page stays on that one when others arrive."""

from collections.abc import Iterable, Sequence
from functools import partial

from oa_tui.core.base import clock
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.workers.proposals import freshness, integrating
from oa_tui.core.workers.proposals.model import (
    Check,
    EditRequest,
    Execution,
    Learnings,
    MergeMove,
    Move,
    Proposal,
    Review,
    TaskSummary,
    Validation,
    WorkPlan,
)
from oa_tui.ui.kit.draw import cards
from oa_tui.ui.kit.draw.checks import findings_of, marked
from oa_tui.ui.kit.draw.empty import notice
from oa_tui.ui.kit.lines import Span, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Lane, Ref, RefKind, Rows
from oa_tui.ui.kit.state.scene import Scene

_DIFF_LIMIT = 3000
_DIFF_ROLES = {"+": "good", "-": "bad", "@": "accent"}
_FILE_MARKS = {"created": ("+ ", "good"), "modified": ("~ ", "warn"), "deleted": ("- ", "bad")}
_BULLET: Span = ("· ", "muted")


def proposal_view(proposal_id: str) -> View:
    return View("proposal", partial(_lanes, proposal_id), subject=Ref("proposal", proposal_id))


def _lanes(proposal_id: str, scene: Scene, _view_size: ViewSize) -> list[Lane]:
    proposal = scene.snapshot.proposal_files.get(f"{proposal_id}.json")
    if proposal is None or isinstance(proposal, Problem):
        return [notice("Inbox", "This proposal is gone.", "Its file was removed or damaged.")]
    rows, waiting = Rows(), list(scene.snapshot.inbox)
    rows.say(f"{proposal.worker or 'Someone'} proposes a {proposal.gist}", "strong")
    place = (
        f" · {waiting.index(proposal_id) + 1} of {len(waiting)}" if proposal_id in waiting else ""
    )
    rows.say(f"{proposal.id} · {clock.ago(proposal.created_at, scene.now)}{place}", "faint")
    if proposal.status != "pending":
        by = f" by {proposal.decided_by}" if proposal.status != "outdated" else ""
        rows.say(f"▲ Already {proposal.status}{by}.", "warn")
    elif why := freshness.why_outdated(scene.board, proposal):
        rows.say(f"▲ Outdated: {why}.", "warn")
    if not proposal.measured and any(proposal.result.get(key) for key in ("tests", "diff")):
        rows.say("▲ oa did not measure this: its tests and diff are the proposer's word.", "warn")
    rows.blank()
    kind: RefKind = "task" if proposal.task_id in scene.board.tasks else "text"
    rows.add(Ref(kind, proposal.task_id, "task"), partial(cards.link, scene, proposal.task_id))
    if proposal.capability != "summarize":
        _bullets(rows, "In short", [proposal.summary_line])
    branch = scene.snapshot.config.default_branch
    match result := proposal.typed:
        case WorkPlan():
            _plan(rows, result)
            _section(rows, "Also", findings_of(proposal))
        case Execution():
            # Its task is gone. Otherwise it opens on the review page.
            _bullets(rows, "Summary", [result.summary])
        case MergeMove():
            _bullets(rows, "Summary", [result.summary])
            _bullets(rows, "Resolved", result.resolved, _FILE_MARKS["modified"])
            _tests(rows, result)
            _section(rows, "Also", findings_of(proposal))
            _move(rows, result, branch)
            _diff(rows, result.diff)
        case Learnings():
            _bullets(rows, "Learnings", result.learnings)
        case Review():
            _ticks(rows, "Criteria", ((c.criterion, c.met) for c in result.acceptance_criteria))
            _bullets(rows, "Issues", result.issues, ("▲ ", "warn"))
            _bullets(rows, "Suggestions", result.suggestions)
            _bullets(rows, "Recommendation", [result.recommendation])
            if result.favourable and (work := _measured_work(scene, proposal)):
                _section(rows, "With the work", findings_of(work))
                _what_lands(rows, work, branch)
        case Move():
            _move(rows, result, branch)
        case Validation():
            _checks(rows, result.result, result.checks)
        case TaskSummary():
            _bullets(rows, "Summary", [result.one_line, *result.key_points])
            _bullets(rows, "Blockers", result.blockers, ("▲ ", "warn"))
            _bullets(rows, "Next", [result.next_action])
        case EditRequest():
            edits = [
                f"{key}: {v if isinstance(v, str) else compact(v)}"
                for key, v in result.fields.items()
            ]
            _bullets(rows, "Sets", edits)
            _bullets(rows, "Comments", [result.comment])
            if result.delete:
                _bullets(rows, "Deletes", ["this task"], ("▲ ", "bad"))
            _bullets(rows, "Why", [result.reason])
    return [rows.lane("Inbox")]


def _measured_work(scene: Scene, review: Proposal) -> Proposal | None:
    about = (p for p in scene.snapshot.inbox.values() if p.task_id == review.task_id)
    return next(filter(integrating.is_a_runners_work, about), None)


def _what_lands(rows: Rows, work: Proposal, branch: str) -> None:
    merges = f"Merges it into {branch} if the tests pass there, and closes the task."
    _bullets(rows, "Approving", [merges if integrating.commit_of(work) else "Closes the task."])


def _section(rows: Rows, title: str, entries: Iterable[tuple[Span, str]]) -> None:
    for number, (lead, text) in enumerate(entries):
        if not number:
            rows.heading(title)
        rows.text(partial(wrap_indented, (lead,), text[:20_000], ""))


def _bullets(rows: Rows, title: str, texts: Iterable[str | None], mark: Span = _BULLET) -> None:
    _section(rows, title, ((mark, text) for text in texts if text))


def _ticks(rows: Rows, title: str, entries: Iterable[tuple[str, bool]]) -> None:
    _section(rows, title, ((("✓ ", "good") if ok else ("✗ ", "bad"), text) for text, ok in entries))


def _plan(rows: Rows, plan: WorkPlan) -> None:
    steps = [s.action + (f" ({s.estimated_time})" if s.estimated_time else "") for s in plan.steps]
    _section(rows, "Steps", (((f"{n}. ", "accent"), step) for n, step in enumerate(steps, 1)))
    subtasks = (": ".join(filter(None, (s.title, s.description))) for s in plan.subtasks)
    _bullets(rows, "Subtasks to create", subtasks, ("+ ", "good"))
    _bullets(rows, "Risks", plan.risks, ("▲ ", "warn"))
    _bullets(rows, "Needs", (f"{d.task_id} {d.reason}" for d in plan.dependencies_needed))
    _bullets(rows, "Estimate", [plan.total_estimated_time, plan.estimated_effort])


def _tests(rows: Rows, work: Execution | MergeMove) -> None:
    ticks = [(run.command, run.passed) for run in work.tests]
    if work.tests_passed is not None and not ticks:
        ticks.append(("as the worker reports it", work.tests_passed))
    _ticks(rows, "Tests", ticks)
    if not ticks:
        _bullets(rows, "Tests", ["None were run."])
    for run in work.tests:
        rows.say("\n".join(run.output.splitlines()[-3:]), "faint")


def _diff(rows: Rows, diff: str) -> None:
    lines = diff.split("\n") if diff else []
    for number, line in enumerate(lines[:_DIFF_LIMIT]):
        if not number:
            rows.heading("Diff")
        if line.startswith("diff --git "):
            rows.say(line.rpartition(" b/")[2], "strong")
        elif not line.startswith(
            ("index ", "--- a/", "+++ b/", "--- /dev", "+++ /dev", "new file mode")
        ):
            rows.say(line[:2000], _DIFF_ROLES.get(line[:1], "muted"))
    if len(lines) > _DIFF_LIMIT:
        rows.say(f"… and {len(lines) - _DIFF_LIMIT:,} more lines, on the task's branch.", "muted")


def _move(rows: Rows, move: Move, branch: str) -> None:
    what = [f"{move.from_stage} → {move.to_stage}"]
    if move.to_stage == "integration":
        what.append(f"Merges {(move.commit or '')[:9]} into {branch}, then closes the task.")
    _bullets(rows, "Move", [*what, move.reason])
    _ticks(rows, "Checklist", ((item.item, item.checked) for item in move.checklist))
    _checks(rows, move.validation_result or "", move.checks)


def _checks(rows: Rows, verdict: str, checks: Sequence[Check]) -> None:
    _section(rows, f"Validation: {verdict}", map(marked, checks))
