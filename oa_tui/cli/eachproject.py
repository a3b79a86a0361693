"""Gives a command its `--all`, which asks every known project instead of this one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import click

from oa_tui.cli import output
from oa_tui.core.base.model import Json

if TYPE_CHECKING:
    from oa_tui.core.overview.allprojects import Answer
    from oa_tui.core.overview.snapshot import Snapshot

T = TypeVar("T")

all_option = click.option("--all", "in_all_projects", is_flag=True, help="For every known project.")


def ask_each_project(
    question: "Callable[[Snapshot], T]", *, discover: bool = False
) -> "list[tuple[Json, T]]":
    """Returns each project's name and path as JSON, with its answer. Notices go to stderr."""
    from oa_tui.core.overview import allprojects

    answers = allprojects.ask(question, discover=discover)
    for answer in answers:
        if answer.notice:
            output.warn(f"{answer.root} {answer.notice}")
    return [(place_of(answer), answer.value) for answer in answers if answer.value is not None]


def place_of(answer: "Answer[T]") -> Json:
    return {"project": answer.name, "projectPath": str(answer.root)}
