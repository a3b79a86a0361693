"""Shows all about one task, or a preview of it. Each task that it mentions can be opened."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import chain

from oa_tui.core.agents import tokens
from oa_tui.core.base import clock
from oa_tui.core.base.text import shorten
from oa_tui.core.overview import activity, sentback
from oa_tui.core.sessions.model import Todo
from oa_tui.core.tasks.task import BLOCKING, Task
from oa_tui.ui.kit.draw import cards, todos
from oa_tui.ui.kit.draw.empty import gone
from oa_tui.ui.kit.lines import Line, paragraph, side_by_side, span, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Key, Lane, Ref, RefKind, Rows, task_id
from oa_tui.ui.kit.state.scene import Scene

_PROSE_WIDTH = 100
"""Prose is easier to read when it is no wider than this."""
_FIELD_WIDTH = 50
_PREVIEW_TEXT = 3000
"""The preview is drawn at every move of the cursor, so it takes only this much of each text."""
_PREVIEW_LINKS = 12
_PREVIEW_COMMENTS = 3


def details(task_id: str, position: str = "") -> View:
    """Returns a task's page. `position` says where it is in the list that it was opened from."""
    title = f"{task_id} · {position}" if position else task_id
    return View(
        "details", partial(_lanes, task_id, title), subject=task_id, titled=False, beside=_origin
    )


def preview_of(task_id: str | None) -> View:
    """Returns the shorter page that follows the selection."""
    return View("preview", partial(_preview_lanes, task_id), subject=task_id)


def _lanes(task_id: str, title: str, scene: Scene, view_size: ViewSize) -> list[Lane]:
    task = scene.board.tasks.get(task_id)
    if task is None:
        return [gone(task_id)]
    rows, width = Rows(), min(view_size.width, _PROSE_WIDTH)
    _headline(rows, scene, task, width)
    rows.blank()
    _fields(rows, scene, task, view_size.width)
    _links_up(rows, scene, task)
    _texts(rows, scene, task, width)
    _inherited(rows, scene, task, width)
    _links_down(rows, scene, task)
    _commits(rows, task)
    _comments(rows, scene, task, width)
    _history(rows, scene, task)
    return [rows.lane(title)]


def _preview_lanes(task_id: str | None, scene: Scene, view_size: ViewSize) -> list[Lane]:
    rows, width = Rows(), min(view_size.width, _PROSE_WIDTH)
    task = scene.board.tasks.get(task_id or "")
    if task is None:
        rows.say("Select a task to read it here.", "faint")
        return [rows.lane("Preview")]
    _headline(rows, scene, task, width)
    age = clock.ago(task.updated_at, scene.now)
    facts = ["" if task.type == "task" else task.type, f"@{task.assignee}" if task.assignee else ""]
    facts += [" ".join(f"#{label}" for label in task.labels[:20]), age and f"changed {age}"]
    told = " · ".join(filter(None, facts))
    rows.text(lambda _: wrap_indented((("   ", ""),), told, "faint", width, 3))
    _texts(rows, scene, task, width, brief=True)
    _links_up(rows, scene, task, _PREVIEW_LINKS)
    _comments(rows, scene, task, width, _PREVIEW_COMMENTS)
    _links_down(rows, scene, task, _PREVIEW_LINKS)
    return [rows.lane(task.id)]


def _texts(rows: Rows, scene: Scene, task: Task, width: int, *, brief: bool = False) -> None:
    """Adds a task's steps and long fields. The preview cuts each, and leads with the result."""
    if steps := scene.snapshot.steps_of(task):
        rows.heading("Steps")
        for number, step in enumerate(steps):
            todo = Todo(id=str(number), content=step["content"], status=step["status"])
            rows.text(partial(todos.item, todo))
    texts = [
        ("Description", task.description),
        ("Design", task.design),
        ("Acceptance criteria", task.acceptance_criteria),
        ("Notes", task.notes),
    ]
    result = ("Why not" if task.wont_do else "Result", task.close_reason)
    for title, text in [result, *texts] if brief else [*texts, result]:
        if text and text.strip():
            rows.heading(title)
            _prose(rows, shorten(text, _PREVIEW_TEXT) if brief else text, width)


