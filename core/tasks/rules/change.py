"""Applies every task rule to the result of a change, however it was asked for."""

from collections.abc import Callable, Collection, Container
from typing import Literal, NamedTuple, get_args

from oa_tui.core.base.actor import Actor
from oa_tui.core.project.config import AgentsConfig
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.rules import claims, cycles, shape

Origin = Literal["edit", "proposal", "merge", "undo", "import", "sync"]
"""Where a change comes from."""
Rule = Literal["shape", "cycles", "start", "takeover", "lost_claim", "reopen", "nesting", "limits"]

WAIVED: dict[Origin, tuple[Rule, ...]] = {
    "edit": (),
    # A person has approved it, and it is not their own claim that it ends.
    "proposal": ("lost_claim", "reopen"),
    # Others may write values that we would not.
    "merge": ("shape",),
    # It puts back an earlier state, so it takes no step forward.
    "undo": ("shape", "start", "takeover", "lost_claim", "reopen", "nesting"),
    # What others wrote is shown and not rejected, so long as it takes no one's claim.
    "import": ("shape", "cycles", "start", "reopen", "nesting", "limits"),
    # Each edit met the rules on its own machine, and a refusal here would stop all syncing.
    "sync": get_args(Rule),
}
"""The only place where a rule is switched off."""


class BoardChange(NamedTuple):
    """A change as the rules see it: the board before and after, and who made it how."""

    before: Board
    after: Board
    task_ids: Collection[str]
    actor: Actor
    origin: Origin
    released: Container[str]
    """The tasks whose claims it ends on purpose, whoever holds them."""
    held_before: Callable[[str], bool]
    """Tells whether the actor once held a task."""


def check(change: BoardChange, config: AgentsConfig) -> None:
    """Raises the first rule that the change breaks."""
    before, after, actor = change.before, change.after, change.actor
    waived = WAIVED[change.origin]
    pairs = [(before.tasks.get(i), after.tasks[i]) for i in change.task_ids if i in after.tasks]
    if "shape" not in waived:
        for old, new in pairs:
            shape.check(after, old, new)
    if "cycles" not in waived:
        cycles.check(before, after, change.task_ids)
    for task_id in change.task_ids:
        was, now = before.tasks.get(task_id), after.tasks.get(task_id)
        if now and "start" not in waived:
            claims.check_start(after, was, now)
        if was and now and "takeover" not in waived:
            claims.check_takeover(was, now, actor)
        if was and "lost_claim" not in waived:
            claims.check_lost_claim(was, now, actor, change.held_before)
        if was and now and "reopen" not in waived and task_id not in change.released:
            claims.check_reopening(was, now, actor)
        if now and "nesting" not in waived:
            shape.check_nesting(before, after, was, now)
    if "limits" not in waived:
        claims.check_limits(before, after, (new for _, new in pairs), config)
