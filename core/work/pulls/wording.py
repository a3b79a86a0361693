"""Writes what oa says on a forge. Text from a task mentions no one there, and closes no issue."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from oa_tui.core.base.text import one_line, printable, quoted, shorten, without_markdown
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.branches import commit_message
from oa_tui.core.work.notes import TestRun

REPLY_MARK = "<!-- oa -->"
"""Ends oa's replies, which ask nothing of an agent."""
_JOINER = "\u2060"
"""Cannot be seen, and keeps a forge from recognising the word that it is in."""
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=\w)")
_CLOSING = re.compile(
    r"(?<![a-z])(clo|fi|resol|imple)"
    r"(?=(s|x|v|ment)[a-z]*[\W_]*(issues?[\W_]*)?(\S*[#!]\d|gh-\d|https?:))",
    re.IGNORECASE,
)
_LONGEST_TITLE = 250
_LONGEST_TEXT = 10_000
"""The characters in one section. GitHub refuses a body of more than 65,536."""


class Told(NamedTuple):
    """Holds one step as a pull request tells it. No command is in it, as one may hold a secret."""

    content: str
    status: str
    facts: str = ""


class Opening(NamedTuple):
    """Holds what a pull request is told of the work."""

    task: Task
    result: str
    """Of this round."""
    as_draft: bool = False
    proposal: str | None = None
    steps: Sequence[Told] = ()
    """The story of its steps, where that is known. Else the task's own are listed."""
    flags: Sequence[str] = ()

    @property
    def message(self) -> str:
        """The commit's message, unless the person words one."""
        return inert(commit_message(self.task, self.result))


def inert(text: str) -> str:
    """Returns text that reads the same, but in which a forge finds no mention and no order."""
    return _CLOSING.sub(rf"\1{_JOINER}", _MENTION.sub(f"@{_JOINER}", text))


def title(task: Task) -> str:
    return shorten(inert(one_line(task.title)), _LONGEST_TITLE)


def body(opening: Opening, tests: Sequence[TestRun]) -> str:
    task = opening.task
    result = task.handed_in or opening.result
    texts = {"Task": task.description, "Done when": task.acceptance_criteria, "Result": result}
    parts = {name: _quotation(text) for name, text in texts.items() if text and text.strip()}
    steps = opening.steps or [Told(step["content"], step["status"]) for step in task.steps]
    parts["Steps"] = _listed([_step(s) for s in steps if s.facts or s.status != "cancelled"])
    parts["Flags"] = _listed([_line(flag) for flag in opening.flags])
    parts["Tests"] = _listed([f"Passed: {_line(run.command)}" for run in tests]) or "oa ran none."
    sections = [f"### {name}\n\n{text}" for name, text in parts.items() if text]
    return "\n\n".join([*sections, f"Task: {_line(task.id)}"])


def _step(step: Told) -> str:
    is_given_up = step.status not in ("completed", "in_progress", "pending")
    remarks = ", ".join(filter(None, [step.status if is_given_up else "", step.facts]))
    facts = f" ({_line(remarks)})" if remarks else ""
    return f"[{'x' if step.status == 'completed' else ' '}] {_line(step.content)}{facts}"


def _listed(lines: list[str]) -> str:
    return shorten("\n".join(f"- {line}" for line in lines), _LONGEST_TEXT)


def reply(commit: str | None, result: str) -> str:
    """Returns the answer to a thread. `commit` is None after a round that changed nothing."""
    news = f"Addressed in {commit}." if commit else "This was looked at, and no file was changed."
    if result.strip():
        news += f" The result of that round:\n\n{_quotation(result)}"
    return f"{news}\n\n{REPLY_MARK}"


def _line(text: str) -> str:
    return without_markdown(inert(shorten(one_line(text), _LONGEST_TITLE)))


def _quotation(text: str) -> str:
    plain = without_markdown(inert(printable(text.strip()[:_LONGEST_TEXT])))
    return shorten(quoted(plain), _LONGEST_TEXT)
