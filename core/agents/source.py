"""Says what oa needs of a reader of an agent's own storage."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from oa_tui.core.sessions.model import Session


class PartlyReadError(ValueError):
    """Says that part of an agent's storage cannot be read, and holds the sessions that could."""

    def __init__(self, cause: str, sessions: list[Session]) -> None:
        super().__init__(cause)
        self.sessions = sessions


class Source(Protocol):
    """Reads an agent's own storage, where its sessions can be found with no set-up."""

    def poll(self, roots: Sequence[Path]) -> list[Session]:
        """Returns the sessions that ran in these folders. Cheap while nothing changes.

        Raises OSError or ValueError, with the cause, when the store cannot be read.
        """
