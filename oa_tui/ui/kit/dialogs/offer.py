"""Defines an answer that a dialog offers. Importing it loads no dialog."""

from collections.abc import Callable
from typing import NamedTuple


class Offer(NamedTuple):
    key: str
    label: str
    run: Callable[[], None]
