"""Random edits, claims, partitions and kills end with equal clones and nothing lost."""

import json
import random
from collections import defaultdict

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import removal, tasks
from tests.core.store.sync.fleet import settle
from tests.support import STRESS

KILLS = ("kill_before", "kill_during", "kill_after", "kill_later", "no_answer")


class Story:
    """Acts at random, and remembers what oa acknowledged."""

    def __init__(self, fleet, seed):
        self.fleet, self.random = fleet, random.Random(seed)
        self.clones = [fleet.clone(f"m{number}") for number in range(3)]
        self.shared = sorted(fleet.board)
        self.comments, self.labels, self.titles = (defaultdict(list) for _ in range(3))
        self.priorities, self.created, self.deleted = {}, {}, set()
        self.holders = {}
        self.interrupted = 0

    def step(self, number):
        acts = [self.comment, self.label, self.retitle, self.prioritise, self.create, self.delete]
        acts += [self.claim, self.release, self.partition, self.go_back]
        acts += [self.sync, self.sync, self.faulty_sync, self.faulty_sync, self.faulty_claim]
        clone = self.random.choice(self.clones)
        self.random.choice(acts)(
            clone, self.random.choice(self.shared), f"{clone.root.name}-{number}"
        )

    def comment(self, clone, task_id, word):
        clone.do(tasks.comment, task_id, word)
        self.comments[task_id].append(word)

    def label(self, clone, task_id, word):
        """Adds a label, and takes off this clone's last one."""
        own = [each for each in self.labels["aa"] if each.startswith(clone.root.name)]
        clone.do(tasks.relabel, "aa", [word], own)
        self.labels["aa"] = [*(each for each in self.labels["aa"] if each not in own), word]

    def retitle(self, clone, task_id, word):
        self.titles[task_id].append(clone.edit(task_id, title=word).title)

    def prioritise(self, clone, task_id, word):
        """Each clone sets one task's priority, often back to what it was."""
        own = self.shared[self.clones.index(clone)]
        self.priorities[own] = clone.edit(own, priority=self.random.choice([2, 3])).priority

    def create(self, clone, task_id, word):
        self.created[clone.do(tasks.create, {"title": word, "status": "blocked"}).id] = word

    def delete(self, clone, task_id, word):
        if here := [key for key in self.created if key in clone.board and key not in self.deleted]:
            clone.do(removal.delete, doomed := self.random.choice(here))
            self.deleted.add(doomed)

    def claim(self, clone, task_id, word):
        try:
            self.won(clone, getattr(clone.do(tasks.claim_next, by=word), "id", None), word)
        except OaError as error:
            assert error.check == "sync_unreachable" and not clone.wire.exists()

    def won(self, clone, task_id, word):
        if task_id:
            assert task_id not in self.holders
            self.holders[task_id] = word, clone

    def release(self, clone, task_id, word):
        if own := [key for key, (_, where) in self.holders.items() if where is clone]:
            clone.do(tasks.release, own[0], by=self.holders.pop(own[0])[0])

    def partition(self, clone, task_id, word):
        if clone.wire.exists() and self.random.random() < 0.7:
            clone.unplug()
        else:
            clone.plug_in()

    def go_back(self, clone, task_id, word):
        clone.git("checkout", "-q", "--", ".openagents")

    def sync(self, clone, task_id, word):
        try:
            clone.sync()
        except OaError:
            if clone.wire.exists():
                raise

    def faulty(self, clone, *words):
        clone.plug_in()
        during = self.random.choice(["fetch", "push", "push"])
        fault = self.fleet.fault(self.random.choice(KILLS), during, self.random.uniform(0, 0.04))
        done = clone.run(*words, "--json", env=fault)
        assert "Traceback" not in done.stderr
        self.interrupted += done.returncode != 0
        return done

    def faulty_sync(self, clone, task_id, word):
        self.label(clone, task_id, word)
        self.faulty(clone, "sync")

    def faulty_claim(self, clone, task_id, word):
        done = self.faulty(clone, "next", "--as", word)
        if done.returncode == 0:
            self.won(clone, (json.loads(done.stdout) or {}).get("id"), word)
        elif done.returncode < 0:  # It may have been killed just after it saved the claim.
            saved = [key for key, task in clone.board.items() if task.get("assignee") == word]
            self.won(clone, saved[0] if saved else None, word)


@pytest.mark.parametrize("seed", range(60 if STRESS else 1))
def test_edits_partitions_and_kills_end_with_equal_clones_and_every_edit(fleet, seed):
    story = Story(fleet, seed)
    for number in range(120 if STRESS else 45):
        story.step(number)
    for clone in story.clones:
        clone.plug_in()
    settle(*story.clones)

    board = story.clones[0].board
    assert story.interrupted
    assert board.keys() == fleet.board.keys() == {*story.shared, *story.created} - story.deleted
    for task_id in story.shared:
        task, comments = board[task_id], story.clones[0].comments(task_id)
        assert sorted(c for c in comments if " " not in c) == sorted(story.comments[task_id])
        assert sorted(task["labels"]) == sorted(story.labels[task_id])
        assert task["priority"] == story.priorities.get(task_id, 2)
        assert task["title"] == [f"Task {task_id}", *story.titles[task_id]][-1]
    held = {
        k: (t["assignee"], t["machine"]) for k, t in board.items() if t["status"] == "in_progress"
    }
    assert held == {key: (word, clone.root.name) for key, (word, clone) in story.holders.items()}
