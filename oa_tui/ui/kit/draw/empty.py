"""Builds the lanes that a view shows when it has no rows."""

from functools import partial

from oa_tui.core.tasks.queries import filtertext
from oa_tui.ui.kit.lines import paragraph, wrap_indented
from oa_tui.ui.kit.state.rows import Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene


def nothing_to_show(scene: Scene, title: str) -> Lane | None:
    """Returns a lane that says why there are no tasks to show, or None if there are some."""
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
        return _no_tasks_yet(scene, title)
    if not any(scene.shown):
        help_text = "Filter by words, label:api, type:bug, p:0-1, @name or is:ready."
        hint = filtertext.parse(scene.filter, scene.board).hint or help_text
        return notice(title, "No task matches.", hint, ("back", "Clear the filter"))
    return None


def _no_tasks_yet(scene: Scene, title: str) -> Lane:
    """Offers a first task, and each plan that the repository holds."""
    how = 'Agents add them with `oa create --title "…"`, and they appear here at once.'
    rows = _message("No tasks yet.", how)
    rows.blank()
    home = _offer(rows, Ref("action", "new"), "Add the first task")
    if plans := scene.plans:
        rows.heading("Plans in this repository")
        offers = [_offer(rows, Ref("action", "import", name), f"Import {name}") for name in plans]
        home = offers[0]
    return rows.lane(title, home)


def gone(task_id: str) -> Lane:
    """Returns a lane that says that a task no longer exists."""
    return notice(task_id, "This task is gone.", "Someone deleted or archived it.")


def notice(title: str, headline: str, text: str, offer: tuple[str, str] | None = None) -> Lane:
    """Returns a lane with a message. `offer` is an action's id and label, which Enter runs."""
    rows = _message(headline, text)
    if not offer:
        return rows.lane(title)
    rows.blank()
    action_id, label = offer
    return rows.lane(title, _offer(rows, Ref("action", action_id), label))


def _message(headline: str, text: str) -> Rows:
    rows = Rows()
    rows.blank()
    rows.say(headline, "strong")
    rows.text(lambda width: paragraph(text, min(width, 70), "muted"))
    return rows


def _offer(rows: Rows, key: Ref, label: str) -> Ref:
    rows.add(key, partial(wrap_indented, (("enter", "key"), (" ", "")), label, ""))
    return key
