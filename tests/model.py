"""The rules again, as plainly as they can be said, for the product to be compared with.

Nothing here imports the product, and nothing is fast. A command either changes the model or
raises `RefusedError` and leaves it as it was:

    model = BoardModel(stored_records)
    accepted = accepts(model.start, "a", Who("aux"))
    assert model.state() == state_of(stored_records_afterwards)
"""

from contextlib import contextmanager
from copy import deepcopy
from datetime import datetime
from typing import NamedTuple

MAX_DEPTH = 3


class RefusedError(Exception):
    pass


class Who(NamedTuple):
    name: str | None = None
    session: str | None = None
    person: bool = False


def accepts(command, *arguments, **options):
    try:
        command(*arguments, **options)
    except RefusedError:
        return False
    return True


def require(condition, rule):
    if not condition:
        raise RefusedError(rule)


def state_of(records):
    """Stored tasks, cut down to what the rules read."""
    return BoardModel(records).state()


class BoardModel:
    def __init__(self, records=(), wip_limit=1):
        self.wip_limit = wip_limit
        self.tasks = {record["id"]: _essentials(record) for record in records}
        self.claims = {id: [] for id in self.tasks}
        self._remember_claims()

    # Questions

    def state(self):
        return {id: task | {"parentId": self.container(id)} for id, task in self.tasks.items()}

    def status(self, id):
        return self.tasks[id]["status"] if id in self.tasks else "missing"

    def container(self, id):
        parent = self.tasks[id]["parentId"]
        if parent is None:
            stem, _, number = id.rpartition(".")
            parent = stem if number.isdigit() else None
        return parent if parent in self.tasks else None

    def above(self, id, seen=()):
        parent = self.container(id)
        if parent is None or parent in (id, *seen):
            return []
        return [parent, *self.above(parent, (id, *seen))]

    def children(self, id):
        return [other for other in self.tasks if self.container(other) == id]

    def unfinished_children(self, id):
        return [child for child in self.children(id) if self.status(child) != "closed"]

    def blockers(self, id):
        return {
            on
            for on, kind in self.tasks[id]["deps"]
            if kind == "blocks" or (kind == "parent-child" and on != self.container(id))
        }

    def unmet(self, id):
        return {on for on in self.blockers(id) if self.status(on) != "closed"}

    def is_ready(self, id):
        return (
            self.status(id) in ("open", "in_progress")
            and not self.unmet(id)
            and not any(self.unmet(up) or self.status(up) == "blocked" for up in self.above(id))
        )

    def ready(self):
        return sorted(filter(self.is_ready, self.tasks), key=self.order)

    def order(self, id):
        task = self.tasks[id]
        place = task["createdAt"].timestamp() if task["rank"] is None else task["rank"]
        return task["priority"], place, id

    def next_for(self, who):
        for id in self.ready():
            free = self.tasks[id]["assignee"] in (None, who.name)
            if self.status(id) == "open" and free and not self.unfinished_children(id):
                return id
        return None

    def holder(self, id):
        return self.tasks[id]["session"] or self.tasks[id]["assignee"]

    def held_by(self, holder):
        return [
            i for i in self.tasks if self.status(i) == "in_progress" and self.holder(i) == holder
        ]

    def waits(self):
        """Every pair of moments of which the first waits on the second."""
        pairs = set()
        for id in self.tasks:
            pairs.add((("finish", id), ("start", id)))
            pairs |= {(("start", id), ("finish", on)) for on in self.blockers(id)}
            if parent := self.container(id):
                pairs.add((("start", id), ("start", parent)))
                pairs.add((("finish", parent), ("finish", id)))
        return pairs

    def waits_on_loops(self):
        pairs = self.waits()

        def reaches(moment, goal, seen):
            seen.add(moment)
            onward = (then for first, then in pairs if first == moment and then not in seen)
            return moment == goal or any(reaches(then, goal, seen) for then in onward)

        return {(first, then) for first, then in pairs if reaches(then, first, set())}

    # Commands

    def create(self, id, created_at, *, parent=None, priority=2, blocks=()):
        """The product chooses the id and the time, so the caller passes them on."""
        require(all(on in self.tasks for on in blocks), "no such task")
        require(parent is None or parent in self.tasks, "no such task")
        require(parent is None or parent.count(".") < MAX_DEPTH, "too deep")
        require(priority in range(5), "no such priority")
        deps = [{"id": on, "type": "blocks"} for on in blocks]
        record = {"priority": priority, "deps": deps, "parentId": parent, "createdAt": created_at}
        with self._change():
            self.tasks[id] = _essentials(record)
            self._check_placement(id)

    def start(self, id, who):
        with self._change(id) as task:
            if task["status"] == "in_progress":
                own = _is_own(who, task["assignee"], task["session"])
                require(own or self.holder(id) == (who.session or who.name), "already held")
                return
            require(task["status"] == "open" and self.is_ready(id), "not ready")
            task.update(
                status="in_progress", assignee=who.name or task["assignee"], session=who.session
            )
            holder = self.holder(id)
            require(not holder or len(self.held_by(holder)) <= self.wip_limit, "single in progress")

    def next(self, who):
        """Claim the next task, and return its id."""
        id = self.next_for(who)
        if id is not None:
            self.start(id, who)
        return id

    def release(self, id, who):
        with self._change(id) as task:
            require(task["status"] in ("open", "in_progress"), "no claim")
            require(who.person or not self._lost_claim(id, who), "claim lost")
            task.update(status="open", assignee=None, session=None)

    def close(self, id, who):
        with self._change(id) as task:
            require(not self._lost_claim(id, who), "claim lost")
            was, task["status"] = task["status"], "closed"
            require(was == "closed" or not self.unfinished_children(id), "children")

    def reopen(self, id):
        """Closed containers above the task open with it."""
        with self._change(id) as task:
            require(task["status"] != "in_progress", "already held")
            for each in [id, *(up for up in self.above(id) if self.status(up) == "closed")]:
                if self.status(each) != "open":
                    self.tasks[each].update(status="open", session=None)

    def block(self, id, who):
        with self._change(id) as task:
            require(who.person or not self._lost_claim(id, who), "claim lost")
            was, task["status"] = task["status"], "blocked"
            require(was != "closed" or self.status(self.container(id)) != "closed", "closed above")

    def add_dependency(self, id, on, kind="blocks"):
        with self._change(id) as task:
            require(on in self.tasks or (on, kind) in task["deps"], "no such task")
            task["deps"].add((on, kind))

    def remove_dependency(self, id, on):
        with self._change(id) as task:
            task["deps"] = {(other, kind) for other, kind in task["deps"] if other != on}

    def move(self, id, parent):
        """Put a task in a container, or with None at the top."""
        with self._change(id) as task:
            require(parent in (None, task["parentId"], *self.tasks), "no such task")
            was, task["parentId"] = self.container(id), parent or ""
            if self.container(id) != was:
                self._check_placement(id)

    def set_priority(self, id, priority):
        with self._change(id) as task:
            require(priority in range(5), "no such priority")
            task["priority"] = priority

    @contextmanager
    def _change(self, id=None):
        require(id is None or id in self.tasks, "no such task")
        saved, waits = deepcopy(self.tasks), self.waits()
        try:
            yield self.tasks.get(id)
            require(self.waits_on_loops() <= waits, "cycle")
        except RefusedError:
            self.tasks = saved
            raise
        self._remember_claims()

    def _check_placement(self, id):
        if parent := self.container(id):
            require(self.status(id) == "closed" or self.status(parent) != "closed", "closed above")
            inside = [other for other in self.tasks if id in (other, *self.above(other))]
            require(all(len(self.above(each)) <= MAX_DEPTH for each in inside), "too deep")

    def _remember_claims(self):
        for id, task in self.tasks.items():
            if task["status"] == "in_progress":
                self.claims.setdefault(id, []).append((task["assignee"], task["session"]))

    def _lost_claim(self, id, who):
        """Whether `who` once held a task that someone else holds now."""
        task = self.tasks[id]
        return (
            task["status"] == "in_progress"
            and self.holder(id) is not None
            and not _is_own(who, task["assignee"], task["session"])
            and any(_is_own(who, *claim) for claim in self.claims[id])
        )


