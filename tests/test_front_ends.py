"""The command line, MCP and the dashboard take turns on one board, and must follow one model."""

import json
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from oa_tui.cli import root
from oa_tui.main import FrontEnds
from tests.mcp.client import connected
from tests.model import BoardModel, RefusedError, Who, accepts, state_of
from tests.support import STRESS, Scratch, task
from tests.ui.driver import Driver

PERSON = Who("dev", person=True)
WHO = {"cli": Who("aux"), "mcp": Who("claude", "s1"), "ui": PERSON}

fronts = st.sampled_from(list(WHO))
scripted = st.sampled_from(["cli", "mcp"])
picks = st.integers(0, 59)
priorities = st.integers(0, 4)


class Fronts(RuleBasedStateMachine):
    def __init__(self, agent, folder, capture):
        super().__init__()
        self.capture = capture
        self.scratch = Scratch.create(Path(tempfile.mkdtemp(dir=folder)))
        self.agent = agent.visit(self.scratch.root)
        self.stack = ExitStack()

    def teardown(self):
        self.stack.close()

    @initialize(seed=st.randoms(use_true_random=True))
    def begin(self, seed):
        ids = ["oa-aaa", "oa-bbb", "oa-ccc", "oa-mmm", "oa-mmm.1", "oa-mmm.2", "oa-mmm.2.1"]
        records = [
            task(id, priority=seed.randrange(5), blocks=seed.sample(ids[: min(n, 3)], n % 2))
            for n, id in enumerate(ids)
        ]
        self.scratch.write(*records)
        self.model = BoardModel(records)
        driver = Driver(self.scratch.store(PERSON.name, person=True))
        self.ui = self.stack.enter_context(closing(driver)).sees("oa-aaa")

    # Each front end

    def cli(self, *arguments):
        """The result, or None after a refusal."""
        shared = ["--dir", str(self.scratch.root), "--as", "aux", "--json"]
        self.capture.readouterr()
        status = root.run([*map(str, arguments), *shared], FrontEnds())
        assert status in (0, 1)
        return None if status else json.loads(self.capture.readouterr().out)

    def mcp(self, method, *arguments):
        call = f"tasks.{method}(...{json.dumps(arguments)})"
        code = f"return {call}.catch(error => {{ if (!error.remediation) throw error }})"
        return self.agent.run(code, session="s1")

    def keys(self, id, *keys):
        self.ui.select(id).press(*keys)
        while self.ui.dialog is not None:
            self.ui.press("escape")

    def is_container(self, id):
        inside = (other for other in self.model.tasks if id in self.model.above(other)[:1])
        return any(self.model.status(other) != "closed" for other in inside)

    def pick(self, number):
        return list(self.model.tasks)[number % len(self.model.tasks)]

    # Changes. The invariant shows whether each was rightly made or refused.

    @rule(front=scripted, parent=st.none() | picks, priority=priorities)
    def create(self, front, parent, priority):
        parent = None if parent is None else self.pick(parent)
        if front == "cli":
            made = self.cli("create", "New", "-p", priority, "--parent", parent or "")
        else:
            fields = {"description": "New", "priority": priority, "parentId": parent}
            made = self.mcp("create", fields)
        id, time = (made["id"], made["createdAt"]) if made else ("unmade", "2025-01-01T00:00Z")
        assert accepts(self.model.create, id, time, parent=parent, priority=priority) == bool(made)

    @rule(front=scripted)
    def claim_next(self, front):
        claimed = self.cli("next") if front == "cli" else self.mcp("claimNext")
        try:
            expected = self.model.next(WHO[front])
        except RefusedError:
            expected = None
        assert (claimed and claimed["id"]) == expected

    @rule(front=st.sampled_from(["cli", "ui"]), number=picks)
    def start(self, front, number):
        id = self.pick(number)
        if front == "ui" and self.is_container(id):
            return  # There the key starts the work inside it.
        accepts(self.model.start, id, WHO[front])
        if front == "cli":
            self.cli("update", id, "--status", "in_progress")
        else:
            self.keys(id, "s")

    @rule(front=fronts, number=picks)
    def close(self, front, number):
        closed = accepts(self.model.close, id := self.pick(number), WHO[front])
        self.plainly(front, "close", "x", id)
        for above in self.model.above(id) if closed and front == "mcp" else ():
            if not self.model.is_ready(above) or not accepts(self.model.close, above, WHO[front]):
                break

    @rule(front=fronts, number=picks)
    def release(self, front, number):
        id = self.pick(number)
        if front == "ui" and self.model.status(id) in ("closed", "blocked"):
            return  # There the key reopens it.
        accepts(self.model.release, id, WHO[front])
        self.plainly(front, "release", "-", id)

    @rule(front=fronts, number=picks)
    def reopen(self, front, number):
        id = self.pick(number)
        if front == "ui" and self.model.status(id) == "in_progress":
            return  # There the key releases it.
        accepts(self.model.reopen, id)
        self.plainly(front, "reopen", "-", id)

    def plainly(self, front, verb, key, id):
        if front == "ui":
            self.keys(id, key)
        else:
            getattr(self, front)(verb, id)

    @rule(front=st.sampled_from(["cli", "ui"]), number=picks)
    def mark_blocked(self, front, number):
        id = self.pick(number)
        if front == "cli":
            accepts(self.model.block, id, WHO[front])
            self.cli("update", id, "--status", "blocked")
        elif self.model.status(id) != "closed":
            accepts(self.model.block, id, PERSON)
            self.keys(id, "b", "enter")

    @rule(front=fronts, number=picks, priority=priorities)
    def prioritise(self, front, number, priority):
        self.model.set_priority(id := self.pick(number), priority)
        if front == "cli":
            self.cli("update", id, "-p", priority)
        elif front == "mcp":
            self.mcp("update", id, {"priority": priority})
        else:
            self.keys(id, str(priority))

    @rule(front=scripted, number=picks, other=picks)
    def link_or_unlink(self, front, number, other):
        id, on = self.pick(number), self.pick(other)
        linked = on in self.model.blockers(id)
        accepts(self.model.remove_dependency if linked else self.model.add_dependency, id, on)
        if front == "cli":
            self.cli("update", id, "--remove-dep" if linked else "--add-dep", on)
        else:
            self.mcp("unblock" if linked else "block", id, on)

    @rule(front=scripted, number=picks, other=st.none() | picks)
    def move(self, front, number, other):
        id, parent = self.pick(number), None if other is None else self.pick(other)
        accepts(self.model.move, id, parent)
        if front == "cli":
            self.cli("update", id, "--parent", parent or "")
        else:
            self.mcp("update", id, {"parentId": parent})

    @invariant()
    def all_agree(self):
        assert state_of(self.scratch.tasks.values()) == self.model.state()
        ready = self.model.ready()
        assert [each["id"] for each in self.cli("ready")] == ready
        assert self.agent.ids("tasks.list({ ready: true })") == ready
        self.ui.feed.submit(lambda: None).result()
        shown = self.ui.settle().nav.scene.shown
        startable = [id for id in ready if not self.is_container(id)]
        assert list(shown.ready) == [id for id in startable if self.model.status(id) == "open"]


@pytest.fixture
def agent(tmp_path_factory):
    with connected(tmp_path_factory.mktemp("server")) as agent:
        yield agent


def test_every_front_end_follows_the_model_and_agrees_on_what_is_ready(agent, tmp_path, capfd):
    length = settings(
        max_examples=25 if STRESS else 2,
        stateful_step_count=50 if STRESS else 25,
        phases=[Phase.generate, *[Phase.shrink] * STRESS],
    )
    run_state_machine_as_test(lambda: Fronts(agent, tmp_path, capfd), settings=length)
