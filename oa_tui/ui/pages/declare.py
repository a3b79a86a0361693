"""Gives a page's `keys.py` the means to declare its actions."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from oa_tui.ui.pages import when
from oa_tui.ui.pages.when import Condition
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.keymap import Action


class Lazy:
    """Names a function under `oa_tui.ui`, which is imported only when it is first called.

    It is called with the context, and then with the arguments that are given here.
    """

    def __init__(self, path: str, *args: object, **options: object) -> None:
        self.path, self.args, self.options = path, args, options

    def load(self) -> Callable[..., object]:
        module, name = self.path.rsplit(".", 1)
        function: Callable[..., object] = getattr(import_module(f"oa_tui.ui.{module}"), name)
        return function

    def __call__(self, context: ActionContext) -> object:
        return self.load()(context, *self.args, **self.options)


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
        hint: str = "",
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
