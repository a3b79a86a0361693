"""Tells a task's work as its steps, each with its diff and its commands.

The parts run from one recorded tree to the next, and from the review's base to the reviewed tree.
So they always add up to the whole diff.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from oa_tui.core.base.model import Json
from oa_tui.core.base.text import count
from oa_tui.core.git.repo import Repo
from oa_tui.core.review.steps import trees
from oa_tui.core.review.steps.plan import DROPPED, REPLACED, Plan, Step
from oa_tui.core.review.steps.records import Call, Listed, Mark, Records, State
from oa_tui.core.review.steps.trees import Counted
from oa_tui.core.sessions.checklist import StepName, names_of


@dataclass(eq=False)
class Part:
    """Holds one stretch of the work. It has several steps where their bounds are in doubt."""

    steps: list[Step]
    """None at all if no step was in progress."""
    start: str
    end: str
    last_mark: int = 0
    calls: list[Call] = field(default_factory=list)
    files: Sequence[Counted] = ()

    @property
    def is_empty(self) -> bool:
        return self.start == self.end and not self.calls

    @property
    def commands(self) -> list[Call]:
        return [call for call in self.calls if call.is_command]

    @property
    def lines(self) -> tuple[int, int]:
        return sum(file.added for file in self.files), sum(file.removed for file in self.files)

    @property
    def size(self) -> str:
        return "+{:,} -{:,}".format(*self.lines) if self.files else ""

    @property
    def outcome(self) -> str:
        """Says in a few words what came of its commands, as far as the agent tells."""
        if not (commands := self.commands):
            return ""
        tests = [command for command in commands if command.is_test]
        if tests and tests[-1].failed is not None:
            return "tests fail" if tests[-1].failed else "tests pass"
        ran = "ran tests" if tests else count(len(commands), "command")
        failed = sum(command.failed is True for command in commands)
        return f"{ran}, {failed:,} failed" if failed else ran

    @property
    def ends_in_failure(self) -> bool:
        tests = [command for command in self.commands if command.is_test]
        return any(command.failed for command in (tests or self.commands)[-1:])


class LastTest(NamedTuple):
    call: Call
    tree: str
    """The files that it ran on."""


class Story(NamedTuple):
    parts: list[Part]
    steps: list[Step]
    last_test: LastTest | None

    def parts_of(self, step: Step) -> list[Part]:
        return [part for part in self.parts if step in part.steps]

    def by_name(self) -> dict[StepName, Step]:
        """Returns the steps that are still on the list."""
        listed = [step for step in self.steps if step.status not in (DROPPED, REPLACED)]
        return dict(zip(names_of(step.content for step in listed), listed, strict=True))

    def to_json(self) -> list[Json]:
        """Lists the steps in order. Of those shown together, the first has the files."""
        found: list[Json] = []
        for part in self.parts:
            names = [step.content for step in part.steps]
            for number, step in enumerate(part.steps or [None]):
                files, commands = ((), []) if number else (part.files, part.commands)
                entry = {
                    "content": step and step.content,
                    "status": step and step.status,
                    "files": [file._asdict() for file in files],
                    "commands": [{"command": c.detail, "failed": c.failed} for c in commands],
                    "together": names if len(names) > 1 else [],
                    "from": part.end if number else part.start,
                    "to": part.end,
                }
                found.append(entry)
        return found


class Ending(NamedTuple):
    """Holds how the work stands at the end of its story."""

    base: str
    tree: str
    steps: Sequence[Listed]


def tell(repo: Repo, found: Records, ending: Ending, is_request: Callable[[str], bool]) -> Story:
    """Returns the story. Raises ValueError or OaError if git no longer has a recorded tree."""
    plan, parts, last_test = Plan(is_request), list[Part](), None
    start, is_in_doubt = repo.run("rev-parse", f"{ending.base}^{{tree}}"), False
    on_the_base: dict[State, str] = {}
    state = State(base=ending.base, tree=ending.tree)
    last = Mark("", 0, found.marks[-1].session, tuple(ending.steps), found.last_calls, state)
    for number, mark in enumerate([*found.marks, last]):
        end = start
        if mark.state and not mark.state.is_in_doubt:
            if mark.state not in on_the_base:
                on_the_base[mark.state] = _on_base(repo, mark.state, ending.base)
            end = on_the_base[mark.state]
        asked_for = plan.asked_for
        part = Part(plan.advance(mark.steps, mark.session), start, end, number, list(mark.calls))
        # An agent may answer a review without touching its list.
        if not part.steps and (start != end or (part.calls and len(asked_for) == 1)):
            part.steps = asked_for
        if parts and (is_in_doubt or _belongs_with(parts[-1], part)):
            _join(parts[-1], part)
        elif part.steps or start != end:
            parts.append(part)
        if tests := [call for call in mark.calls if call.is_test]:
            is_certain = mark.state and not mark.state.is_in_doubt
            last_test = LastTest(tests[-1], end if is_certain else ending.tree)
        start, is_in_doubt = end, bool(parts) and (mark.state is None or mark.state.is_in_doubt)
    told = {step for part in parts for step in part.steps}
    parts += [Part([step], start, start) for step in plan.steps if step not in told]
    if parts:
        counts = trees.counted_between(repo, [parts[0].start, *(part.end for part in parts)])
        for part, files in zip(parts, counts, strict=True):
            part.files = files
    return Story(parts, plan.steps, last_test)


def _on_base(repo: Repo, state: State, base: str) -> str:
    """Returns a recorded tree as it would be had the agent merged its target at the start."""
    return state.tree if state.base == base else trees.moved(repo, state.tree, state.base, base)


def _belongs_with(earlier: Part, part: Part) -> bool:
    if earlier.steps == part.steps:
        return True
    if not part.steps or not earlier.steps:
        return False
    if not part.is_empty:
        return False
    if set(part.steps) <= set(earlier.steps):
        return True
    # Some agents tick one step a call, so several may be ticked in turn for work that is done.
    if any(step.is_request and step.first_mark >= earlier.last_mark for step in part.steps):
        return False  # That work was done before this was asked for.
    is_only_ticked = not any(step.was_started for step in part.steps)
    is_asked_for = all(step.is_request for step in part.steps)
    was_only_ticked = not any(step.was_started for step in earlier.steps)
    return is_only_ticked and not earlier.is_empty and (was_only_ticked or is_asked_for)


def _join(earlier: Part, part: Part) -> None:
    earlier.steps = list(dict.fromkeys([*earlier.steps, *part.steps]))
    earlier.end, earlier.last_mark = part.end, part.last_mark
    earlier.calls += part.calls
