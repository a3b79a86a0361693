"""Defines a worker's manifest. A misspelt field is an error, since it might have been a limit."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from oa_tui.core.models.task import Task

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
_OUR_TYPES = {"implementation": ("feature", "task"), "bugfix": ("bug",), "refactor": ("chore",)}

_Positive = Annotated[float, Field(gt=0, le=1e6)]
_Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class _Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True
    )


class Limits(_Strict):
    max_file_size_mb: _Positive = 10
    max_files_per_task: Annotated[int, Field(ge=0)] = 50
    max_execution_time_minutes: _Positive = 30
    sandbox: bool = False
    network: bool = False
    max_memory_mb: _Positive = 4096
    max_cpu_minutes: _Positive = 30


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
    """Variables that a sandboxed command is given, beyond PATH and the locale."""
    read_paths: tuple[_Word, ...] = ()
    """Paths that a sandboxed command may read, beyond the system's and the project's."""

    def can(self, capability: str) -> bool:
        return capability in (self.capabilities or WORKER_TYPES[self.worker_type])

    def suits(self, task: Task) -> bool:
        """Tells whether a task has a type and a label that this worker takes."""
        types = {ours for name in self.task_types for ours in _OUR_TYPES.get(name, (name,))}
        by_label = not self.labels or any(label in task.labels for label in self.labels)
        return by_label and (not types or task.type in types)
