"""One run of the command line: who is acting, on which project, and how to answer."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from oa_tui.cli import output
from oa_tui.core.base.actor import Actor, acting_name, login_name
from oa_tui.core.project import registry
from oa_tui.core.project.paths import Project, locate

if TYPE_CHECKING:
    from oa_tui.core.store.reader import Reader
    from oa_tui.core.store.store import Store
    from oa_tui.core.tasks.board import Board
    from oa_tui.core.tasks.task import Task


class FrontEnds(Protocol):
    """The other front ends, which some commands hand over to."""

    def dashboard(
        self, project: Project, person: Actor, *, read_only: bool, for_all: bool = False
    ) -> int: ...
    def demo(self, person: Actor) -> int: ...
    def mcp(self, folder: Path, actor: Actor) -> int: ...
    def hook(self, arguments: list[str]) -> int: ...


class Call:
    def __init__(self, front_ends: FrontEnds, *, json: bool) -> None:
        self.front_ends = front_ends
        self.json = json
        self.given: dict[str, str] = {}
        self._warned: set[str] = set()

    def _setting(self, option: str, variable: str) -> str | None:
        return self.given.get(option, os.environ.get(variable, "")).strip() or None

    @property
    def start(self) -> Path:
        """The folder that the command acts as if it were run in."""
        return Path(os.path.expanduser(self._setting("dir", "OA_DIR") or "."))

    @cached_property
    def project(self) -> Project:
        """Where the project is, or would be."""
        return locate(self.start)

    @property
    def _declared(self) -> Actor:
        name = acting_name(self._setting("as", "OA_ACTOR"))
        return Actor(name, self._setting("session", "OA_SESSION"))

    @property
    def actor(self) -> Actor:
        """Who is acting. An agent's shell may say which session it is, if the agent does not."""
        from oa_tui.core.agents import shells

        return shells.actor(self._declared, lambda: self.project)

    @property
    def person(self) -> Actor:
        return self._declared._replace(name=self._declared.name or login_name(), person=True)

    @cached_property
    def session_reader(self) -> "Reader":
        """The reader for a command about sessions, which a repository with no board may have."""
        from oa_tui.core.store.reader import Reader

        if not self.project.is_outside:
            registry.remember(self.project.require())
        return Reader(self.project)

    @property
    def reader(self) -> "Reader":
        """Reads the project. A command that changes nothing need not load the store."""
        self.project.require()
        return self.session_reader

    def board(self) -> "Board":
        return self.reader.readable_board(self._warn_once)

    def task(self, text: str) -> "tuple[Board, Task]":
        """Returns the board, and the task on it that an id or a part of one names."""
        from oa_tui.core.tasks.queries.resolve import resolve

        board = self.board()
        return board, board.task(resolve(board, text, self.reader.live().was_used, to_change=False))

    @cached_property
    def store(self) -> "Store":
        self.project.require()
        return self.session_store

    @cached_property
    def session_store(self) -> "Store":
        """The store for a command about sessions."""
        from oa_tui.core.store.store import Store

        return Store(self.project, self.actor, reader=self.session_reader, warn=self._warn_once)

    def _warn_once(self, message: str) -> None:
        """Prints a warning the first time only, as a command may read the board several times."""
        if message not in self._warned:
            self._warned.add(message)
            output.warn(message)

    def reply(self, data: Any, plain: str | Callable[[], object]) -> None:
        """Prints the result: `data` as JSON, or else a line of text or what `plain` prints."""
        if self.json:
            output.json(data)
        elif isinstance(plain, str):
            output.text(plain)
        else:
            plain()
