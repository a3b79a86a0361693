"""A person's edits to a list that mirrors an agent's own.

A mirrored session keeps the agent's last list beside the one shown. The person's edits are the
difference between the two, so they survive a mirror as in a three-way merge, and they end when
the agent's own list has caught up.
"""

from collections.abc import Collection
from typing import NamedTuple

from oa_tui.core.sessions.items import FINISHED, Json

OWN_PREFIX = "p"
"""Starts the id of an item that a person added, so that no agent's id can clash with it."""
_DEFAULTS = {"content": "", "status": "pending", "priority": "medium"}


class Instruction(NamedTuple):
    todo: str | None
    text: str
    facts: tuple[tuple[str, ...], ...]
    """What it asks for, less whatever else it quotes. A person's edit has a voucher for each."""

    @property
    def gist(self) -> tuple[str | None, str]:
        """Returns an instruction's item and verb, which identify it when its other words change."""
        return self.todo, self.text.partition(" ")[0]


def _get(item: Json, field: str) -> str:
    return str(item.get(field) or _DEFAULTS[field])


def _by_id(items: list[Json]) -> dict[str, Json]:
    return {str(item["id"]): item for item in items}


def _reordered(agents: list[Json], shown: list[Json]) -> bool:
    """Whether the unfinished items differ in order. Finished ones may stand anywhere."""
    one, other = _by_id(agents), _by_id([i for i in shown if _get(i, "status") not in FINISHED])
    return [key for key in one if key in other] != [key for key in other if key in one]


def instructions(agents: list[Json], shown: list[Json]) -> list[Instruction]:
    """Returns what the agent would have to do to its list to make it the one shown."""
    theirs, found = _by_id(agents), []
    for position, item in enumerate(shown):
        key, name = str(item["id"]), f'"{item["content"]}"'
        status, priority = _get(item, "status"), _get(item, "priority")
        if (was := theirs.get(key)) is None:
            if status not in FINISHED:
                later = next((other for other in shown[position:] if other["id"] in theirs), None)
                place = f' before "{later["content"]}"' if later else ""
                found.append(Instruction(key, f"Add {name}{place}.", ((key, "add", name),)))
            continue
        if _get(was, "status") != status:
            text = f"Mark {name} {status}."
            if status == "cancelled":
                text = f"Drop {name}: it is cancelled."
            found.append(Instruction(key, text, ((key, status, name),)))
        if was["content"] != item["content"]:
            text = f'Reword "{was["content"]}" as {name}.'
            found.append(Instruction(key, text, ((key, "reword", name),)))
        if _get(was, "priority") != priority and status not in FINISHED:
            text = f"Give {name} {priority} priority."
            found.append(Instruction(key, text, ((key, priority, name),)))
    if _reordered(agents, shown):
        names = [f'"{i["content"]}"' for i in shown if _get(i, "status") not in FINISHED]
        facts = tuple(("order", name) for name in names)
        found.append(Instruction(None, f"Work in this order: {', '.join(names)}.", facts))
    return found


def recognise(agents: list[Json], shown: list[Json], new: list[Json]) -> list[Json]:
    """Gives an agent's item that has no id the id of the person's item with the same text."""
    known = {item["content"] for item in agents}
    worded = {item["content"]: item["id"] for item in shown if item["content"] not in known}
    return [
        item | {"id": worded.pop(item["content"])}
        if "id" not in item and item["content"] in worded
        else item
        for item in new
    ]


def merge(
    agents: list[Json], shown: list[Json], new: list[Json], heard: Collection[str]
) -> list[Json]:
    """Returns the list to show. `heard` has the ids of the items whose edits the agent was told."""
    base, ours = _by_id(agents), _by_id(shown)
    merged = [_merge_item(base.get(i["id"]), ours.get(i["id"]), i, heard) for i in new]
    if _reordered(agents, shown):
        rank = {key: number for number, key in enumerate(ours)}
        slots = [number for number, item in enumerate(merged) if item["id"] in rank]
        moved = sorted((merged[slot] for slot in slots), key=lambda item: rank[item["id"]])
        for slot, item in zip(slots, moved, strict=True):
            merged[slot] = item
    keys = [item["id"] for item in merged]
    adopted = {item["content"].casefold().strip(" .") for item in new if item["id"] not in base}
    same_plan = not new or any(key in base for key in keys)
    for position, item in enumerate(shown):
        is_own = item["id"] not in base and item["id"] not in keys
        wanted = same_plan or _get(item, "status") not in FINISHED
        if is_own and wanted and item["content"].casefold().strip(" .") not in adopted:
            after = (keys.index(other["id"]) for other in shown[position:] if other["id"] in keys)
            merged.insert(at := next(after, len(keys)), item)
            keys.insert(at, item["id"])
    return merged


def _merge_item(base: Json | None, ours: Json | None, new: Json, heard: Collection[str]) -> Json:
    if ours is None:
        return new
    base = base or new | {"status": "pending"}  # The agent has taken up the person's item.
    if new["content"] not in (base["content"], ours["content"]) and new["id"] in heard:
        return new  # The agent dropped the item as told, and another took its place.
    kept = {
        field: _get(ours, field)
        for field in _DEFAULTS
        if _get(ours, field) != _get(base, field) == _get(new, field)
    }
    if (
        _get(ours, "status") == "cancelled" != _get(base, "status")
        and _get(new, "status") != "completed"
    ):
        kept["status"] = "cancelled"
    return new | kept
