"""Another task tool, loaded with the same tasks and checked for doing the same work."""

from abc import ABC, abstractmethod
from itertools import count
from pathlib import Path
from typing import ClassVar

from benchmarks.failure import MeasurementError, require
from benchmarks.launch import Launch
from benchmarks.sandbox import Finished, Sandbox
from benchmarks.tasks import Task, ready

Arguments = tuple[str, ...]


class Peer(ABC):
    name: ClassVar[str]
    board_arguments: ClassVar[Arguments | None] = None
    """What opens its full-screen board, if it has one."""
    ready_arguments: ClassVar[Arguments]
    started_arguments: ClassVar[Arguments]
    """What lists the tasks in progress."""

    def __init__(self, box: Sandbox, tasks: list[Task]) -> None:
        self.box, self.tasks = Sandbox(box.folder(), box.limit), tasks
        self.numbers = {task["id"]: number for number, task in enumerate(tasks, 1)}
        self._open = [task for task in ready(tasks) if task["status"] == "open"]
        self._serial = count()
        self._failure = ""
        try:
            self._program = self.locate()
            self.load()
        except MeasurementError as error:
            self._failure = f"not set up: {error.reason}"

    @staticmethod
    @abstractmethod
    def locate() -> Path:
        """The program, installed first if need be."""

    @abstractmethod
    def load(self) -> None:
        """Put `tasks` in its store."""

    @abstractmethod
    def claim_arguments(self, number: int) -> Arguments: ...

    @abstractmethod
    def create_arguments(self, title: str) -> Arguments: ...

    def run(self, *arguments: str, stdin: str = "") -> Finished:
        require(not self._failure, self._failure)
        return self.box.run([self._program, *arguments], stdin=stdin)

    def launch(self) -> Launch:
        require(not self._failure, self._failure)
        command: list[str | Path] = [self._program, *(self.board_arguments or ())]
        return Launch(self.box, command, self.box.root, weigh=True)

    def ready(self) -> float:
        seconds, output = self.run(*self.ready_arguments)
        sample = self._open[:: len(self._open) // 50 + 1]
        require(all(task["title"] in output for task in sample), "its list lacks ready tasks")
        return seconds

    def claim(self) -> float:
        require(self._open, "no task is left to claim")
        task, first = self._open.pop(), next(self._serial) == 0
        seconds, _ = self.run(*self.claim_arguments(self.numbers[task["id"]]))
        if first:  # Once only: a listing can take many seconds.
            require(task["title"] in self.run(*self.started_arguments).output, "it claimed nothing")
        return seconds

    def create(self) -> float:
        seconds, output = self.run(*self.create_arguments(f"New task {next(self._serial)}"))
        require("Created task" in output, "it created nothing")
        return seconds
