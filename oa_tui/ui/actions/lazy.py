"""Imports each module of actions when it is first used, so that the first paint waits for none.

`lazy.tasks.start` is `oa_tui.ui.actions.tasks.start`, and mypy checks it as such.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = [
    "accepting",
    "agents",
    "answering",
    "clipboard",
    "consent",
    "description",
    "dispatching",
    "editing",
    "fields",
    "filters",
    "importing",
    "inbox",
    "keeping",
    "linking",
    "marking",
    "moving",
    "needs",
    "pages",
    "palette",
    "panes",
    "projects",
    "ranking",
    "removing",
    "reporting",
    "reviewing",
    "shelving",
    "sorting",
    "subtasks",
    "suspending",
    "tasks",
    "todos",
    "undoing",
    "workers",
]

if TYPE_CHECKING:
    from oa_tui.ui.actions import (
        accepting,
        agents,
        answering,
        clipboard,
        consent,
        description,
        dispatching,
        editing,
        fields,
        filters,
        importing,
        inbox,
        keeping,
        linking,
        marking,
        moving,
        needs,
        pages,
        palette,
        panes,
        projects,
        ranking,
        removing,
        reporting,
        reviewing,
        shelving,
        sorting,
        subtasks,
        suspending,
        tasks,
        todos,
        undoing,
        workers,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"oa_tui.ui.actions.{name}")
