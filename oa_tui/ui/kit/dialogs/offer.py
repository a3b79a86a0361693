"""Defines an answer that a dialog offers. Importing it loads no dialog."""

from collections.abc import Callable
from typing import NamedTuple


class Offer(NamedTuple):
    """Holds one thing that a dialog offers to do, and the key that does it."""

    key: str
    label: str
    run: Callable[[], None]
