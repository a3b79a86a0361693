"""Puts a plan's items on the board: gives each an id, and turns its keys into links."""

from collections.abc import Container
from datetime import timedelta

from oa_tui.core.base import clock, ids
from oa_tui.core.base.files.jsontext import compact
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import printable
from oa_tui.core.plans import matching, provenance, threeway, values
from oa_tui.core.plans.matching import Matched
from oa_tui.core.plans.model import Item, Plan
from oa_tui.core.plans.provenance import Provenance
from oa_tui.core.storage.safecopy import log
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task

_LONGEST_CONTEXT = 100_000


class Placer:
    """Works out the stored form of each item. `unlinked` says which links could not be kept."""

    def __init__(self, draft: Draft, plan: Plan, matched: Matched) -> None:
        kept = matched.tasks
        self._draft, self._plan, self._matched = draft, plan, matched
        self.notes: list[str] = []
        self.unlinked: list[str] = []
        self._by_key = {item.key: item for item in reversed(plan.items) if item.key}
        self._ids = {item: task.id for item, task in kept.items() if task.id in draft.before}
        self._parents: dict[Item, Item | None] = {}
        self._priorities: dict[Item | None, int] = {None: tasks.BLANK["priority"]}
        self._taken = set(log.tombstones(draft.live.tombstones))
        self._last_child: dict[str, int] = {}
        self._prefix = draft.reader.written_config().id_prefix
        self._now = clock.iso(draft.now)
        for item in plan.items:
            self._enter(item, kept)
        here = [item for item in plan.items if self._ids.get(item, "") not in draft.before.archived]
        here = [item for item in here if item in self._ids]
        earlier = (item for item in here if item in kept and "context" in kept[item].imported)
        self._context_holder = next(earlier, here[0] if here else None)
        """The one item that stores the plan's prose. The others name it."""

    def _enter(self, item: Item | None, kept: Container[Item]) -> None:
        """Gives ids to an item and its containers, outermost first. A loop of parents is cut."""
        chain: dict[Item, None] = {}
        while item and item not in self._parents and item not in chain:
            chain[item] = None
            item = item.parent
        parent = None if item in chain else item
        for each in reversed(chain):
            if each.parent is not parent:
                self.notes.append(f"{each.label} was inside itself")
            self._parents[each] = parent
            self._priorities[each] = each.fields.get("priority", self._priorities[parent])
            if each not in kept:
                self._ids[each] = self._new_id(each)
            parent = each

    def _container(self, item: Item) -> str | None:
        """Returns the id of an item's container, unless that has been archived or deleted."""
        parent = self._parents[item]
        found = self._ids.get(parent) if parent else None
        return None if found in self._draft.before.archived else found

    def _new_id(self, item: Item) -> str:
        """Returns an unused id. A dry run gives the same one as the import."""
        parent = self._container(item)
        is_dotted = parent is not None and ids.get_depth(parent) < ids.MAX_DEPTH
        attempt = len(self._ids)
        while True:
            if parent and is_dotted:
                self._last_child[parent] = self._last_child.get(parent, 0) + 1
                task_id = f"{parent}.{self._last_child[parent]}"
            else:
                attempt += 1
                digits = provenance.digest(self._matched.name, item.title, str(attempt))
                task_id = f"{self._prefix}-{digits[:6]}"
            if task_id not in self._taken and task_id not in self._draft:
                self._taken.add(task_id)
                return task_id

    def record(self, item: Item, from_the_end: int) -> Json:
        """Returns an item as a new task. Where the plan has no times, its order sets them."""
        fields, links = dict(item.fields), self._links(item)
        if values.fit_title(fields):
            self.notes.append(f"{item.label}: its long title is whole in the description")
        elif item.asides:
            fields["title"] = self._title(item, {link["id"] for link in links})
        moment = clock.iso(self._draft.now - timedelta(milliseconds=from_the_end))
        created = fields.get("createdAt") or min(moment, fields.get("updatedAt", moment))
        updated = fields.get("closedAt") or fields.get("createdAt") or self._now
        record = {"id": self._ids[item], "title": "", **tasks.BLANK, "createdAt": created}
        record |= {"updatedAt": updated, "closedAt": None, "priority": self._priorities[item]}
        record |= fields | {"deps": links}
        if not item.closed:
            record["closedAt"] = None
        else:
            record.pop("steps", None)
        record["comments"] = [
            comment | {"id": f"c-{number}", "createdAt": comment.get("createdAt") or created}
            for number, comment in enumerate(record["comments"], 1)
        ]
        if container := self._container(item):
            record["parentId"] = container
        origin = Provenance(
            self._matched.name, printable(item.key), matching.digest_of(self._plan, item)
        )
        stored = origin.stored() | {"base": threeway.base_of(record)}
        if self._plan.context and item is self._context_holder:
            stored["context"] = self._plan.context[:_LONGEST_CONTEXT]
        elif self._plan.context and self._context_holder:
            stored["contextOn"] = self._ids[self._context_holder]
        return record | {provenance.KEY: stored}

    def _title(self, item: Item, linked: Container[str]) -> str:
        """Returns an item's title, less the parts that its links now say."""
        title = item.title
        for aside, named in item.asides.items():
            if all(self._ids.get(blocker, "") in linked for blocker in named):
                title = title.replace(aside, "", 1)
        return title or item.title

    def _links(self, item: Item) -> list[Json]:
        blockers, found = list(item.blockers), list[str | None]()
        found += map(self._draft.resolve, item.on_board)
        for key in item.after:
            if key in self._by_key:
                blockers.append(self._by_key[key])
            elif earlier := self._matched.by_key.get(key):
                found.append(earlier.id if earlier.id in self._draft.before else None)
            elif not item.closed:
                self.unlinked.append(f"{item.label} waits on {key}, which is not in the plan")
        for blocker in blockers:
            if self._holds(item, blocker) and item is not blocker:
                continue  # A container waits on all that it holds anyway.
            if self._holds(blocker, item):
                self.unlinked.append(f"{item.label} cannot wait on itself or on what holds it")
            else:
                found.append(self._ids.get(blocker))
        return [{"id": task_id, "type": "blocks"} for task_id in dict.fromkeys(found) if task_id]

    def _holds(self, container: Item, item: Item) -> bool:
        above: Item | None = item
        for _ in range(100):  # Any deeper, and the board's own check for cycles tells of it.
            if above is None or above is container:
                break
            above = self._parents[above]
        return above is container

    def add(self, item: Item, from_the_end: int) -> Task:
        task = self._draft.put(compact(self.record(item, from_the_end)).encode())
        parent = self._parents[item]
        while parent and parent.is_section and not task.closed:
            # A heading that was finished has work again.
            if (earlier := self._ids.get(parent, "")) in self._draft.before.tasks:
                if self._draft.task(earlier).closed:
                    tasks.move(self._draft, earlier, "open")
            parent = self._parents[parent]
        return task

    def record_for(self, item: Item, task: Task) -> Json:
        """Returns the plan's version of a task that is here already."""
        noted, record = len(self.notes), self.record(item, 0)
        del self.notes[noted:]
        origin = provenance.of(task)
        has_same_title = origin is not None and origin.digest == record[provenance.KEY]["digest"]
        if item.without_asides(task.title) == item.without_asides(item.title) or (
            has_same_title and provenance.base_of(task) is None
        ):
            record["title"] = task.title
        if whole := item.whole_description:
            # If an earlier release took in every line, their being left out now is no change.
            base = provenance.base_of(task) or threeway.base_of(task.to_json())
            if base.get("description") == threeway.base_of({"description": whole})["description"]:
                record["description"] = whole
        return record
