import sqlite3

import pytest

from oa_tui.core.agents.opencode import store as opencode_store
from oa_tui.core.overview import discovery
from tests.core.agents.stores import ClaudeTranscript, Looker, OpenCode1, OpenCode2, OpenCodeFiles

CART = {"cart": "pending"}


@pytest.fixture(params=[OpenCode1, OpenCode2])
def store(request, home, scratch):
    store = request.param(home)
    store.save("s1", scratch.root, CART)
    return store


@pytest.fixture
def looker(scratch):
    return Looker(scratch.root)


def test_a_subagent_names_its_parent_and_a_placeholder_is_no_title(scratch, store, looker):
    store.save("s2", scratch.root, CART, title="New session - 2026-01-01", parent="s1")
    child = looker.sessions()["s2"]
    assert (child.parent_id, child.title) == ("s1", None)


def test_archived_sessions_are_left_out(store, looker):
    store.database.execute(f"UPDATE {store.table} SET time_archived = 1")
    assert looker.lists() == {}


def test_after_upgrades_a_session_shows_once_with_its_newest_list(scratch, home, looker):
    for layout in (OpenCodeFiles, OpenCode1, OpenCode2):
        layout(home).save("s1", scratch.root, {layout.__name__: "pending"})
    assert looker.lists() == {"s1": "OpenCode2"}


def test_a_failed_call_leaves_the_earlier_list(scratch, home, looker):
    (store := OpenCode2(home)).save("s1", scratch.root, CART)
    store.write("s1", {"tax": "pending"}, status="error")
    assert looker.lists() == {"s1": "cart"}


def test_version_2_has_its_tool_off_unless_the_settings_turn_it_on(scratch, home):
    OpenCode2(home).save("s1", scratch.root, {})
    assert Looker(scratch.root).sessions()["s1"].todo_tool_off
    (scratch.root / "opencode.json").write_text('{"experimental": {"todo": true}}')
    assert not Looker(scratch.root).sessions()["s1"].todo_tool_off


def test_the_environment_can_name_the_database(scratch, home, store, looker, monkeypatch):
    OpenCode1(home, "mine.db").save("s2", scratch.root, CART)
    monkeypatch.setenv("OPENCODE_DB", "mine.db")
    assert looker.lists() == {"s2": "cart"}


def test_an_unchanged_database_is_not_opened_again(store, looker, monkeypatch):
    looker.lists()
    monkeypatch.delattr(sqlite3, "connect")
    assert (looker.lists(), looker.notices()) == ({"s1": "cart"}, ())


def test_credentials_are_not_read_even_through_a_view(scratch, home, looker):
    (store := OpenCode1(home)).save("s1", scratch.root, CART)
    store.database.executescript(
        """DROP TABLE todo; CREATE VIEW todo AS SELECT 's1' session_id, token content,
        'pending' status, 'low' priority, 0 position, 0 time_updated FROM credential"""
    )
    assert looker.lists() == {}
    (notice,) = looker.notices()
    assert "credential.token is prohibited" in notice


def test_a_locked_database_gives_one_notice_and_is_tried_again(store, looker, monkeypatch):
    monkeypatch.setattr(discovery, "_RETRY", 0)
    looker.lists()
    store.database.execute("PRAGMA journal_mode = DELETE")
    store.write("s1", {"tax": "pending"})
    store.database.execute("BEGIN EXCLUSIVE")
    (notice,) = looker.notices()
    assert "locked" in notice
    assert looker.lists() == {"s1": "cart"}
    store.database.execute("COMMIT")
    assert (looker.lists(), looker.notices()) == ({"s1": "tax"}, ())


def test_a_database_too_large_to_search_gives_one_notice(store, looker, monkeypatch):
    rows = ([n] for n in range(3000))
    store.database.executemany(f"INSERT INTO {store.table} (id) VALUES (?)", rows)
    monkeypatch.setattr(opencode_store, "_SECONDS", -1)
    (notice,) = looker.notices()
    assert "too large" in notice


@pytest.mark.parametrize("kind", ["unknown layout", "no database"])
def test_an_unknown_store_gives_one_notice_and_hides_no_other(scratch, home, store, looker, kind):
    strange = OpenCode1(home, "opencode-next.db")
    strange.database.execute("DROP TABLE todo")
    strange.database.close()
    if kind == "no database":
        strange.path.write_text("Something else entirely. " * 20)
    ClaudeTranscript(home).save("c1", scratch.root, CART)
    (notice,) = looker.notices()
    assert "opencode-next.db" in notice
    assert looker.lists() == {"s1": "cart", "c1": "cart"}
