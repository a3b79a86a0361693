"""The board: four columns where there is room, else one list in groups."""

from collections.abc import Sequence

from oa_tui.core.queries import filtertext
from oa_tui.ui.draw import cards
from oa_tui.ui.draw.lines import Line, cut, paragraph, rule, span
from oa_tui.ui.state.page import Room, View
from oa_tui.ui.state.rows import Key, Lane, Ref, Rows, task_id
from oa_tui.ui.state.scene import Scene

_TITLES = ("Waiting", "Ready", "In progress", "Done")


def _lanes(scene: Scene, room: Room) -> list[Lane]:
    if empty := nothing_to_show(scene, "Board"):
        return [empty]
    shown = scene.shown
    home = next(
        (ids[0] for ids in (shown.ready, shown.active, shown.waiting, shown.done) if ids), None
    )
    return _columns(scene, home) if room.columns else [_groups(scene, room, home)]


def _columns(scene: Scene, home: str | None) -> list[Lane]:
    def draw(key: Key, width: int) -> list[Line]:
        return cards.card(scene, scene.board.tasks[task_id(key) or ""], width)

    weights = (5, 6, 5, 4 if scene.filter or not any(scene.shown[:3]) else 0)
    return [
        Lane(f"{title} {len(ids):,}", ids, draw, weight if ids else 0, gap=1, home=home)
        for title, ids, weight in zip(_TITLES, scene.shown, weights, strict=True)
    ]


def _groups(scene: Scene, room: Room, home: str | None) -> Lane:
    rows = task_rows(scene)
    for column in (2, 1, 0, 3):
        if ids := scene.shown[column]:
            title = _TITLES[column]
            group(rows, scene, room, title, ids, folded=title == "Done" and not scene.filter)
    return rows.lane("Board", home)


def task_rows(scene: Scene) -> Rows:
    return Rows(lambda key, width: cards.row(scene, scene.board.tasks[key], width))


def group(
    rows: Rows, scene: Scene, room: Room, title: str, keys: Sequence[Key], *, folded: bool
) -> None:
    """A heading that folds, and its tasks."""
    folded = scene.folds.get(f"group:{title}", folded)
    name, size = (("▸ " if folded else "", "muted"), span(title, "strong")), f" {len(keys):,}"
    rows.add(
        Ref("group", title),
        lambda width: [rule((*cut(name, width - len(size)), (size, "muted")), width)],
    )
    if not folded:
        rows.tasks(keys)
    elif room.selected is not None and room.selected in keys:
        rows.tasks([room.selected])


def nothing_to_show(scene: Scene, title: str) -> Lane | None:
    """An empty state that says why, and what to do."""
    snapshot = scene.snapshot
    if not snapshot.exists:
        return notice(
            title,
            "No board here yet.",
            f"There is no .openagents folder in {snapshot.project.root.name} or above it.",
            ("init", "Create a board here"),
        )
    if not scene.board.tasks and snapshot.file.problems:
        failure = snapshot.file.failure
        remedy = failure.remediation if failure else "None of its lines is a task."
        return notice(title, "tasks.jsonl cannot be read.", remedy, ("needs", "See what is wrong"))
    if not scene.board.tasks:
        how = 'Agents add them with `oa create --title "…"`, and they appear here at once.'
        return notice(title, "No tasks yet.", how, ("new", "Add the first task"))
    if not any(scene.shown):
        help_text = "Filter by words, label:api, type:bug, p:0-1, @name or is:ready."
        hint = filtertext.parse(scene.filter, scene.board).hint or help_text
        return notice(title, "No task matches.", hint, ("back", "Clear the filter"))
    return None


def gone(task_id: str) -> Lane:
    return notice(task_id, "This task is gone.", "Someone deleted or archived it.")


def notice(title: str, headline: str, text: str, offer: tuple[str, str] | None = None) -> Lane:
    rows = Rows()
    rows.blank()
    rows.say(headline, "strong")
    rows.text(lambda width: paragraph(text, min(width, 70), "muted"))
    if not offer:
        return rows.lane(title)
    rows.blank()
    rows.add(key := Ref("action", offer[0]), lambda _: [(("enter", "key"), (f" {offer[1]}", ""))])
    return rows.lane(title, key)


BOARD = View("board", _lanes, titled=False)
