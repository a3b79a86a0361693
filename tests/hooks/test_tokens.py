"""Tokens for each session and each task, counted once."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.agents.meter import Meter, _Transcript
from oa_tui.core.base import clock
from oa_tui.core.storage import commit
from oa_tui.core.store.commands import tasks
from tests.core.dispatch import shop as shops
from tests.hooks import copilotfiles
from tests.hooks.driver import Hooked
from tests.support import task


@pytest.fixture(autouse=True)
def _ticking_clock(monkeypatch):
    """Each reading is a second after the last, so that no two things happen at once."""
    readings = (clock.at(1.7e9) + timedelta(seconds=n) for n in range(10**6))
    monkeypatch.setattr(clock, "now", lambda: next(readings))


class Spender(Hooked):
    """An agent that records its tokens as the real one does."""

    def __init__(self, scratch, name="claude", session="s1", **fields):
        self.transcript = scratch.root.parent / f"{session}.jsonl"
        if name == "copilot":
            self.transcript = copilotfiles.folder_of(session) / "events.jsonl"
        super().__init__(scratch, name, session, transcript_path=str(self.transcript), **fields)
        self._total = 0
        self.prompt()

    def spend(self, sent):
        self._total += sent
        if self.name == "opencode":
            self.send("PostToolUse", tokens=[sent, sent // 10, sent, 0])
            return
        reply = f"m{self._total}"
        usage = {"input_tokens": sent, "output_tokens": sent // 10}
        total = {"input_tokens": self._total, "output_tokens": self._total // 10}
        line = {
            "claude": {"message": {"id": reply, "usage": usage}},
            "codex": {"payload": {"info": {"total_token_usage": total}}},
            "copilot": {
                "type": "session.usage_record",
                "id": reply,
                "data": {"usage": {"inputTokens": sent, "outputTokens": sent // 10}},
            },
            "pi": {"id": reply, "message": {"usage": {"input": sent, "output": sent // 10}}},
            "gemini": {
                "type": "gemini",
                "id": reply,
                "tokens": {"input": sent, "output": sent // 10},
            },
        }[self.name] | {"timestamp": clock.iso(clock.now())}
        self.write_text(2 * (json.dumps(line) + "\n"))

    def write_text(self, text):
        with open(self.transcript, "a") as file:
            file.write(text)

    def do(self, command, task_id="a"):
        self.scratch.store(self.name, self.id).apply(command, task_id)


@pytest.fixture
def shop(scratch):
    return scratch.write(task("a"), task("b"))


def tokens(shop, task_id="a"):
    return shop.oa("show", task_id)["tokens"]


@pytest.mark.parametrize("name", catalog.built_in())
def test_a_task_has_what_was_spent_while_it_was_held_and_outlives_the_session(shop, name):
    (agent := Spender(shop, name)).spend(5000)
    agent.do(tasks.start)
    assert tokens(shop) is None
    agent.spend(100)
    agent.spend(200)
    assert tokens(shop) == {"input": 300, "output": 30}
    agent.do(tasks.close)
    agent.spend(7000)
    assert shop.oa("sessions")[0]["tokens"]["input"] == 12_300
    shop.oa("sessions", "--remove", "s1")
    agent.transcript.unlink(missing_ok=True)
    assert "Tokens\n  300 in, 30 out" in shop.run("show", "a").stdout


def test_holders_add_up(shop):
    first, second = Spender(shop), Spender(shop, "opencode", "s2")
    for agent, sent in ((first, 100), (second, 2000), (first, 30_000), (second, 400_000)):
        agent.spend(7)
        agent.do(tasks.start)
        agent.spend(sent)
        agent.do(tasks.release)
    assert tokens(shop)["input"] == 432_100


def test_a_removed_session_that_comes_back_is_not_counted_again(shop):
    (agent := Spender(shop)).do(tasks.start)
    agent.spend(100)
    shop.oa("sessions", "--remove", "s1")
    assert tokens(shop)["input"] == 100
    agent.prompt()
    agent.spend(20)
    agent.do(tasks.close)
    assert tokens(shop)["input"] == 120


def test_a_task_gains_no_field_where_nothing_is_recorded_and_keeps_another_tools(scratch):
    agent = Spender(scratch.write(task("a"), task("b", tokens="many")))
    agent.do(tasks.start)
    agent.do(tasks.close)
    agent.do(tasks.start, "b")
    agent.spend(100)
    agent.do(tasks.close, "b")
    assert "tokens" not in scratch.tasks["a"] and scratch.tasks["b"]["tokens"] == "many"


def test_a_long_transcript_is_read_while_the_board_is_unlocked(shop, monkeypatch):
    (agent := Spender(shop)).do(tasks.start)
    agent.spend(100)
    agent.write_text(("x" * 1000 + "\n") * 2000)
    read = _Transcript._read

    def read_if_unlocked(meter, file):
        with commit.board_locked(shop.project, 0):
            read(meter, file)

    monkeypatch.setattr(_Transcript, "_read", read_if_unlocked)
    agent.do(tasks.close)
    assert shop.tasks["a"]["tokens"]["input"] == 100


def test_a_meter_reads_only_what_is_new_and_waits_for_the_end_of_a_line(shop):
    (agent := Spender(shop)).spend(100)
    meter = Meter(catalog.load("claude"), str(agent.transcript))
    assert meter.usage().input == 100
    agent.write_text(begun := '{"message": {"id": "x", "usage": {"input_tokens": 2')
    assert (meter.unread, meter.usage().input) == (len(begun), 100)
    agent.write_text("0}}}\n")
    assert meter.usage().input == 120
    agent.transcript.write_text("")
    agent.spend(7)
    assert meter.usage().input == 7


def write_lines(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return str(path)


def test_a_subagent_counts_once_and_has_a_context_of_its_own(tmp_path):
    def reply(name, sent, **more):
        return {"message": {"id": name, "usage": {"input_tokens": sent}}} | more

    own = write_lines(tmp_path / "s1.jsonl", reply("old", 7, forkedFrom={"a": 1}), reply("m1", 100))
    meter = Meter(catalog.load("claude"), own)
    assert meter.usage().input == 100
    lines = [reply("m1", 100, isSidechain=True), reply("m2", 90_000, isSidechain=True)]
    write_lines(tmp_path / "s1/subagents/agent-a1.jsonl", *lines)
    assert meter.usage()[:3] == (90_100, 0, 100)


def test_codex_counts_its_subagents_and_not_what_a_fork_has_copied(tmp_path):
    def rollout(day, thread, owner, *replies):
        lines = [{"type": "session_meta", "payload": {"session_id": owner}}]
        for whose, sent in replies:
            usage = {"input_tokens": sent, "output_tokens": 0}
            record = {"thread_id": whose, "response_id": f"r{sent}", "usage": usage}
            record["thread_token_usage"] = usage
            total = {"info": {"total_token_usage": usage, "model_context_window": 500}}
            lines += [{"type": "token_usage_record", "payload": record}, {"payload": total}]
        name = f"2026/01/{day}/rollout-2026-01-{day}T10-00-00-{thread}.jsonl"
        return Meter(catalog.load("codex"), write_lines(tmp_path / name, *lines))

    parent = rollout("01", "main", "main", ("main", 100))
    rollout("02", "helper", "main", ("main", 100), ("helper", 90_000))
    fork = rollout("03", "fork", "fork", ("main", 100), ("fork", 5))
    assert parent.usage()[:4] == (90_100, 0, 100, 500)
    assert fork.usage().input == 5


def test_gemini_counts_its_subagents_and_its_earlier_runs(tmp_path):
    def chat(name, *sent):
        lines = [{"type": "gemini", "id": f"m{n}", "tokens": {"input": n}} for n in sent]
        return write_lines(tmp_path / f"{name}.jsonl", *lines)

    chat("session-2026-01-01T10-00-0199a3f2", 1, 20)
    chat("session-2026-01-01T10-00-ffffffff", 7000)
    chat("0199a3f2-aaaa/helper", 300)
    latest = chat("session-2026-01-02T10-00-0199a3f2", 20, 4)
    assert Meter(catalog.load("gemini"), latest).usage()[:3] == (325, 0, 4)


def test_tokens_that_a_hook_brings_count_for_the_parent_and_change_no_state(shop):
    (agent := Spender(shop, "opencode")).do(tasks.start)
    agent.send("Stop", tokens=[100, 10, 100, 500])
    Hooked(shop, "opencode", "child", parent_id="s1").send("Spent", tokens=[90_000, 5, 90_000, 0])
    assert tokens(shop) == {"input": 90_100, "output": 15}
    assert (agent.session.state, agent.session.summary.tokens[2:]) == ("idle", (100, 500))


@pytest.mark.parametrize("name", ["claude", "opencode"])
def test_clearing_loses_no_tokens_before_the_next_write_or_after(shop, name):
    (agent := Spender(shop, name)).do(tasks.start)
    agent.spend(100)
    for session, sent in (("s2", 2000), ("s3", 30_000)):
        agent.send("SessionEnd", reason="clear")
        Hooked(shop, name, session).send("SessionStart", source="clear")
        (agent := Spender(shop, name, session)).spend(sent)
    assert tokens(shop)["input"] == 32_100
    agent.do(tasks.close)
    assert tokens(shop)["input"] == 32_100


def dispatched(shop, name, session):
    """Dispatches `a`, and returns the agent that reports from its worktree."""
    tree = shop.oa("dispatch", "a", "--agent", "plain", "--print")["worktree"]
    return Spender(shop, name, session, cwd=tree)


def reported(shop):
    spent = shop.oa("report", "--since", "2020-01-01")["tokens"]
    by_task = {key: each["input"] for key, each in spent["byTask"].items()}
    assert spent["byAgent"]["plain"]["input"] == spent["input"] == sum(by_task.values())
    return by_task


@pytest.mark.parametrize("name", ["claude", "opencode"])
def test_the_report_has_all_that_launched_agents_spent_and_nothing_twice(tmp_path, name):
    shop = shops.create(tmp_path / "shop")
    (first := dispatched(shop, name, "s1")).spend(1)
    first.do(tasks.close)
    first.spend(20)
    assert reported(shop) == {"a": 21}
    shop.oa("review", "a", "--send-back", "More")
    first.spend(300)
    assert reported(shop) == {"a": 321}
    first.do(tasks.release)
    first.spend(4000)
    first.send("SessionEnd")
    (second := dispatched(shop, name, "s2")).spend(50_000)
    second.do(tasks.release)
    second.send("SessionEnd", reason="clear")
    Hooked(shop, name, "s3").send("SessionStart", source="clear")
    Spender(shop, name, "s3").spend(600_000)
    assert reported(shop) == {"a": 654_321}
    for session in ("s1", "s2", "s3"):
        shop.oa("sessions", "--remove", session)
    assert reported(shop) == {"a": 654_321}


def test_what_a_launched_agent_spends_on_its_next_task_counts_only_there(tmp_path):
    shop = shops.create(tmp_path / "shop")
    (agent := dispatched(shop, "opencode", "s1")).do(tasks.release)
    agent.spend(20)
    agent.do(tasks.start, "c")
    agent.spend(300)
    by_task = shop.oa("report", "--since", "2020-01-01")["tokens"]["byTask"]
    assert (by_task["a"]["input"], by_task["c"]["input"]) == (20, 300)


@pytest.mark.parametrize("name", ["claude", "opencode"])
def test_pruning_a_launched_session_changes_no_report(tmp_path, monkeypatch, name):
    shop = shops.create(tmp_path / "shop")
    (agent := dispatched(shop, name, "s1")).spend(1)
    agent.do(tasks.release)
    agent.spend(20)
    agent.send("SessionEnd")
    afterwards = datetime.now(UTC) + timedelta(days=1)
    monkeypatch.setattr(clock, "now", lambda: afterwards + timedelta(days=14))
    os.utime(shop.project.todos / "s1.json", (0, 0))
    Hooked(shop, session="new").prompt()
    assert reported(shop) == {"a": 21}
    shop.store("dev").apply(tasks.comment, "c", "Any write")
    assert [session["sessionId"] for session in shop.oa("sessions")] == ["new"]
    agent.transcript.unlink(missing_ok=True)
    assert reported(shop) == {"a": 21}
    assert shop.oa("report", "--since", clock.iso(afterwards))["tokens"]["byTask"] == {}
