"""Declares a task, which is one line of tasks.jsonl, and each field that oa reads from it."""

import builtins
import re
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import AwareDatetime, Field, PlainSerializer

from oa_tui.core.base import clock
from oa_tui.core.base.files.jsontext import check_object_count
from oa_tui.core.base.model import (
    Items,
    Json,
    Model,
    read_time,
    without_blanks,
)
from oa_tui.core.base.text import shorten, slug, split_list

T = TypeVar("T")

DEFER_UNTIL = "deferUntil"
CHANGED_AT = "changedAt"
CLAIM_FIELDS = ("status", "assignee", "session", "startedAt", "heldByPerson", "machine", "dispatch")
"""The stored fields that say who holds a task, where and since when."""
BRANCH_FIELDS = ("bookmark", "startCommit")
"""The stored fields that say where a task's work is. They outlast a claim."""

# Other tools refuse a whole file over one value outside these, so we write no others.
STATUSES = ("open", "in_progress", "blocked", "closed", "commit_pending")
TYPES = ("bug", "feature", "task", "epic", "chore")
DEP_TYPES = ("blocks", "parent-child", "related", "discovered-from")
PRIORITIES = (0, 1, 2, 3, 4)
MAX_TITLE = 500

BLOCKING = frozenset({"blocks", "parent-child"})
WONT_DO = "wont_do"
"""The `resolution` of a task that was closed without being done."""
_LARGEST_RANK = 1e15

# No Python validators here: a clean line is checked wholly inside pydantic-core.
# A line that fails goes through `tidy` and is tried again.
_Stamp = Annotated[AwareDatetime, PlainSerializer(clock.iso)]
_Word = Annotated[str, Field(pattern=r"^[^A-Z\s-]+$")]


class Dep(Model):
    id: str
    type: Annotated[str, Field(pattern=r"^[^A-Z\s_]+$")] = "blocks"


class Comment(Model):
    id: str = ""
    text: str = ""
    author: str = ""
    created_at: _Stamp | None = None


class Learning(Model):
    id: str = ""
    task_id: str = ""
    content: str = ""
    source_task_id: str | None = None
    created_at: _Stamp | None = None


