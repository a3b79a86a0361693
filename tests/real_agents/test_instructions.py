"""What each real agent is told once `oa setup` has run, and what Codex makes of a worktree."""

import pytest

from tests.real_agents.harness import RealAgent
from tests.real_agents.model import say
from tests.support import Scratch


def test_opencode_still_reads_claude_md_with_codex_and_itself_set_up(scratch, home):
    (scratch.root / "CLAUDE.md").write_text("Prices are in cents.")
    (scratch.root / "opencode.jsonc").write_text('{\n  // Mine\n  "snapshot": false,\n}\n')
    agent = RealAgent("opencode1", scratch, home)
    del agent.env["OPENCODE_DISABLE_CLAUDE_CODE"]
    scratch.oa("setup", "codex", env=agent.env)
    agent.setup()
    agent.run(say("Hello."))
    assert "Prices are in cents." in agent.heard(0)
    assert "oa next --json" in agent.heard(0)


@pytest.mark.parametrize("file", ["AGENTS.override.md", "TEAM.md"])
def test_codex_reads_the_projects_file_and_the_paragraph(scratch, home, file):
    (scratch.root / file).write_text("Prices are in cents.")
    (scratch.root / ".codex").mkdir()
    (scratch.root / ".codex/config.toml").write_text('project_doc_fallback_filenames = ["TEAM.md"]')
    agent = RealAgent("codex", scratch, home)
    agent.setup()
    agent.run(say("Hello."))
    assert "Prices are in cents." in agent.heard(0)
    assert "oa next --json" in agent.heard(0)


def test_doctors_remedy_gives_codex_its_hooks_in_a_new_worktree(scratch, home):
    agent = RealAgent("codex", scratch, home)
    agent.setup()
    scratch.git("worktree", "add", "../cart")
    agent.scratch = worktree = Scratch(scratch.root.parent / "cart")
    assert agent.codex_hooks()["hooks"] == []
    worktree.oa("setup", "codex", env=agent.env)
    assert {hook["trustStatus"] for hook in agent.codex_hooks()["hooks"]} == {"trusted"}
    health = worktree.oa("doctor", env=agent.env)["agents"]["codex"]
    assert health["obstacles"] == ["no hook has run yet: start a new session"]
