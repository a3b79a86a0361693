"""What holds for every store."""

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.commands import config, todos
from tests.core.agents import stores
from tests.core.agents.stores import Looker
from tests.hooks.driver import Hooked
from tests.support import Scratch

BEGUN = {"cart": "in_progress", "tax": "pending"}


@pytest.fixture(
    params=["OpenCodeFiles", "OpenCode1", "OpenCode2", "ClaudeTranscript", "ClaudeTasks"]
)
def store(request, home):
    return getattr(stores, request.param)(home)


def files(*folders):
    paths = (path for folder in folders for path in folder.rglob("*"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_a_session_appears_and_its_list_moves(scratch, store):
    looker = Looker(scratch.root)
    assert looker.lists() == {}
    store.save("s1", scratch.root, BEGUN)
    assert looker.lists() == {"s1": ">cart tax"}
    store.save("s1", scratch.root, {"cart": "completed", "tax": "in_progress"})
    assert looker.lists() == {"s1": "+cart >tax"}
    assert looker.sessions()["s1"].title == "Checkout"
    assert looker.notices() == ()


def test_worktrees_and_subfolders_count_and_other_projects_do_not(scratch, store, tmp_path):
    scratch.commit()
    scratch.git("worktree", "add", "-q", tmp_path / "side")
    places = {
        "worktree": tmp_path / "side",
        "subfolder": scratch.root / "src",
        "lookalike": Scratch.create(tmp_path / "shop-src").root,
        "nested": Scratch.create(scratch.root / "vendor").root,
        "above": tmp_path,
    }
    for key, folder in places.items():
        store.save(key, folder, BEGUN)
    assert set(Looker(scratch.root).lists()) == {"worktree", "subfolder"}


def test_no_board_is_needed_and_nothing_is_written(store, tmp_path, home):
    store.save("s1", tmp_path, BEGUN)
    if isinstance(store, stores.OpenCode1):
        store.database.close()
    before = files(home, tmp_path)
    assert Looker(tmp_path).lists() == {"s1": ">cart tax"}
    assert files(home, tmp_path) == before


def test_the_setting_turns_it_off(scratch, store):
    store.save("s1", scratch.root, BEGUN)
    assert (looker := Looker(scratch.root)).lists()
    scratch.store().apply(config.set_value, "discoverSessions", False)
    assert looker.lists() == {}


def test_a_session_that_a_hook_also_reports_is_shown_once_and_can_be_steered(scratch, store):
    store.save("s1", scratch.root, BEGUN)
    Hooked(scratch).write("+cart >tax")
    looker = Looker(scratch.root)
    assert looker.lists() == {"s1": "+cart >tax"}
    assert not looker.sessions()["s1"].read_only


def test_a_found_list_is_read_only_with_a_hint(scratch, store):
    store.save("s1", scratch.root, BEGUN)
    session = (looker := Looker(scratch.root)).sessions()["s1"]
    with pytest.raises(OaError) as refusal:
        scratch.store("dev", person=True, reader=looker.reader).apply(todos.add, "s1", "pay")
    assert session.read_only
    assert f"oa setup {session.agent}" in refusal.value.remediation


def test_only_the_newest_twenty_are_shown(scratch, store):
    for number in range(25):
        store.save(f"s{number}", scratch.root, BEGUN)
    assert len(Looker(scratch.root).lists()) == 20
