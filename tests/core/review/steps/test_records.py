"""How a worktree's states are recorded, kept and removed, also when that is late or fails."""

import json
import shutil
import subprocess
import sys
from functools import partial

import pytest

from oa_tui.core.base import processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import lock
from oa_tui.core.review.steps import capturing, records
from oa_tui.core.sessions import trail as trails
from oa_tui.core.store.commands import tasks
from tests.core.review.steps.agent import AtWork, files_by_step
from tests.core.review.test_accepting import accept
from tests.hooks.driver import Hooked
from tests.tmux import eventually


def test_the_hook_has_the_state_recorded_and_touches_no_index_or_branch(shop):
    agent = AtWork(shop)
    index = records.trail_of(shop.project, agent.tree, "a").folder.parents[1] / "index"
    before = index.read_bytes(), shop.git("for-each-ref")
    (agent.tree / "early").write_text("1")
    agent.write(">one")
    assert processes.wait_until(lambda: records.read(agent.trail).marks[0].state, 30)
    tree = records.read(agent.trail).marks[0].state.tree
    assert "early" in shop.git("ls-tree", "--name-only", tree).split()
    assert (index.read_bytes(), shop.git("for-each-ref")) == before


def test_an_agent_that_outruns_the_record_still_has_each_step_apart(agent):
    agent.write(">one two three")
    agent.edit("shared", "first\n")
    agent.run("echo 1 > gone; rm gone; echo 1 > made")
    agent.write("+one >two three")
    agent.edit("shared", "first\nsecond\n")
    agent.write("+one +two >three")
    agent.run("echo 3 > late")
    agent.write("+one +two +three")
    review = agent.hand_in()
    assert files_by_step(review) == [
        ("one", ["made", "shared"]),
        ("two", ["shared"]),
        ("three", ["late"]),
    ]
    assert review["steps"][1]["files"] == [{"path": "shared", "added": 1, "removed": 0}]


def test_a_formatters_change_stays_with_its_step_when_the_record_is_late(agent):
    agent.write(">format extend")
    agent.run("sed -i.bak s/one/ONE/ s* && rm *.bak")
    agent.write("+format >extend")
    given = {"file_path": str(agent.tree / "shared"), "content": "…"}
    agent.send("PreToolUse", tool_name="Write", tool_input=given)
    agent.edit("shared", "ONE\ntwo\nthree\nfour\n")
    files = [step["files"] for step in agent.hand_in()["steps"]]
    assert [(file["added"], file["removed"]) for (file,) in files] == [(1, 1), (1, 0)]


def test_a_deletion_belongs_to_its_own_step_when_the_record_is_late(agent):
    agent.write(">one two")
    agent.edit("new", "1")
    agent.write("+one >two")
    agent.run("rm shared")
    agent.write("+one +two >three")
    agent.edit("later", "1")
    assert files_by_step(agent.hand_in()) == [
        ("one", ["new"]),
        ("two", ["shared"]),
        ("three", ["later"]),
    ]


def test_a_file_at_the_end_of_a_long_call_stays_with_its_step_when_the_record_is_late(agent):
    agent.write(">one two")
    agent.run(f"echo {'words ' * 100}; echo 1 > cart.py")
    agent.write("+one >two")
    agent.edit("cart.py", "1\n2\n")
    assert files_by_step(agent.hand_in()) == [("one", ["cart.py"]), ("two", ["cart.py"])]


def test_a_new_holder_who_works_elsewhere_adds_nothing_to_a_worktrees_record(shop, agent):
    agent.plan(">one")
    shop.oa("release", "a", "--session", "s1")
    before = records.read(agent.trail)
    (other := Hooked(shop, session="s2")).prompt()
    shop.store("claude", "s2").apply(tasks.start, "a")
    other.write(">two")
    assert records.read(agent.trail) == before


def test_hooks_that_know_no_place_still_add_to_the_trail(shop, no_recorder, monkeypatch):
    agent = AtWork(shop, "codex")
    monkeypatch.setattr("oa_tui.core.agents.codex.agent.Codex.place", lambda *_: None)
    agent.plan(">a b")
    agent.edit("cart.py", "total = 1\n")
    agent.plan("+a >b")
    assert files_by_step(agent.hand_in()) == [("a", ["cart.py"]), ("b", [])]


def _garble(agent):
    with open(agent.trail.folder / trails.ENTRIES, "a") as file:
        file.write('{"mark": "../../x"}\n')


def _lose_a_tree(agent):
    mark = records.read(agent.trail).marks[0]
    gone = mark.state.to_json() | {"tree": "1" * 40}
    trails.state_of(agent.trail, mark.id).write_text(json.dumps(gone))


