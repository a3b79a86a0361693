"""Prints tables that fit a terminal, or tab-separated lines in a pipe."""

import os
from collections.abc import Iterable, Mapping, Sequence

from oa_tui.cli import output
from oa_tui.core.base.text import one_line

_COLOURS = {
    "P0": "bold red",
    "P1": "yellow",
    "in_progress": "magenta",
    "blocked": "red",
    "closed": "green",
    "completed": "green",
    "cancelled": "dim",
}


def table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    wraps: str,
    empty: str,
    optional: Sequence[str] = (),
) -> None:
    """Prints rows. The column `wraps` takes the spare width, and `optional` ones may be dropped."""
    cells = [["" if value is None else one_line(str(value)) for value in row] for row in rows]
    if not os.isatty(1):
        output.write("".join("\t".join(row) + "\n" for row in cells))
        return
    if not cells:
        output.text(empty)
        return
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(highlight=False)
    sizes = {name: max(cell_len(row[n]) for row in cells) for n, name in enumerate(columns)}
    shown = [name for name in columns if sizes[name] or name == wraps]
    for name in optional:
        fixed = sum(max(sizes[other], len(other)) + 2 for other in shown if other != wraps)
        if name in shown and console.width - fixed < min(sizes[wraps], 44):
            shown.remove(name)
    grid = Table(box=None, pad_edge=False, header_style="bold dim")
    widths = {name: max(sizes[name], len(name)) for name in shown if name != wraps}
    room = console.width - min(max(sizes[wraps], len(wraps)), console.width // 4)
    widths = _narrowed(widths, room)
    for name in shown:
        grid.add_column(name, width=widths.get(name), overflow="fold")
    for row in cells:
        values = [(name, row[columns.index(name)]) for name in shown]
        grid.add_row(
            *(Text(text, "" if name == wraps else _COLOURS.get(text, "")) for name, text in values)
        )
    with console.capture() as captured:
        console.print(grid)
    output.write(captured.get())


def _narrowed(widths: dict[str, int], room: int) -> dict[str, int]:
    """Narrows the widest columns until all fit, so that one long id cannot squeeze out the text."""
    for limit in range(room, 1, -1):
        if sum(min(width, limit) + 2 for width in widths.values()) <= room:
            return {name: min(width, limit) for name, width in widths.items()}
    return dict.fromkeys(widths, 1)


def pairs(values: Mapping[str, object], heading: str = "NAME") -> None:
    table((heading, "VALUE"), values.items(), wraps="VALUE", empty="Nothing is set.")
