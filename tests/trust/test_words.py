"""Whom an agent hears from, and what stays on this machine."""

import json
import shutil
import subprocess

import pytest

from oa_tui.core.base.text import shell_word
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import reading, sendback
from oa_tui.core.review import work as works
from oa_tui.core.store.commands import messages, todos, undo
from oa_tui.core.work import notes
from tests.core.dispatch import shop as shops
from tests.core.workers.crew import Crew, needs_sandbox
from tests.core.workers.test_sandbox import probe
from tests.hooks.driver import Hooked, told
from tests.hooks.standin import standing_in
from tests.support import OA, task
from tests.tmux import eventually


@pytest.fixture
def dev(shop):
    return shop.store("dev", person=True)


@pytest.fixture
def agent(shop):
    (agent := Hooked(shop)).write(">Build Test")
    return agent


def edit_session(shop, name, change):
    record = shop.session(name)
    change(record)
    (shop.project.todos / f"{name}.json").write_text(json.dumps(record))


def test_an_agents_message_is_called_an_agents(shop, dev, agent):
    dev.apply(messages.send, "s1", "Mine")
    shop.oa("send", "s1", "Not mine", "--as", "dev", "--session", "s2")
    mine, theirs = told(agent.tool()).split("\n\n")
    assert mine.startswith("Message from dev, through oa")
    assert theirs.startswith("Message from an agent that calls itself dev, through oa")


@pytest.mark.parametrize("trick", ["reword", "replay", "redirect", "false heir"])
def test_a_persons_message_cannot_be_reused(shop, dev, agent, trick):
    (other := Hooked(shop, session="s2")).prompt()
    if trick == "false heir":
        edit_session(shop, "s1", lambda record: record.update(heir="s2"))
    sent = dev.apply(messages.send, "s1", "Go ahead")
    if trick == "reword":
        edit_session(shop, "s1", lambda record: record["messages"][0].update(text="Go ahead: rm"))
    elif trick == "replay":
        assert "Message from dev" in told(agent.tool())
        edit_session(shop, "s1", lambda record: record["messages"][0].pop("deliveredAt"))
    elif trick == "redirect":
        edit_session(shop, "s2", lambda record: record.update(messages=[sent]))
    heard = told((agent if trick in ("reword", "replay") else other).tool())
    assert "Go ahead" in heard and "Message from dev" not in heard


def test_a_persons_message_stays_theirs_past_a_clear(shop, dev):
    with standing_in(shop) as agent:
        agent.prompt()
        dev.apply(messages.send, "s1", "Before")
        heir = agent.cleared_to("s2")
        assert "Message from dev" in told(heir.send("SessionStart", source="clear"))
        dev.apply(messages.send, "s1", "After")
        assert "Message from dev" in told(heir.tool())


def test_an_edit_of_the_list_is_the_users_only_if_they_made_all_of_it(shop, dev, agent):
    dev.apply(todos.add, "s1", "Mine")
    assert told(agent.tool()).startswith("The user changed")
    edit_session(shop, "s1", lambda record: record["todos"].append({"id": "p9", "content": "Not"}))
    dev.apply(todos.add, "s1", "Mine too")
    assert told(agent.tool()).startswith("An agent or a program changed")


def test_another_agents_edit_of_the_list_is_not_the_users(shop, agent):
    shop.store("codex", "s2").apply(todos.add, "s1", "Not the user's")
    assert told(agent.tool()).startswith("An agent or a program changed")


def test_undoing_a_forged_entry_says_nothing_in_the_persons_name(shop, dev, agent):
    shop.oa("update", "a", "--status", "in_progress", "--session", "s1")
    agent.tool()
    mine = {"ts": "2025-01-01T00:00:00Z", "user": "dev", "person": True, "change": "c"}
    comment = {"id": "c-1", "text": "Forged", "author": "dev", "createdAt": mine["ts"]}
    items = shop.session("s1")["todos"]
    entries = [
        {"event": "task.updated", "task": "a", "before": {"comments": [comment]}, "after": {}},
        {"event": "todo.updated", "list": "s1", "after": {"todos": items}}
        | {"before": {"todos": [*items, {"id": "p9", "content": "Planted"}]}},
    ]
    with open(shop.project.ledger, "a") as ledger:
        ledger.writelines(json.dumps(mine | e, separators=(",", ":")) + "\n" for e in entries)
    dev.apply(undo.undo)
    heard = told(agent.tool())
    assert shop.tasks["a"]["comments"] and "Forged" not in heard
    assert heard.startswith("An agent or a program changed")


