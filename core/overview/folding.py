"""Folds the activity feed, so that a bulk edit, or a run of TODO ticks, takes one row."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import NamedTuple

from oa_tui.core.base.text import count
from oa_tui.core.overview.activity import MOST, Act


class Row(NamedTuple):
    act: Act
    """The latest of its acts, reworded to stand for them all."""
    tasks: list[str]
    """The tasks that it is about."""


def fold(acts: Sequence[Act], looked: datetime | None = None) -> list[Row]:
    """Folds a feed, newest first. What came after `looked` stays apart from what came before."""
    imports = {act.change for act in acts if act.kind == "import"}
    groups: dict[Hashable, list[Act]] = {}
    runs: dict[str, int] = {}
    for position, act in enumerate(acts):
        key: Hashable = position
        if act.session:
            key = act.session, act.who, runs.get(act.who), looked is not None and act.when > looked
        else:
            runs[act.who] = position  # Whatever else its author did ends a run of ticks.
            if act.change in imports:
                key = act.change
            elif act.kind:
                key = act.change or (act.when, act.who), act.kind
        groups.setdefault(key, []).append(act)
    oldest = acts[-1] if len(acts) >= MOST else None
    return [_row(group, is_cut=group[-1] is oldest) for group in groups.values()]


def _row(group: list[Act], *, is_cut: bool) -> Row:
    """Words a group. One that `is_cut` may have had more acts than the feed holds."""
    act, tasks = group[0], [each.task for each in reversed(group) if each.task]
    at_least = "at least " if is_cut else ""
    if len(group) == 1 or act.kind == "import":
        return Row(act, tasks)
    if act.session:
        more = count(len(group) - 1, "earlier TODO edit")
        return Row(act._replace(what=f"{act.what}, and {at_least}{more}"), [])
    said = act.said if all(each.said == act.said for each in group) else ""
    what = f"{_in_common([each.what for each in group])} · {at_least}{count(len(group), 'task')}"
    return Row(act._replace(what=what, said=said), tasks)


def _in_common(descriptions: list[str]) -> str:
    """Returns the words that all share, such as `priority → 0` for any priority before."""
    others = [set(description.split()) for description in set(descriptions)]
    shared = [word for word in descriptions[0].split() if all(word in words for words in others)]
    return " ".join(shared).removesuffix(" →") or "changed"
