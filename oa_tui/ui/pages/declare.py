"""Gives a page's `keys.py` the means to declare its actions."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from oa_tui.ui.pages import when
from oa_tui.ui.pages.when import Condition
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.keymap import Action
from oa_tui.ui.shell.navigator import Navigator


def _imported(path: str) -> Any:
    module, name = path.rsplit(".", 1)
    return getattr(import_module(f"oa_tui.ui.{module}"), name)


class Lazy:
    """Names a function under `oa_tui.ui`, which is imported only when it is first called.

    It gets its caller's arguments, such as an action's context, and then those that are given here.
    """

    def __init__(self, path: str, *args: object, **options: object) -> None:
        self.path, self.args, self.options = path, args, options

    def load(self) -> Any:
        return _imported(self.path)

    def __call__(self, *first: object) -> Any:
        return self.load()(*first, *self.args, **self.options)


class Toggle(Lazy):
    """Names a `View` under `oa_tui.ui`, for an action that only opens and closes it."""

    def load(self) -> Callable[[ActionContext], None]:
        view = _imported(self.path)
        return lambda context: context.toggle(view)


@dataclass(frozen=True)
class Group:
    """Makes the actions under one heading of the help, and supplies their defaults."""

    title: str
    applies: Condition
    writes: bool
    needs: str = ""

    def __call__(
        self,
        rank: int,
        id: str,
        keys: str,
        label: str,
        run: Callable[[ActionContext], object],
        hint: str | Callable[[Navigator], str] = "",
        applies: Condition | None = None,
        hinted: Condition | None = None,
        writes: bool | None = None,
        needs: str = "",
    ) -> Action[ActionContext]:
        """Returns an action. `keys` is separated by spaces, and `Action` explains the rest."""
        if applies is None:
            applies = self.applies
        if writes is None:
            writes = self.writes
        bound, needs = tuple(keys.split()), needs or self.needs
        return Action(rank, id, bound, label, run, applies, self.title, hint, hinted, writes, needs)


TASKS = Group("Tasks", lambda nav: nav.targets, writes=True, needs="a task to be selected")
SEVERAL = Group("Several at once", when.in_a_list, writes=False, needs="a task in a list")
AGENTS = Group("Agents", lambda nav: nav.agent, writes=True, needs="a running agent, or its task")
NEEDS = Group(
    "Needs you, and the inbox", lambda nav: nav.proposal, writes=True, needs="an open proposal"
)
VIEWS = Group("Views", lambda _: True, writes=False)
MOVING = Group("Moving", lambda _: True, writes=False)
