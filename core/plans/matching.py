"""Finds the tasks that earlier imports made of a plan's items, so that none is added twice."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from oa_tui.core.base.text import printable
from oa_tui.core.plans import provenance, wording
from oa_tui.core.plans.model import WRITTEN_IN_MARKDOWN, Item, Plan
from oa_tui.core.plans.provenance import Provenance
from oa_tui.core.tasks.task import Task

_REWORDED = 0.8
"""How alike two titles with the same number must be, to be one task."""
_CORRECTED = 0.92
_MOST_COMPARISONS = 40_000


class Earlier(NamedTuple):
    task: Task
    origin: Provenance


class Matched(NamedTuple):
    name: str
    """The name under which the board knows the plan."""
    tasks: dict[Item, Task]
    earlier: list[Task]
    """Every task that came from the plan before, even if the file no longer lists it."""
    by_key: dict[str, Task]
    """The same, if the plan's keys last."""
    is_replaced: bool
    """Whether the file now holds another plan, as when a tool uses one name for each feature."""


def match(plan: Plan, name: str, known: Iterable[Task], exists: Callable[[str], bool]) -> Matched:
    """Pairs items with known tasks. `name` is empty for a plan that was piped or pasted."""
    by_plan = defaultdict[str, list[Earlier]](list)
    for task in known:
        if origin := provenance.of(task):
            by_plan[origin.plan].append(Earlier(task, origin))
    digests = {item: digest_of(plan, item) for item in plan.items}
    if name not in by_plan:
        renamed = (
            other
            for other, earlier in by_plan.items()
            if (plan.has_lasting_keys or not name or not exists(other))
            and _is_same_plan(plan, digests, earlier)
        )
        name = next(renamed, name or f"list {provenance.digest(*digests.values())[:6]}")
    earlier = by_plan[name]
    by_key = {each.origin.key: each.task for each in earlier if plan.has_lasting_keys}
    old, new = {each.origin.digest for each in earlier}, set(digests.values())
    is_replaced = not plan.has_lasting_keys and len(old & new) * 2 <= min(len(old), len(new))
    pairs = _pairs(plan, digests, earlier)
    if is_replaced:  # Its `Write tests` is not the one that was finished.
        pairs = {item: task for item, task in pairs.items() if item.closed or not task.closed}
    return Matched(name, pairs, [each.task for each in earlier], by_key, is_replaced)


def digest_of(plan: Plan, item: Item) -> str:
    # A file that gains a step is then in another of these formats, and is still the same plan.
    kind = "markdown" if plan.format in WRITTEN_IN_MARKDOWN else plan.format
    return provenance.digest(kind, item.title)


def _is_same_plan(plan: Plan, digests: dict[Item, str], earlier: list[Earlier]) -> bool:
    """Tells whether most of an earlier plan is in this one, as when a file has moved."""
    if plan.has_lasting_keys:
        keyed = {item.key: digest for item, digest in digests.items()}
        alike = [keyed[o.key] == o.digest for _, o in earlier if o.key in keyed]
    else:
        titles = set(digests.values())
        alike = [origin.digest in titles for _, origin in earlier]
    return sum(alike) * 2 > len(alike)


def _pairs(plan: Plan, digests: dict[Item, str], earlier: list[Earlier]) -> dict[Item, Task]:
    """Pairs by the surest sign first. Each task is used once."""
    pairs: dict[Item, Task] = {}

    def pair_by(
        of_task: Callable[[Earlier], Hashable],
        of_item: Callable[[Item], Hashable],
        agrees: Callable[[Item, Task], bool] = lambda _item, _task: True,
    ) -> None:
        taken = {task.id for task in pairs.values()}
        waiting = defaultdict[Hashable, deque[Task]](deque)
        for each in earlier:
            if each.task.id not in taken:
                waiting[of_task(each)].append(each.task)
        for item in plan.items if waiting else ():
            if item not in pairs and (tasks := waiting.get(of_item(item))):
                if agrees(item, tasks[0]):
                    pairs[item] = tasks.popleft()

    def place(item: Item) -> Hashable:
        container = pairs.get(item.parent) if item.parent else None
        return digests[item], container.id if container else item.parent

    if plan.has_lasting_keys:
        pair_by(
            lambda e: e.origin[1:], lambda i: (printable(i.key), digests[i]), _has_no_other_address
        )
        pair_by(lambda e: e.origin.key, lambda i: printable(i.key) or None, _has_no_other_address)
    else:
        # Numbers shift when a line is added, so titles come first.
        pair_by(lambda e: (e.origin.digest, e.task.parent_id), place)
        pair_by(lambda e: e.origin.digest, digests.__getitem__)
        pair_by(lambda e: _words(e.task.title), lambda i: _words(i.title) if i.asides else None)
        pair_by(lambda e: e.origin.key, lambda i: printable(i.key) or None, _is_reworded)
        # A list whose ids were kept, before its format was known.
        pair_by(lambda e: (e.task.id, e.task.title), lambda i: (i.key, i.title))
        _pair_corrections(plan, earlier, pairs)
    return pairs


def _pair_corrections(plan: Plan, earlier: list[Earlier], pairs: dict[Item, Task]) -> None:
    """Pairs an unfinished task that has left the file with a title that differs by a typo."""
    taken = {task.id for task in pairs.values()}
    left = {e.task.title: e.task for e in earlier if e.task.id not in taken and not e.task.closed}
    new = [item for item in plan.items if item not in pairs]
    for item in new if len(new) * len(left) <= _MOST_COMPARISONS else ():
        for title in get_close_matches(item.title, left, 1, _CORRECTED):
            if re.findall(r"\d+", title) == re.findall(r"\d+", item.title):
                pairs[item] = left.pop(title)


def _has_no_other_address(item: Item, task: Task) -> bool:
    """Tells issues of two repositories apart, where both say which they are from."""
    theirs, ours = item.fields.get("source"), task.source
    if not theirs or not ours or "externalRef" not in ours:
        return True
    return item.title == task.title or theirs["externalRef"] == ours["externalRef"]


def _is_reworded(item: Item, task: Task) -> bool:
    new, old = _words(item.without_asides(item.title)), _words(item.without_asides(task.title))
    if new[: len(old)] == old:
        return True
    # New work must not pass for what is finished.
    is_alike = SequenceMatcher(None, old, new).ratio() >= _REWORDED
    return is_alike and (item.closed or not task.closed)


def _words(title: str) -> tuple[str, ...]:
    """Returns a title's words. The numbers in `(after 3)` may shift, so that is left out."""
    return tuple(re.findall(r"\w+", wording.without_link_remarks(title).casefold()))
