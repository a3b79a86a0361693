"""oa is killed at each step of a dispatch and of an accept, and then run again."""

import itertools
import os
import sys

import pytest

from oa_tui.core.dispatch import launchers, prepare, start
from oa_tui.core.git import hooks
from oa_tui.core.review import accepting
from tests.core.dispatch import shop as shops
from tests.core.processes import die, in_child
from tests.support import STRESS
from tests.tmux import eventually

STEPS = ("subprocess.Popen", "os.rename", "shutil.rmtree")
"""Each run of git or tmux, and each write, which ends in a rename."""
STRIDE = 1 if STRESS else 29
PARTS = 2


def killed_at(step, work):
    """Runs `work` in a child that dies before its nth step. Returns whether it got that far."""

    def run():
        steps = itertools.count()
        sys.addaudithook(lambda event, _: event in STEPS and next(steps) == step and die())
        work()

    outcome = in_child(run)
    assert outcome.keys() <= {"killed", "result"}, outcome
    return "killed" in outcome


def dispatch(shop):
    store = shop.store()
    start.in_window(store, prepare.for_agent(store, "a", launchers.find("plain")))


def each_step(tmp_path, home, part):
    for step in itertools.count(part * STRIDE, PARTS * STRIDE):
        (home / ".config/oa/settings.toml").unlink(missing_ok=True)
        yield step, shops.create(tmp_path / str(step))


@pytest.mark.parametrize("part", range(PARTS))
def test_a_killed_dispatch_is_carried_on_by_the_next(tmp_path, home, tmux, part):
    for step, shop in each_step(tmp_path, home, part):
        if not killed_at(step, lambda shop=shop: dispatch(shop)):
            break
        if len(tmux("list-windows").split("\n")) == 1:
            dispatch(shop)
        eventually(lambda shop=shop: shop.oa("sessions")[0]["state"] == "working")
        assert len(shop.oa("sessions")) == 1 and shop.status("a") == "in_progress"
        assert sorted(os.listdir(shop.tree("a").parent)) == [".gitignore", "a"]
        assert shop.git("-C", shop.tree("a"), "status", "--short", "--branch") == "## task/a"
        tmux("kill-window", "-a", "-t", tmux.first_pane)
    assert step > 20


def test_a_worktree_that_git_left_half_made_is_made_again(shop, home):
    (shop.root / ".gitattributes").write_text("shared filter=fatal\n")
    shop.commit()
    shop.git("config", "filter.fatal.smudge", f"test -e {home}/ok || kill -9 0; cat")
    done = shop.run("dispatch", "a", "--agent", "plain", start_new_session=True)
    assert done.returncode == -9
    (home / "ok").touch()
    assert (shop.prepare("a") / "shared").read_text() == "one\ntwo\nthree\n"
    assert len(shop.git("worktree", "list").split("\n")) == 2


def test_a_killed_set_up_runs_again(shop, home):
    shop.configure(setupCommands=[f"test -e {home}/ok || kill -9 $PPID", "touch ready"])
    assert shop.run("dispatch", "a", "--agent", "plain", "--yes").returncode == -9
    (home / "ok").touch()
    assert (shop.prepare("a") / "ready").exists()


@pytest.mark.parametrize("part", range(PARTS))
def test_a_killed_accept_loses_nothing_and_is_carried_on_by_the_next(tmp_path, home, part):
    for step, shop in each_step(tmp_path, home, part):
        store = shop.store()
        start.by_hand(store, prepare.for_agent(store, "a", launchers.find("plain")))
        (shop.tree("a") / "new").write_text("uncommitted work")
        shop.oa("close", "a")
        version = shop.oa("review", "a")["version"]
        if not killed_at(step, lambda s=shop, v=version: accepting.accept(s.store(), "a", v)):
            break
        assert (shop.tree("a") / "new").exists() or shop.on_main("new") == "uncommitted work"
        if shop.oa("show", "a")["task"]["status"] != "closed":
            shop.oa("review", "a", "--accept")
        assert shop.on_main("new") == (shop.root / "new").read_text() == "uncommitted work"
        assert shop.git("rev-list", "--count", "main") == "2"
        assert shop.oa("show", "a")["task"]["status"] == "closed" and shop.traces == []
    assert step > 40


def test_an_accept_killed_just_after_its_merge_leaves_no_worktree(shop):
    shop.hand_in("a", new="work")

    def accept():
        hooks.run_post_merge = lambda *_: die()
        accepting.accept(shop.store(), "a", None)

    assert "killed" in in_child(accept) and shop.on_main("new") == "work"
    shop.oa("review", "a", "--accept")
    assert shop.status("a") == "closed" and shop.traces == []
