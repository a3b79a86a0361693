"""Defines a proposal and the result of each capability, in the worker contract's snake_case."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field

from oa_tui.core.base.files.jsontext import MAX_OBJECTS
from oa_tui.core.base.model import ClosedModel, Items, Json, Members, Time
from oa_tui.core.base.text import count, flat, headline, slug

ProposalStatus = Literal["pending", "approved", "rejected", "outdated"]
Capability = Literal[
    "plan",
    "validate",
    "execute",
    "review",
    "summarize",
    "propose_move",
    "propose_change",
    "merge",
    "document_learnings",
]
Verdict = Literal["pass", "fail"]
StageName = Literal[
    "open", "in_progress", "blocked", "closed", "commit_pending", "current", "integration"
]
STAGES: tuple[StageName, ...] = get_args(StageName)


class Contract(ClosedModel):
    """A shape in the worker contract, which spells its fields in snake_case."""

    model_config = ConfigDict(alias_generator=None, coerce_numbers_to_str=True)


def _or_text(key: str) -> BeforeValidator:
    """Lets an entry be given as just its text, which becomes the field `key`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


_BOUNDED = Field(max_length=MAX_OBJECTS)
"""For entries that may be bare text, which the count of objects in the JSON does not see."""
_Text = Annotated[str, Field(pattern=r"\S")]
Stage = Annotated[
    StageName,
    BeforeValidator(lambda value: slug(value) if isinstance(value, str) else value),
]


class PlanStep(Contract):
    step: int | None = None
    action: _Text
    estimated_time: str | None = None


class NeededTask(Contract):
    task_id: str
    reason: str = ""


class Subtask(Contract):
    title: _Text
    description: str | None = None
    type: Literal["bug", "feature", "task", "epic", "chore"] | None = None
    priority: int | None = None
    labels: Items[str] | None = None
    acceptance_criteria: Annotated[
        str | None,
        Field(validation_alias=AliasChoices("acceptance_criteria", "acceptanceCriteria")),
    ] = None

    @property
    def task_fields(self) -> Json:
        """Returns the fields of the task to create, by the board's names."""
        fields = self.to_json()
        if criteria := fields.pop("acceptance_criteria", None):
            fields["acceptanceCriteria"] = criteria
        return fields


class ProposedEvent(Contract):
    event: Annotated[str, Field(pattern=r"^[a-z][a-z_-]*$")]
    desc: str = ""


class WorkPlan(Contract):
    steps: Annotated[Items[Annotated[PlanStep, _or_text("action")]], Field(max_length=1000)] = ()
    subtasks: Annotated[Items[Annotated[Subtask, _or_text("title")]], Field(max_length=1000)] = ()
    total_estimated_time: str | None = None
    estimated_effort: str | None = None
    risks: Items[str] = ()
    dependencies_needed: Annotated[Items[Annotated[NeededTask, _or_text("task_id")]], _BOUNDED] = ()


class Check(Contract):
    check: str
    status: Literal["pass", "fail", "warn"]
    """A warning is for what the contract asks for and the board's rules do not."""
    reason: str | None = None
    remediation: str | None = None


class Validation(Contract):
    action: str = "move_to_current"
    result: Verdict
    checks: Items[Check] = ()
    recommendation: str | None = None


class Artifact(Contract):
    path: str
    change_type: Literal["created", "modified", "deleted"] = "modified"
    lines_added: int | None = None
    lines_removed: int | None = None
    lines_changed: int | None = None


class TestResult(Contract):
    command: str
    passed: bool
    output: str = ""


class Execution(Contract):
    status: str = "completed"
    summary: str = ""
    artifacts: Annotated[Items[Annotated[Artifact, _or_text("path")]], _BOUNDED] = ()
    tests_passed: bool | None = None
    tests: Items[TestResult] = ()
    diff: str = ""
    commit: str | None = None
    proposed_events: Items[ProposedEvent] = ()


class Criterion(Contract):
    criterion: str
    met: bool


class Review(Contract):
    reviewer: str | None = None
    result: Literal["approve", "approve_with_suggestions", "request_changes", "reject"]
    acceptance_criteria: Items[Criterion] = ()
    suggestions: Items[str] = ()
    issues: Items[str] = ()
    recommendation: str | None = None

    @property
    def favourable(self) -> bool:
        return self.result.startswith("approve")


class TaskSummary(Contract):
    one_line: _Text
    status: str | None = None
    key_points: Items[str] = ()
    blockers: Items[str] = ()
    next_action: str | None = None


class ChecklistItem(Contract):
    item: str
    checked: bool = False


