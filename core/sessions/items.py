"""TODO items as plain data: their ids and their status."""

from collections.abc import Sequence
from typing import Any

from oa_tui.core.base.text import slug

Json = dict[str, Any]

MAX_TODOS = 1000
FINISHED = ("completed", "cancelled")


def word(value: str) -> str:
    """Returns an agent's word for a status or a priority, in our own spelling."""
    return slug(value).replace("canceled", "cancelled")


def status_of(item: Json) -> str:
    return word(str(item.get("status") or "pending"))


def unfinished(items: Sequence[Json]) -> list[Json]:
    return [item for item in items if status_of(item) not in FINISHED]


def check_count(count: int) -> None:
    if count > MAX_TODOS:
        raise ValueError(f"{count:,} TODOs is over the limit of {MAX_TODOS:,} a list")


def with_ids(items: list[Any]) -> list[Any]:
    """Returns the items, where one with no id, or a repeated one, takes its position as its id."""
    taken = {str(item.get("id")) for item in items if isinstance(item, dict)}
    seen: set[str] = set()
    result = []
    for position, item in enumerate(items, 1):
        if isinstance(item, dict):
            if item.get("id") in (None, "") or str(item["id"]) in seen:
                item = _with_id(item, free_id(taken, position))
                taken.add(item["id"])
            seen.add(str(item["id"]))
        result.append(item)
    return result


def identify(earlier: Sequence[Json], items: list[Json]) -> list[Json]:
    """Gives items without ids those of an earlier list: matched by content, then by position."""
    chosen = {n: str(i["id"]) for n, i in enumerate(items) if i.get("id") not in (None, "")}
    earlier_ids = [str(item["id"]) for item in earlier]
    unclaimed = set(earlier_ids) - set(chosen.values())
    by_content: dict[str, list[str]] = {}
    for item in earlier:
        by_content.setdefault(str(item["content"]), []).append(str(item["id"]))

    def claim(position: int, candidates: list[str]) -> None:
        for todo_id in candidates:
            if position not in chosen and todo_id in unclaimed:
                unclaimed.remove(todo_id)
                chosen[position] = todo_id

    for position, item in enumerate(items):
        claim(position, by_content.get(str(item.get("content")), []))
    for position in range(len(items)):
        claim(position, earlier_ids[position : position + 1])
    taken = {*chosen.values(), *earlier_ids}
    for position in range(len(items)):
        if position not in chosen:
            chosen[position] = free_id(taken, position + 1)
            taken.add(chosen[position])
    return [_with_id(item, chosen[position]) for position, item in enumerate(items)]


def free_id(taken: set[str], first: int) -> str:
    while str(first) in taken:
        first += 1
    return str(first)


def _with_id(item: Json, todo_id: str) -> Json:
    return {"id": todo_id} | {key: value for key, value in item.items() if key != "id"}
