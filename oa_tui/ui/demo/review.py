"""Gives the demo a real repository, and a simulated agent whose finished work waits for review."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.dispatch import claim
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.sessions import recorder
from oa_tui.core.sessions.observation import Json, Kind, Observation, Signal
from oa_tui.core.store.commands import config, tasks, todos
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.work.running import CommandRunner
from oa_tui.core.work.worktree import TaskWorktree

_AGENT = Actor("sim-codex", "demo-address")
_TEST = "python3 -B -m unittest -q test_address"
_BEFORE = {
    "address.py": '''"""Cleans up what a customer types as their address."""


def postcode(text):
    return text


def label(name, street, code):
    return "\\n".join([name, street, postcode(code)])
''',
    "README.md": "# Webshop\n\nA shop that exists only in oa's demo.\n",
}
_AFTER = {
    "address.py": '''"""Cleans up what a customer types as their address."""

import re

PATTERN = re.compile(r"([A-Z]{1,2}\\d[A-Z\\d]?)(\\d[A-Z]{2})")


def postcode(text):
    """Returns a postcode as the carrier wants it."""
    match = PATTERN.fullmatch(text.replace(" ", "").upper())
    if match is None:
        raise ValueError(f"{text!r} is not a postcode")
    return " ".join(match.groups())


def label(name, street, code):
    return "\\n".join([name, street, postcode(code)])
''',
    "test_address.py": """import unittest

from address import postcode


class Postcodes(unittest.TestCase):
    def test_case_and_spaces_are_mended(self):
        self.assertEqual(postcode(" ab12cd "), "AB1 2CD")

    def test_nonsense_is_refused(self):
        self.assertRaises(ValueError, postcode, "12")
""",
}
_TASK = {
    "title": "Check postcodes at checkout",
    "priority": 1,
    "type": "feature",
    "description": "Part of the **demo**. `f` opens its review.",
    "acceptanceCriteria": "Case and spacing are mended, and nonsense is refused.",
}


def seed(store: Store) -> None:
    """Makes the first commit, and has the agent do a task in a worktree and hand it in."""
    root, repo = store.project.root, Repo(store.project.root, NO_HOOKS)
    repo.run("init", "--quiet", "--initial-branch=main")
    for key, value in (("user.name", "demo"), ("user.email", "demo"), ("commit.gpgSign", "false")):
        repo.run("config", key, value)
    _write(root, _BEFORE)
    repo.commit_work("Start the shop")
    agent = store.acting_as(_AGENT)
    agent.apply(config.set_value, "defaultBranch", "main")
    agent.apply(config.set_value, "testCommands", [_TEST])
    task = agent.apply(tasks.create, _TASK)
    agent.apply(tasks.create, {"title": "Print shipping labels", "deps": [task.id]})
    worktree = TaskWorktree(store.project, task.id, "main")
    _write(worktree.open(), _AFTER)
    worktree.set_up(CommandRunner(store.project, ProjectConfig(), worktree.own))
    _report(store, "prompt", ["Check the postcode", "Add tests"])
    branch = worktree.branch, worktree.default_tip()
    agent.apply(claim.for_session, task, _AGENT.name or "", _AGENT.session or "", branch)
    agent.apply(tasks.close, task.id, "Postcodes are now checked and formatted. I added tests.")
    _report(store, "stop")


def revise(store: Store, stop: threading.Event) -> None:
    """Acts on a review: notes each comment in the code, ticks it off, and hands the work in."""

    def act(draft: Draft) -> bool:
        task = next((t for t in draft.board.in_progress if t.session == _AGENT.session), None)
        if task is None or (session := draft.session(_AGENT.session or "")) is None:
            return False
        lines = [f"- {todo.content}\n" for todo in session.unfinished]
        _write(store.project.worktree_for(task.id), {"REVIEWED.md": "".join(lines)})
        for todo in session.unfinished:
            todos.start_and_complete(draft, session.session_id, todo.id)
        tasks.close(draft, task.id, "A simulated agent has noted your comments in REVIEWED.md.")
        return True

    while not stop.wait(4):
        with suppress(OaError, OSError):
            if store.acting_as(_AGENT).apply(act):
                _report(store, "prompt")
                _report(store, "stop")


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_text(text)


def _report(store: Store, kind: Kind, done: list[str] | None = None) -> None:
    seen = Observation(kind, time.time(), model="simulated")
    signal = Signal("codex", _AGENT.session or "", seen, name=_AGENT.name, can_listen=True)
    if done:
        listed: list[Json] = [{"content": step, "status": "completed"} for step in done]
        signal = signal._replace(change=lambda _: listed)
    recorder.record(store.project, signal)
