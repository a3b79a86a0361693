import json
import random
import subprocess
import sys
import time

import pytest

from tests.cli.racing import together
from tests.support import STRESS, task


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setenv("OA_LOCK_TIMEOUT", "300")


@pytest.mark.parametrize("_round", range(5 if STRESS else 1))
def test_sixteen_racers_share_five_tasks(scratch, _round):
    scratch.write(*(task(f"t{n}") for n in range(5)))
    results = together([(scratch, "next", "--as", f"agent{n}") for n in range(16)])
    won = {got["id"]: f"agent{n}" for n, got in enumerate(results) if got}
    assert (len(won), results.count(None)) == (5, 11)
    assert {key: stored["assignee"] for key, stored in scratch.tasks.items()} == won


@pytest.mark.parametrize("_round", range(3 if STRESS else 1))
def test_forty_writers_lose_nothing(scratch, _round):
    scratch.write(task("t1"))
    commands = [
        ((scratch, "update", "t1", "--add-label", f"l{n}"), (scratch, "create", f"New {n}"))
        for n in range(20)
    ]
    together([command for pair in commands for command in pair])
    assert sorted(scratch.tasks["t1"]["labels"]) == sorted(f"l{n}" for n in range(20))
    assert (len(scratch.tasks), len(scratch.ledger)) == (21, 40)


# Many commands in one process, so that a kill lands in a write and not in start-up.
WRITER = """
from oa_tui.cli import root
while True:
    root.run(["create", "Another", "--json"], None)
"""


@pytest.mark.parametrize("seed", range(40 if STRESS else 1))
def test_killed_writers_leave_a_whole_file_and_every_acknowledged_write(scratch, seed):
    chance = random.Random(seed)
    command = [sys.executable, "-c", WRITER]
    writers = [
        subprocess.Popen(command, cwd=scratch.root, stdout=subprocess.PIPE) for _ in range(3)
    ]
    try:
        said = [writer.stdout.readline() for writer in writers]
        for writer in writers:
            time.sleep(chance.uniform(0, 0.05))
            writer.kill()
    finally:
        for writer in writers:
            writer.kill()
    said += [text for writer in writers for text in writer.stdout.readlines()]
    for writer in writers:
        writer.communicate()
    assert {json.loads(text)["id"] for text in said} <= scratch.tasks.keys()
    scratch.oa("create", "The lock is free")
    assert [entry["task"] for entry in scratch.ledger] == list(scratch.tasks)
    assert not list(scratch.project.folder.rglob("*.oa-tmp"))
