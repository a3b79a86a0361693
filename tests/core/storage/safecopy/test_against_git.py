"""oa's writes, real git commands and an editor, interleaved at random and checked by a model.

The model is a plain table of what has been acknowledged. It knows nothing of how oa keeps that.
"""

import random
import subprocess

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.storage.exchange import driver
from oa_tui.core.store.commands import recovery, removal, repair, tasks
from tests.core.storage.safecopy.repos import let_time_pass, records, save
from tests.support import STRESS, Scratch, task

BOARD = ".openagents/tasks.jsonl"
SEEDS, STEPS = (range(60), 120) if STRESS else ((2, 12, 15), 120)


def facts(found):
    """The fields that only oa's own writes touch in this test."""
    return {
        "status": found.status,
        "assignee": found.assignee,
        "priority": found.priority,
        "comments": {c.text for c in found.comments if c.author != "oa merge"},
        "labels": {label for label in found.labels if label.startswith("own")},
    }


class World:
    def __init__(self, folder, seed):
        self.random, self.count, self.log = random.Random(seed), 0, []
        (folder / "shop").mkdir()
        self.repo = Scratch(folder / "shop")
        (self.repo.root / "code.txt").write_text("start\n")
        self.repo.commit("before the board")
        self.repo.git("branch", "before")
        Scratch.create(self.repo.root).write(*(task(f"t{n}") for n in range(6)))
        driver.register(self.repo.project)
        self.repo.commit("board")
        self.repo.git("branch", "old")
        self.repo.git("clone", "-q", "--bare", ".", str(folder / "origin"))
        self.repo.git("remote", "add", "origin", str(folder / "origin"))
        self.repo.git("clone", "-q", str(folder / "origin"), str(folder / "mate"))
        self.mate = Scratch(folder / "mate")
        self.watcher = self.repo.store()
        """Lives through the whole run, as a dashboard does."""
        self.expected = {key: facts(found) for key, found in self.watcher.board().tasks.items()}
        self.removed = set()
        self.unsure = set()
        """Tasks whose deliberate deletion was itself undone, by git or an old copy."""
        self.fresh, self.lasting = [], []
        """Deliberate edits as `(task, label)`, before and after a write of oa's has met them."""
        self.upstream = []
        self.changed = []
        """The task of each acknowledged edit so far."""
        self.born = dict.fromkeys(self.expected, 0)
        self.copies = [self.repo.data]
        self.pop_must_work = self.git_has_moved = False
        self.write(self.pick(), tasks.comment, "First")

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def pick(self, status=None):
        keys = [k for k, f in self.expected.items() if status in (None, f["status"])]
        keys = [k for k in keys if k not in self.unsure and k not in dict(self.fresh)]
        return self.random.choice(keys) if keys else None

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.repo.root, capture_output=True)
        return done.returncode == 0

    @property
    def on_main(self):
        return self.repo.git("branch", "--show-current") == "main"

    @property
    def behind(self):
        return self.repo.store().reader.live().behind

    # What oa does

    def acknowledged(self):
        if not self.behind:
            self.lasting += self.fresh
            self.git_has_moved = False
            self.fresh, self.pop_must_work = [], False

    def write(self, key, command, *arguments, actor=None):
        if key:
            found = self.repo.store(actor).apply(command, key, *arguments)
            self.record(found)

    def record(self, found):
        self.born.setdefault(found.id, len(self.changed))
        self.expected[found.id] = facts(found)
        self.changed.append(found.id)
        self.acknowledged()

    def create(self):
        self.record(self.repo.store().apply(tasks.create, {"title": self.name("New ")}))

    def claim(self):
        if key := self.pick("in_progress"):
            with pytest.raises(OaError, match="already in progress"):
                self.repo.store("rival").apply(tasks.start, key)
        self.write(self.pick("open"), tasks.start, actor=self.name("agent"))

    def close(self):
        self.write(self.pick("in_progress"), tasks.close)

    def release(self):
        self.write(self.pick("in_progress"), tasks.release)

    def comment(self):
        self.write(self.pick(), tasks.comment, self.name("Said "))

    def relabel(self):
        if key := self.pick():
            self.write(key, tasks.relabel, [self.name("own")], sorted(self.expected[key]["labels"]))

    def prioritise(self):
        if key := self.pick():
            self.write(key, tasks.update, {"priority": (self.expected[key]["priority"] + 1) % 5})

    def delete(self):
        if len(self.expected) > 4 and (key := self.pick()):
            self.repo.store().apply(removal.delete, key)
            self.forget(key)
            self.comment()

    def archive(self):
        for found in self.repo.store().apply(removal.archive, 0):
            self.forget(found.id)
        self.create()

    def forget(self, key):
        self.expected.pop(key, None)
        self.unsure.discard(key)
        self.removed.add(key)

    def fix(self):
        if self.on_main:
            self.repo.store().apply(repair.repair)
            self.pop_must_work = False

    def wait(self):
        let_time_pass(self.repo)
        if self.repo.store().apply(recovery.write_in_if_safe):
            self.acknowledged()

    # What git does

    def going_back(self):
        """An outside edit that no write of oa's has met was never oa's to keep."""
        self.git_has_moved = True
        self.unsure |= {key for key, label in self.fresh if label is None}
        self.fresh, self.pop_must_work = [], False

    def commit(self):
        if self.on_main:
            self.repo.commit(self.name("Commit "))
            self.git("push", "origin", "main")
            self.pop_must_work = False

    def stash(self):
        if self.on_main and self.repo.git("diff", "--name-only") and not self.behind:
            self.going_back()
            self.repo.git("stash")
            self.pop_must_work = True

    def pop(self):
        if self.on_main and self.repo.git("stash", "list"):
            must_work = self.pop_must_work
            self.going_back()
            if not self.git("stash", "pop"):
                assert not must_work
                self.repo.git("reset", "--hard")
                self.repo.git("stash", "drop")

    def reset(self):
        self.going_back()
        deep = self.on_main and len(self.repo.git("rev-list", "old..").split()) > 1
        self.repo.git("reset", "--hard", self.random.choice(["HEAD", "HEAD~1" if deep else "HEAD"]))

    def restore(self):
        if self.on_main:
            self.going_back()
            self.repo.git("restore", f"--source={self.random.choice(['HEAD', 'old'])}", ".")

    def switch(self):
        self.going_back()
        if not self.on_main:
            if not self.git("switch", "main"):
                self.repo.git("switch", "--force", "main")
        elif not self.git("switch", branch := self.random.choice(["old", "before"])):
            self.repo.git("switch", "--force", branch)

    def clean(self):
        self.repo.git("clean", "-fdx")

    def pull(self):
        if not self.on_main:
            return False
        self.going_back()
        way = self.random.choice(["--rebase", "--no-rebase"])
        stash = self.random.choice(["--autostash", "--no-autostash"])
        if self.git("pull", way, stash, "origin", "main") and not self.repo.git("ls-files", "-u"):
            return True
        if not (self.git("rebase", "--abort") or self.git("merge", "--abort")):
            self.repo.git("reset", "--hard")
        return False

    def abort(self):
        """A merge or rebase stops on a conflict in the code, agents work, and it is given up."""
        if not self.on_main:
            return
        self.going_back()
        other = self.repo.root.parent / self.name("tree")
        self.repo.git("worktree", "add", "--detach", str(other), "old")
        (other / "code.txt").write_text(self.name("theirs "))
        rival = Scratch(other).commit()
        self.repo.git("worktree", "remove", str(other))
        (self.repo.root / "code.txt").write_text(self.name("ours "))
        self.repo.git("commit", "-m", "Code", "code.txt")
        way = self.random.choice(["merge", "rebase"])
        assert not self.git(way, "--autostash", rival)
        self.check()
        self.claim()
        self.git(way, "--abort")

    # What people do

    def mate_works(self):
        self.mate.git("fetch", "-q")
        self.mate.git("reset", "-q", "--hard", "origin/main")
        store = self.mate.store()
        store.apply(recovery.accept_file)
        key = self.random.choice([None, *store.board().tasks])
        key = key or store.apply(tasks.create, {"title": self.name("Mate's ")}).id
        store.apply(tasks.relabel, key, [label := self.name("mate")])
        self.mate.commit()
        self.mate.git("push", "-q", "origin", "main")
        self.upstream.append((key, label))

    def pull_and_look(self):
        if self.pull():
            board = self.watcher.board()
            for key, label in self.upstream:
                if key in board.tasks and label in board.tasks[key].labels:
                    self.fresh.append((key, label))
                elif key in self.expected and key not in self.unsure:
                    # Only a person's own commit of an older copy may have dropped it.
                    assert label not in self.repo.git("show", f"HEAD:{BOARD}") or (
                        label not in self.repo.data.decode()
                    )
            self.upstream = []

    def open_editor(self):
        if self.on_main and not self.behind:
            self.copies.append(self.repo.data)

    def save_old_copy(self):
        if self.on_main:
            self.going_back()
            self.label_by_hand(records(self.random.choice(self.copies[-3:])))

    def edit(self):
        if self.on_main and not self.behind:
            self.label_by_hand(records(self.repo.data))
            assert not self.behind

    def label_by_hand(self, file):
        self.pop_must_work = False
        if keys := [key for key in file if key in self.expected and key not in self.unsure]:
            file[key := self.random.choice(keys)]["labels"].append(label := self.name("hand"))
            self.fresh.append((key, label))
        save(self.repo, file)

    def delete_by_hand(self):
        """A file less its newest task is the same as an older copy, so that one is not tried."""
        if not self.on_main or self.behind or len(self.expected) < 5 or not (key := self.pick()):
            return
        file = records(self.repo.data)
        since = set(self.changed[self.born[key] :]) - {key} - self.unsure
        # Git may have applied one patch, so only a task that git has is plainly deleted then.
        is_plain = not self.git_has_moved or f'"{key}"' in self.repo.git("show", f"HEAD:{BOARD}")
        if is_plain and any(other in file and other in self.expected for other in since):
            del file[key]
            save(self.repo, file)
            self.fresh.append((key, None))
            self.pop_must_work = False
            assert not self.behind

    def check(self):
        board = self.repo.store().board()
        assert self.watcher.board().tasks == board.tasks
        deleted = {key for key, label in self.fresh + self.lasting if label is None}
        for key, label in list(self.lasting):
            if label is None:
                self.lasting.remove((key, label))
                self.forget(key)
        for key, expected in self.expected.items():
            if key in self.unsure:
                continue
            if key in deleted:
                assert key not in board.tasks
            else:
                assert facts(board.tasks[key]) == expected, key
        for key, label in self.fresh + self.lasting:
            if label and key in self.expected and key not in deleted | self.unsure:
                assert label in board.tasks[key].labels
        # As in any merge, a task that another clone has edited outlives its removal here.
        edited = {key for key, found in board.tasks.items() if "mate" in " ".join(found.labels)}
        assert not self.removed & board.tasks.keys() - edited


ACTS = {
    **dict.fromkeys((World.create, World.claim, World.comment, World.relabel), 4),
    **dict.fromkeys((World.close, World.release, World.prioritise, World.commit), 3),
    **dict.fromkeys((World.stash, World.pop, World.switch, World.pull_and_look), 3),
    **dict.fromkeys((World.mate_works, World.wait, World.fix, World.edit, World.open_editor), 2),
    **dict.fromkeys((World.reset, World.save_old_copy, World.delete_by_hand), 2),
    **dict.fromkeys((World.delete, World.archive, World.restore, World.clean, World.abort), 1),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_no_acknowledged_change_is_lost_and_no_deliberate_edit_undone(tmp_path, seed):
    world = World(tmp_path, seed)
    for act in world.random.choices(list(ACTS), list(ACTS.values()), k=STEPS):
        print(act.__name__)
        act(world)
        world.check()
    if not world.on_main:
        world.switch()
    world.fix()
    world.check()
    assert not world.behind
    assert world.repo.tasks.keys() == world.watcher.board().tasks.keys()
