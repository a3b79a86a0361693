"""Every task rule, applied to the result of a change however it was asked for."""

from collections.abc import Callable, Collection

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
    restoring: bool = False,
) -> None:
    """Raise the first rule that the change breaks. Restoring a past state skips transitions."""
    pairs = [(before.tasks.get(i), after.tasks[i]) for i in changed if i in after.tasks]
    if not restoring:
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
            claims.check_others_claim(old, new, actor, held_before)
            containment.check(before, after, old, new)
    claims.check_limits(before, after, (new for _, new in pairs), config)
