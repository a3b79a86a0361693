import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from oa_tui.core.agents import catalog, jsonc
from oa_tui.core.base import authority, program
from tests.core.agents.cli import oa, text
from tests.support import OA

OWN_HOOKS = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}'
EXISTING = {
    "claude": {
        ".claude/settings.json": OWN_HOOKS,
        ".mcp.json": '\ufeff{\r\n\t"mcpServers": {"db": {"command": "make lint"}}\r\n}',
        "CLAUDE.md": "Always run make lint",
    },
    "codex": {
        ".codex/hooks.json": OWN_HOOKS,
        ".codex/config.toml": "# make lint\n[tools.update_plan]\nenabled = false\n",
        "AGENTS.md": "Always run make lint\r\n",
    },
    "opencode": {"opencode.json": '{"mcp":{},"note":"make lint"}', "AGENTS.md": "make lint\n\n"},
    "gemini": {".gemini/settings.json": OWN_HOOKS, "GEMINI.md": "make lint\n"},
    "copilot": {".github/hooks/oa.json": OWN_HOOKS, ".github/copilot-instructions.md": "make lint"},
    "pi": {".pi/mcp.json": '{"mcpServers": {"db": {"command": "make lint"}}}'},
}
EARLIER_PLUGIN = "// Written by `oa setup opencode`; run that again to update it, or with --remove."
each_agent = pytest.mark.parametrize("name", catalog.built_in())


@pytest.fixture(autouse=True)
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(OA).parent}{os.pathsep}{os.environ['PATH']}")


def put(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())


def files(folder):
    paths = (path for path in folder.rglob("*") if ".openagents" not in path.parts)
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes().decode() for p in paths}


@pytest.mark.parametrize(
    ("name", "file", "event", "timeout"),
    [
        ("claude", ".claude/settings.json", "PostToolUse", 10),
        ("codex", ".codex/hooks.json", "PostToolUse", 10),
        ("gemini", ".gemini/settings.json", "AfterTool", 10_000),
    ],
)
def test_in_a_new_folder_the_registered_command_works(tmp_path, name, file, event, timeout):
    oa(tmp_path, "setup", name)
    (group,) = json.loads((tmp_path / file).read_text())["hooks"][event]
    (hook,) = group["hooks"]
    command = "oa hook claude || true" if name == "claude" else f"oa hook {name}"
    assert hook == {"type": "command", "command": command, "timeout": timeout}
    payload = json.dumps({"session_id": "s1", "cwd": str(tmp_path), "hook_event_name": event})
    subprocess.run(hook["command"], shell=True, input=payload.encode(), cwd=tmp_path, check=True)
    assert [session["agent"] for session in oa(tmp_path, "sessions")] == [name]


@each_agent
def test_the_users_settings_stay_and_a_second_run_changes_nothing(scratch, name):
    put(scratch.root, EXISTING[name])
    oa(scratch.root, "setup", name)
    once = files(scratch.root)
    assert all("make lint" in once[file] != was for file, was in EXISTING[name].items())
    assert text(scratch.root, "setup", name) == "Nothing to change.\n"
    assert files(scratch.root) == once


@each_agent
def test_a_dry_run_shows_the_changes_and_makes_none(tmp_path, name):
    shown = text(tmp_path, "setup", name, "--dry-run", "--guard")
    assert f"+++ {next(iter(EXISTING[name]))}" in shown
    assert "turn the stop guard on" in shown
    assert list(tmp_path.iterdir()) == []


@each_agent
@pytest.mark.parametrize("existing", [False, True])
def test_remove_restores_the_bytes(scratch, name, existing):
    put(scratch.root, EXISTING[name] if existing else {})
    before = files(scratch.root)
    oa(scratch.root, "setup", name, "--guard")
    oa(scratch.root, "setup", name, "--remove")
    assert files(scratch.root) == before
    assert scratch.store().reader.config().stop_guard == ()


def test_remove_leaves_a_file_that_was_there_empty(scratch):
    put(scratch.root, {"CLAUDE.md": ""})
    oa(scratch.root, "setup", "claude")
    oa(scratch.root, "setup", "claude", "--remove")
    assert files(scratch.root) == {"CLAUDE.md": ""}


def test_remove_keeps_later_edits_and_puts_back_a_replaced_value(scratch):
    file, env = scratch.root / ".claude/settings.json", {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0"}
    put(scratch.root, {".claude/settings.json": json.dumps({"env": env})})
    oa(scratch.root, "setup", "claude")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"model": "opus"}))
    oa(scratch.root, "setup", "claude", "--remove")
    assert json.loads(file.read_text()) == {"env": env, "model": "opus"}


