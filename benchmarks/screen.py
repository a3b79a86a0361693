"""Reading a board off the text of a screen."""

import re

from benchmarks.tasks import TITLE


def shows_titles(text: str) -> bool:
    return len(set(TITLE.findall(text))) >= 3


def selected_id(text: str) -> str | None:
    match = re.search(r"▌ +(bn-[0-9a-f]{6})", text)
    return match[1] if match else None


def task_count(text: str) -> int:
    """The sum of the counts in the columns' headings."""
    counts = re.findall(r"(?:Waiting|Ready|In progress|Done) ([\d,]+)", text)
    return sum(int(count.replace(",", "")) for count in counts)
