"""The real pre-commit and lint-staged hide unstaged changes while their hooks run."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from oa_tui.core.store.commands import recovery, tasks
from tests.core.storage.safecopy.repos import notices, shown
from tests.support import STRESS, task

pytestmark = pytest.mark.skipif(not STRESS, reason="it installs tools; `make stress` runs it")

TOOLS = Path(__file__).resolve().parents[4] / ".agents" / "hook-runners"
NPM_ENVIRONMENT = dict(os.environ)
"""Taken before a test changes HOME, where npm keeps its settings."""
PRE_COMMIT = """
repos:
  - repo: local
    hooks:
      - {id: slow, name: slow, language: system, entry: sh slow.sh, always_run: true}
"""


def use_pre_commit(repo):
    (repo.root / ".pre-commit-config.yaml").write_text(PRE_COMMIT)
    repo.commit()
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo.root, check=True)


def use_lint_staged(repo):
    program = TOOLS / "node_modules" / ".bin" / "lint-staged"
    if not program.exists():
        command = ["npm", "install", "--ignore-scripts", "--prefix", TOOLS, "lint-staged@15"]
        subprocess.run(command, check=True, env=NPM_ENVIRONMENT)
    (repo.root / ".lintstagedrc.json").write_text(json.dumps({"*.txt": "sh slow.sh"}))
    repo.commit()
    hook = repo.root / ".git" / "hooks" / "pre-commit"
    hook.write_text(f"#!/bin/sh\nexec '{program}'\n")
    hook.chmod(0o755)


@pytest.mark.parametrize("tool", ["pre-commit", "lint-staged"])
def test_commits_beside_a_writing_agent_lose_nothing(scratch, tool):
    def agent():
        while not stop.wait(0.05):
            made = scratch.store().apply(tasks.create, {"title": "New"})
            created.append(made.id)
            claimed.append(scratch.store(f"agent-{made.id}").apply(tasks.claim_next).id)

    (scratch.root / "slow.sh").write_text("sleep 1; test ! -e .git/fail\n")
    scratch.write(*(task(f"t{n}") for n in range(5)))
    if tool == "pre-commit":
        use_pre_commit(scratch)
    else:
        use_lint_staged(scratch)
    created, claimed, stop = [], [], threading.Event()
    (writer := threading.Thread(target=agent)).start()
    try:
        for number in range(12):
            (scratch.root / "code.txt").write_text(f"{number}\n")
            scratch.git("add", "code.txt")
            if number % 2:
                scratch.git("add", ".openagents")
            # A failing hook makes lint-staged reset the checkout and apply its own stash.
            if fails := number % 3 == 2:
                (scratch.root / ".git" / "fail").touch()
            done = subprocess.run(["git", "commit", "-m", "Work"], cwd=scratch.root)
            assert bool(done.returncode) == fails
            (scratch.root / ".git" / "fail").unlink(missing_ok=True)
            assert (scratch.root / "code.txt").read_text() == f"{number}\n"
        assert writer.is_alive()
    finally:
        stop.set()
        writer.join()
    board = shown(scratch)
    assert len(created) > 12 and set(created) <= board.keys()
    assert [board[key]["assignee"] for key in claimed] == [f"agent-{key}" for key in created]
    scratch.store().apply(recovery.write_in_if_safe)
    assert (scratch.tasks.keys(), notices(scratch)) == (board.keys(), [])
