"""Collections of tasks that fetch a task only when it is asked for."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping

from oa_tui.core.tasks.task import Task


class TaskList:
    """Gives the tasks that a list of ids names."""

    def __init__(self, ids: list[str], tasks: Mapping[str, Task]) -> None:
        self.ids, self._tasks = ids, tasks

    def __iter__(self) -> Iterator[Task]:
        return map(self._tasks.__getitem__, self.ids)

    def __len__(self) -> int:
        return len(self.ids)


class LazyTasks(Mapping[str, Task]):
    """Holds tasks by id, and parses each when it is first asked for."""

    @abstractmethod
    def glance_at(self, task_id: str) -> Task:
        """Returns a task without keeping it in memory."""


class Edited(Mapping[str, Task]):
    """Gives tasks by id with some edits laid over them. An edit of None removes the task."""

    def __init__(self, tasks: Mapping[str, Task], edits: Mapping[str, Task | None]) -> None:
        self._tasks, self.edits = tasks, edits

    def __getitem__(self, task_id: str) -> Task:
        if task_id not in self.edits:
            return self._tasks[task_id]
        if task := self.edits[task_id]:
            return task
        raise KeyError(task_id)

    def __contains__(self, task_id: object) -> bool:
        if isinstance(task_id, str) and task_id in self.edits:
            return self.edits[task_id] is not None
        return task_id in self._tasks

    def __iter__(self) -> Iterator[str]:
        yield from (key for key in self._tasks if key not in self.edits or self.edits[key])
        yield from (key for key, task in self.edits.items() if task and key not in self._tasks)

    def __len__(self) -> int:
        growth = ((task is not None) - (key in self._tasks) for key, task in self.edits.items())
        return len(self._tasks) + sum(growth)
