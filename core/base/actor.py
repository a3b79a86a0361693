"""Says who is making a change: a person, an agent or a worker. Each declares its own name."""

import os
from typing import NamedTuple


class Actor(NamedTuple):
    name: str | None = None
    session: str | None = None
    person: bool = False
    """True at the dashboard: someone who can see the board, and may overrule an agent."""

    @property
    def holder(self) -> str | None:
        """The name that this actor's claims are counted under."""
        return self.session or self.name

    @property
    def signature(self) -> str:
        """The name that people are shown for this actor. One who gave none goes by the login."""
        return self.name or self.session or login_name()

    def is_behind(self, assignee: str | None, session: str | None) -> bool:
        """Tells whether a claim with this assignee and session could be this actor's own."""
        if session and self.session:
            return session == self.session
        return assignee is not None and assignee == self.name


def acting_name(declared: str | None) -> str | None:
    """Returns the name to act under. Within `oa work`, that is always the worker's."""
    return os.environ.get("OA_WORKER") or declared


def login_name() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "me"
