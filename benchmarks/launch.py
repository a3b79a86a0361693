"""Starting a full-screen program, again and again."""

from pathlib import Path

from benchmarks import screen, usage
from benchmarks.sandbox import Command, Sandbox
from benchmarks.timing import Figure, measure


class Launch:
    """A trial of the time to the first titles, which notes the first frame and the memory too."""

    def __init__(self, box: Sandbox, command: Command, cwd: Path, *, weigh: bool = False) -> None:
        self._box, self._command, self._cwd, self._weigh = box, command, cwd, weigh
        self._frames: list[float] = []
        self.memory = Figure(failure="it showed no titles")

    def __call__(self) -> float:
        with self._box.open(self._command, self._cwd) as terminal:
            frame = terminal.wait_for(str.strip, self._box.limit)
            titles = terminal.wait_for(screen.shows_titles, self._box.limit)
            self._frames.append(frame - terminal.started)
            if self._weigh and self.memory.failure:
                terminal.settle(1, limit=5)
                self.memory = measure(lambda: usage.megabytes(terminal.process.pid))
            return titles - terminal.started

    def first_frames(self, titles: Figure) -> Figure:
        """From the same runs as `titles`."""
        return Figure(self._frames[-len(titles.samples) :], titles.failure)