class Move(Contract):
    from_stage: str | None = None
    to_stage: Stage
    reason: str | None = None
    validation_result: Annotated[
        Verdict | None,
        Field(validation_alias=AliasChoices("validation_result", "validation")),
    ] = None
    checks: Items[Check] = ()
    checklist: Items[ChecklistItem] = ()
    proposed_events: Items[ProposedEvent] = ()
    requires_human_approval: bool = True
    commit: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")] | None = None
    """For an integration, exactly what would be merged."""


class MergeMove(Move):
    """Asks for the move to integration, of work that an integration worker has made fit."""

    to_stage: Literal["integration"] = "integration"
    summary: str = ""
    resolved: Items[str] = ()
    """The files that were in conflict, and any others that it changed."""
    tests_passed: bool | None = None
    tests: Items[TestResult] = ()
    diff: str = ""


class Learnings(Contract):
    learnings: Annotated[
        Items[_Text],
        Field(max_length=100, validation_alias=AliasChoices("learnings", "patterns")),
    ]


class EditRequest(Contract):
    """Asks for any other edit that a worker wants, as it may make none itself."""

    fields: dict[str, Any] = Field(default_factory=dict)
    comment: str | None = None
    delete: bool = False
    reason: str | None = None


Result = WorkPlan | Validation | Execution | Review | TaskSummary | Move | EditRequest | Learnings

CAPABILITIES: dict[str, tuple[type[Result], str]] = {
    "plan": (WorkPlan, "plan"),
    "validate": (Validation, "validation"),
    "execute": (Execution, "execution"),
    "review": (Review, "review"),
    "summarize": (TaskSummary, "summary"),
    "propose_move": (Move, "move_proposal"),
    "propose_change": (EditRequest, "change"),
    "merge": (MergeMove, "merge"),
    "document_learnings": (Learnings, "learning"),
}
"""Each capability's result, and the key that the contract may wrap it in."""


class Findings(Contract):
    """Holds what the rest of the team says of a plan or of work, to be decided along with it."""

    checks: Items[Check] = ()
    one_line: str | None = None
    learnings: Items[str] = ()
    learner: str | None = None


class Proposal(Contract):
    """A change that a worker asks to have approved, with the decision on it."""

    model_config = ConfigDict(extra="allow")

    id: str
    capability: Capability
    task_id: str
    worker: str | None = None
    session: str | None = None
    status: ProposalStatus = "pending"
    created_at: Time
    result: Json
    basis: Members[str, str]
    """A digest of each task field that the proposal rests on."""
    decided_by: str | None = None
    decided_at: Time | None = None
    feedback: str | None = None
    for_worker: str | None = None
    """The worker that carries the task on from here, if that is not the proposer."""
    findings: Findings | None = None
    waits_to_start: bool | None = None
    """Marks an approved plan, or work that was given back, whose task could not start yet."""
    conflicted: bool | None = None
    """Marks a move that was withdrawn for an integration worker to resolve."""
    given_back: bool | None = None
    """Marks work that was approved, and then rejected from its pull request."""
    measured: bool = Field(default=False, exclude=True)
    """Whether `oa work` made it, just as it is. This comes from a voucher, never from its file."""

    @property
    def typed(self) -> Result:
        """Returns the result as the model of its capability."""
        return CAPABILITIES[self.capability][0].model_validate(self.result)

    @property
    def summary_line(self) -> str | None:
        """The line that the team's `summarize` gave for this proposal, if it was called."""
        if self.capability == "summarize":
            return flat(self.result["one_line"])
        return flat(self.findings.one_line) if self.findings and self.findings.one_line else None

    @property
    def close_reason(self) -> str | None:
        """The result to close a task with: the summary line, else the worker's own first line."""
        return self.summary_line or headline(self.result.get("summary", "")) or None

    @property
    def gist(self) -> str:
        """Says what is asked for, in a few words."""
        match result := self.typed:
            case WorkPlan() if result.subtasks:
                return f"plan of {count(len(result.subtasks), 'subtask')}"
            case WorkPlan():
                return f"plan of {count(len(result.steps), 'step')}"
            case Execution():
                return f"change to {count(len(result.artifacts), 'file')}"
            case MergeMove() if result.resolved:
                return f"merge with {count(len(result.resolved), 'file')} resolved"
            case MergeMove():
                return "merge"
            case Learnings():
                return f"note of {count(len(result.learnings), 'learning')}"
            case Move():
                return f"move to {result.to_stage}"
            case EditRequest() if result.delete:
                return "deletion"
            case EditRequest():
                return f"change of {', '.join(result.fields) or 'comments'}"
            case TaskSummary():
                return "summary"
            case _:
                return f"{CAPABILITIES[self.capability][1]}: {result.result.replace('_', ' ')}"
