"""Which files a rule for edits covers."""

import os

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.answering import edits
from tests.core.dispatch import shop as shops


@pytest.fixture
def shop(tmp_path):
    return shops.create(tmp_path / "repository")


@pytest.fixture
def tree(shop):
    return shop.prepare("a")


def covered(shop, tree, *names):
    return [n for n in names if not edits.obstacle([os.path.join(tree, n)], shop.root, tree)]


def test_ordinary_files_are_covered(shop, tree):
    names = ["shared", "src/new/cart.py", "docs/été, 1.md", "Makefile"]
    assert covered(shop, tree, *names) == names


def test_no_settings_are_covered_in_any_letter_case_or_folder(shop, tree):
    names = {".git", ".git/config", ".gitattributes", ".openagents/project.json", "\u200c.git"}
    names |= {"opencode.jsonc", "AGENTS.md", "CLAUDE.local.md", "GEMINI.md", "AGENT\u017f.md"}
    for agent in map(catalog.load, catalog.built_in()):
        names |= {part.file for part in agent.wiring(shop.root, ["oa"])}
    spellings = [spelt for name in names for spelt in (name, f"web/{name.swapcase()}")]
    assert covered(shop, tree, *spellings) == []


def test_settings_are_known_under_the_other_names_that_they_have(shop, tree):
    shop.git("config", "core.hooksPath", "tools/hooks")
    (tree / ".gemini").mkdir()
    (tree / ".gemini/settings.json").write_text('{"context": {"fileName": "BRIEF.md"}}')
    (tree / "CLAUDE.md").symlink_to("docs/guide.md")
    (tree / ".codex").symlink_to("config/codex")
    (tree / ".claude/skills").mkdir(parents=True)
    (tree / ".claude/skills/deploy").symlink_to("../../skills")
    assert covered(shop, tree, "skills/SKILL.md") == []
    names = ("tools/Hooks/pre-commit", "BRIEF.md", "docs/guide.md", "config/codex/rules/x")
    assert covered(shop, tree, *names, "tools/lint", "docs/a.md") == ["tools/lint", "docs/a.md"]


def test_nothing_that_leads_out_is_covered(shop, tree):
    (tree / "folder").symlink_to(shop.root)
    (tree / "file").symlink_to(shop.root / "shared")
    (tree / "dangling").symlink_to(shop.root / "new")
    os.link(shop.root / "shared", tree / "twin")
    os.mkfifo(tree / "pipe")
    names = ("folder/new", "file", "dangling", "twin", "pipe", "../c/x", "src/../../x", "", "a\0b")
    assert covered(shop, tree, *names, f"{tree}-2/x", str(shop.root / "x")) == []
    assert edits.obstacle(["shared"], shop.root, tree)
    assert edits.obstacle([str(tree / "shared"), str(tree / "file")], shop.root, tree)
