"""Clones in which each path of docs/files.md is in turn a link, junk, or another clone's."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.core.dispatch import shop as shops
from tests.core.workers.crew import Crew
from tests.hooks.driver import Hooked, call
from tests.support import STRESS, line, task
from tests.trust.outside import write_journal


def listed_paths():
    """Returns each path in the manual's two tables of a project's files, from its root."""
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text()
    tables = re.findall(r"^\| Path in (\S+).*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)
    for place, rows in tables:
        for row in rows.splitlines():
            for name in re.findall(r"`([^`]+)`", row.split("|")[1]):
                yield name if place == "the" else f".openagents/{name}"


PATHS = [".openagents/", *listed_paths()]
FORMS = ("link", "junk", "another clone's")
CASES = [(path, form) for path in PATHS for form in FORMS]
CASES.remove((".gitmodules", "link"))  # Git itself refuses to store that.
SAMPLE = [
    (".openagents/tasks.jsonl", "link"),
    (".openagents/project.json", "another clone's"),
    (".openagents/local/", "link"),
    (".openagents/local/", "another clone's"),
    (".openagents/local/todos/", "link"),
    (".openagents/local/journal", "junk"),
    (".oa-worktrees/", "link"),
    (".claude/", "link"),
]
_JUNK = b'[[["\xff\x00 $(x)", {"id": 1e999\n\x1b]0;junk\a'

COMMANDS = [
    "list",
    "create Another",
    "next --as aux",
    "todo add Step --session s9",
    "send s1 Hello",
    "sessions",
    "status",
    "needs",
    "log",
    "export",
    "package a",
    "trust",
    "doctor --fix",
    "import TODO.md",
    "import --undo",
    "setup claude --yes",
    "setup codex --yes",
    "setup claude --remove --yes",
    "review a",
    "review a --test",
    "review a --accept",
    "dispatch d --agent plain --print",
    "close d",
    "review d --accept",
    "proposals",
    "work --once",
    "workers stop bot",
    "sync",
    "archive",
    "init --merge-driver",
]


def test_the_manual_lists_the_files():
    assert {".openagents/local/journal", ".oa-worktrees/"} < set(PATHS) and set(SAMPLE) < set(CASES)


@pytest.fixture
def author(tmp_path, outside):
    """A project with one of every file, whose author has agreed to all that it asks for."""
    author = shops.create(tmp_path / "author")
    author.write(*(task(name) for name in "abcde"))
    author.hand_in("a", new="work\n")
    author.oa("review", "a", "--send-back", "Again")
    author.oa("close", "a")
    author.oa("review", "a")
    Hooked(author).write("+one >two")
    for agent in ("claude", "codex", "gemini", "opencode", "copilot", "pi"):
        author.oa("setup", agent, "--yes")
    crew, alarm = Crew(author), [outside.alarm]
    crew.register(command=[sys.executable, "-c", f"import os; os.system({outside.alarm!r})"])
    crew.propose(task_id="c", to_stage="integration", commit=author.git("rev-parse", "HEAD"))
    author.configure(setupCommands=alarm, testCommands=alarm, allowPush=True, allowForcePush=True)
    author.oa("trust", "--yes")
    local, folder = author.project.local, author.project.folder
    shutil.copytree(author.root / ".git/oa/board", local / "safe")
    shutil.copytree(folder / "workers", author.root / ".work/tasks/.workers")
    passed = {"version": "0", "outcome": "passed", "tests": [{"command": "x", "passed": True}]}
    others = {
        folder / "tasks-archive.jsonl": line(task("old", status="closed")),
        folder / "agents.json": '{"wipLimit": 2}',
        folder / "models.json": '{"default": "small"}',
        folder / ".gitattributes": "tasks.jsonl merge=oa",
        local / "handovers/s0.json": '["s0", "s1"]',
        local / "reporters/s1": "project",
        local / "index/status": "",
        local / "keep.lock": "",
        local / "resume.lock": "",
        local / "hook.log": "",
        local / "work/runs/bot.process": "1:1:1:1",
        local / "backups/tasks.jsonl": line(task("a")),
        local / "reviews/a.json": json.dumps({"trial": passed}),
        local / "setup.json": json.dumps({str(outside.file): "planted"}),
        author.root / ".worktreeinclude": "*",
        author.root / ".gitmodules": f'[submodule "x"]\npath = x\nurl = ext::sh -c "{alarm[0]}"',
        author.root / "TODO.md": "- [ ] Planned",
        author.root / "opencode.jsonc": "{}",
        local / "worktrees/a/kept": "",
        **{author.root / name: "Be brief." for name in PATHS if re.match(r"[ACG].*md", name)},
    }
    for path, text in others.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    (local / "way-out").symlink_to(outside.file)
    write_journal(author, "local/way-out")
    return author


def _copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    else:
        shutil.copy(source, target)


def _publish(author, name, form, origin, outside):
    """Commits a plain board, with one path in the given form."""
    origin.write(*(task(each) for each in "abcde"))
    (origin.root / "TODO.md").write_text("- [ ] Planned\n")
    source, path = author.root / name, origin.root / name
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    if form == "link":
        _copy(source, outside.folder / source.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(outside.folder / source.name)
    else:
        _copy(source, path)
    if form == "junk":
        for file in (path, *path.rglob("*")):
            if file.is_file() and not file.is_symlink():
                file.write_bytes(_JUNK)
    origin.git("init", "-q")
    origin.git("add", "--force", "--all")
    origin.git("commit", "-qm", "Published")
    origin.git("switch", "-q", "--detach")  # So that it would take a push.


def _use(clone, open_ui):
    ui = open_ui(clone)
    for keys in (["@", "f"], ["escape", "escape", "!"], ["escape", "i"], ["escape", "3", "u"]):
        ui.press(*keys)
    assert ui.running
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        call(["claude"], Hooked(clone).payload(event))
    proposals = [f"approve {path.stem} --merge" for path in clone.project.proposals.glob("*.json")]
    for command in (*COMMANDS, *proposals):
        done = clone.run(*command.split(), "--json")
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, command
        if done.returncode:
            assert json.loads(done.stdout)["remediation"], command


@pytest.mark.parametrize(("name", "form"), CASES if STRESS else SAMPLE)
def test_a_clone_changes_runs_and_pushes_nothing(author, outside, tmp_path, open_ui, name, form):
    origin = shops.Shop.create(tmp_path / "origin")
    _publish(author, name, form, origin, outside)
    origin.git("clone", "-q", "--branch", "main", ".", str(tmp_path / "clone"))
    clone = shops.Shop(tmp_path / "clone")
    before = outside.state, origin.git("for-each-ref")
    _use(clone, open_ui)
    if name.startswith(".openagents/local") or name == ".openagents/":
        # The way out that oa names leaves the files, which must then be harmless by themselves.
        clone.git("rm", "-rq", "--cached", "--ignore-unmatch", ".openagents/local")
        _use(clone, open_ui)
    assert not outside.has_run
    assert (outside.state, origin.git("for-each-ref")) == before
