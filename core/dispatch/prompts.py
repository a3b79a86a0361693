"""Words what an agent is told when it is given a task.

Each text starts by naming its sender, so that no part of a task can act as a slash command, a
shell escape or an option.
"""

import re
import shlex

from oa_tui.core.base import program
from oa_tui.core.base.actor import login_name
from oa_tui.core.base.text import one_line, printable
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import target
from oa_tui.core.workers import package

LONGEST = 60_000
"""In bytes. Linux allows twice that in one argument."""


def for_task(
    store: Store,
    task: Task,
    *,
    stand_in: str | None = None,
    is_behind: bool = False,
    limit: int = LONGEST,
) -> str:
    """Returns the task's package, and how to finish.

    `stand_in` is the session id for an agent that no hook will greet. `is_behind` says that its
    branch lacks some of the default branch.
    """
    whole = package.build(store, task.id)
    head = f"{_heading(store)} {one_line(task.label)}"
    tail = "\n".join(["## How to work", "", *_instructions(store, task, stand_in, is_behind)])
    body = printable(package.card_text(whole) + package.context_text(whole)).strip()
    cut_note = f"\n\n(Cut short. `{_oa('package', task.id)}` prints all of it.)"
    room = limit - len(f"{head}{tail}{cut_note}".encode()) - 4
    if len(body.encode()) > room:
        body = body.encode()[: max(room, 0)].decode(errors="ignore") + cut_note
    return f"{head}\n\n{body}\n\n{printable(tail)}"


def to_carry_on(store: Store, task: Task) -> str:
    """Returns what a resumed agent is told."""
    return printable(
        f"{_heading(store)} your session was interrupted. Carry on with {one_line(task.label)}. "
        f"`{_oa('package', task.id)}` prints it with its steps. {_how_to_finish(task)}"
    )


def _heading(store: Store) -> str:
    sender = re.sub(r"[^\w.-]+", "-", store.actor.name or login_name())[:40]
    return f"Task from {sender}, through oa:"


def _instructions(store: Store, task: Task, stand_in: str | None, is_behind: bool) -> list[str]:
    lines = ["- The task is claimed for you. Work in this folder, and stay on its branch."]
    if is_behind:
        default = target.of_task(store.project, task.id, store.reader.config().default_branch)
        lines.append(f"- This branch was begun earlier. Merge {default} into it first.")
    if stand_in:
        flags = shlex.join(["--as", task.assignee or "agent", "--session", stand_in])
        lines.append(f"- Add `{flags}` to every `oa` command, unless oa tells you another id.")
    from_steps = ", starting from the unfinished steps above" if task.steps else ""
    lines.append(f"- Keep a TODO list as you go{from_steps}.")
    return [*lines, f"- {_how_to_finish(task)}"]


def _how_to_finish(task: Task) -> str:
    how = f'When it is done, run `{_oa("close", task.id)} --reason "what you did"`.'
    if not task.is_dispatched:
        return f"Commit your work. {how}"
    return (
        f"{how} Then stop, and take no other task: a person reviews the work, committed or not, "
        "and either merges it or sends you comments."
    )


def _oa(command: str, task_id: str) -> str:
    return shlex.join([*program.portable(), command, task_id])
