"""Random commands through the store, on real files, beside the simple model."""

from contextlib import ExitStack

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import tasks, todos
from oa_tui.core.tasks.rules import ready
from tests.core.boards import KINDS, fresh_project, graphs
from tests.model import BoardModel, TodoModel, Who, accepts, state_of
from tests.support import items, task

people = st.sampled_from(
    [Who("aux"), Who("bot"), Who("cy", "s1"), Who("cy", "s2"), Who("dev", person=True), Who()]
)
picks = st.integers(0, 11)
todo_statuses = st.sampled_from(["pending", "in_progress", "completed", "cancelled"])
plain_boards = st.sampled_from(["a b", "a b c", "a a.1 a.1.1 a.2 b b.1"]).map(
    lambda ids: [task(id) for id in ids.split()]
)


class OnDisk(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.scratch = self.cleanup.enter_context(fresh_project())
        self.warnings = []
        self.store = self.scratch.store(warn=self.warnings.append)

    def teardown(self):
        self.cleanup.close()

    def apply(self, accepted, command, *arguments, who=()):
        before = self.scratch.data, self.scratch.ledger
        self.warnings.clear()
        try:
            result = self.store.acting_as(Actor(*who)).apply(command, *arguments)
        except OaError as error:
            assert not accepted, f"the model accepts this: {error.to_json()}"
            assert (self.scratch.data, self.scratch.ledger) == before
            return None
        assert accepted, "the model refuses this"
        return result


class Tasks(OnDisk):
    @initialize(records=plain_boards | graphs(), limit=st.sampled_from([1, 1, 2]))
    def begin(self, records, limit):
        self.scratch.write(*records)
        self.scratch.project.agents.write_text(f'{{"wipLimit": {limit}}}')
        self.first = records
        self.model = BoardModel(records, limit)

    def id(self, pick):
        ids = list(self.model.tasks)
        return "gone" if pick == 11 else ids[pick % len(ids)]

    @rule(parent=st.none() | picks, priority=st.integers(0, 5), on=st.lists(picks, max_size=1))
    def create(self, parent, priority, on):
        parent, on = None if parent is None else self.id(parent), [self.id(pick) for pick in on]
        fields = {"title": "New", "parentId": parent, "priority": priority, "deps": on}
        options = {"parent": parent, "priority": priority, "blocks": on}
        try:
            id = self.store.apply(tasks.create, fields).id
        except OaError as error:
            free = (
                f"{parent}.{n}" for n in range(1, 99) if f"{parent}.{n}" not in self.model.tasks
            )
            assert not accepts(self.model.create, next(free), "2030-01-01T00Z", **options), error
        else:
            assert id not in self.model.tasks
            self.model.create(id, self.scratch.tasks[id]["createdAt"], **options)

    @rule(pick=picks, who=people, by_update=st.booleans())
    def start(self, pick, who, by_update):
        id = self.id(pick)
        command = (tasks.update, id, {"status": "in_progress"}) if by_update else (tasks.start, id)
        self.apply(accepts(self.model.start, id, who), *command, who=who)

    @rule(who=people)
    def next(self, who):
        expected = self.model.next_for(who)
        accepted = accepts(self.model.next, who)
        claimed = self.apply(accepted, tasks.claim_next, who=who)
        assert (claimed and claimed.id) == (expected if accepted else None)

    @rule(pick=picks, who=people)
    def release(self, pick, who):
        id = self.id(pick)
        self.apply(accepts(self.model.release, id, who), tasks.release, id, who=who)

    @rule(pick=picks, who=people, by_update=st.booleans())
    def close(self, pick, who, by_update):
        id = self.id(pick)
        command = (tasks.update, id, {"status": "closed"}) if by_update else (tasks.close, id)
        self.apply(accepts(self.model.close, id, who), *command, who=who)

    @rule(pick=picks)
    def reopen(self, pick):
        self.apply(accepts(self.model.reopen, self.id(pick)), tasks.reopen, self.id(pick))

    @rule(pick=picks, who=people)
    def block(self, pick, who):
        id = self.id(pick)
        self.apply(accepts(self.model.block, id, who), tasks.move, id, "blocked", who=who)

    @rule(pick=picks, on=picks, kind=st.sampled_from(KINDS))
    def add_dependency(self, pick, on, kind):
        link = self.id(pick), self.id(on), kind
        self.apply(accepts(self.model.add_dependency, *link), tasks.add_dependency, *link)

    @rule(pick=picks, on=picks)
    def remove_dependency(self, pick, on):
        link = self.id(pick), self.id(on)
        self.apply(accepts(self.model.remove_dependency, *link), tasks.remove_dependency, *link)

    @rule(pick=picks, parent=st.none() | picks)
    def move(self, pick, parent):
        id, parent = self.id(pick), None if parent is None else self.id(parent)
        self.apply(accepts(self.model.move, id, parent), tasks.update, id, {"parentId": parent})

    @rule(pick=picks, priority=st.integers(0, 5))
    def set_priority(self, pick, priority):
        id = self.id(pick)
        accepted = accepts(self.model.set_priority, id, priority)
        self.apply(accepted, tasks.update, id, {"priority": priority})

    @invariant()
    def the_file_holds_what_the_model_does(self):
        assert state_of(self.scratch.tasks.values()) == self.model.state()

    @invariant()
    def the_same_tasks_are_ready(self):
        assert [found.id for found in ready.ready(self.store.board())] == self.model.ready()

    @invariant()
    def replaying_the_ledger_gives_the_file(self):
        replayed = {record["id"]: record for record in self.first}
        for entry in self.scratch.ledger:
            replayed[entry["task"]] = replayed.get(entry["task"], {}) | entry["after"]
            for key in (entry["before"] or {}).keys() - entry["after"].keys():
                del replayed[entry["task"]][key]
        assert replayed == self.scratch.tasks


class Todos(OnDisk):
    @initialize(statuses=st.lists(todo_statuses, max_size=4))
    def begin(self, statuses):
        self.scratch.write_session("s", items(*statuses))
        self.model = TodoModel((item["id"], item["status"]) for item in items(*statuses))

    @rule()
    def add(self):
        added = self.apply(True, todos.add, "s", "One more").todos[-1]
        assert added.id not in self.model.statuses
        self.model.add(added.id)

    @rule(id=st.sampled_from("1234"), status=todo_statuses)
    def move(self, id, status):
        self.apply(accepts(self.model.move, id, status), todos.move, "s", id, status)

    @rule(statuses=st.lists(todo_statuses, max_size=4))
    def write(self, statuses):
        wanted = {item["id"]: item["status"] for item in items(*statuses)}
        accepted = accepts(TodoModel().write, wanted)
        self.apply(accepted, todos.write, "s", items(*statuses))
        if accepted:
            skipped = self.model.write(wanted)
            assert sum("without being started" in w for w in self.warnings) == len(skipped)

    @invariant()
    def the_file_holds_what_the_model_does(self):
        stored = [(item["id"], item["status"]) for item in self.scratch.session("s")["todos"]]
        assert stored == list(self.model.statuses.items())


TestTasks, TestTodos = Tasks.TestCase, Todos.TestCase
TestTasks.settings = settings(stateful_step_count=25)
TestTodos.settings = settings(stateful_step_count=8)
