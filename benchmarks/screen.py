"""Reading a board off the text of a screen."""

import re

from benchmarks.tasks import TITLE


def shows_titles(text: str) -> bool:
    return len(set(TITLE.findall(text))) >= 3


def selection(text: str) -> str | None:
    """The selected row's text, with the line that it is on."""
    lines = enumerate(text.split("\n"))
    found = [f"{y} {match[1]}" for y, line in lines if (match := re.search("▌([^│┃]+)", line))]
    return "\n".join(found) or None


def previewed_id(text: str) -> str | None:
    match = re.search(r"╭ (bn-[0-9a-f]{6})", text)
    return match[1] if match else None


def task_count(text: str) -> int:
    """The sum of the counts in the columns' headings."""
    counts = re.findall(r"(?:Later|Ready|In progress|Done) ([\d,]+)", text)
    return sum(int(count.replace(",", "")) for count in counts)