class Task(Model):
    id: Annotated[str, Field(min_length=1)]
    title: str
    description: str = ""
    status: _Word = "open"
    priority: int = 2
    type: _Word = "task"
    assignee: str | None = None
    labels: Items[str] = ()
    deps: Items[Dep] = ()
    commits: Items[str] = ()
    comments: Items[Comment] = ()
    created_at: _Stamp | None = None
    updated_at: _Stamp | None = None
    closed_at: _Stamp | None = None
    close_reason: str | None = None
    notes: str | None = None
    parent_id: str | None = None
    session: str | None = None
    started_at: _Stamp | None = None
    learnings: Items[Learning] | None = None

    # The properties from here to `_text` declare the rest of a task's fields. Another tool may use
    # the same name for a value of another type, which must not cost the line. So pydantic keeps
    # these as unknown fields, just as they were written, and each property ignores such a value.

    @property
    def design(self) -> str | None:
        return self._text("design")

    @property
    def acceptance_criteria(self) -> str | None:
        return self._text("acceptanceCriteria")

    @property
    def estimated_minutes(self) -> str | None:
        """The estimate as text to show, unless it is missing or zero."""
        return self._text("estimatedMinutes") if self.extra("estimatedMinutes") else None

    @property
    def source(self) -> Json | None:
        """Where the task came from, such as its `externalRef`."""
        return self._of_type("source", dict)

    @property
    def pending_commit(self) -> Json | None:
        """The commit that another tool has yet to make for the task."""
        return self._of_type("pendingCommit", dict)

    @property
    def imported(self) -> Json:
        """The plan that the task came from, which `plans.provenance` reads."""
        return self._of_type("imported", dict) or {}

    @property
    def changed_at(self) -> Json | None:
        """When each field last changed, which `fieldtimes` reads."""
        return self._of_type(CHANGED_AT, dict)

    @property
    def renumbered_from(self) -> str | None:
        """The task's id before it collided with another."""
        return self._text("renumberedFrom")

    @property
    def rank(self) -> float | None:
        """The task's place within its priority, if it was moved. It stands in for `createdAt`."""
        value = self.extra("rank")
        if type(value) in (int, float) and abs(value) < _LARGEST_RANK:
            return float(value)
        return None

    @property
    def has_foreign_rank(self) -> bool:
        """Whether `rank` holds another tool's value, which oa must not overwrite."""
        return self.rank is None and self.extra("rank") is not None

    @property
    def stored_blocked_reason(self) -> str | None:
        """The text in `blockedReason`, whatever the task's status."""
        return self._of_type("blockedReason", str)

    @property
    def stored_resolution(self) -> str | None:
        """The text in `resolution`, whatever the task's status."""
        return self._of_type("resolution", str)

    @property
    def put_off_until(self) -> datetime | None:
        """The time before which the task is not ready. A board shows none once that has come."""
        value = self.extra(DEFER_UNTIL)
        if not isinstance(value, str) or self.closed:
            return None
        try:
            return clock.parse(value)
        except ValueError:
            return None

    @property
    def held_by_person(self) -> bool:
        return bool(self.extra("heldByPerson"))

    @property
    def machine(self) -> str | None:
        """The clone that last claimed the task, on a synced board."""
        return self._of_type("machine", str)

    @property
    def bookmark(self) -> str | None:
        """The task's branch."""
        return self._text("bookmark")

    @property
    def start_commit(self) -> str | None:
        """The commit at which the task's branch began."""
        return self._text("startCommit")

    @property
    def steps(self) -> list[Json]:
        """What the task's holders had done and had left, each with `content` and `status`."""
        stored = self._of_type("steps", list) or []
        return stored if all(map(_is_step, stored)) else []

    @property
    def has_foreign_steps(self) -> bool:
        """Whether `steps` holds another tool's value, which oa must not overwrite."""
        return not self.steps and bool(self.extra("steps"))

    @property
    def stored_tokens(self) -> object:
        """What earlier holders spent on the task, unchecked. `tokens.kept_on` reads it."""
        return self.extra("tokens")

    @property
    def is_dispatched(self) -> bool:
        """Whether oa gave the task to an agent, so that it is not done until it is merged."""
        return isinstance(self.extra("dispatch"), dict) and self.status not in ("open", "closed")

    @property
    def went_to_its_assignee(self) -> bool:
        """Whether it was assigned to its agent before oa gave it to that one."""
        return (self._of_type("dispatch", dict) or {}).get("assigned") is True

    @property
    def handed_back_by(self) -> str | None:
        """The agent that left the task unfinished, until a person lets it be launched again."""
        if self.status != "open":
            return None
        if dispatch := self._of_type("dispatch", dict):  # It was made open by editing the file.
            return str(dispatch.get("agent") or "An agent")
        return self._of_type("handedBack", str)

    @property
    def in_review(self) -> bool:
        """Whether the task's holder has finished, and the work waits for a person."""
        return self.status == "commit_pending" and isinstance(self.extra("review"), dict)

    @property
    def review(self) -> Json:
        """The `round`, `submittedAt` and `result` of the last time that the task was handed in."""
        return self._of_type("review", dict) or {}

    @property
    def pull_request(self) -> Json:
        """The `url`, `number`, `state` and `checks` of the task's pull request, if it has one."""
        return self._of_type("pullRequest", dict) or {}

    def _of_type(self, key: str, kind: builtins.type[T]) -> T | None:
        value = self.extra(key)
        return value if isinstance(value, kind) else None

    def _text(self, key: str) -> str | None:
        value = self.extra(key)
        return None if value is None else str(value)

    # What follows from the fields

    @property
    def blocked_reason(self) -> str | None:
        """Why the task is marked blocked, while it is."""
        reason = self.stored_blocked_reason if self.status == "blocked" else None
        return reason if reason and reason.strip() else None

    @property
    def said_when_blocked(self) -> str | None:
        """The reason for being blocked, or failing that the task's last comment or its notes."""
        comment = self.comments[-1].text if self.comments else None
        return self.blocked_reason or comment or self.notes or None

    @property
    def resolution(self) -> str | None:
        """How the task ended, while it is closed. Other tools have words of their own for that."""
        word = self.stored_resolution if self.closed else None
        return word if word and word.strip() else None

    @property
    def wont_do(self) -> bool:
        return self.resolution == WONT_DO

    @property
    def handed_in(self) -> str:
        """The results that the task's holder gave for review, in every round so far."""
        results = (self.review.get(key) for key in ("earlierResults", "result"))
        return "\n\n".join(dict.fromkeys(str(result) for result in results if result))

    @property
    def is_pushed(self) -> bool:
        """Whether the work that was handed in is accepted, and waits in a pull request."""
        return self.in_review and "pushedAt" in self.review

    @property
    def pull_request_name(self) -> str:
        number = self.pull_request.get("number")
        return f"#{number}" if type(number) is int else "pull request"

    @property
    def pull_request_url(self) -> str | None:
        """The pull request's address, if that is a plain one of the web's."""
        url = self.pull_request.get("url")
        is_plain = isinstance(url, str) and re.fullmatch(r"https?://[\w.:/%?&=+@~#-]+", url)
        return url if is_plain else None

    @property
    def closed(self) -> bool:
        return self.status == "closed"

    @property
    def holder(self) -> str | None:
        """Who holds the task while it is in progress: the session, else the assignee."""
        return self.session or self.assignee or None

    @property
    def held_by(self) -> str:
        if self.session and self.assignee:
            return f"{self.assignee} (session {self.session})"
        return self.holder or "no one"

    @property
    def label(self) -> str:
        """How messages name the task."""
        return f'{self.id} "{shorten(self.title)}"'

    @property
    def finished_at(self) -> datetime | None:
        return self.closed_at or self.updated_at

    def is_newer_than(self, other: "Task") -> bool:
        return clock.seconds(self.updated_at) > clock.seconds(other.updated_at)

    def to_json(self) -> Json:
        data = super().to_json()
        data.setdefault("closedAt", None)
        for key, value in (self.model_extra or {}).items():
            data.setdefault(key, value)
        data.pop(CHANGED_AT, None)  # Only a merge reads it, from the file.
        return data


