"""Three people, with clocks hours apart, who edit one board and use git at random."""

import random
from datetime import timedelta

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.core.storage.exchange import driver
from oa_tui.core.store.commands import removal, repair, tasks
from oa_tui.core.store.sync import rounds
from oa_tui.core.tasks import fieldtimes
from tests.core.storage.exchange.oracle import LABELS, Oracle, marks, things
from tests.core.storage.safecopy.repos import let_time_pass
from tests.core.store.sync.fleet import Fleet
from tests.support import task

IDS = ("aa", "bb", "cc", "dd")


class Team:
    def __init__(self, folder, seed, monkeypatch):
        self.random, self.oracle = random.Random(seed), Oracle(IDS)
        fleet = Fleet(folder, *(task(task_id, "first") for task_id in IDS))
        self.clones = [fleet.clone(name, enable=False) for name in "abc"]
        self.synced = self.clones[: self.random.choice([0, 2, 2, 3])]
        self.hours = dict(zip(self.clones, self.random.sample([-5, 0, 3], 3), strict=True))
        self.written = {clone: {} for clone in self.clones}
        """Each clone's board as it was after its last change."""
        self.here, self.number, self.story = self.clones[0], 0, []
        now = clock.now
        monkeypatch.setattr(fieldtimes, "random", random.Random(seed))
        monkeypatch.setattr(clock, "now", lambda: now() + timedelta(hours=self.hours[self.here]))
        for clone in self.clones:
            (clone.root / ".git/info").mkdir(exist_ok=True)
            if self.random.random() < 0.6:
                driver.register(clone.project)
                clone.project.folder.joinpath(".gitattributes").unlink()
                (clone.root / ".git/info/attributes").write_text("tasks*.jsonl merge=oa\n")
        for clone in self.synced:
            rounds.enable(clone.store(), machine=clone.root.name)

    def step(self):
        edits = [self.edit] * 9 + [self.create, self.remove]
        sharing = [self.push, self.pull, self.rebase, self.sync] * 2
        others = [self.commit, self.stash, self.pop, self.restore, self.switch, self.merge]
        self.act(
            self.random.choice(self.clones),
            self.random.choice([*edits, *sharing, *others, self.fix, self.wait]),
        )

    def act(self, clone, action):
        self.here, self.number = clone, self.number + 1
        self.story.append(f"{self.number} {clone.root.name} {action.__name__}")
        action()
        board = clone.board
        self.story[-1] += f" -> { {key: sorted(marks(each)) for key, each in board.items()} }"
        self.oracle.check_values(board)
        self.oracle.check_kept(self.written[clone], board)

    def finish(self):
        """Shares everything, and returns each clone's board."""
        for clone in self.clones:
            self.act(clone, self.come_home)
        for clone in self.clones * 2:
            for action in (self.sync, self.fix, self.pull, self.sync, self.fix, self.push):
                self.act(clone, action)
        return [clone.board for clone in self.clones]

    # Changes to the board

    def change(self, command):
        store = self.here.store(f"agent-{self.number}")
        store.offline = True
        result = store.apply(command)
        self.written[self.here] = self.here.board
        return result

    def pick(self, status=None):
        board = self.here.board
        shown = [board[key] for key in self.oracle.changes if key in board]
        fitting = [each for each in shown if status in (None, each["status"])]
        return self.random.choice(fitting) if fitting else None

    def edit(self):
        """Each thing has so few values that it often goes back to an earlier one."""
        if (before := self.pick()) is None:
            return
        thing = self.random.choice(["title", "priority", "status", "status", *LABELS])
        values = {
            "title": ["first", "second"],
            "priority": [2, 3],
            "status": ["open", "closed", "in_progress"],
        }.get(thing, [True, False])
        value = self.random.choice([each for each in values if each != things(before)[thing]])
        task_id = before["id"]

        def command(draft):
            if thing in LABELS:
                tasks.relabel(draft, task_id, *(([thing], []) if value else ([], [thing])))
            elif thing == "status":
                draft.released.add(task_id)
                tasks.move(draft, task_id, value)
            else:
                tasks.update(draft, task_id, {thing: value})
            tasks.comment(draft, task_id, str(self.number))

        try:
            self.change(command)
        except OaError as refusal:
            assert thing == "status" and refusal.check, refusal
        else:
            self.story[-1] += f" {task_id} {thing}={value}"
            self.oracle.changed(self.number, before, thing, value)

    def create(self):
        made = self.change(lambda draft: tasks.create(draft, {"title": "first"}))
        self.oracle.changes[made.id] = {}

    def remove(self):
        if self.random.random() < 0.7 and (doomed := self.pick("closed")):
            self.change(lambda draft: removal.archive_these(draft, [doomed["id"]]))
            self.story[-1] += f" {doomed['id']} to the archive"
        elif doomed := self.pick():
            self.change(lambda draft: removal.delete(draft, doomed["id"]))
            self.story[-1] += f" {doomed['id']}"
        if doomed:
            self.oracle.removed(doomed)

    def fix(self):
        self.here.do(repair.repair)

    def wait(self):
        let_time_pass(self.here)

    def sync(self):
        if self.here in self.synced:
            self.here.sync()

    # Git

    def git(self, *words):
        return self.here.git(*words, check=False)

    def settle_conflicts(self):
        has_conflicts = bool(self.git("ls-files", "--unmerged"))
        if has_conflicts:
            self.story[-1] += " (conflict)"
            self.fix()
            self.here.git("add", "-A")
        return has_conflicts

    def commit(self):
        self.here.git("add", "-A")
        self.git("commit", "-q", "-m", f"step {self.number}")

    def make_way(self):
        """Does one of the things that people do when git refuses a changed file."""
        self.random.choice([self.commit, self.commit, self.stash, self.restore])()

    def push(self):
        self.commit()
        self.git("push", "-q", "origin", "main")

    def pull(self):
        self.here.git("fetch", "-q")
        self.merge("origin/main")

    def merge(self, branch="side"):
        self.make_way()
        self.git("merge", "-q", "--no-edit", branch)
        if self.settle_conflicts():
            self.here.git("commit", "-q", "--no-edit")

    def rebase(self):
        self.make_way()
        self.git("pull", "-q", "--rebase", "origin", "main")
        while (self.here.root / ".git/rebase-merge").exists():
            assert self.settle_conflicts()
            self.git("-c", "core.editor=true", "rebase", "--continue")

    def stash(self):
        self.git("stash", "-q", "--include-untracked")

    def pop(self):
        self.git("stash", "pop", "-q")
        if self.settle_conflicts():
            self.here.git("stash", "drop", "-q")

    def restore(self):
        self.here.git("restore", "--staged", "--worktree", ".openagents")
        self.here.git("clean", "-fdq")

    def switch(self):
        self.make_way()
        self.git("branch", "side")
        self.here.git("switch", "-q", "side" if self.is_on_main else "main")

    @property
    def is_on_main(self):
        return self.git("branch", "--show-current") == "main"

    def come_home(self):
        if not self.is_on_main:
            self.switch()
        self.merge()
        self.make_way = self.commit
