"""Checks what an agent said against what it did. A flag is a fact, and never blocks."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from oa_tui.core.base.model import Json
from oa_tui.core.base.text import flat, shorten, some
from oa_tui.core.git.repo import Repo
from oa_tui.core.review.steps import trees, weakenedtests
from oa_tui.core.review.steps.plan import DROPPED
from oa_tui.core.review.steps.story import LastTest, Story
from oa_tui.core.work.patch import FileDiff

_PROSE = (".md", ".markdown", ".rst", ".adoc")
"""A change to these after the tests have run is no reason to run them again."""


class Flag(NamedTuple):
    kind: Literal["nothing_done", "dropped", "outside_steps", "tests_weakened", "untested"]
    fact: str
    step: str | None = None
    command: str = ""
    """The command that it is about, which stays on this machine."""

    @property
    def text(self) -> str:
        return f"{self.fact}: {shorten(flat(self.command), 120)}" if self.command else self.fact

    def to_json(self) -> Json:
        return {"kind": self.kind, "text": self.text, "step": self.step}


def find(
    repo: Repo,
    story: Story | None,
    files: Sequence[FileDiff],
    tree: str,
    this_round: Sequence[FileDiff] = (),
) -> list[Flag]:
    """Returns the flags of the work whose diff and tree these are.

    `this_round` is the diff since it was last sent back, which may delete a test that it had added.
    """
    weakened = list(_of_weakened_tests(story, files, this_round))
    if story is None:
        return weakened
    of_the_list = [*_of_steps(story), *_of_changes_outside(story)] if story.steps else []
    return [*of_the_list, *weakened, *_of_the_last_test(repo, story.last_test, files, tree)]


def _of_steps(story: Story) -> Iterator[Flag]:
    for step in story.steps:
        name = f'"{shorten(flat(step.content), 80)}"'
        parts = story.parts_of(step)
        if step.status == "completed" and step.was_ever_open and all(p.is_empty for p in parts):
            fact = f"{name} was ticked with no change and no tool call"
            yield Flag("nothing_done", fact, step.content)
        elif step.status in (DROPPED, "cancelled") and step.was_ever_open:
            how = "taken off the list" if step.status == DROPPED else "cancelled by the agent"
            yield Flag("dropped", f"{name} was {how} before it was done", step.content)


def _of_changes_outside(story: Story) -> Iterator[Flag]:
    paths = [file.path for part in story.parts if not part.steps for file in part.files]
    if paths:
        names = some(list(dict.fromkeys(paths)))
        yield Flag("outside_steps", f"{names} changed while no step was in progress")


def _of_weakened_tests(story: Story | None, *diffs: Sequence[FileDiff]) -> Iterator[Flag]:
    by_file: dict[str, list[str]] = {}
    for weakened in dict.fromkeys(each for diff in diffs for each in weakenedtests.find(diff)):
        by_file.setdefault(weakened.path, []).append(weakened.what)
    for path, facts in by_file.items():
        parts = [p for p in (story.parts if story else ()) if any(f.path == path for f in p.files)]
        is_one_steps = len(parts) == 1 and len(parts[0].steps) == 1
        step = parts[0].steps[0].content if is_one_steps else None
        yield Flag("tests_weakened", f"In {path}, {some(facts)}", step)


def _of_the_last_test(
    repo: Repo, last: LastTest | None, files: Sequence[FileDiff], tree: str
) -> Iterator[Flag]:
    if last is None:
        return
    if last.call.failed:
        yield Flag("untested", "The agent's last test run failed", None, last.call.detail)
    elif last.tree != tree:
        in_the_diff = {path for file in files for path in (file.path, file.old_path)}
        changed = trees.differences(repo, last.tree, tree)
        # A scratch file that has come and gone is no part of the work.
        kept = [path for path, (_, new) in changed.items() if new or path in in_the_diff]
        if code := [path for path in kept if not path.endswith(_PROSE)]:
            fact = f"{some(code)} changed after the agent's last test run"
            yield Flag("untested", fact, None, last.call.detail)
