"""Taking samples, in turns, so that the things compared meet the same noise."""

import statistics
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from benchmarks.failure import MeasurementError

K = TypeVar("K", bound=Hashable)

Trial = Callable[[], float]

_SLOW = 5.0
"""A first run that takes this long counts, instead of being a warm-up."""


@dataclass
class Figure:
    samples: list[float] = field(default_factory=list)
    failure: str = ""

    @property
    def median(self) -> float | None:
        return None if self.failure or not self.samples else statistics.median(self.samples)


def measure(take: Callable[[], float | list[float]]) -> Figure:
    try:
        result = take()
    except MeasurementError as error:
        return Figure(failure=error.reason)
    return Figure(result if isinstance(result, list) else [result])


def race(trials: Mapping[K, Trial], repeats: int, patience: float) -> dict[K, Figure]:
    """A warm-up and `repeats` runs of each trial, or as many as start within `patience` seconds.

    One failure voids that trial's figure.
    """
    figures = {key: Figure() for key in trials}
    spent = dict.fromkeys(trials, 0.0)
    for turn in range(repeats + 1):
        for key, trial in trials.items():
            figure = figures[key]
            if figure.failure or spent[key] > patience or len(figure.samples) == repeats:
                continue
            started = time.perf_counter()
            run = measure(trial)
            spent[key] += time.perf_counter() - started
            figure.failure = run.failure
            if turn or spent[key] > min(_SLOW, patience):
                figure.samples += run.samples
    return figures