class TodoModel:
    """One session's list, as each item's status by its id."""

    def __init__(self, statuses=()):
        self.statuses = dict(statuses)

    def add(self, id):
        self.statuses[id] = "pending"

    def move(self, id, status):
        require(id in self.statuses, "no such item")
        was = self.statuses[id]
        steps = {
            "pending": ["in_progress", "cancelled"],
            "in_progress": ["completed", "cancelled"],
        }
        require(status in (was, "pending", *steps.get(was, ())), "no such step")
        if status == "in_progress" != was:
            require("in_progress" not in self.statuses.values(), "single in progress")
        self.statuses[id] = status

    def write(self, statuses):
        """Replace the list. Returns the ids that skipped a step, which earns a warning."""
        require(list(statuses.values()).count("in_progress") <= 1, "single in progress")
        was, self.statuses = self.statuses, dict(statuses)
        return [id for id in statuses if (was.get(id), statuses[id]) == ("pending", "completed")]


def _essentials(record):
    return {
        "status": record.get("status", "open"),
        "priority": record["priority"],
        "createdAt": datetime.fromisoformat(record["createdAt"]),
        "rank": record.get("rank"),
        "deps": {(dep["id"], dep["type"]) for dep in record["deps"]},
        "parentId": record.get("parentId"),
        "assignee": record.get("assignee"),
        "session": record.get("session"),
    }


def _is_own(who, assignee, session):
    """Sessions tell claims apart where both sides have one, and otherwise names do."""
    if who.session and session:
        return who.session == session
    return who.name is not None and who.name == assignee
