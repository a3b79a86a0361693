"""Limits how much one record may hold: a task's line, a small file, or one piece of input."""

MAX_INPUT = 8 * 1024 * 1024
"""Bytes of JSON in one request. No more would fit in a task's line or a TODO file."""
MAX_OBJECTS = 320_000
"""Each takes 500 bytes or so once read. The smallest that we write fill a line at 311,000."""


def check_object_count(count: int) -> None:
    """Raises ValueError for a record with too many objects and lists."""
    if count > MAX_OBJECTS:
        raise ValueError(f"{count:,} entries is over the limit of {MAX_OBJECTS:,}")
