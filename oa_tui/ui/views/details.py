"""Shows all about one task. Each task that it mentions can be selected and opened."""

from collections.abc import Iterable
from functools import partial

from oa_tui.core import clock
from oa_tui.core.agents import tokens
from oa_tui.core.models.task import BLOCKING, Task
from oa_tui.core.overview import activity
from oa_tui.core.rules import ready
from oa_tui.core.sessions.model import Todo
from oa_tui.ui.draw import cards, todos
from oa_tui.ui.lines import Line, paragraph, span, wrap_indented
from oa_tui.ui.state.page import View, ViewSize
from oa_tui.ui.state.rows import Lane, Ref, RefKind, Rows
from oa_tui.ui.state.scene import Scene
from oa_tui.ui.views.empty import gone

_PROSE_WIDTH = 100
"""Prose is easier to read when it is no wider than this."""


def details(task_id: str) -> View:
    return View("details", partial(_lanes, task_id), subject=task_id, titled=False)


def _lanes(task_id: str, scene: Scene, view_size: ViewSize) -> list[Lane]:
    task = scene.board.tasks.get(task_id)
    if task is None:
        return [gone(task_id)]
    rows, width = Rows(), min(view_size.width, _PROSE_WIDTH)
    _summary(rows, scene, task, width)
    _links_up(rows, scene, task)
    if steps := scene.snapshot.steps_of(task):
        rows.heading("Steps")
        for number, step in enumerate(steps):
            rows.text(
                partial(
                    todos.item, Todo(id=str(number), content=step["content"], status=step["status"])
                )
            )
    for title, text in (
        ("Description", task.description),
        ("Design", task.design),
        ("Acceptance criteria", task.acceptance_criteria),
        ("Notes", task.notes),
        ("Result", task.close_reason),
    ):
        if isinstance(text, str) and text.strip():
            rows.heading(title)
            prose(rows, text, width)
    _inherited(rows, scene, task, width)
    _links_down(rows, scene, task)
    _commits(rows, task)
    _comments(rows, scene, task, width)
    _history(rows, scene, task)
    return [rows.lane(task.id)]


def _summary(rows: Rows, scene: Scene, task: Task, width: int) -> None:
    rows.text(lambda _: wrap_indented((cards.priority(task),), task.title[:1000], "strong", width))
    wait = None if task.closed else ready.why_waiting(scene.board, task)
    standing = {"open": "ready", "in_progress": "in progress"}.get(task.status, task.status)
    if wait:
        cause = ready.describe(scene.board, task, wait)
        standing = f"{standing}, but {cause}" if task.status == "in_progress" else cause
    state = (("   ", ""), cards.state(scene, task))
    rows.text(lambda _: wrap_indented(state, standing, "wait" if wait else "muted", width))
    rows.blank()
    minutes = task.extra("estimatedMinutes")
    times = (("created", task.created_at), ("updated", task.updated_at), ("closed", task.closed_at))
    for name, value in (
        ("id", task.id),
        ("type", task.type),
        ("assignee", task.held_by if task.holder else ""),
        ("labels", " ".join(f"#{label}" for label in task.labels)),
        ("estimate", f"{minutes} minutes" if minutes else ""),
        ("tokens", _tokens(scene, task)),
        ("branch", task.bookmark),
        ("from", str(task.start_commit or "")[:12]),
        *((name, clock.ago(moment, scene.now)) for name, moment in times),
    ):
        if value:
            rows.text(partial(field, name, str(value)))


def _tokens(scene: Scene, task: Task) -> tokens.TaskTokens | None:
    so_far = scene.readings.task_tokens.get(task.id) if task.status == "in_progress" else None
    return so_far or tokens.kept_on(task)


def field(name: str, value: str, width: int) -> list[Line]:
    return wrap_indented(((f"{name:<10}", "muted"),), value, "", width, 6)


def _links(rows: Rows, scene: Scene, title: str, links: Iterable[tuple[str, str]]) -> None:
    for number, (target, note) in enumerate(links):
        if not number:
            rows.heading(title)
        kind: RefKind = "task" if target in scene.board.tasks else "text"
        rows.add(Ref(kind, target, title), partial(cards.link, scene, target, note=note))


def _links_up(rows: Rows, scene: Scene, task: Task) -> None:
    """Adds the tasks that it waits on, and those that contain it."""
    board, section = scene.board, partial(_links, rows, scene)
    gates = {dep.id for dep in task.deps if dep.type == "parent-child"}
    blockers = sorted(board.blockers(task), key=board.is_closed)
    section("Waits on", ((b, "parent" if b in gates else "") for b in blockers))
    section("Part of", ((container.id, "") for container in board.ancestors(task.id)))


def _links_down(rows: Rows, scene: Scene, task: Task) -> None:
    """Adds its children, dependents and related tasks. They can be many, so they come late."""
    board, section = scene.board, partial(_links, rows, scene)
    section("Children", ((child.id, "") for child in board.children(task.id)))
    section("Unblocks", ((other.id, "") for other in board.dependents(task.id)))
    section("Related", ((dep.id, dep.type) for dep in task.deps if dep.type not in BLOCKING))


def prose(rows: Rows, text: str, width: int) -> None:
    from oa_tui.ui.draw import markdown

    for line in markdown.render(text, width):
        rows.line(line)


def _commits(rows: Rows, task: Task) -> None:
    pending = task.extra("pendingCommit")
    if task.commits or isinstance(pending, dict):
        rows.heading("Commits")
    for sha in task.commits:
        rows.line((span(sha[:12], "accent"),))
    if isinstance(pending, dict):
        rows.say(f"pending: {pending.get('message', '')}"[:500], "muted")


def _comments(rows: Rows, scene: Scene, task: Task, width: int) -> None:
    for number, comment in enumerate(task.comments):
        if number == 0:
            rows.heading(f"Comments {len(task.comments)}")
        else:
            rows.blank()
        when = clock.ago(comment.created_at, scene.now)
        rows.line((span(comment.author or "someone", "accent"), (f"  {when}", "faint")))
        for line in paragraph(comment.text[:20_000], width):
            rows.line(line)


def _inherited(rows: Rows, scene: Scene, task: Task, width: int) -> None:
    """Adds its containers' descriptions, and the learnings of the task and its containers."""
    above = scene.board.ancestors(task.id)[:5]
    for container in above:
        if container.description.strip():
            rows.heading(f"Context from {container.title}")
            prose(rows, container.description, width)
    sources = {item.content: t for t in reversed([task, *above]) for item in t.learnings or ()}
    for number, (text, source) in enumerate(sources.items()):
        if not number:
            rows.heading("Learnings")
        origin = "" if source is task else f" (from {source.id})"
        rows.text(partial(wrap_indented, (("· ", "muted"),), text[:2000] + origin, ""))


def _history(rows: Rows, scene: Scene, task: Task) -> None:
    """Adds its ledger entries, newest first: those read on opening, and those since."""
    latest = (entry for entry in scene.snapshot.recent if entry.task == task.id)
    entries = (e for e in (*latest, *scene.histories.get(task.id, ())) if e.event != "todo.updated")
    acts = {(entry.change, entry.event): activity.of_entry(entry) for entry in entries}
    for number, act in enumerate(acts.values()):
        if not number:
            rows.heading("History")
        age = ((f"{clock.age(act.when, scene.now):>4} ", "faint"),)
        rows.text(partial(wrap_indented, age, f"{act.who} {act.what}", "muted", limit=4))
