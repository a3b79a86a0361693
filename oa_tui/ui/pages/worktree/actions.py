"""Takes the person to a task's shell, editor or run, and opens that if need be."""

from functools import partial

from oa_tui.core.hosts.host import HostPane
from oa_tui.core.work.trying import programs, window
from oa_tui.ui.pages.worktree.keys import task_to_try
from oa_tui.ui.shell import consent, panes
from oa_tui.ui.shell.context import ActionContext


def go_to(context: ActionContext, kind: window.Kind) -> None:
    store, task = context.store, task_to_try(context.nav)
    if task is None:
        return
    if context.feed.is_demo:
        context.say("The demo opens no window.", "warn")
        return

    def check() -> None:
        if kind == "run" and not window.find(store, task.id, kind):
            programs.worktree_of(store, task.id)
            programs.settings_to_run(store)

    def pane() -> HostPane:
        return window.find(store, task.id, kind) or window.open_new(store, task.id, kind)

    # In turn with the writes, so that a key that is pressed twice opens one window.
    consent.after(context, check, lambda: context.background(pane, partial(panes.go_to, context)))
