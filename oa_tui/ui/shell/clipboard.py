"""Copies task ids, prompts and other text to the clipboard."""

from functools import partial

from oa_tui.core.base.text import one_line, printable, shell_word
from oa_tui.core.tasks.task import Task
from oa_tui.ui.kit import terminal
from oa_tui.ui.shell.context import ActionContext


def copy(context: ActionContext, text: str, message: str) -> None:
    """Copies by an escape sequence, so the text reaches the person's own machine over SSH too."""
    text = printable(text)
    context.app.copy_to_clipboard(text)
    context.fetch(partial(terminal.copy_in_tmux, text))
    context.say(message)


def copy_id(context: ActionContext) -> None:
    ids = " ".join(shell_word(one_line(task.id)) for task in context.nav.targets)
    copy(context, ids, f"Copied {ids}")


def copy_prompt(context: ActionContext) -> None:
    if task := context.nav.task:
        copy(context, prompt_for(task), "Copied a prompt for an agent")


def prompt_for(task: Task) -> str:
    name, criteria = shell_word(one_line(task.id)), task.acceptance_criteria
    how = (
        f"Claim it first with `oa update {name} --status in_progress`; `oa package {name}` prints "
        f'its context. Keep a TODO list as you go, and finish with `oa close {name} --reason "…"`.'
    )
    parts = [f"Work on task {name}: {task.title}", task.description.strip()]
    if criteria:
        parts.append(f"It is done when: {criteria}")
    return "\n\n".join(part for part in [*parts, how] if part)
