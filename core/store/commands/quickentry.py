"""Creates a task from the fields that `models.quick` read from a line."""

from oa_tui.core.base.model import Json
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task


def create(draft: Draft, fields: Json) -> Task:
    """Creates a task that waits on those whose ids, or parts of them, are in `after`."""
    deps = [draft.resolve(name) for name in fields.get("after", ())]
    given = {key: value for key, value in fields.items() if key != "after"}
    return tasks.create(draft, given | {"deps": deps})
