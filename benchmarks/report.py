"""Figures beside their targets, as Markdown."""

import os
import platform
import re
from pathlib import Path
from typing import Literal

from benchmarks.timing import Figure

Unit = Literal["ms", "s", "MB", "%", "a second", ""]

_COLUMNS = ("Measure", "Tasks", "Median", "Range (runs)", "Compared", "Target", "Met")


class Table:
    """Prints each row as soon as it is known. Times are given to it in seconds."""

    def __init__(self, title: str, method: str) -> None:
        print(f"\n## {title}\n\n{method}\n")
        _print_row(*_COLUMNS)
        _print_row(*["---"] * len(_COLUMNS))

    def value(
        self,
        name: str,
        size: int | None,
        figure: Figure,
        unit: Unit = "ms",
        most: float | None = None,
        base: tuple[str, Figure] | None = None,
    ) -> None:
        """A figure whose target is in its own unit. `base` only adds a comparison."""
        ratio = _divide(figure, base[1]) if base else None
        compared = f"{ratio:.2f}x {base[0]}" if base and ratio else ""
        target = "" if most is None else f"≤ {most:g} {unit}"
        median = figure.median
        met = None if median is None or most is None else _scaled(median, unit) <= most
        _print_figure(name, size, figure, unit, compared, target, met)

    def ratio(
        self,
        name: str,
        size: int,
        figure: Figure,
        base: tuple[str, Figure],
        most: float | None,
        unit: Unit = "ms",
    ) -> None:
        """A figure as a multiple of another."""
        ratio = _divide(figure, base[1])
        compared = f"{ratio:.2f}x {base[0]}" if ratio else ""
        met = ratio <= most if ratio and most else None
        _print_figure(name, size, figure, unit, compared, f"≤ {most:g}x" if most else "", met)

    def rival(
        self, name: str, size: int, figure: Figure, ours: Figure, least: float | None
    ) -> None:
        """Another program's time, and how many times as fast oa is."""
        ratio = _divide(figure, ours)
        compared = f"oa is {ratio:.2f}x as fast" if ratio else ""
        met = ratio >= least if ratio and least else None
        _print_figure(name, size, figure, "ms", compared, f"≥ {least:g}x" if least else "", met)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text() if info.exists() else "")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB, "
        f"{platform.system()}; load {os.getloadavg()[0]:.1f} at the start"
    )


def _divide(top: Figure, bottom: Figure) -> float | None:
    return top.median / bottom.median if top.median and bottom.median else None


def _scaled(value: float, unit: Unit) -> float:
    return value * 1000 if unit == "ms" else value


def _number(value: float, unit: Unit) -> str:
    value = _scaled(value, unit)
    return f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f}"


def _print_figure(
    name: str,
    size: int | None,
    figure: Figure,
    unit: Unit,
    compared: str,
    target: str,
    met: bool | None,
) -> None:
    samples, spread = figure.samples, ""
    if figure.median is None:
        result = f"**no figure**: {figure.failure or 'no runs'}"
    else:
        result = f"{_number(figure.median, unit)} {unit}"
        ends = dict.fromkeys(_number(end(samples), unit) for end in (min, max))
        spread = f"{' to '.join(ends)} ({len(samples)})"
    verdict = {True: "yes", False: "**no**", None: "**not measured**"}[met] if target else ""
    _print_row(name, f"{size:,}" if size else "", result, spread, compared, target, verdict)


def _print_row(*cells: str) -> None:
    print("|", " | ".join(cell.replace("|", "\\|") for cell in cells), "|", flush=True)
