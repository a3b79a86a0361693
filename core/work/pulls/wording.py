"""Writes what oa says on a forge. Text from a task mentions no one there, and closes no issue."""

import re
from collections.abc import Sequence

from oa_tui.core.base.text import one_line, printable, quoted, shorten, without_markdown
from oa_tui.core.tasks.task import Task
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
_LONGEST_TITLE, _LONGEST_TEXT, _MOST_STEPS = 250, 10_000, 100


def inert(text: str) -> str:
    """Returns text that reads the same, but in which a forge finds no mention and no order."""
    return _CLOSING.sub(rf"\1{_JOINER}", _MENTION.sub(f"@{_JOINER}", text))


def title(task: Task) -> str:
    return shorten(inert(one_line(task.title)), _LONGEST_TITLE)


def body(task: Task, result: str, tests: Sequence[TestRun]) -> str:
    texts = {"Task": task.description, "Done when": task.acceptance_criteria, "Result": result}
    parts = {name: _quotation(text) for name, text in texts.items() if text and text.strip()}
    parts["Steps"] = "\n".join(
        f"- [{'x' if step['status'] == 'completed' else ' '}] {_line(step['content'])}"
        for step in task.steps[:_MOST_STEPS]
        if step["status"] != "cancelled"
    )
    passed = "\n".join(f"- Passed: {_line(run.command)}" for run in tests)
    parts["Tests"] = passed or "oa ran none."
    sections = [f"### {name}\n\n{text}" for name, text in parts.items() if text]
    return "\n\n".join([*sections, f"Task: {_line(task.id)}"])


def reply(commit: str | None, result: str) -> str:
    """Returns the answer to a thread. `commit` is None after a round that changed nothing."""
    news = f"Addressed in {commit}." if commit else "This was looked at, and no file was changed."
    if result.strip():
        news += f" The result of that round:\n\n{_quotation(result)}"
    return f"{news}\n\n{REPLY_MARK}"


def _line(text: str) -> str:
    return without_markdown(inert(shorten(one_line(text), _LONGEST_TITLE)))


def _quotation(text: str) -> str:
    return quoted(without_markdown(inert(printable(shorten(text.strip(), _LONGEST_TEXT)))))