@each_agent
def test_a_teammates_set_up_is_updated_and_can_be_removed(scratch, name, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(program, "portable", lambda: ["/their tools/oa"])
        oa(scratch.root, "setup", name)
    shutil.rmtree(scratch.project.local)
    oa(scratch.root, "setup", name)
    assert "their tools" not in str(files(scratch.root))
    oa(scratch.root, "setup", name, "--remove")
    assert files(scratch.root) == {}


def test_shared_instructions_stay_until_the_last_agent_goes(scratch):
    put(scratch.root, {"AGENTS.md": "make lint\n"})
    for arguments in (["codex"], ["opencode"], ["codex", "--remove"]):
        oa(scratch.root, "setup", *arguments)
    assert files(scratch.root)["AGENTS.md"].count("oa next") == 1
    oa(scratch.root, "setup", "opencode", "--remove")
    assert files(scratch.root) == {"AGENTS.md": "make lint\n"}


def test_the_guard_stays_as_it_is_unless_named(scratch):
    runs = ([], ["--guard"], [], ["--no-guard"])
    guards = [oa(scratch.root, "setup", "claude", *options)["guard"] for options in runs]
    assert guards == [False, True, True, False]


@pytest.mark.parametrize(
    ("name", "file", "content"),
    [
        ("claude", ".mcp.json", '{"mcpServers": {'),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": "make"}}'),
        ("gemini", ".gemini/settings.json", "[]"),
        ("codex", ".codex/config.toml", "[tools"),
        ("codex", ".codex/config.toml", "[tools]\na = 1\na = 2\n"),
        ("codex", ".codex/config.toml", "tools = 3"),
        ("opencode", "opencode.json", "{ /* mine\n}"),
        ("opencode", ".opencode/plugins/oa.js", "// mine\n"),
    ],
)
def test_broken_settings_are_refused_and_nothing_is_written(tmp_path, name, file, content):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    put(tmp_path, {file: content})
    before = files(tmp_path)
    assert file in oa(tmp_path, "setup", name, status=1)["reason"]
    assert files(tmp_path) == before
    assert not (tmp_path / ".openagents").exists()


@pytest.mark.parametrize(
    "content",
    [
        'model = "m"\n[tools]\nweb_search = true',
        'tools.web_search = true\nmodel = "m"\n',
        'tools = { web_search = true }\nmodel = "m"\n',
        'mcp_servers.db.command = "db"\ntools.web_search = true\nmodel = "m"\n',
        'model = "m"\r\n[mcp_servers.a]\r\n[tools]\r\nweb_search = true\r\n[mcp_servers.b]\r\n',
    ],
)
def test_any_spelling_of_toml_keeps_its_meaning(scratch, content):
    put(scratch.root, {".codex/config.toml": content})
    oa(scratch.root, "setup", "codex")
    expected = tomllib.loads(content)
    expected["tools"]["update_plan"] = {"enabled": True}
    server = {"command": "oa", "args": ["mcp", "--as", "codex"]}
    expected.setdefault("mcp_servers", {})["oa"] = server
    written = tomllib.loads(files(scratch.root)[".codex/config.toml"])
    assert "oa next" in written.pop("developer_instructions")
    assert written.pop("tui")["terminal_title"][-1] == "thread-id"
    assert written == expected
    shutil.rmtree(scratch.project.local)
    oa(scratch.root, "setup", "codex", "--remove")
    assert tomllib.loads(files(scratch.root)[".codex/config.toml"]) == tomllib.loads(content)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize(
    "content",
    [
        'developer_instructions = """\nBe brief.\nRun make.\n"""\n[tools]\nweb_search = true\n',
        'mcp_servers.db.command = "db"\ntools.web_search = true\nmodel = "m"\n',
    ],
)
def test_toml_saved_on_windows_keeps_its_line_endings_and_mark(scratch, mark, content):
    put(scratch.root, {".codex/config.toml": mark + content.replace("\n", "\r\n")})
    oa(scratch.root, "setup", "codex")
    wired_up = files(scratch.root)
    oa(scratch.root, "setup", "codex")
    assert files(scratch.root) == wired_up
    shutil.rmtree(scratch.project.local)
    oa(scratch.root, "setup", "codex", "--remove")
    removed = files(scratch.root)[".codex/config.toml"]
    assert tomllib.loads(removed.removeprefix(mark)) == tomllib.loads(content)
    for written in (wired_up[".codex/config.toml"], removed):
        assert written.startswith("\ufeff") == bool(mark)
        assert "\n" not in written.replace("\r\n", "")


def test_the_record_of_the_original_files_survives_an_editor(scratch):
    content = '{"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0"}}'
    put(scratch.root, {".claude/settings.json": content})
    oa(scratch.root, "setup", "claude")
    record = authority.to_read(scratch.root, "setup.json")
    kept = json.loads(record.read_text()) | {str(scratch.root / ".mcp.json"): 3}
    record.write_text(json.dumps(kept), "utf-8-sig")
    oa(scratch.root, "setup", "claude", "--remove")
    assert files(scratch.root)[".claude/settings.json"] == content


def test_codex_users_are_told_to_trust_the_hooks_and_no_trust_is_written(scratch, home):
    before = files(home)
    assert "/hooks" in text(scratch.root, "setup", "codex")
    shutil.rmtree(authority.state_folder())
    assert {name: kept for name, kept in files(home).items() if kept is not False} == before
    assert "trust" not in str(files(scratch.root))


@each_agent
def test_the_summary_is_short_and_the_diff_comes_on_request(scratch, name):
    scratch.commit()
    summary = text(scratch.root, "setup", name)
    assert len(summary.splitlines()) <= 7
    assert all(word in summary for word in ("MCP server", "instructions", "Commit these files"))
    assert ("trust" in summary) == (name in ("codex", "copilot", "gemini", "pi"))
    assert ("tui.terminal_title" in summary) == (name == "codex")
    assert "\n-- Commit your work first" in text(scratch.root, "setup", name, "--remove", "--diff")


def test_the_wired_agents_can_be_listed(scratch):
    put(scratch.root, {".claude/settings.json": OWN_HOOKS, ".codex/hooks.json": "{"})
    assert catalog.wired(scratch.root) == []
    oa(scratch.root, "setup", "gemini")
    oa(scratch.root, "setup", "opencode")
    assert catalog.wired(scratch.root) == ["gemini", "opencode"]


@pytest.mark.parametrize(
    ("name", "file", "refused"),
    [
        ("opencode", "opencode.jsonc", None),
        ("opencode", "opencode.json", None),
        ("gemini", ".gemini/settings.json", "trailing commas"),
        ("claude", ".mcp.json", "comments and trailing commas"),
    ],
)
def test_comments_and_trailing_commas_are_kept(scratch, name, file, refused):
    content = '// Ours\n{\n  "theme": "dark", /* for now */\n}\n'
    put(scratch.root, {file: content})
    before = files(scratch.root)
    warnings = oa(scratch.root, "setup", name)["warnings"]
    expected = f"{file} has {refused}, which {name} refuses: take them out"
    assert warnings == ([expected] if refused else [])
    after = files(scratch.root)
    assert after[file].startswith(content.removesuffix("}\n"))
    assert "oa" in jsonc.loads(after[file])["mcp" if name == "opencode" else "mcpServers"]
    assert ("opencode.json" in after) == (file == "opencode.json")
    put(scratch.root, {file: after[file] + "// Later\n"})
    oa(scratch.root, "setup", name, "--remove")
    assert files(scratch.root) == before | {file: content + "// Later\n"}


@pytest.mark.parametrize("is_users", [False, True])
@pytest.mark.parametrize("last", ["thread-id", "model"])
def test_a_codex_title_is_kept_if_it_ends_with_the_thread(scratch, home, is_users, last):
    own = f'[tui]\nterminal_title = ["project", "{last}"]\n'
    put(home if is_users else scratch.root, {".codex/config.toml": own})
    before = files(scratch.root)
    oa(scratch.root, "setup", "codex")
    assert ("thread-title" in files(scratch.root)[".codex/config.toml"]) == (last == "model")
    oa(scratch.root, "setup", "codex", "--remove")
    assert files(scratch.root) == before


def test_an_earlier_set_up_beside_opencode_jsonc_is_updated_and_removed(scratch):
    server = {"type": "local", "command": ["/old/oa", "mcp", "--as", "opencode"]}
    earlier = json.dumps({"experimental": {"todo": True}, "mcp": {"oa": server}})
    put(scratch.root, {"opencode.jsonc": "{} // mine", "opencode.json": earlier})
    put(scratch.root, {".opencode/plugins/oa.js": EARLIER_PLUGIN})
    oa(scratch.root, "setup", "opencode")
    assert "/old/oa" not in str(files(scratch.root))
    oa(scratch.root, "setup", "opencode", "--remove")
    assert files(scratch.root) == {"opencode.jsonc": "{} // mine"}
