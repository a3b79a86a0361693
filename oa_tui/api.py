"""The public Python API, described in docs/api.md. Every other module is internal."""

import os
import threading
import warnings
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from oa_tui.core.base.actor import Actor, acting_name
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.ids import generate_child_id, generate_short_id, get_parent_id, is_child_of
from oa_tui.core.overview.events import Event
from oa_tui.core.overview.watch import Feed
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.project.paths import locate, place_for_new
from oa_tui.core.sessions.model import Todo
from oa_tui.core.store.commands import config, project, tasks, todos
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.queries import selection
from oa_tui.core.tasks.queries.selection import Filter
from oa_tui.core.tasks.rules import ready
from oa_tui.core.tasks.task import Task
from oa_tui.core.workers.protocol import Worker, run_worker

__all__ = [
    "Event",
    "Filter",
    "OaError",
    "OaWarning",
    "ProjectConfig",
    "ProjectService",
    "Subscription",
    "Task",
    "TaskService",
    "Todo",
    "TodoService",
    "Worker",
    "generate_child_id",
    "generate_short_id",
    "get_parent_id",
    "is_child_of",
    "run_worker",
    "subscribe",
]

_Folder = str | os.PathLike[str]


class OaWarning(UserWarning):
    """Something that did not stop a call, such as an unreadable line."""


def _store(folder: _Folder, actor: str | None = None, session: str | None = None) -> Store:
    def warn(message: str) -> None:
        warnings.warn(message, OaWarning, stacklevel=5)

    return Store(locate(Path(folder)), Actor(acting_name(actor), session), warn=warn)


def _stored_names(fields: Mapping[str, Any], stored: Container[str] = ()) -> dict[str, Any]:
    """Spells `close_reason` as `closeReason`. Names that a task already stores are kept."""
    parts = {key: [key] if key in stored else key.split("_") for key in fields}
    return {
        words[0] + "".join(map(str.title, words[1:])): fields[key] for key, words in parts.items()
    }


class TaskService:
    """The tasks of the project at or above `folder`. Each change is atomic and obeys the rules."""

    def __init__(
        self, folder: _Folder = ".", *, actor: str | None = None, session: str | None = None
    ) -> None:
        self._store = _store(folder, actor, session)

    def load_all(self, where: Filter | None = None) -> list[Task]:
        board = self._store.board()
        return (where or Filter()).select(board, selection.everything(board))

    def get(self, task_id: str) -> Task:
        return self._store.board().task(task_id)

    def ready(self, where: Filter | None = None) -> list[Task]:
        board = self._store.board()
        return (where or Filter()).select(board, ready.ready(board))

    def pick_next_ready(self, where: Filter | None = None) -> Task | None:
        """Returns the task that `claim_next` would take, and changes nothing."""
        return selection.pick_next(self._store.board(), self._store.actor, where or Filter())

    def claim_next(self, where: Filter | None = None) -> Task | None:
        return self._store.apply(tasks.claim_next, where)

    def create(self, title: str, **fields: Any) -> Task:
        return self._store.apply(tasks.create, _stored_names(fields) | {"title": title})

    def update(self, task_id: str, **fields: Any) -> Task:
        """Sets fields. They may be all of `task.to_json()`, with some edited."""

        def update(draft: Draft) -> Task:
            return tasks.update(
                draft, task_id, _stored_names(fields, draft.task(task_id).to_json())
            )

        return self._store.apply(update)

    def close(
        self, task_id: str, *, reason: str | None = None, commits: Sequence[str] = ()
    ) -> Task:
        return self._store.apply(tasks.close, task_id, reason, commits)


class ProjectService:
    """The settings in project.json."""

    def __init__(self, folder: _Folder = ".") -> None:
        self._folder = Path(folder)

    def init(self, project_id: str | None = None) -> ProjectConfig:
        """Creates a project in the folder. One that exists is left as it is."""
        return project.init(place_for_new(self._folder), Actor(), project_id)

    def load(self) -> ProjectConfig | None:
        store = _store(self._folder)
        path = store.project.config
        return (
            store.reader.written_config() if path.exists() or store.reader.stand_in(path) else None
        )

    def save(self, settings: ProjectConfig) -> None:
        """Writes the settings that were read or set. Other keys in the file stay."""
        values = settings.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
        # Stored models know only camelCase, so `ProjectConfig(allow_push=True)` holds an extra.
        for name, field in ProjectConfig.model_fields.items():
            if name in values:
                values[field.alias or name] = values.pop(name)
        if not (store := _store(self._folder)).project.exists():
            self.init()
            store = _store(self._folder)
        store.apply(config.replace, values)


class TodoService:
    """One session's TODO list."""

    def __init__(self, folder: _Folder = ".", *, session: str, actor: str | None = None) -> None:
        self._store, self._session = _store(folder, actor, session), session

    def read(self) -> list[Todo]:
        self._store.project.require()
        session = todos.read(self._store.reader, self._store.actor, self._session)
        return list(session.todos) if session else []

    def write(self, items: Iterable[Todo | Mapping[str, Any]]) -> list[Todo]:
        """Replaces the list."""
        given = [item.to_json() if isinstance(item, Todo) else dict(item) for item in items]
        return list(self._store.apply(todos.write, self._session, given).todos)


class Subscription:
    """A running `subscribe`. Close it, or use it in a `with` block."""

    def __init__(self, feed: Feed, callback: Callable[[Event], object]) -> None:
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(feed, callback), daemon=True)
        self._thread.start()

    def _run(self, feed: Feed, callback: Callable[[Event], object]) -> None:
        for event in feed.follow(self._stop):
            try:
                callback(event)
            except Exception as error:
                warnings.warn(f"The event callback raised {error!r}", OaWarning, stacklevel=1)

    def close(self) -> None:
        self._stop.set()
        if self._thread is not threading.current_thread():
            self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def subscribe(callback: Callable[[Event], object], folder: _Folder = ".") -> Subscription:
    """Calls `callback`, on a thread, for each change from now on, whoever makes it."""
    return Subscription(Feed(_store(folder).reader), callback)
