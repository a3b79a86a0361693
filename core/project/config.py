"""Defines project.json and agents.json, with their defaults."""

from typing import Annotated, Any

from pydantic import Field, model_validator

from oa_tui.core.base.model import Model, without_blanks

_Limit = Annotated[int, Field(ge=1)]


class ProjectConfig(Model):
    version: int = 1
    project_id: str = ""
    default_branch: str = "main"
    default_model: str | None = None
    root_dir: str = "."
    setup_commands: tuple[str, ...] = ()
    test_commands: tuple[str, ...] = ()
    e2e_commands: tuple[str, ...] = Field(default=(), alias="e2eCommands")
    keep_commits: bool = False
    allow_push: bool = False
    allow_force_push: bool = False
    max_tasks_per_run: _Limit = 3
    max_runtime_minutes: Annotated[int | float, Field(gt=0)] = 240
    id_prefix: Annotated[str, Field(min_length=1)] = "oa"
    share_worktrees: bool = True
    stale_minutes: Annotated[int | float, Field(gt=0)] = 30
    discover_sessions: bool = True
    stop_guard: tuple[str, ...] = ()
    auto_approve: tuple[str, ...] = ()

    _tidy = model_validator(mode="before")(without_blanks)


class AgentRights(Model):
    wip_limit: _Limit | None = None
    permissions: tuple[str, ...] | None = None


class AgentsConfig(Model):
    wip_limit: _Limit = 1
    agents: dict[str, AgentRights] = Field(default_factory=dict)

    def limit(self, agent: str | None) -> int:
        """Returns how many tasks one holder with this agent name may have in progress."""
        rights = self.agents.get(agent or "")
        if rights and rights.wip_limit:
            return rights.wip_limit
        return self.wip_limit

    def permits(self, agent: str | None, permission: str) -> bool:
        rights = self.agents.get(agent or "")
        if rights and rights.permissions is not None:
            return permission in (name.strip().lower() for name in rights.permissions)
        return agent != "plan" or permission == "todoread"

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        """Accepts agents listed with a `name` each, or keyed by name, under `agents` or not."""
        data = without_blanks({"agents": data} if isinstance(data, list) else data)
        if not isinstance(data, dict):
            return data
        if isinstance(data.get("name"), str):
            return {"agents": {data["name"]: data}}
        agents = data.get("agents", {k: v for k, v in data.items() if isinstance(v, dict)})
        if isinstance(agents, list) and all(isinstance(agent, dict) for agent in agents):
            agents = {str(agent.get("name", "")): agent for agent in agents}
        return data | {"agents": agents}
