"""Words how a task's pull request stands, the same way on a card and in the side pane."""

from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit.lines import Span, span
from oa_tui.ui.kit.state.scene import Scene


def facts(scene: Scene, task: Task) -> Span:
    """Returns a few words, such as `#212 checks 3/4 · approved`."""
    name = f"{task.pull_request_name} " if task.pull_request.get("number") else ""
    if (job := scene.jobs.get(task.id)) and job.is_running:
        return f"{name}{job.words}", "active"
    if (pull := scene.snapshot.pulls.get(task.id)) is None:
        return f"{name}followed on another machine", "muted"
    from oa_tui.core.work.pulls import standing

    now = scene.now.timestamp()
    role = (
        "warn" if standing.is_stale(pull, now) else "bad" if pull.status.checks.failed else "muted"
    )
    return span(name + " · ".join(standing.facts(pull, now)), role)


def on_a_card(scene: Scene, task: Task) -> Span:
    """Returns what a pull request needs of the person, or else how it stands."""
    needs = (need for need in scene.row_needs.get(task.id, ()) if need.kind.startswith("pull_"))
    if (need := next(needs, None)) and task.id not in scene.jobs:
        words = need.text.removesuffix(f" · {task.title}")
        return span(f"▲ {words}", "good" if need.kind == "pull_ready" else "warn")
    words, role = facts(scene, task)
    return f"↑ {words}", role
