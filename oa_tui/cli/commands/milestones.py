"""Shows tasks under their containers, and how far those have got."""

from oa_tui.cli import output
from oa_tui.cli.arguments import task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.core.base.text import one_line
from oa_tui.core.tasks.queries import hierarchy
from oa_tui.core.tasks.rules import ready

_MARKS = {"closed": "✓", "in_progress": "▶", "open": "○"}


@command("tree", "oa tree", "oa tree 91f147 --json")
@task_ids(required=False)
def tree(call: Call, task_id: str | None) -> None:
    """Show tasks under their containers and epics."""
    board, root = call.task(task_id) if task_id else (call.board(), None)
    outline = hierarchy.outline(board)
    tops = [root] if root else outline.tops
    if call.json:
        trees = [outline.to_json(top) for top in tops]
        output.json(trees[0] if task_id else trees)
        return
    lines = []
    for task, depth in (pair for top in tops for pair in outline.walk(top)):
        score = ""
        if task.id in outline.below and depth < 4:
            closed, total = outline.score(task)
            score = f"  {closed}/{total}"
        waiting = task.status == "open" and not ready.is_ready(board, task)
        lead = "  " * min(depth, 20) + ("◌" if waiting else _MARKS.get(task.status, "◌"))
        lines.append(one_line(f"{lead} {task.id}  {task.title}{score}"))
    output.text("\n".join(lines) or "No tasks yet.")


@command("progress", "oa progress 91f147")
@task_ids(required=False)
def progress(call: Call, task_id: str | None) -> None:
    """Count the completed, ready and blocked tasks of a milestone, or of the board."""
    board, root = call.task(task_id) if task_id else (call.board(), None)
    counts = hierarchy.progress(board, root.id if root else None)
    call.reply(
        counts,
        "{completed} of {total} completed, {ready} ready, {blocked} blocked".format(**counts),
    )
