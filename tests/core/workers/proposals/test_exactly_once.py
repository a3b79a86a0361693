"""An approval that creates two subtasks, under races and faults."""

import errno
import os
from contextlib import contextmanager
from itertools import count

import pytest

from oa_tui.core.workers.proposals import decisions
from tests.core.boards import fresh_project
from tests.core.processes import at_each_step, die, in_child, spawn
from tests.core.workers.crew import Crew, refusal
from tests.support import STRESS, task

CHANGING = ("mkdir", "write", "flush", "fsync", "replace", "truncate", "unlink")
APPLIED = ["proposal.created", "task.created", "task.created", "proposal.approved"]


@contextmanager
def proposed():
    with fresh_project() as scratch:
        crew = Crew(scratch.write(task("a")))
        yield crew, crew.propose("plan", subtasks=["Form", "Route"])


def state(crew):
    return list(crew.scratch.tasks), crew.events, crew.proposals[0]["status"]


def full_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def approving(crew, proposal, act):
    """Approve, with `act(number)` before each call that changes the disk."""
    numbers = count()
    with at_each_step(lambda _, name: name in CHANGING and act(next(numbers))):
        return crew.approve(proposal).status


def with_fault(crew, proposal, step, fault):
    return in_child(lambda: approving(crew, proposal, lambda number: number == step and fault()))


@pytest.mark.parametrize("fault", [die, full_disk])
def test_a_fault_at_any_step_applies_it_once_or_not_at_all(fault):
    steps, stood = [], set()
    with proposed() as (crew, proposal):
        approving(crew, proposal, steps.append)
    # Every step gets one of the two faults, and under stress both.
    for step in steps if STRESS else steps[[die, full_disk].index(fault) :: 2]:
        with proposed() as (crew, proposal):
            outcome = with_fault(crew, proposal, step, fault)
            assert "crash" not in outcome, outcome["crash"]
            stood.add(applied := "a.1" in crew.scratch.tasks)
            if applied:
                assert refusal(crew.approve, proposal)["check"] == "already_decided"
            else:
                assert "result" not in outcome
                assert state(crew) == (["a"], APPLIED[:1], "pending")
                crew.approve(proposal)
            assert state(crew) == (["a", "a.1", "a.2"], APPLIED, "approved")
    assert stood == {False, True}


@pytest.mark.parametrize("rival", ["approve", "reject"])
def test_of_two_people_deciding_at_once_one_wins_and_the_other_is_told(rival):
    for _ in range(50 if STRESS else 5):
        with proposed() as (crew, proposal):
            outcomes = race(crew, proposal, {"one": "approve", "two": rival})
            (winner,) = (name for name, outcome in outcomes.items() if "result" in outcome)
            (told,) = (outcome for outcome in outcomes.values() if "result" not in outcome)
            assert told["check"] == "already_decided" and f"by {winner}" in told["reason"]
            if winner == "two" and rival == "reject":
                assert state(crew) == (["a"], [APPLIED[0], "proposal.rejected"], "rejected")
            else:
                assert state(crew) == (["a", "a.1", "a.2"], APPLIED, "approved")


def race(crew, proposal, verbs):
    gate, opener = os.pipe()

    def decide(name):
        os.read(gate, 1)
        more = ["No"] * (verbs[name] == "reject")
        return getattr(decisions, verbs[name])(crew.scratch.store(name), proposal.id, *more).status

    waits = {name: spawn(lambda name=name: decide(name)) for name in verbs}
    os.write(opener, bytes(len(verbs)))
    os.close(gate)
    os.close(opener)
    return {name: wait() for name, wait in waits.items()}
