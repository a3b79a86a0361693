"""Draws a task: as a card in a column, as a row in a list, and as a link."""

from typing import NamedTuple

from oa_tui.core.base import clock
from oa_tui.core.tasks.queries import excerpts, hierarchy
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.rules.ready import Column
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.draw import doing, pulls
from oa_tui.ui.kit.lines import Line, Span, cut, fitting, span, spread, width_of, wrap_indented
from oa_tui.ui.kit.state.scene import Scene

_INDENT: Span = ("   ", "")
_MARKS: dict[Column, Span] = {
    "waiting": ("◌ ", "wait"),
    "ready": ("○ ", "accent"),
    "active": ("▶ ", "active"),
    "done": ("✓ ", "good"),
}
_WONT_DO: Span = ("✗ ", "muted")
_NARROW = 30
"""Below this width, a title may take one more line, and a closed task drops its priority."""


class InTree(NamedTuple):
    """Says that a row is drawn in the tree, and under which task."""

    parent: str | None

    def shows_why(self, scene: Scene, task: Task) -> bool:
        """Returns whether the task waits only on its parent or children, as the tree shows."""
        wait = ready.why_waiting(scene.board, task)
        return wait is None or wait.blockers == (self.parent,)


def priority(task: Task) -> Span:
    role = f"p{task.priority}" if 0 <= task.priority <= 4 and not task.closed else "muted"
    return f"P{task.priority} ", role


def state(scene: Scene, task: Task) -> Span:
    """Returns the mark of the task's column."""
    return _WONT_DO if task.wont_do else _MARKS[ready.column(scene.board, task)]


def card(scene: Scene, task: Task, width: int) -> list[Line]:
    """Draws a task in a column that has room to spare."""
    if task.closed and width < _NARROW:
        lines = wrap_indented((), task.title, "muted", width, 3)
        return [*lines, fitting(_facts(scene, task), width), *_match(scene, task, width)]
    lines = _title(task, width, 4 if width < _NARROW else 3)
    name, progress = span(task.id, "faint"), _progress(scene, task)
    if progress and width_of([name, progress[0]]) + 1 > width - 3:
        # Who holds it, or that they wait, must not be what a narrow column leaves out.
        lines.append((_INDENT, *fitting(progress, width - 3)))
        progress = []
    facts = [name, *progress, *_facts(scene, task)]
    return [*lines, (_INDENT, *fitting(facts, width - 3)), *_notes(scene, task, width, 2)]


def row(
    scene: Scene,
    task: Task,
    width: int,
    lead: Line = (),
    tree: InTree | None = None,
    *,
    with_priority: bool = True,
) -> list[Line]:
    """Draws a task in a list. Other facts appear only where they take no room from the title."""
    room = width - width_of(lead)
    if task.closed and room < _NARROW and not lead:
        return _done(scene, task, width)
    lines, notes = (
        _title(task, room, 3 if room < _NARROW else 2, lead, with_priority=with_priority),
        _notes(scene, task, room, 1, tree),
    )
    progress, facts = _progress(scene, task), _facts(scene, task, with_score=tree is None)
    if room < 56:
        notable = [(text, role) for text, role in facts if role in ("active", "accent", "bad")]
        facts = [] if progress else notable[:1]
    facts, spare = [*progress, *facts], room - width_of(lines[-1]) - 2
    needs_own_line = width_of(fitting(progress, room)) > max(spare, 0)
    if (task.holder or task.id in scene.stale) and needs_own_line:
        notes.insert(0, (_INDENT, *fitting(progress, room - 3)))
    elif facts and width_of(facts[:1]) <= spare:
        lines[-1] = spread(lines[-1], fitting(facts, spare), room)
    indent: Line = ((" " * width_of(lead), ""),)
    return [(*(indent if n else lead), *line) for n, line in enumerate([*lines, *notes])]


def link(scene: Scene, task_id: str, width: int, note: str = "", lead: Line = ()) -> list[Line]:
    """Draws a task that another task's page mentions."""
    task = scene.board.tasks.get(task_id)
    if task is None:
        gone = task_id in scene.board.archived
        mark, text = (("✓ ", "good"), "archived") if gone else (("✗ ", "bad"), "does not exist")
        return wrap_indented((mark,), f"{task_id} {text}", "muted", width, 2)
    lines = wrap_indented(
        (*lead, state(scene, task)), task.title, "muted" if task.closed else "", width, 2
    )
    facts = (span(f"{note} " if note else "", "accent"), span(task.id, "faint"))
    if width_of(lines[-1]) + width_of(facts) + 2 <= width:
        return [*lines[:-1], spread(lines[-1], facts, width)]
    return [*lines, cut(((" " * (2 + width_of(lead)), ""), *facts), width)]