def _headline(rows: Rows, scene: Scene, task: Task, width: int) -> None:
    """Adds a task's title, and a line on where it stands."""
    rows.text(lambda _: wrap_indented((cards.priority(task),), task.title[:1000], "strong", width))
    status_text = {"open": "ready", "in_progress": "in progress"}.get(task.status, task.status)
    if task.resolution:
        status_text = "won't do" if task.wont_do else f"closed: {shorten(task.resolution)}"
    elif task.in_review:
        status_text = "waits in a pull request" if task.is_pushed else "waits for review"
    elif task.id in scene.stale:
        status_text += ", stale"
    if cause := cards.why_waiting(scene, task):
        status_text = f"{status_text}, but {cause}" if task.status == "in_progress" else cause
    state = (("   ", ""), cards.state(scene, task))
    rows.text(lambda _: wrap_indented(state, status_text, "wait" if cause else "muted", width))


def _fields(rows: Rows, scene: Scene, task: Task, width: int) -> None:
    """Adds a task's short fields, side by side where there is room."""
    minutes = task.estimated_minutes
    times = (("created", task.created_at), ("updated", task.updated_at), ("closed", task.closed_at))
    named = (
        ("id", task.id),
        ("type", task.type),
        ("assignee", task.held_by if task.holder else ""),
        ("labels", " ".join(f"#{label}" for label in task.labels)),
        ("estimate", f"{minutes} minutes" if minutes else ""),
        ("tokens", _tokens(scene, task)),
        ("branch", task.bookmark),
        ("pull", task.pull_request_url),
        ("from", str(task.start_commit or "")[:12]),
        *((name, clock.ago(moment, scene.now)) for name, moment in times),
    )
    across = max(1, min(width // _FIELD_WIDTH, 3))
    each = min(width // across, _FIELD_WIDTH) if across > 1 else width
    fields = [_field(name, str(value), each - min(across - 1, 2)) for name, value in named if value]
    down = math.ceil(len(fields) / across)
    columns = [list(chain(*fields[at : at + down])) for at in range(0, len(fields), down)]
    rows.lines(side_by_side(columns, each))


def _tokens(scene: Scene, task: Task) -> tokens.TaskTokens | None:
    so_far = scene.readings.task_tokens.get(task.id) if task.status == "in_progress" else None
    return so_far or tokens.kept_on(task)


def _field(name: str, value: str, width: int) -> list[Line]:
    return wrap_indented(((f"{name:<10}", "muted"),), value, "", width, 6)


def _links(
    rows: Rows, scene: Scene, limit: int | None, title: str, links: Sequence[tuple[str, str]]
) -> None:
    if links:
        rows.heading(title)
    for target, note in links[:limit]:
        kind: RefKind = "task" if target in scene.board.tasks else "text"
        rows.add(Ref(kind, target, title), partial(_link, scene, target, note))
    if limit and len(links) > limit:
        rows.say(f"  and {len(links) - limit:,} more", "faint")


def _link(scene: Scene, target: str, note: str, width: int) -> list[Line]:
    return cards.link(scene, target, min(width, _PROSE_WIDTH), note)


def _links_up(rows: Rows, scene: Scene, task: Task, limit: int | None = None) -> None:
    """Adds the tasks that a task waits on, and those that contain it."""
    board, section = scene.board, partial(_links, rows, scene, limit)
    gates = {dep.id for dep in task.deps if dep.type == "parent-child"}
    blockers = sorted(board.blockers(task), key=board.is_closed)
    section("Waits on", [(b, "parent" if b in gates else "") for b in blockers])
    section("Part of", [(container.id, "") for container in board.ancestors(task.id)])


def _links_down(rows: Rows, scene: Scene, task: Task, limit: int | None = None) -> None:
    """Adds a task's children, dependents and related tasks. They can be many, so they come late."""
    board, section = scene.board, partial(_links, rows, scene, limit)
    section("Children", [(child.id, "") for child in board.children(task.id)])
    section("Unblocks", [(other.id, "") for other in board.dependents(task.id)])
    section("Related", [(dep.id, dep.type) for dep in task.deps if dep.type not in BLOCKING])


def _prose(rows: Rows, text: str, width: int) -> None:
    from oa_tui.ui.kit.draw import markdown

    rows.lines(markdown.render(text, width))


def _commits(rows: Rows, task: Task) -> None:
    pending = task.pending_commit
    if task.commits or pending is not None:
        rows.heading("Commits")
    for sha in task.commits:
        rows.line((span(sha[:12], "accent"),))
    if pending is not None:
        rows.say(f"pending: {pending.get('message', '')}"[:500], "muted")


def _comments(rows: Rows, scene: Scene, task: Task, width: int, latest: int | None = None) -> None:
    """Adds a task's comments, or only so many of the latest."""
    shown = task.comments[-latest:] if latest else task.comments
    for number, comment in enumerate(shown):
        if number == 0:
            part = f", the last {len(shown)}" if len(shown) < len(task.comments) else ""
            rows.heading(f"Comments {len(task.comments)}{part}")
        else:
            rows.blank()
        when = clock.ago(comment.created_at, scene.now)
        text = shorten(comment.text, _PREVIEW_TEXT if latest else 20_000)
        requests = sentback.requests_in(text)
        did = (" sent it back" if requests else "", "muted")
        rows.line((span(comment.author or "someone", "accent"), did, (f"  {when}", "faint")))
        for request in requests:
            rows.lines(wrap_indented((("· ", "muted"),), request, "", width))
        if not requests:
            rows.lines(paragraph(text, width))


def _inherited(rows: Rows, scene: Scene, task: Task, width: int) -> None:
    """Adds the descriptions of a task's containers, and their learnings and its own."""
    above = scene.board.ancestors(task.id)[:5]
    for container in above:
        if container.description.strip():
            rows.heading(f"Context from {container.title}")
            _prose(rows, container.description, width)
    sources = {item.content: t for t in reversed([task, *above]) for item in t.learnings or ()}
    for number, (text, source) in enumerate(sources.items()):
        if not number:
            rows.heading("Learnings")
        origin = "" if source is task else f" (from {source.id})"
        rows.text(partial(wrap_indented, (("· ", "muted"),), text[:2000] + origin, ""))


def _history(rows: Rows, scene: Scene, task: Task) -> None:
    """Adds a task's ledger entries, newest first: those read on opening, and those since."""
    latest = (entry for entry in scene.snapshot.recent if entry.task == task.id)
    entries = (e for e in (*latest, *scene.histories.get(task.id, ())) if e.event != "todo.updated")
    distinct = {(entry.change, entry.event): entry for entry in entries}
    for number, act in enumerate(activity.of_entries(list(distinct.values()))):
        if not number:
            rows.heading("History")
        age = ((f"{clock.age(act.when, scene.now):>4} ", "faint"),)
        rows.text(partial(wrap_indented, age, f"{act.who} {act.what}", "muted", limit=4))


def _origin(lane: Lane) -> View:
    """Returns the list that the details were opened from, with each task as it is now."""
    return View("origin", partial(_origin_lanes, lane), shows_selection=True)


def _origin_lanes(lane: Lane, scene: Scene, _view_size: ViewSize) -> list[Lane]:
    def draw(key: Key, width: int) -> list[Line]:
        if (shown := task_id(key)) is None:
            return lane.draw(key, width)
        if task := scene.board.tasks.get(shown):
            return cards.row(scene, task, width, (cards.state(scene, task),))
        return cards.link(scene, shown, width)

    return [Lane(lane.title, lane.keys, draw)]
