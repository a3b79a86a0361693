"""How soon an open dashboard answers a key or an outside change, and what it costs at rest."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from benchmarks import screen, usage
from benchmarks.failure import require
from benchmarks.project import Editor
from benchmarks.tasks import Task
from benchmarks.terminal import Terminal

_FILTER = "parser"
_BACKSPACE = "\x7f"
_SWEEP = 20
"""Cards to go down before turning back: enough to scroll."""


def idle_cpu(terminal: Terminal, seconds: float) -> float:
    before, started = usage.cpu_seconds(terminal.process.pid), time.perf_counter()
    time.sleep(seconds)
    used = usage.cpu_seconds(terminal.process.pid) - before
    return 100 * used / (time.perf_counter() - started)


def outside_changes(terminal: Terminal, editor: Editor, count: int) -> list[float]:
    terminal.send("g")
    times = []
    for number in range(count):
        _pause(terminal, 0.2)
        title = f"Changed {number:04}"
        renamed = editor.retitle(title, sync=True)
        times.append(terminal.wait_for(partial(_contains, title)) - renamed)
    return times


def cursor_keys(
    terminal: Terminal,
    count: int,
    read: Callable[[str], str | None] = screen.selection,
    sweep: int = _SWEEP,
) -> list[float]:
    """A key counts once what `read` finds on the screen has changed."""
    terminal.send("g")
    terminal.settle(limit=1)
    times = []
    for number in range(count):
        terminal.wait_for(read)
        moved = partial(_shows_another, read, read(terminal.text))
        sent = terminal.send("k" if number // sweep % 2 else "j")
        times.append(terminal.wait_for(moved, 10) - sent)
        _pause(terminal, 0.03)
    return times


def filter_keys(
    terminal: Terminal, tasks: list[Task], count: int, word: str = _FILTER
) -> list[float]:
    """Type a word and rub it out. A key counts if it changes the matches, once they are right."""
    texts = [_searched(task) for task in tasks]
    matches = [sum(word[:n] in text for text in texts) for n in range(len(word) + 1)]
    require(len(set(matches)) > 1, "the filter would change nothing")
    terminal.send("/")
    terminal.wait_for(lambda text: "esc clear" in text)
    times: list[float] = []
    while len(times) < count:
        length = 0
        for key in word + _BACKSPACE * len(word):
            before, length = matches[length], length + (-1 if key == _BACKSPACE else 1)
            _pause(terminal, 0.05)
            drawn, sent = len(terminal.output), terminal.send(key)
            if matches[length] != before:
                times.append(terminal.wait_for(partial(_counts, matches[length]), 20) - sent)
            else:
                terminal.wait_for(partial(_has_drawn, terminal, drawn), 20)
                terminal.settle(max(times, default=0))
    terminal.send("\r")
    terminal.wait_for(lambda text: "esc clear" not in text)
    return times


@contextmanager
def steady_writes(editor: Editor, rate: float) -> Iterator[list[float]]:
    """Rewrite the board in the background. Yields the times of the writes, as they happen."""
    stop = threading.Event()
    times: list[float] = []

    def write() -> None:
        started = time.perf_counter()
        while not stop.wait(started + len(times) / rate - time.perf_counter()):
            times.append(editor.retitle(f"Rewritten {len(times):04}"))

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield times
    finally:
        stop.set()
        thread.join()


def _searched(task: Task) -> str:
    parts = [task["id"], task["title"], task["description"], task.get("closeReason", "")]
    said = [comment["text"] for comment in task["comments"]]
    return " ".join([*parts, *task["labels"], *said]).lower()


def _pause(terminal: Terminal, seconds: float) -> None:
    """Of uneven length, so that samples do not fall in step with a timer."""
    time.sleep(seconds * random.uniform(1, 2))
    terminal.settle(0, limit=1)


def _contains(words: str, text: str) -> bool:
    return words in text


def _shows_another(read: Callable[[str], str | None], before: str | None, text: str) -> bool:
    return read(text) not in (None, before)


def _counts(expected: int, text: str) -> bool:
    return screen.task_count(text) == expected


def _has_drawn(terminal: Terminal, before: int, _text: str) -> bool:
    return len(terminal.output) > before
