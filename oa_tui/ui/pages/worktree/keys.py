"""Declares the keys that open a shell, an editor or a run in a task's worktree."""

from oa_tui.core.tasks.task import Task
from oa_tui.ui.pages.declare import Group, Lazy
from oa_tui.ui.shell.navigator import Navigator


def task_to_try(nav: Navigator) -> Task | None:
    if nav.review:
        return nav.review.work.task
    return nav.task_in_view or (nav.scene.snapshot.task_behind(nav.session) if nav.session else None)


_IN_ITS_WORKTREE = Group("Agents", task_to_try, writes=True, needs="a task, or its agent")

ACTIONS = (
    _IN_ITS_WORKTREE(490, "worktree.shell", "$", "Open a shell in its worktree", Lazy("pages.worktree.actions.go_to", "shell")),
    _IN_ITS_WORKTREE(491, "worktree.editor", "E", "Open your editor on its worktree", Lazy("pages.worktree.actions.go_to", "editor")),
    _IN_ITS_WORKTREE(492, "worktree.run", "%", "Run the project in its worktree", Lazy("pages.worktree.actions.go_to", "run")),
)

BRIEF = {"worktree.shell worktree.editor worktree.run": "Shell, editor, run its work"}
