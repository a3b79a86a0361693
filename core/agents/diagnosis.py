"""Says why an agent's TODO list would not arrive, and what to do about it."""

import os
from pathlib import Path

from oa_tui.core.agents import catalog, instructions, jsonc, setup
from oa_tui.core.agents.agent import Agent
from oa_tui.core.base.errors import OaError
from oa_tui.core.project.paths import Project


def obstacles(project: Project, root: Path, agent: Agent) -> list[str]:
    """Returns what is in an agent's way in `root`, the project's folder in one worktree."""
    again = f"run `oa setup {agent.name}`"
    try:
        outdated = setup.outdated(root, agent)
    except OaError as error:
        return [error.reason.rstrip(".")]
    if not agent.is_wired(root):
        if agent.is_wired_for_user():
            return agent.user_obstacles(root)
        if agent.is_wired(project.root):
            return [
                f"it is set up in {project.root}, but this worktree lacks the files: "
                f"{again} here, and commit them so that new worktrees have them"
            ]
        return [f"not set up: {again}"]
    reasons = []
    if agent.todo_tool_is_off(root):
        how = f": {again}" if outdated else " by a setting that outranks the project's"
        reasons.append(f"its TODO tool is switched off{how}")
    for name in outdated:
        reasons.append(f"{name} is not as this version sets it up, or oa has moved: {again}")
    return reasons + unreadable_settings(root, agent) + agent.obstacles(root)


def unreadable_settings(root: Path, agent: Agent) -> list[str]:
    """Names the files that oa can edit, but whose comments or commas the agent itself refuses."""
    reasons = []
    for name in dict.fromkeys(part.file for part in agent.wiring(root, ["oa"])):
        if name.endswith(".json"):
            extras = jsonc.extras(setup.read(root / name))
            if refused := " and ".join(e for e in extras if e not in agent.json_may_have):
                reasons.append(f"{name} has {refused}, which {agent.name} refuses: take them out")
    return reasons


def notes(project: Project, root: Path, agent: Agent) -> list[str]:
    """Returns advice about a wired agent, on things that do not stop its list."""
    if not agent.is_wired(root):
        return []
    found = agent.notes(root, project.folder)
    for name in agent.instruction_files(root):
        if instructions.is_block_alone(root / name) and name in instructions.hiding_files():
            # The file goes once the last agent that reads it has been set up again.
            readers = [
                n for n in catalog.wired(root) if name in catalog.load(n).instruction_files(root)
            ]
            commands = " and ".join(f"`oa setup {reader}`" for reader in readers)
            found.append(
                f"{name} holds only oa's paragraph, and can hide the project's own instructions: "
                f"run {commands}"
            )
    if not instructions.parts(root, agent, ["oa"]):
        found.append(
            "it has not been told about the board, as no place for that is safe to write: "
            f"write an AGENTS.md, then run `oa setup {agent.name}`"
        )
    return found


def shared_checkout(project: Project) -> str | None:
    """Says why this user's agents cannot be seen, if another user's are kept here."""
    if not os.path.isdir(project.sessions) or os.access(project.sessions, os.W_OK | os.X_OK):
        return None
    return (
        f"{project.sessions} belongs to another user, and holds their prompts, so your agents' "
        "hooks cannot write there. Give each user a clone, and share the board with `oa sync`"
    )
