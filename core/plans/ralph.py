"""Reads Ralph's `prd.json`: user stories, in the order of their `priority`, done once they pass."""

from typing import Any

from oa_tui.core.base.model import Json, reading
from oa_tui.core.base.text import slug
from oa_tui.core.plans import values
from oa_tui.core.plans.model import Item, Plan, check_size

_LISTS = ("userStories", "user_stories", "stories")
_LINKS = ("depends_on", "dependencies", "blocked_by")
_FIELDS = {
    *("id", "title", "description", "acceptance_criteria", "priority", "passes", "notes"),
    *("status", "labels", *_LINKS),
}


def recognises(document: Any) -> bool:
    stories = _stories(document)
    if not isinstance(stories, list):
        return False
    has_passes = any(isinstance(story, dict) and "passes" in story for story in stories)
    return has_passes or (isinstance(document, dict) and "userStories" in document)


def _stories(document: Any) -> Any:
    if isinstance(document, dict):
        return next((document[name] for name in _LISTS if name in document), None)
    return document


def read(document: Any) -> Plan:
    plan = Plan("ralph")
    with reading("The file"):
        stories = values.objects(_stories(document), "userStories")
        if isinstance(document, dict):
            plan.context = values.prose(document.get("description"), "description")
    check_size(len(stories))
    rows = [{slug(name): value for name, value in story.items()} for story in stories]
    order: dict[Item, float] = {}
    for position, row in enumerate(rows, 1):
        with reading(f"Story {position}"):
            item = Item(values.text(row.get("id"), "id"), _fields(row, f"story {position}", plan))
            item.after = [key for name in _LINKS for key in values.names(row.get(name), name)]
            order[item] = _place(row.get("priority"))
    plan.items = sorted(order, key=order.__getitem__)
    plan.notes += values.left_out(rows, _FIELDS)
    return plan


def _place(priority: Any) -> float:
    word = values.text(priority, "priority").strip()
    return float(word) if word.replace(".", "", 1).isdecimal() else float("inf")


def _fields(row: Json, place: str, plan: Plan) -> Json:
    fields: Json = {
        "title": values.title(row.get("title") or row.get("description")),
        "description": values.prose(row.get("description"), "description"),
        "acceptanceCriteria": values.prose(row.get("acceptance_criteria"), "acceptanceCriteria"),
        "notes": values.prose(row.get("notes"), "notes"),
        "labels": values.names(row.get("labels"), "labels"),
    }
    if _place(row.get("priority")) == float("inf"):  # A word such as `high` is a level.
        fields |= values.priority(row.get("priority"), place, plan.notes)
    if values.flag(row.get("passes"), "passes"):
        return values.given(fields | values.DONE)
    return values.given(fields | values.status(row.get("status"), place, plan.notes))
