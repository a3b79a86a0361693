"""The keys for a shell, an editor and a run, inside tmux."""

import pytest

from tests.core.dispatch import shop as shops
from tests.core.dispatch.test_dashboard import agree, on
from tests.tmux import eventually
from tests.ui.driver import NARROW


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")
    return shops.create(tmp_path / "shop")


def shows(tmux, words):
    """Waits for words in the window that the person has been taken to."""
    return eventually(lambda: words in tmux("capture-pane", "-pJ", "-t", "work:"))


def windows(tmux):
    return tmux("list-windows", "-F", "#{window_name}").split("\n")[1:]


def test_the_key_for_a_shell_opens_one_and_later_returns_to_it(shop, tmux, open_ui, monkeypatch):
    tree = shop.prepare("a")
    monkeypatch.setenv("NEWER_THAN_THE_SERVER", "yes")
    ui = on(open_ui(shop, NARROW), "a").press("$").sees("To come back")
    tmux("send-keys", "-t", "work:", "echo $NEWER_THAN_THE_SERVER ${OA_PORT%????} $PWD", "Enter")
    shows(tmux, f"yes 2 {tree}")
    tmux("select-window", "-t", tmux.first_pane)
    ui.press("$")
    shows(tmux, f"yes 2 {tree}")
    assert windows(tmux) == ["shell Gadget a"]


def test_an_editor_that_fails_leaves_its_window_to_be_read(shop, tmux, open_ui, monkeypatch):
    tree = shop.hand_in("a", new="work")
    monkeypatch.setenv("EDITOR", "cat")
    on(open_ui(shop), "a").press("f").sees("Files").press("E")
    shows(tmux, "cat exited with status 1")
    shows(tmux, str(tree))
    tmux("send-keys", "-t", "work:", "Enter")
    eventually(lambda: not windows(tmux))


def test_a_run_is_agreed_to_first_and_its_window_closes_when_the_work_lands(shop, tmux, open_ui):
    shop.hand_in("a", new="work")
    shop.configure(runCommands=["cat new; echo ing; sleep 600"])
    ui = on(open_ui(shop), "a").press("%").sees("Agree?")
    assert not windows(tmux)
    agree(ui)
    shows(tmux, "working")
    ui.press("f").sees("Files").press("a").sees("Merged: Gadget a")
    eventually(lambda: not windows(tmux))
    assert not shop.tree("a").exists()


@pytest.mark.parametrize("key", "$E%")
def test_a_task_with_no_worktree_opens_no_window(shop, tmux, open_ui, key):
    on(open_ui(shop), "a").press(key).sees("has no worktree")
    assert not windows(tmux)
