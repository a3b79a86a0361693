"""Gives the demo a real repository, and a simulated agent whose finished work waits for review."""

import os
import threading
import time
from contextlib import suppress

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.dispatch import claim
from oa_tui.core.git.repo import NO_HOOKS, Repo
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.review.steps import capturing
from oa_tui.core.sessions import recorder, trail
from oa_tui.core.sessions.observation import Json, ListChange, Observation, Place, Signal, Tools
from oa_tui.core.sessions.routes import mailbox
from oa_tui.core.store.commands import config, tasks
from oa_tui.core.store.store import Store
from oa_tui.core.work.running import CommandRunner
from oa_tui.core.work.worktree import TaskWorktree

_NAME = "sim-codex"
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
    "description": "The carrier returns parcels whose postcode it cannot read.",
    "acceptanceCriteria": "Case and spacing are mended, and nonsense is refused.",
}
_STEPS = (
    ("Check the postcode", "address.py"),
    ("Add tests", "test_address.py"),
    ("Update the README", None),  # It only ticks this one, so that the review has a flag.
)
"""Each step, with the file that it writes."""


class Author:
    """The simulated agent whose work is reviewed. Its steps are recorded as a hook would."""

    def __init__(self, store: Store) -> None:
        self._id = f"demo-address-{os.getpid()}"  # Two demos must not share a mailbox.
        self._store = store.acting_as(Actor(_NAME, self._id))
        self._folder = store.project.root
        self._listed: list[Json] = []
        self.mailbox = mailbox.folder_of(self._id)

    def do_a_task(self) -> None:
        """Makes the first commit, does a task in a worktree, and hands it in."""
        store = self._store
        _make_repository(store)
        task = store.apply(tasks.create, _TASK)
        store.apply(tasks.create, {"title": "Print shipping labels", "deps": [task.id]})
        worktree = TaskWorktree(store.project, task.id, "main")
        self._folder = worktree.open()
        worktree.set_up(CommandRunner(store.project, ProjectConfig(), worktree.own))
        self._report(Observation("prompt"))
        branch = worktree.branch, worktree.default_tip()
        store.apply(claim.for_session, task, _NAME, self._id, branch)
        self._listed = [{"content": step, "status": "pending"} for step, _ in _STEPS]
        for number, (_, file) in enumerate(_STEPS):
            self._reach(number)
            if file:
                self._write(file, _AFTER[file])
            if file == "test_address.py":
                self._report(Observation("tool_end", tool="Bash", detail=_TEST))
        self._hand_in(task.id, "Postcodes are now checked and formatted. I added tests.")

    def revise(self, stop: threading.Event) -> None:
        """Acts on each review, until it is stopped."""
        with suppress(OaError, OSError), mailbox.listening(self.mailbox):
            while not stop.wait(0.2):
                if mailbox.next_order(self.mailbox, lambda order: "wake" in order):
                    with suppress(OaError, OSError):  # The person may have taken the task away.
                        self._report(Observation("prompt"))
                        stop.wait(3)
                        self._note_comments()

    def _note_comments(self) -> None:
        """Writes each comment in a file, ticks it off, and hands the work in again."""
        task = next((t for t in self._store.board().in_progress if t.session == self._id), None)
        session = self._store.dry_run(lambda draft: draft.session(self._id))
        if task is None or session is None:
            self._report(Observation("stop"))
            return
        self._listed = [{"content": each.content, "status": each.status} for each in session.todos]
        noted = ""
        for number, todo in enumerate(session.todos):
            if todo in session.unfinished:
                self._reach(number)
                noted += f"- {todo.content}\n"
                self._write("REVIEWED.md", noted)
        self._hand_in(task.id, "A simulated agent has noted your comments in REVIEWED.md.")

    def _reach(self, current: int | None) -> None:
        """Completes the step that is in progress, and starts another."""
        for number, step in enumerate(self._listed):
            if number == current:
                step["status"] = "in_progress"
            elif step["status"] == "in_progress":
                step["status"] = "completed"
        listed = [dict(step) for step in self._listed]
        self._report(Observation("tool_end", tool="update_plan"), lambda _: listed)

    def _write(self, file: str, text: str) -> None:
        (self._folder / file).write_text(text)
        self._report(Observation("tool_end", tool="apply_patch", detail=file))

    def _hand_in(self, task_id: str, result: str) -> None:
        self._reach(None)
        self._store.apply(tasks.close, task_id, result)
        self._report(Observation("stop"))

    def _report(self, seen: Observation, change: ListChange | None = None) -> None:
        project, place = self._store.project, Place(cwd=str(self._folder))
        signal = Signal("codex", self._id, seen._replace(at=time.time(), model="simulated"))
        signal = signal._replace(name=_NAME, change=change, place=place, can_listen=True)
        recorder.record(project, signal)
        if marked := trail.note(project, signal, Tools(shell=("bash",))):
            capturing.catch_up(project, marked)


def _make_repository(store: Store) -> None:
    repo = Repo(store.project.root, NO_HOOKS)
    repo.run("init", "--quiet", "--initial-branch=main")
    for key, value in (("user.name", "demo"), ("user.email", "demo"), ("commit.gpgSign", "false")):
        repo.run("config", key, value)
    for name, text in _BEFORE.items():
        (store.project.root / name).write_text(text)
    repo.commit_work("Start the shop")
    store.apply(config.set_value, "defaultBranch", "main")
    store.apply(config.set_value, "testCommands", [_TEST])
