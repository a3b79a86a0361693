"""Every task rule, applied to the result of a change however it was asked for."""

from collections.abc import Callable, Collection, Container

from oa_tui.core.actor import Actor
from oa_tui.core.board import Board
from oa_tui.core.models.config import AgentsConfig
from oa_tui.core.rules import claims, containment, cycles, shape


def check(
    before: Board,
    after: Board,
    changed: Collection[str],
    *,
    actor: Actor,
    config: AgentsConfig,
    held_before: Callable[[str], bool],
    released: Container[str] = (),
    restoring: bool = False,
    merging: bool = False,
) -> None:
    """Raise the first rule that the change breaks.

    Restoring a past state skips transitions. A merge may bring values that we would not write.
    """
    pairs = [(before.tasks.get(i), after.tasks[i]) for i in changed if i in after.tasks]
    if not restoring and not merging:
        for old, new in pairs:
            shape.check(after, old, new)
    relinked = [
        new.id
        for old, new in pairs
        if not old or (old.deps, old.parent_id) != (new.deps, new.parent_id)
    ]
    if relinked:
        cycles.check(before, after, relinked)
    if not restoring:
        for old, new in pairs:
            claims.check_start(after, old, new)
        check_claims(before, after, changed, actor, held_before)
        for old, new in pairs:
            if new.id not in released:
                claims.check_reopening(old, new, actor)
            containment.check(before, after, old, new)
    claims.check_limits(before, after, (new for _, new in pairs), config)


def check_claims(
    before: Board,
    after: Board,
    changed: Collection[str],
    actor: Actor,
    held_before: Callable[[str], bool],
) -> None:
    """Raise if the change takes or ends another's claim. Even an import may not do that."""
    for task_id in changed:
        old, new = before.tasks.get(task_id), after.tasks.get(task_id)
        claims.check_others_claim(old, new, actor, held_before)
