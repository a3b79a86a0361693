"""Defines and reads project.json and agents.json, with their defaults."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, model_validator

from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.model import Items, Json, Members, Model, reading, without_blanks

_Limit = Annotated[int, Field(ge=1)]
_Minutes = Annotated[int | float, Field(gt=0)]
M = TypeVar("M", bound=Model)


class ProjectConfig(Model):
    """The settings in project.json. `make docs` copies their descriptions into the manual."""

    version: int = Field(default=1, description="The format's version.")
    project_id: str = Field(default="", description="The header's name; by default the folder's.")
    default_branch: str = Field(default="main", description="Where tasks start from and land.")
    default_model: str | None = Field(default=None, description="The model named to workers.")
    root_dir: str = Field(default=".", description="Where in a worktree commands run.")
    setup_commands: Items[str] = Field(default=(), description="Run in each new worktree.")
    test_commands: Items[str] = Field(default=(), description="Merged work must pass these.")
    e2e_commands: Items[str] = Field(
        default=(), alias="e2eCommands", description="Further tests, for workers alone."
    )
    run_commands: Items[str] = Field(default=(), description="Run by `oa run`, with `OA_PORT`.")
    landing: Literal["merge", "pullRequest"] = Field(
        default="merge", description="With `pullRequest`, accepting opens one."
    )
    keep_commits: bool = Field(default=False, description="Merges a task's own commits, not one.")
    allow_push: bool = Field(default=False, description="Pushes each merge.")
    allow_force_push: bool = Field(default=False, description="No effect: oa never forces a push.")
    max_tasks_per_run: _Limit = Field(default=3, description="`oa work` ends after so many tasks.")
    max_runtime_minutes: _Minutes = Field(default=240, description="`oa work` ends after so long.")
    id_prefix: str = Field(default="oa", min_length=1, description="Starts new ids.")
    share_worktrees: bool = Field(default=True, description="All worktrees use one board.")
    stale_minutes: _Minutes = Field(default=30, description="When a silent claim is flagged.")
    discover_sessions: bool = Field(default=True, description="Reads agents' own storage.")
    stop_guard: Items[str] = Field(default=(), description="The agents with the stop guard.")
    auto_approve: Items[str] = Field(default=(), description="Proposals that need no person.")

    _tidy = model_validator(mode="before")(without_blanks)

    @property
    def lands_by_pull_request(self) -> bool:
        return self.landing == "pullRequest"


class AgentRights(Model):
    wip_limit: _Limit | None = None
    permissions: Items[str] | None = None


class AgentsConfig(Model):
    wip_limit: _Limit = 1
    agents: Members[str, AgentRights] = Field(default_factory=dict)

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


def _remedy(path: Path) -> str:
    return f"Correct {path} and try again."


def load_settings(model: type[M], path: Path) -> M:
    """Reads a settings file, or returns the defaults when there is none."""
    return parse_settings(model, path, disk.read(path, disk.MAX_SMALL))


def parse_settings(model: type[M], path: Path, data: bytes | None) -> M:
    if data is None:
        return model.model_construct()
    with reading(path.name, _remedy(path)):
        return model.model_validate(jsontext.loads_readable(data))


def raw_settings(path: Path, data: bytes | None) -> Json:
    """Returns a settings file as plain data, to edit and write back."""
    with reading(path.name, _remedy(path)):
        value = jsontext.loads(data) if data and data.strip() else {}
        if not isinstance(value, dict):
            raise ValueError("expected a JSON object")
        return value
