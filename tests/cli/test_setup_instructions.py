"""Set-up gets its paragraph to each agent, and hides the project's own instructions from none."""

import json
import tomllib
from itertools import combinations

import pytest

from oa_tui.core.agents import catalog
from tests.cli.test_setup import files, put
from tests.core.agents.cli import oa, text

OWN_FILES = ("AGENTS.md", "CLAUDE.md", "AGENTS.override.md", ".claude/CLAUDE.md", "CONTEXT.md")
EARLIER_BLOCK = "<!-- oa:begin -->\n## Tasks\n\nUse `oa next`.\n<!-- oa:end -->\n"


def heard(root, name):
    """What an agent reads, by its maker's rules: the first group with a file, and its extras."""
    found = files(root)
    if name == "claude":
        groups = [["CLAUDE.md", ".claude/CLAUDE.md"], ["AGENTS.md"]]
        extras = [found.get(".claude/rules/oa.md", "")]
    elif name == "codex":
        groups = [["AGENTS.override.md"], ["AGENTS.md"]]
        config = tomllib.loads(found.get(".codex/config.toml", ""))
        extras = [config.get("developer_instructions", "")]
    elif name == "opencode":
        groups = [["AGENTS.md"], ["CLAUDE.md"], ["CONTEXT.md"]]
        config = json.loads(found.get("opencode.json", "{}"))
        extras = [found[file] for file in config.get("instructions", [])]
    elif name == "copilot":
        groups, extras = [["AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"]], []
    elif name == "pi":
        groups = [["AGENTS.override.md"], ["AGENTS.md"], ["CLAUDE.md"]]
        extras = [found.get(".pi/oa.md", "")]
    else:
        groups, extras = [["GEMINI.md"]], []
    group = next((group for group in groups if found.keys() & group), [])
    return "".join([*(found.get(file, "") for file in group), *extras])


@pytest.mark.parametrize("own", [c for n in range(3) for c in combinations(OWN_FILES, n)], ids=str)
def test_every_agent_still_reads_what_it_read_before(scratch, own):
    root = scratch.root
    put(root, {file: f"<{file}>\n" for file in own})
    before, read = files(root), {name: heard(root, name).split() for name in catalog.built_in()}
    for name in catalog.built_in():
        oa(root, "setup", name)
        for other in catalog.built_in():
            assert set(read[other]) <= set(heard(root, other).split())
    for number, name in enumerate(catalog.built_in()):
        assert all("oa next" in heard(root, wired) for wired in catalog.built_in()[number:])
        assert oa(root, "setup", name)["changes"] == []
        oa(root, "setup", name, "--remove")
    assert files(root) == before


@pytest.mark.parametrize(
    ("name", "file", "hidden", "reader"),
    [
        ("claude", "CLAUDE.md", "AGENTS.md", "claude"),
        ("codex", "AGENTS.md", "CLAUDE.md", "opencode"),
    ],
)
def test_a_hiding_file_from_an_earlier_set_up_is_taken_away(scratch, name, file, hidden, reader):
    oa(scratch.root, "setup", name)
    put(scratch.root, {file: EARLIER_BLOCK, hidden: "make lint\n"})
    assert f"{file} holds only oa's paragraph" in text(scratch.root, "doctor")
    assert f"delete {file}" in text(scratch.root, "setup", name)
    assert "make lint" in heard(scratch.root, reader)
    assert "oa next" in heard(scratch.root, name)


@pytest.mark.parametrize("name", ["claude", "codex", "opencode"])
def test_the_paragraph_moves_to_a_file_that_the_project_gains(scratch, name):
    oa(scratch.root, "setup", name)
    own = {"CLAUDE.md": "make lint", "AGENTS.md": "make lint"}
    put(scratch.root, own)
    assert "oa next" in heard(scratch.root, name)
    assert "oa setup" not in str(oa(scratch.root, "doctor")["agents"][name])
    oa(scratch.root, "setup", name)
    assert heard(scratch.root, name).count("oa next") == 1
    oa(scratch.root, "setup", name, "--remove")
    assert files(scratch.root) == own


def test_one_file_under_two_names_gets_one_paragraph(scratch):
    put(scratch.root, {"AGENTS.md": "make lint\n"})
    (scratch.root / "CLAUDE.md").symlink_to("AGENTS.md")
    for arguments in (["claude"], ["codex"], ["claude", "--remove"]):
        oa(scratch.root, "setup", *arguments)
        assert heard(scratch.root, "codex").count("oa next") == 1
    oa(scratch.root, "setup", "codex", "--remove")
    assert files(scratch.root) == {"AGENTS.md": "make lint\n", "CLAUDE.md": "make lint\n"}
    assert (scratch.root / "CLAUDE.md").is_symlink()


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ("NOTES.md", "NOTES.md"),
        (["NOTES.md", "TEAM.md"], "TEAM.md"),
        ("AGENTS.md", "GEMINI.md"),
        (["../outside.md", 7], "GEMINI.md"),
    ],
)
def test_geminis_paragraph_goes_in_a_file_that_its_settings_name(scratch, named, expected):
    settings = json.dumps({"context": {"fileName": named}})
    put(scratch.root, {".gemini/settings.json": settings, "TEAM.md": "x", "../outside.md": "x"})
    before = files(scratch.root.parent)
    oa(scratch.root, "setup", "gemini")
    holders = [file for file, has in files(scratch.root.parent).items() if "oa next" in str(has)]
    assert holders == [f"shop/{expected}"]
    oa(scratch.root, "setup", "gemini", "--remove")
    assert files(scratch.root.parent) == before


def test_codex_keeps_the_projects_and_the_users_developer_instructions(scratch, home):
    own = {".codex/config.toml": 'developer_instructions = "make lint"\n'}
    put(home, own)
    assert "has not been told about the board" in text(scratch.root, "setup", "codex")
    assert heard(scratch.root, "codex") == ""
    oa(scratch.root, "setup", "codex", "--remove")
    put(scratch.root, own)
    oa(scratch.root, "setup", "codex")
    assert heard(scratch.root, "codex").startswith("make lint\n\n<!-- oa:begin")
    oa(scratch.root, "setup", "codex", "--remove")
    assert files(scratch.root)[".codex/config.toml"] == own[".codex/config.toml"]


def test_a_shared_hiding_file_goes_when_all_its_readers_are_set_up_again(scratch):
    put(scratch.root, {"AGENTS.md": "mine\n"})
    oa(scratch.root, "setup", "codex")
    oa(scratch.root, "setup", "opencode")
    put(scratch.root, {"AGENTS.md": EARLIER_BLOCK})
    assert "`oa setup opencode`" in text(scratch.root, "setup", "codex")
    assert "oa next" in heard(scratch.root, "opencode")
    assert "delete AGENTS.md" in text(scratch.root, "setup", "opencode")
