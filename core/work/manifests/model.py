"""Defines a worker's manifest. A misspelt field is an error, since it might have been a limit."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from oa_tui.core.agents import catalog
from oa_tui.core.tasks.task import Task

WorkerType = Literal[
    "planning_worker",
    "validation_worker",
    "execution_worker",
    "review_worker",
    "integration_worker",
    "learning_worker",
]
WorkerStatus = Literal["active", "inactive", "paused", "disabled", "retired"]

WORKER_TYPES = {
    "planning_worker": ("plan", "decompose", "estimate"),
    "validation_worker": ("validate", "verify", "check_dependencies"),
    "execution_worker": ("execute", "implement", "test"),
    "review_worker": ("review", "suggest_improvements", "identify_risks"),
    "integration_worker": ("merge", "deploy", "verify_integration"),
    "learning_worker": ("extract_patterns", "document_learnings", "suggest_improvements"),
}
Part = Literal["plan", "execute", "validate", "review", "merge", "document_learnings", "summarize"]
"""Something that a runner calls a worker for."""
PARTS: dict[Part, tuple[str, ...]] = {
    "plan": ("plan", "decompose"),
    "execute": ("execute",),
    "validate": ("validate", "verify", "check_dependencies", "verify_integration"),
    "review": ("review",),
    "merge": ("merge",),
    "document_learnings": ("document_learnings", "extract_patterns"),
    "summarize": ("summarize",),
}
"""The capabilities that have each part's result, and so are proposed under its name."""
_OUR_TYPES = {"implementation": ("feature", "task"), "bugfix": ("bug",), "refactor": ("chore",)}
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")

_Positive = Annotated[float, Field(gt=0, le=1e6)]
_Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]


def runner_session(worker_id: str | None) -> str:
    """Returns the id of the session that `oa work` keeps for a worker."""
    return f"worker-{worker_id}"


def part_of(capability: str) -> str:
    """Returns the name under which a capability's result is proposed."""
    return next((part for part, names in PARTS.items() if capability in names), capability)


class _Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True
    )


class Limits(_Strict):
    """What a worker may use and change."""

    max_file_size_mb: _Positive = 10
    max_files_per_task: Annotated[int, Field(ge=0)] = 50
    max_execution_time_minutes: _Positive = 30
    sandbox: bool = False
    network: bool = False
    max_memory_mb: _Positive = 4096
    max_cpu_minutes: _Positive = 30
    max_processes: Annotated[int, Field(ge=1, le=10**6)] = 1024
    """Threads count too, as they do for the kernel."""
    max_written_file_mb: _Positive = 2048
    """For any file at all, such as a build's. `max_file_size_mb` is for what is committed."""

    @property
    def max_written_bytes(self) -> int:
        return int(self.max_written_file_mb * 2**20)


class Manifest(_Strict):
    worker_id: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")]
    worker_type: WorkerType = "execution_worker"
    version: str = "1.0"
    description: str = ""
    status: WorkerStatus = "active"
    registered: datetime | date | None = None
    availability: Literal["on_demand", "scheduled", "always_on"] = "on_demand"
    capabilities: tuple[Annotated[str, Field(pattern=r"^[a-z][a-z_]*$")], ...] = ()
    task_types: tuple[
        Literal["implementation", "bugfix", "refactor", "bug", "feature", "task", "epic", "chore"],
        ...,
    ] = ()
    labels: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    error_types: tuple[str, ...] = ()
    limits: Limits = Field(default_factory=Limits)
    command: tuple[_Word, ...] = ()
    env: tuple[_Word, ...] = ()
    """Variables that its commands are given, beyond a plain minimum."""
    read_paths: tuple[_Word, ...] = ()
    """Paths that a sandboxed command may read, beyond the system's and its workspace."""

    def can(self, capability: str) -> bool:
        return capability in (self.capabilities or WORKER_TYPES[self.worker_type])

    @property
    def preset_variables(self) -> tuple[str, ...]:
        """The variables by which the agent of a preset finds its settings and signs in."""
        match self.command:
            case ("oa", "adapter", name, *_) if agent := catalog.find(name):
                return (*agent.worker_variables, *_PROXIES)
        return ()

    @property
    def takes_tasks(self) -> bool:
        """Whether a run of its own has work. The others are called by such a worker's run."""
        return self.can("execute") or self.capability_for("plan") is not None

    def capability_for(self, part: Part) -> str | None:
        """Returns the capability by which this worker is called for a part, if it has one."""
        # `verify_integration` checks what is merged already: it is proposed, but never called.
        names = (name for name in PARTS[part] if name != "verify_integration")
        return next(filter(self.can, names), None)

    def suits(self, task: Task) -> bool:
        """Tells whether a task has a type and a label that this worker takes."""
        types = {ours for name in self.task_types for ours in _OUR_TYPES.get(name, (name,))}
        by_label = not self.labels or any(label in task.labels for label in self.labels)
        return by_label and (not types or task.type in types)
