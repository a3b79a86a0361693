"""Shows why a task waits and what it unblocks, as trees whose rows can be selected."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.queries import graph, hierarchy
from oa_tui.core.tasks.queries.graph import TreeRow
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.draw import cards
from oa_tui.ui.kit.draw.empty import gone
from oa_tui.ui.kit.lines import Line
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Key, Lane, Ref, RefKind, Rows
from oa_tui.ui.kit.state.scene import Scene

_LIMIT = 200


def graph_view(task_id: str) -> View:
    return View("graph", partial(_lanes, task_id), root=task_id, has_preview=True)


def _lanes(task_id: str, scene: Scene, view_size: ViewSize) -> list[Lane]:
    board, rows = scene.board, Rows()
    if (task := board.tasks.get(task_id)) is None:
        return [gone(task_id)]
    home: Key = Ref("task", task_id, "self")
    rows.add(home, partial(_draw, scene, TreeRow(task_id, (), repeat=False)))
    _tree(rows, scene, "Waits on", graph.waits_on(board, task))
    if len(rows.keys) == 1:
        wait = None if task.closed else ready.why_waiting(board, task)
        rows.say(f"  Nothing is in its way{f', but it is {task.status}' if wait else ''}.", "muted")
    elif first := _first_startable(board, task):
        home = Ref("task", first.id, "Waits on")
        if home not in rows.keys:
            rows.heading("First that can start")
            rows.add(home, partial(_draw, scene, TreeRow(first.id, (), repeat=False)))
    _tree(rows, scene, "Closing it unblocks", graph.frees(board, task))
    if task.type == "epic" or board.children(task_id):
        if chain := graph.longest_chain(board, task):
            rows.heading(f"Longest remaining chain: {len(chain):,}")
        for number, link in enumerate(chain[:_LIMIT], 1):
            lead = ((f"{number:>2} ", "faint"),)
            rows.add(Ref("task", link.id, "chain"), partial(cards.link, scene, link.id, lead=lead))
    return [rows.lane("Why, and what next", home)]


def _first_startable(board: Board, task: Task) -> Task | None:
    """Returns the first task that can start now, among those that `task` waits on."""
    return next((t for t in hierarchy.upstream(board, task) if ready.can_start(board, t)), None)


def _tree(rows: Rows, scene: Scene, title: str, branches: Iterator[TreeRow]) -> None:
    shown = list(islice(branches, _LIMIT))
    for number, branch in enumerate(shown):
        if not number:
            rows.heading(title)
        kind: RefKind = "task" if branch.id in scene.board.tasks else "text"
        following = shown[number + 1 : number + 2]
        goes_on = any(len(other.lasts) > len(branch.lasts) for other in following)
        name = f"{title} {number}" if branch.repeat else title
        rows.add(Ref(kind, branch.id, name), partial(_draw, scene, branch, goes_on=goes_on))
    if next(branches, None):
        rows.say("  and more: open this page on one of these to go on", "faint")


def _draw(scene: Scene, branch: TreeRow, width: int, *, goes_on: bool = False) -> list[Line]:
    task = scene.board.tasks.get(branch.id)
    lasts = branch.lasts[-max(1, width // 10) :]
    trunk = "".join("  " if last else "│ " for last in lasts)
    fork = ""
    if lasts:
        fork = trunk[:-2] + ("╰─" if lasts[-1] else "├─")
    note = ""
    if branch.repeat:
        note = "as above"
    elif task:
        note = _status_note(scene.board, task)
    first, *rest = cards.link(scene, branch.id, width - len(trunk), note)
    below = ((trunk, "faint"), ("│ " if goes_on else "  ", "faint"))
    return [((fork, "faint"), *first), *((*below, *line[1:]) for line in rest)]


def _status_note(board: Board, task: Task) -> str:
    if ready.can_start(board, task):
        return "can start"
    if task.status == "in_progress":
        return task.assignee or "in progress"
    if task.status == "blocked":
        return "blocked"
    # So that no one takes closing one of several blockers to be enough.
    blockers = 0 if task.closed else len(board.open_blockers(task))
    return f"waits on {blockers}" if blockers > 1 else ""