def _is_step(step: object) -> bool:
    return isinstance(step, dict) and all(type(step.get(k)) is str for k in ("content", "status"))


def read_priority(value: object) -> object:
    """Reads `"P1"`, `"1"` and `1.0` as the priority 1. Other values are left for pydantic."""
    if isinstance(value, bool):
        raise ValueError(f"priority: {str(value).lower()} is not a number from 0 to 4")
    if isinstance(value, str) and (match := re.fullmatch(r"\s*[Pp]?\s*(\d{1,9})\s*", value)):
        return int(match[1])
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def tidy(record: Json) -> Json:
    """Respells a record that a person or another tool wrote, in the form that `Task` takes."""
    data: Json = _tidy_entry(record)
    for key in ("status", "type", "priority"):
        if isinstance(data.get(key), str) and not data[key].strip():
            del data[key]
    for key in ("status", "type"):
        if isinstance(data.get(key), str):
            data[key] = slug(data[key])
    if "priority" in data:
        data["priority"] = read_priority(data["priority"])
    for key in ("labels", "commits"):
        if isinstance(data.get(key), str):
            data[key] = split_list(data[key])
    # An entry that is given as just its text becomes an object here, so it counts as one.
    lists = [data.get(key) for key in ("deps", "comments", "learnings")]
    check_object_count(sum(len(entries) for entries in lists if isinstance(entries, list)))
    if isinstance(data.get("deps"), list):
        data["deps"] = [_tidy_dep(dep) for dep in data["deps"]]
    for key, text in (("comments", "text"), ("learnings", "content")):
        if isinstance(data.get(key), list):
            data[key] = [_tidy_entry({text: e} if isinstance(e, str) else e) for e in data[key]]
    return data


def _tidy_entry(entry: Any) -> Any:
    entry = without_blanks(entry)
    if not isinstance(entry, dict):
        return entry
    for key in ("id", "parentId"):
        if type(entry.get(key)) is int:
            entry[key] = str(entry[key])
    for key in ("createdAt", "updatedAt", "closedAt", "startedAt"):
        if key in entry:
            try:
                entry[key] = read_time(entry[key])
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
    return entry


def _tidy_dep(dep: Any) -> Any:
    dep = _tidy_entry({"id": dep} if isinstance(dep, str) else dep)
    if isinstance(dep, dict) and isinstance(dep.get("type"), str):
        dep["type"] = slug(dep["type"]).replace("_", "-") or "blocks"
    return dep
