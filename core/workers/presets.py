"""Wraps the headless mode of a coding agent as a worker, for `oa adapter NAME`."""

import json
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent
from oa_tui.core.base.errors import OaError, invalid, io_errors
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import how_it_ended
from oa_tui.core.git.environment import for_children
from oa_tui.core.work.manifests.model import part_of
from oa_tui.core.workers import package
from oa_tui.core.workers.proposals.model import (
    Contract,
    Learnings,
    Review,
    TaskSummary,
    Validation,
    WorkPlan,
)

CAPABILITIES = ("plan", "execute")

_LONGEST_ANSWER = 200_000
_ASKS = {
    "plan": (
        "Plan the task below. Change no files. End your answer with one JSON object: "
        '{"steps": ["…"], "risks": ["…"]}. If the task is too large for one change, give '
        '"subtasks": ["…"] instead of steps.'
    ),
    "execute": (
        "Carry out the approved plan for the task below, in the current folder. Do not commit, "
        "and leave .openagents/ alone. Resolve the markers in any files listed as conflicts. "
        "End with a short summary of what you changed."
    ),
    "review": (
        "Review the change below against its task. Change no files. End your answer with one JSON "
        'object: {"result": "approve" or "request_changes", "acceptance_criteria": '
        '[{"criterion": "…", "met": true}], "issues": ["…"], "suggestions": ["…"]}.'
    ),
    "validate": (
        "Check the task below. If there is an execution, check that it meets the acceptance "
        "criteria; if not, that the plan can be carried out. Change no files. End your answer with "
        'one JSON object: {"result": "pass" or "fail", "recommendation": "…"}.'
    ),
    "merge": (
        "The change below has been merged with the latest code, in the current folder. Resolve any "
        "files listed as conflicts, keeping what both sides meant, and change nothing else. Do not "
        "commit. End with a short summary of what you did."
    ),
    "summarize": (
        "Sum up the work on the task below. Change no files. End your answer with one JSON object: "
        '{"one_line": "…"}.'
    ),
    "document_learnings": (
        "Say what the work below teaches that would help with later tasks, if anything. Change no "
        'files. End your answer with one JSON object: {"learnings": ["…"]}.'
    ),
}


def can_wrap(agent: Agent) -> bool:
    """Whether an agent has a headless mode."""
    return agent.headless_command(may_edit=False, is_sandboxed=False) is not None


class Preset:
    """A worker that puts each request to an agent, and takes the result from its answer."""

    def __init__(self, agent: str, extra: Sequence[str]) -> None:
        self._agent, self._extra = agent, extra

    def plan(self, request: Mapping[str, Any]) -> Json:
        return _result_in(self._ask(request), WorkPlan, "steps", "subtasks")

    def execute(self, request: Mapping[str, Any]) -> Json:
        return {"summary": self._ask(request)[-4000:]}

    def review(self, request: Mapping[str, Any]) -> Json:
        return _result_in(self._ask(request), Review, "result")

    def validate(self, request: Mapping[str, Any]) -> Json:
        return _result_in(self._ask(request), Validation, "result")

    def summarize(self, request: Mapping[str, Any]) -> Json:
        return _result_in(self._ask(request), TaskSummary, "one_line")

    def document_learnings(self, request: Mapping[str, Any]) -> Json:
        return _result_in(self._ask(request), Learnings, "learnings")

    def merge(self, request: Mapping[str, Any]) -> Json:
        return self.execute(request)

    def _command(self, request: Mapping[str, Any]) -> list[str]:
        """Returns the agent's command, which reads a prompt from stdin and prints its answer."""
        command = catalog.load(self._agent).headless_command(
            may_edit=_may_edit(request),
            is_sandboxed=request.get("sandboxed") is True,
        )
        if command is None:
            raise invalid(f"{self._agent} has no headless mode.", "Choose another preset.")
        if model := request.get("model"):
            command = [*command, *catalog.load(self._agent).model_options(model)]
        return [*command, *self._extra]

    def _ask(self, request: Mapping[str, Any]) -> str:
        capability, task = part_of(request["capability"]), request["package"]
        parts = [_ASKS[capability], package.card_text(task), package.context_text(task)]
        for key in ("plan", "feedback", "last_error", "conflicts", "execution"):
            if request.get(key):
                parts.append(f"# {key}\n\n{json.dumps(request[key], indent=1, ensure_ascii=False)}")
        command = self._command(request)
        variables = catalog.load(self._agent).headless_variables(may_edit=_may_edit(request))
        with io_errors("run", Path(self._agent)):
            done = subprocess.run(
                command,
                input="\n\n".join(parts),
                env=for_children() | variables,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
        if done.returncode:
            reason = f"{self._agent} {how_it_ended(done.returncode)}: {done.stdout[-500:]}"
            raise OaError("io_error", reason, "See the worker's log in .openagents/local/work/.")
        return done.stdout.strip()


def _may_edit(request: Mapping[str, Any]) -> bool:
    return request["capability"] in ("execute", "merge")


def last_object(text: str, *keys: str) -> Json | None:
    """Returns the last JSON object near the end of an answer that has one of these keys."""
    text = text[-_LONGEST_ANSWER:]
    for start in reversed([match.start() for match in re.finditer(r'\{\s*"', text)]):
        with suppress(ValueError, RecursionError):
            found: Json = json.JSONDecoder().raw_decode(text, start)[0]
            if found.keys() & keys:
                return found
    return None


def _result_in(text: str, shape: type[Contract], *keys: str) -> Json:
    """Returns the result in an answer. Models add members of their own, which are dropped."""
    if found := last_object(text, *keys):
        return {key: found[key] for key in found if key in shape.model_fields}
    raise invalid(
        f"The agent's answer has no JSON with {keys[0]}: {text[-300:]}", "Run `oa work` again."
    )