def _title(
    task: Task, width: int, limit: int, lead: Line = (), *, with_priority: bool = True
) -> list[Line]:
    if task.wont_do and _WONT_DO not in lead:
        return wrap_indented((("✗  ", "muted"),), task.title, "muted", width, limit)
    first = priority(task) if with_priority else ("  ", "")
    return wrap_indented((first,), task.title, "muted" if task.closed else "", width, limit)


def _done(scene: Scene, task: Task, width: int) -> list[Line]:
    mark = _WONT_DO if task.wont_do else ("✓ ", "faint")
    return [*wrap_indented((mark,), task.title, "muted", width, 2), *_match(scene, task, width)]


def score(scene: Scene, task: Task) -> str:
    """Returns how many of this task's subtasks are done, counted as in the tree, or ""."""
    done, total = hierarchy.score(scene.board, task)
    return f"{done:,}/{total:,} done" if total else ""


def _waits_on_children(scene: Scene, task: Task) -> bool:
    board = scene.board
    return ready.column(board, task) == "waiting" and ready.is_ready(board, task)


def why_waiting(scene: Scene, task: Task) -> str:
    """Returns what an unfinished task waits on, by title, or ""."""
    if wait := None if task.closed or task.in_review else ready.why_waiting(scene.board, task):
        return ready.describe_by_title(scene.board, task, wait)
    return f"{score(scene, task)} inside" if _waits_on_children(scene, task) else ""


def _progress(scene: Scene, task: Task) -> list[Span]:
    """Returns who holds a task in progress, with what is amiss or else their progress."""
    facts = [span(task.assignee or task.session or "", "active")] if task.holder else []
    if machine := scene.machines.get(task.id):
        facts.insert(0, span(f"on {machine}", "wait"))
    if task.is_pushed and not any(
        need.kind == "review" for need in scene.row_needs.get(task.id, ())
    ):
        return [pulls.on_a_card(scene, task), *facts]
    if task.in_review:
        verdict = doing.for_review(scene, task.id)
        return [(f"◆ {verdict.brief}", verdict.role), *facts]
    if (job := scene.jobs.get(task.id)) and job.is_running:
        return [(job.words, "active"), *facts]
    if task.status != "in_progress":
        return []
    session = scene.snapshot.session_of(task)
    if session and (alert := doing.alert(scene, session)) and alert.brief:
        sign = "✗" if doing.has_left_its_task(scene, session) else "▲"
        return [(f"{sign} {alert.brief}", alert.role), *facts]
    if session and session.todos:
        facts.append(("{}/{}".format(*session.progress), "muted"))
    age = clock.age(task.started_at or task.updated_at, scene.now)
    return [*facts, (f"stale {age}", "warn") if task.id in scene.stale else (age, "muted")]


def _facts(scene: Scene, task: Task, *, with_score: bool = True) -> list[Span]:
    if task.closed:
        when: Span = (clock.ago(task.finished_at, scene.now), "faint")
        return [("won't do", "muted"), when] if task.wont_do else [when]
    facts: list[Span] = []
    if task.assignee and task.status != "in_progress" and not task.in_review:
        facts.append(span(f"@{task.assignee}", "active"))
    if freed := ready.unblocks(scene.board, task):
        facts.append((f"unblocks {len(freed)}", "accent"))
    if task.type != "task":
        facts.append(span(task.type, "bad" if task.type == "bug" else "muted"))
    # The note of one that waits on its children has the score.
    if with_score and (done := score(scene, task)) and not _waits_on_children(scene, task):
        facts.append((done, "muted"))
    return [*facts, *(span(f"#{label}", "faint") for label in task.labels[:6])]


def _notes(
    scene: Scene, task: Task, width: int, limit: int, tree: InTree | None = None
) -> list[Line]:
    """Draws what the task waits on, its holder's current step, and where the filter matched."""
    lines: list[Line] = []
    indent = (_INDENT,) if width >= 21 else ()
    if (why := why_waiting(scene, task)) and not (tree and tree.shows_why(scene, task)):
        lines += wrap_indented(indent, why, "wait", width, limit + 1 if width < _NARROW else limit)
    session = scene.snapshot.session_of(task) if task.status == "in_progress" else None
    if session and session.session_id not in scene.steps_in_view and (step := session.current):
        lines += wrap_indented((_INDENT, ("▶ ", "active")), step.content, "muted", width, limit)
    if shared := doing.overlap(scene, task.id, None):
        lines += wrap_indented(indent, *shared, width, 2)
    return [*lines, *_match(scene, task, width)]


def _match(scene: Scene, task: Task, width: int) -> list[Line]:
    """Draws the words around a match of the filter, if the task's name does not explain it."""
    found = excerpts.around(task, scene.query.words) if scene.filter else None
    if found is None:
        return []
    before, match, after = found
    lead = f"…{before} " if before and width >= _NARROW else "…"
    line = (_INDENT, span(lead, "faint"), span(match, "warn"), span(f" {after}", "faint"))
    return [cut(line, width)]
