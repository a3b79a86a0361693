"""Draws a task: as a card in a column, as a row in a list, and as a link."""

from oa_tui.core import clock
from oa_tui.core.models.task import Task
from oa_tui.core.rules import ready
from oa_tui.core.rules.ready import Column
from oa_tui.ui.draw import doing
from oa_tui.ui.lines import Line, Span, cut, fitting, span, spread, width_of, wrap_indented
from oa_tui.ui.state.scene import Scene

_INDENT: Span = ("   ", "")
_MARKS: dict[Column, Span] = {
    "waiting": ("◌ ", "wait"),
    "ready": ("○ ", "accent"),
    "active": ("▶ ", "active"),
    "done": ("✓ ", "good"),
}


def priority(task: Task) -> Span:
    role = f"p{task.priority}" if 0 <= task.priority <= 4 and not task.closed else "muted"
    return f"P{task.priority} ", role


def state(scene: Scene, task: Task) -> Span:
    """Returns the mark of the task's column."""
    return _MARKS[ready.column(scene.board, task)]


def card(scene: Scene, task: Task, width: int) -> list[Line]:
    if task.closed and width < 26:
        when = clock.ago(task.finished_at, scene.now)
        return [*wrap_indented((), task.title, "muted", width, 2), ((when, "faint"),)]
    lines = _title(task, width, 3 if width < 30 else 2)
    name, progress = span(task.id, "faint"), _progress(scene, task)
    if progress and width_of([name, progress[0]]) + 1 > width - 3:
        # Who holds it, or that they wait, must not be what a narrow column leaves out.
        lines.append((_INDENT, *fitting(progress, width - 3)))
        progress = []
    facts = [name, *progress, *_facts(scene, task)]
    return [*lines, (_INDENT, *fitting(facts, width - 3)), *_notes(scene, task, width, 2)]


def row(
    scene: Scene, task: Task, width: int, lead: Line = (), under: str | None = None
) -> list[Line]:
    """Draws a task in a list. Other facts appear only where they take no room from the title."""
    room = width - width_of(lead)
    lines, notes = _title(task, room, 2), _notes(scene, task, room, 1, under)
    progress, facts = _progress(scene, task), _facts(scene, task)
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


def _title(task: Task, width: int, limit: int) -> list[Line]:
    return wrap_indented(
        (priority(task),), task.title, "muted" if task.closed else "", width, limit
    )


def _progress(scene: Scene, task: Task) -> list[Span]:
    """Returns who holds a task in progress, and what is amiss or else how far they are."""
    facts = [span(task.assignee or task.session or "", "active")] if task.holder else []
    if task.in_review:
        standing = doing.for_review(scene, task.id)
        return [(f"◆ {standing.brief}", standing.role), *facts]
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


def _facts(scene: Scene, task: Task) -> list[Span]:
    if task.closed:
        return [(clock.ago(task.finished_at, scene.now), "faint")]
    facts: list[Span] = []
    if task.assignee and task.status != "in_progress" and not task.in_review:
        facts.append(span(f"@{task.assignee}", "active"))
    if freed := ready.unblocks(scene.board, task):
        facts.append((f"unblocks {len(freed)}", "accent"))
    if task.type != "task":
        facts.append(span(task.type, "bad" if task.type == "bug" else "muted"))
    if children := scene.board.children(task.id):
        facts.append((f"{sum(child.closed for child in children)}/{len(children)} done", "muted"))
    return [*facts, *(span(f"#{label}", "faint") for label in task.labels[:6])]


def _notes(
    scene: Scene, task: Task, width: int, limit: int, under: str | None = None
) -> list[Line]:
    """Draws what the task waits on, unless that is only `under`, and its holder's current step."""
    lines: list[Line] = []
    indent = (_INDENT,) if width >= 21 else ()
    wait = None if task.closed or task.in_review else ready.why_waiting(scene.board, task)
    if wait and wait.blockers != (under,):
        lines += wrap_indented(indent, ready.describe(scene.board, task, wait), "wait", width, 2)
    session = scene.snapshot.session_of(task) if task.status == "in_progress" else None
    if session and session.session_id not in scene.steps_in_view and (step := session.current):
        lines += wrap_indented((_INDENT, ("▶ ", "active")), step.content, "muted", width, limit)
    if shared := doing.overlap(scene, task.id, None):
        lines += wrap_indented(indent, *shared, width, 2)
    return lines
