"""Where the dashboard keeps what it remembers, on a system with a state folder of its own."""

from platformdirs.macos import MacOS

from oa_tui.core.base.authority import state_folder
from oa_tui.ui.shell import preferences
from oa_tui.ui.shell.preferences import StateStore


def test_macos_has_one_state_folder_and_the_other_is_still_read(scratch, monkeypatch):
    monkeypatch.setattr(preferences, "user_state_path", lambda name: MacOS(name).user_state_path)
    store, other = StateStore(scratch.project), MacOS("oa").user_state_path
    store.write("view", {"saved_filters": {"mine": "@pat"}})
    assert not other.exists()
    other.mkdir(parents=True)
    (state_folder() / "projects").rename(other / "projects")
    assert store.load_preferences().saved_filters == {"mine": "@pat"}
    store.write("view", {"filter": "p0"})
    assert store.load_preferences().filter == "p0"
