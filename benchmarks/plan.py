"""What a run measures, and how often."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.peer import Peer


@dataclass(frozen=True)
class Plan:
    oa: Path
    python: Path
    """The interpreter that runs `oa`, so that the floors use the same libraries."""
    sizes: list[int]
    peers: list[type[Peer]]
    peer_sizes: list[int]
    repeats: int
    patience: float
    keys: int
    changes: int
    idle: float
    format: str
    """A part of the name of each format to import."""