def _lose_a_state(agent):
    agent.plan("+one")
    trails.state_of(agent.trail, records.read(agent.trail).marks[0].id).unlink()


def _fill(agent):
    line = json.dumps({"call": "Read", "detail": "x" * 1000}) + "\n"
    with open(agent.trail.folder / trails.ENTRIES, "a") as file:
        file.write(line * (trails.MOST_BYTES // 1000))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (_garble, "is damaged"),
        (_lose_a_tree, "git no longer has"),
        (_lose_a_state, "is damaged"),
        (_fill, "is full"),
        (lambda agent: records.remove(agent.scratch.project, agent.tree, "a"), "is missing"),
    ],
)
def test_a_record_that_is_missing_or_damaged_leaves_the_whole_diff_and_says_so(
    agent, damage, words
):
    agent.plan(">one")
    agent.edit("new", "1")
    damage(agent)
    review = agent.hand_in()
    assert review["steps"] == review["flags"] == [] and len(review["files"]) == 1
    assert words in review["warnings"][0] and "whole diff" in review["warnings"][0]


@pytest.mark.parametrize("options", [(), ("--here",)])
def test_the_records_go_when_the_task_is_tidied(shop, no_recorder, monkeypatch, options):
    prepare = shop.prepare
    monkeypatch.setattr(shop, "prepare", lambda task_id: prepare(task_id, *options))
    (agent := AtWork(shop)).plan(">one")
    agent.edit("new", "1")
    assert files_by_step(agent.hand_in()) == [("one", ["new"])]
    accept(shop)
    assert list((shop.root / ".git").rglob(trails.ENTRIES)) == []


def test_in_a_worktree_of_the_users_a_closed_tasks_record_goes_with_the_next(shop, no_recorder):
    shop.git("worktree", "add", "--quiet", "-b", "mine", str(top := shop.root.parent / "mine"))
    (agent := Hooked(shop, cwd=str(top))).prompt()
    store, trail = shop.store("claude", "s1"), partial(records.trail_of, shop.project, top)
    last = shop.oa("create", "Last")["id"]
    for task_id, ending in (("a", tasks.close), ("c", tasks.release), (last, tasks.release)):
        store.apply(tasks.start, task_id)
        agent.write(f">{task_id}")
        capturing.catch_up(shop.project, trail(task_id))
        store.apply(ending, task_id)
    assert {path.name for path in trail(last).folder.parent.iterdir()} == {"c", last}


def test_however_many_marks_come_during_a_recording_one_process_waits_for_them(agent):
    agent.plan(">one two")
    words = [sys.executable, "-m", capturing.__name__, agent.scratch.root, agent.tree, "a"]
    with lock.locked(agent.trail.folder, 0):
        agent.write("+one >two")
        started = [subprocess.Popen(words) for _ in range(3)]
        eventually(lambda: [process.poll() for process in started].count(None) == 1)
        agent.write("+one +two")
    assert [process.wait() for process in started] == [0, 0, 0]
    assert [bool(mark.state) for mark in records.read(agent.trail).marks] == [True] * 3


@pytest.mark.parametrize("after", ["trail_of", "read"])
def test_a_recorder_does_not_bring_back_a_trail_that_goes_while_it_runs(agent, monkeypatch, after):
    agent.write(">one")
    trail, real = agent.trail, getattr(records, after)

    def then_remove_the_trail(*arguments):
        found = real(*arguments)
        shutil.rmtree(trail.folder.parent)
        return found

    monkeypatch.setattr(records, after, then_remove_the_trail)
    capturing.record_in_turn(agent.scratch.root, agent.tree, "a")
    assert not trail.folder.parent.exists()


def test_nor_does_one_that_was_waiting_for_its_turn(agent):
    agent.write(">one")
    shutil.rmtree(agent.trail.folder.parent)
    with pytest.raises(OaError):
        capturing.catch_up(agent.scratch.project, agent.trail)
    assert not agent.trail.folder.parent.exists()


def test_a_recorder_with_nothing_to_record_makes_no_file(agent):
    agent.plan(">one")
    before = sorted(agent.trail.folder.iterdir())
    capturing.record_in_turn(agent.scratch.root, agent.tree, "a")
    assert sorted(agent.trail.folder.iterdir()) == before


def test_a_call_that_names_a_file_outside_the_worktree_has_it_copied_nowhere(agent, home):
    agent.plan(">one")
    (home / "secret").write_text("1")
    (agent.tree / "link").symlink_to(home / "secret")
    agent.says_it_ran(f"cat link {home}/secret")
    agent.write("+one")
    assert list(agent.trail.folder.glob("*.files")) == []
