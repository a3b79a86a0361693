"""`oa setup AGENT --user`, and its hooks in repositories with and without a board."""

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.project.paths import locate
from oa_tui.core.sessions import activity
from tests.hooks.driver import Hooked, call, told
from tests.support import Scratch

OWN_FILES = {
    ".claude/settings.json": '{\n    "env": {"API_KEY": "secret"}\n}\n',
    ".codex/config.toml": '# Mine\nmodel = "usual"\n',
    ".gemini/settings.json": '{\n  // Mine\n  "theme": "dark"\n}\n',
    ".config/opencode/opencode.jsonc": '{\n  "model": "usual", // Mine\n}\n',
}


class ForUser(Hooked):
    def _call(self, payload):
        return call([self.name, "--user"], payload)


class Twice(Hooked):
    """An agent that runs the user's hooks and the project's, in either order."""

    levels = ([], ["--user"])

    def _call(self, payload):
        self.levels = self.levels[::-1]
        replies = [call([self.name, *level], payload) for level in self.levels]
        assert not all(replies)
        return replies[0] or replies[1]


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and ".local" not in path.parts)
    return {path: path.read_bytes() for path in found}


@pytest.fixture
def bare(tmp_path):
    """A repository with no board."""
    (tmp_path / "bare").mkdir()
    (repository := Scratch(tmp_path / "bare")).commit()
    return repository


@pytest.mark.parametrize("has_own_files", [False, True])
@pytest.mark.parametrize("name", catalog.built_in())
def test_it_edits_only_the_users_files_and_removing_restores_them(bare, home, name, has_own_files):
    for file, text in OWN_FILES.items() if has_own_files else ():
        (home / file).parent.mkdir(parents=True)
        (home / file).write_text(text)
    before, repository = files_in(home), files_in(bare.root)
    assert bare.oa("setup", name, "--user", "--dry-run")["changes"] and files_in(home) == before
    assert bare.oa("setup", name, "--user")["changes"] and catalog.load(name).is_wired_for_user()
    assert bare.oa("setup", name, "--user")["changes"] == []
    assert files_in(bare.root) == repository
    assert (home / f".local/state/oa/setup/{name}.json").stat().st_mode & 0o077 == 0
    bare.oa("setup", name, "--user", "--remove")
    assert files_in(home) == before


def test_a_broken_file_stops_it_with_nothing_changed(bare, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text("model = ")
    before = files_in(home)
    done = bare.run("setup", "codex", "--user")
    assert done.returncode == 1 and "config.toml" in done.stderr and files_in(home) == before


def test_with_no_board_the_hook_is_silent_and_the_repository_untouched(bare):
    before = files_in(bare.root)
    agent = ForUser(bare)
    assert [agent.send("SessionStart"), agent.prompt(), agent.write(">a b")] == [{}, {}, {}]
    (session,) = bare.oa("sessions", "--all", cwd=bare.root.parent)
    assert (session["project"], session["current"]) == ("bare", "a")
    bare.oa("send", "s1", "Use staging")
    assert "Use staging" in told(agent.tool())
    assert bare.run("create", "A task").returncode == 1
    assert files_in(bare.root) == before and not bare.project.folder.exists()
    assert [each["hasBoard"] for each in bare.oa("projects")] == [False]


def test_its_sessions_move_in_when_the_repository_gets_a_board(bare):
    (agent := ForUser(bare)).prompt()
    agent.write(">a b")
    outside = locate(bare.root).local
    bare.oa("init")
    assert "Your oa session id is s1" in told(agent.tool())
    assert [session["current"] for session in bare.oa("sessions", "--all")] == ["a"]
    assert not outside.exists()


def test_with_project_hooks_too_each_event_counts_once(scratch):
    scratch.oa("setup", "claude", "--user")
    agent = Twice(scratch)
    assert "session id" in told(agent.prompt())
    for _ in range(3):
        agent.tool()
    seen = activity.timeline(activity.path_of(scratch.project, "s1"), 100)
    assert [each.kind for each in seen] == ["prompt", "tool_end", "tool_end", "tool_end"]
    assert scratch.oa("doctor")["agents"]["claude"]["setUp"]


def test_either_set_of_hooks_works_alone_when_the_other_does_not_run(scratch):
    scratch.oa("setup", "codex", "--user")
    Hooked(scratch, "codex", "one").prompt()
    ForUser(scratch, "codex", "other").prompt()
    assert {session["sessionId"] for session in scratch.oa("sessions")} == {"one", "other"}
