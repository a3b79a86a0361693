"""Whatever is done in whatever order, each thing that an agent wrote is somewhere that oa names."""

import random
from contextlib import suppress

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.review import accepting
from oa_tui.core.workers.workspace import WorkerWorkspace
from tests.core.dispatch.shop import task
from tests.core.dispatch.test_killed import killed_at
from tests.support import STRESS, Scratch

IDS = ("a", "c")


class Story:
    def __init__(self, shop, seed):
        self.shop, self.random = shop, random.Random(seed)
        self.written, self.folders = set(), {}
        (shop.root / ".gitignore").write_text("*.log\n")
        shop.write(*map(task, IDS)).commit()

    def step(self, number):
        acts = [self.dispatch, self.dispatch, self.write, self.write, self.write, self.commit]
        acts += [self.release, self.work, self.accept, self.accept]
        self.random.choice(acts)(self.random.choice(IDS), f"mark-{number}-")

    def dispatch(self, task_id, _mark):
        if self.shop.status(task_id) == "closed":
            self.shop.oa("reopen", task_id)
        if self.shop.status(task_id) == "open":
            self.folders[task_id] = self.shop.prepare(task_id)

    def agents_folder(self, task_id):
        return self.folders.get(task_id) if self.shop.status(task_id) == "in_progress" else None

    def write(self, task_id, mark):
        if folder := self.agents_folder(task_id):
            (folder / (mark + self.random.choice([".txt", ".log"]))).write_text(mark)
            self.written.add(mark)

    def commit(self, task_id, _mark):
        """Commits, and then deletes one of the files again."""
        if folder := self.agents_folder(task_id):
            Scratch(folder).commit()
            for path in sorted(folder.glob("mark-*.txt"))[:1]:
                path.unlink()

    def release(self, task_id, _mark):
        self.shop.run("release", task_id)

    def work(self, task_id, _mark):
        if self.shop.status(task_id) == "open":
            with suppress(OaError):
                WorkerWorkspace(self.shop.project, task_id, "main").open(
                    self.shop.store().board()
                ).tidy()

    def accept(self, task_id, _mark):
        if self.agents_folder(task_id):
            self.shop.oa("close", task_id)
        if self.shop.status(task_id) == "commit_pending":
            step = self.random.choice([10**6, self.random.randrange(120)])
            killed_at(step, lambda: accepting.accept(self.shop.store(), task_id, None))

    def found(self):
        places = (".oa-worktrees/*/mark-*", ".git/oa/kept/*/mark-*")
        files = [path.read_text() for place in places for path in self.shop.root.glob(place)]
        history = self.shop.git("log", "-p", "--branches", "--glob=refs/oa/kept")
        return {mark for mark in self.written if mark in files or f"+{mark}" in history}


@pytest.mark.parametrize("seed", range(40 if STRESS else 2))
def test_every_byte_is_on_a_branch_in_a_worktree_or_kept_aside(shop, seed):
    story = Story(shop, seed)
    for number in range(50):
        story.step(number)
        assert story.found() == story.written
    assert story.written
