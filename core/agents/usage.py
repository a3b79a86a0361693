"""What a session has used of its model."""

from typing import NamedTuple


class Usage(NamedTuple):
    """A session's tokens, each counted once."""

    input: int
    output: int
    context: int | None = None
    """How many the last request held."""
    context_limit: int | None = None
    model: str | None = None
