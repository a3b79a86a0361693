"""Why an agent's list is not arriving."""

import json

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.base import program
from tests.core.agents.cli import oa, text
from tests.hooks.driver import Hooked, call
from tests.support import Scratch


def reasons(scratch, name="claude"):
    return "; ".join(oa(scratch.root, "doctor")["agents"][name]["obstacles"])


@pytest.fixture
def wired(scratch):
    oa(scratch.root, "setup", "claude")
    return scratch


@pytest.mark.parametrize("name", catalog.built_in())
def test_an_agent_that_is_not_set_up(scratch, name):
    assert reasons(scratch, name) == f"not set up: run `oa setup {name}`"


def test_each_step_on_the_way_to_a_list(wired):
    assert "no hook has run yet" in reasons(wired)
    Hooked(wired).prompt()
    assert reasons(wired) == "it has not made a list yet"
    Hooked(wired).write("cart")
    assert "claude: set up, and its lists arrive." in text(wired.root, "doctor")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"disableAllHooks": True}, "disableAllHooks"),
        (
            {"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0"}},
            "switched off by a setting that outranks",
        ),
    ],
)
def test_local_settings_that_undo_ours(wired, settings, reason):
    (wired.root / ".claude/settings.local.json").write_text(json.dumps(settings))
    assert reason in reasons(wired)


def test_a_todo_tool_that_was_switched_off_again(wired):
    file = wired.root / ".claude/settings.json"
    file.write_text(file.read_text().replace('"1"', '"0"'))
    assert "its TODO tool is switched off: run `oa setup claude`" in reasons(wired)


def test_broken_settings(wired):
    (wired.root / ".claude/settings.json").write_text("{")
    assert ".claude/settings.json: broken JSON" in reasons(wired)


def test_a_program_that_has_moved(wired, monkeypatch):
    monkeypatch.setattr(program, "portable", lambda: ["/opt/new/oa"])
    assert "oa has moved" in reasons(wired)


def test_a_hook_that_failed(wired, monkeypatch):
    monkeypatch.chdir(wired.root)
    call(["claude"], {})
    assert "no session_id" in reasons(wired)


def test_codex_hooks_that_are_not_trusted(scratch, home):
    oa(scratch.root, "setup", "codex")
    assert "not trusted" in reasons(scratch, "codex")
    (home / ".codex").mkdir()
    key = f"{scratch.root}/.codex/hooks.json:post_tool_use:0:0"
    (home / ".codex/config.toml").write_text(f'[hooks.state."{key}"]\ntrusted_hash = "made-up"\n')
    assert "no hook has run yet" in reasons(scratch, "codex")


def new_worktree(scratch):
    scratch.git("worktree", "add", "../cart")
    return Scratch(scratch.root.parent / "cart")


@pytest.mark.parametrize("name", catalog.built_in())
def test_a_worktree_that_lacks_uncommitted_set_up(scratch, name):
    scratch.commit()
    oa(scratch.root, "setup", name)
    worktree = new_worktree(scratch)
    assert f"this worktree lacks the files: run `oa setup {name}` here" in reasons(worktree, name)
    oa(worktree.root, "setup", name)
    assert "oa setup" not in reasons(worktree, name)


def test_codex_in_a_worktree_has_the_main_checkouts_hooks_and_trust(scratch, home):
    scratch.commit()
    worktree = new_worktree(scratch)
    assert f"hooks from {scratch.root}" in text(worktree.root, "setup", "codex")
    assert f"hooks from {scratch.root}" in reasons(worktree, "codex")
    oa(scratch.root, "setup", "codex")
    (home / ".codex").mkdir()
    key = f"{scratch.root}/.codex/hooks.json:post_tool_use:0:0"
    (home / ".codex/config.toml").write_text(f'[hooks.state."{key}"]\ntrusted_hash = "made-up"\n')
    assert "no hook has run yet" in reasons(worktree, "codex")


def test_codex_in_a_worktree_needs_the_board_in_its_sandbox(scratch, home):
    oa(scratch.root, "setup", "codex")
    scratch.commit()
    worktree, board = new_worktree(scratch), scratch.project.folder
    assert f"codex --add-dir {board}" in text(worktree.root, "doctor")
    assert "--add-dir" not in text(scratch.root, "doctor")
    (home / ".codex").mkdir()
    allowed = f'[sandbox_workspace_write]\nwritable_roots = ["{board}"]'
    (home / ".codex/config.toml").write_text(allowed)
    assert "--add-dir" not in text(worktree.root, "doctor")


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({}, False),
        ({"shop": "TRUST_FOLDER"}, True),
        ({"other": "TRUST_PARENT"}, True),
        ({"": "TRUST_FOLDER", "shop": "DO_NOT_TRUST"}, False),
    ],
)
def test_a_folder_that_gemini_does_not_trust(scratch, home, rules, is_trusted):
    oa(scratch.root, "setup", "gemini")
    (home / ".gemini").mkdir()
    paths = {str(scratch.root.parent / name): level for name, level in rules.items()}
    (home / ".gemini/trustedFolders.json").write_text(json.dumps(paths))
    assert ("not trusted" not in reasons(scratch, "gemini")) == is_trusted


def test_settings_with_comments_that_the_agent_refuses(wired):
    file = wired.root / ".claude/settings.json"
    file.write_text("// mine\n" + file.read_text())
    assert reasons(wired).startswith(".claude/settings.json has comments")
