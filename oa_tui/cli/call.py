"""One run of the command line: who is acting, on which project, and how to answer."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from oa_tui.cli import output
from oa_tui.core import registry
from oa_tui.core.actor import Actor, acting_name, login_name
from oa_tui.core.project import Project, locate

if TYPE_CHECKING:
    from oa_tui.core.store import Store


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
        """Who is acting. Codex's shell says which session it is, even if Codex does not."""
        name, session, _ = self._declared
        thread = os.environ.get("CODEX_THREAD_ID")
        if thread and session is None and (name or "codex").lower().startswith("codex"):
            return Actor(name or "codex", thread)
        return Actor(name, session)

    @property
    def person(self) -> Actor:
        return self._declared._replace(name=self._declared.name or login_name(), person=True)

    @cached_property
    def store(self) -> "Store":
        from oa_tui.core.store import Store

        registry.remember(self.project.require())
        return Store(self.project, self.actor, warn=self._warn_once)

    @cached_property
    def session_store(self) -> "Store":
        """The store for a command about sessions, which a repository with no board may have."""
        from oa_tui.core.store import Store

        if self.project.is_outside:
            return Store(self.project, self.actor, warn=self._warn_once)
        return self.store

    def _warn_once(self, message: str) -> None:
        """A command may read the board several times."""
        if message not in self._warned:
            self._warned.add(message)
            output.warn(message)

    def reply(self, data: Any, plain: str | Callable[[], object]) -> None:
        """Print the result: `data` as JSON, else a line of text or what `plain` prints."""
        if self.json:
            output.json(data)
        elif isinstance(plain, str):
            output.text(plain)
        else:
            plain()