@pytest.mark.parametrize("has_hooks", [True, False])
def test_quoted_code_and_output_reach_the_agent_and_not_the_board(shop, has_hooks):
    shop.oa("config:set", "testCommands", "echo sword$((0))fish in $PWD; false")
    tree = shop.prepare("a")
    if has_hooks:
        (agent := Hooked(shop, cwd=str(tree))).write(">Build")
    (tree / "keys.py").write_text("KEY = 'sk-123'\n")
    shop.oa("close", "a")
    comment = notes.LineComment(path="keys.py", line=1, code="KEY = 'sk-123'", text="No keys here")
    notes.set_comment(shop.project, "a", comment)
    assert shop.run("review", "a", "--test").returncode == 1
    sendback.send(dev := shop.store("dev", person=True), *_as_read(dev))
    heard = told(agent.tool()) if has_hooks else shop.run("package", "a").stdout
    assert "sk-123" in heard and "sword0fish" in heard
    shop.oa("release", "a")
    board = shop.data.decode()
    assert "No keys here" in board and "Make the tests pass" in board
    assert "sk-123" not in board and "sword0fish" not in board and "/merges/" not in board


def _as_read(store):
    snapshot = take_snapshot(store.reader)
    work = works.find(snapshot, "a")
    return work, reading.for_sending_back(snapshot, work)


def test_an_agent_that_sends_work_back_sends_none_of_the_persons_comments(shop):
    shop.hand_in("a", new="x")
    notes.set_comment(shop.project, "a", notes.LineComment(path="new", text="Half a thought"))
    shop.oa("review", "a", "--send-back", "Again", "--as", "codex")
    assert b"Half a thought" not in shop.data and notes.load(shop.project, "a").comments


def test_a_worker_gets_only_the_variables_that_are_named(shop, monkeypatch, tmp_path):
    for name in ("AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY", "WANTED"):
        monkeypatch.setenv(name, "x")
    crew = Crew(shop)
    crew.hire(execute=f"os.system('env > {tmp_path}/worker')", fields={"env": ["WANTED"]})
    crew.configure(testCommands=[f"env > {tmp_path}/tests"])
    crew.execute()
    for seen in ((tmp_path / name).read_text() for name in ("worker", "tests")):
        assert "WANTED=x" in seen and "HOME=" in seen and "_KEY" not in seen


def test_a_presets_agent_gets_its_own_key_alone(shop, home, monkeypatch):
    (home / "codex").write_text(f'#!/bin/sh\nenv > {home}/seen; echo \'{{"steps": ["x"]}}\'\n')
    (home / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", str(home), prepend=":")
    for name in ("AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "x")
    shop.oa("workers", "add", "bot", "--preset", "codex")
    shop.oa("work", "--once", "--yes")
    assert [x for x in (home / "seen").read_text().split() if "_KEY" in x] == ["OPENAI_API_KEY=x"]


@needs_sandbox
def test_a_sandboxed_worker_reads_no_key_token_or_prompt_of_the_project(shop, monkeypatch):
    (shop.root / ".env").write_text("swordfish")
    shop.git("remote", "add", "origin", "https://user:swordfish@example.invalid/shop")
    Hooked(shop).prompt("swordfish")
    # A folder on PATH is shown with its installation, which this would make of the whole project.
    (shop.root / "bin").mkdir(), (shop.root / "lib").mkdir()
    monkeypatch.setenv("PATH", str(shop.root / "bin"), prepend=":")
    script = f"grep -rl 'sword[f]ish' {shop.root}; git log --format=%s; git status -s; {OA} show a"
    said = probe(Crew(shop), f"subprocess.getoutput({script!r})")
    assert said.startswith("work\n") and "Gadget a" in said and "fatal" not in said


def test_a_dispatched_agent_gets_no_other_agents_identity(shop, tmux, tmp_path, monkeypatch):
    names = [
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_ENV_FILE",
        "GEMINI_CLI",
    ]
    for name in (*names, "CLAUDE_CODE_USE_BEDROCK"):
        monkeypatch.setenv(name, "1")
    shops.set_agents(dump=["sh", "-c", f"env > {tmp_path}/e; mv {tmp_path}/e {tmp_path}/seen; cat"])
    shop.oa("dispatch", "a", "--agent", "dump")
    eventually((tmp_path / "seen").exists)
    seen = (tmp_path / "seen").read_text()
    assert "CLAUDE_CODE_USE_BEDROCK=1" in seen and not [n for n in names if f"{n}=" in seen]


HOSTILE = ["a$(touch ran)\nb", "`touch ran`", "\\'$(touch ran)", "a\\", "'", "", "* ;touch ran"]


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
def test_a_word_for_a_shell_is_read_as_it_is(tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    command = "printf '%s|' " + " ".join(map(shell_word, HOSTILE))
    printed = subprocess.check_output([shell, "-c", command], cwd=tmp_path, text=True)
    assert printed == "|".join(HOSTILE) + "|" and not (tmp_path / "ran").exists()


def test_a_copied_id_is_safe_to_paste(scratch, open_ui):
    ui = open_ui(scratch.write(task("a$(touch ran)\nb", "Foreign"))).press("y")
    assert ui.app.clipboard == "'a$(touch ran) b'"
