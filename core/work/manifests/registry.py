"""Reads and writes manifests, and chooses a worker for a task."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from oa_tui.core.base.errors import OaError, conflict, io_errors
from oa_tui.core.base.files import disk, fence
from oa_tui.core.base.files.problem import Problem
from oa_tui.core.base.model import Json, explain, reading, without_blanks
from oa_tui.core.project.paths import MANIFEST, Project
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.task import Task
from oa_tui.core.work.manifests.model import Manifest, Part

_MAX_BYTES = 64 * 1024


class Registry(NamedTuple):
    """A project's workers, and the manifests that cannot be read, each by the worker's id."""

    workers: dict[str, Manifest]
    problems: dict[str, Problem]

    def get(self, worker_id: str) -> Manifest:
        if problem := self.problems.get(worker_id):
            raise OaError(
                "validation_failed", f"{problem}.", "Correct that field.", check="manifest"
            )
        if worker_id not in self.workers:
            raise OaError("not_found", f"There is no worker {worker_id!r}.", "See `oa workers`.")
        return self.workers[worker_id]

    def _callable(self) -> list[Manifest]:
        return [w for w in self.workers.values() if w.status == "active" and w.command]

    def runnable(self, capability: str) -> list[Manifest]:
        return [worker for worker in self._callable() if worker.can(capability)]

    def for_part(self, part: Part) -> list[Manifest]:
        """Returns the workers that can be called for a part, those that do not execute first."""
        able = (worker for worker in self._callable() if worker.capability_for(part))
        return sorted(able, key=lambda worker: worker.can("execute"))


def load(project: Project) -> Registry:
    registry = Registry({}, {})
    for worker_id, path in project.manifests().items():
        try:
            with io_errors("read", path):
                for link in fence.links_on_the_way(project.root, path):
                    fence.agreed_target(project.root, link)
            registry.workers[worker_id] = _read(path, worker_id)
        except (OaError, ValueError) as error:
            cause = explain(error) if isinstance(error, ValueError) else error.reason
            registry.problems[worker_id] = Problem(
                "bad_manifest", str(path.relative_to(project.root)), cause
            )
    return registry


def _read(path: Path, worker_id: str) -> Manifest:
    manifest = Manifest.model_validate(without_blanks(_parse(disk.read(path) or b"")))
    if manifest.worker_id != worker_id:
        raise ValueError(f"worker_id: {manifest.worker_id} is not the file's name, {worker_id}")
    return manifest


def _parse(data: bytes) -> Any:
    if len(data) > _MAX_BYTES:
        raise ValueError("over the limit of 64 KB a manifest")
    try:
        depth = 0
        for event in yaml.parse(data, yaml.SafeLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if isinstance(event, yaml.AliasEvent) or depth > 10:
                raise ValueError("a manifest has no use for YAML aliases or deep nesting")
        _check_keys(yaml.compose(data, yaml.SafeLoader))
        return yaml.safe_load(data)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"broken YAML{line} ({error.problem})") from None
    except (yaml.YAMLError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise ValueError(f"broken YAML ({str(error).splitlines()[0]})") from None


def _check_keys(node: yaml.Node | None, within: str = "") -> None:
    """Refuses a repeated key. YAML lets the last win in silence, which could drop a limit."""
    if not isinstance(node, yaml.MappingNode):
        return
    seen = set()
    for key, value in node.value:
        name = f"{within}{key.value}"
        if name in seen:
            raise ValueError(f"{name} is given twice")
        seen.add(name)
        _check_keys(value, f"{name}.")


def add(draft: Draft, fields: Json) -> Manifest:
    with reading("The manifest"):
        manifest = Manifest.model_validate(fields)
    if existing := draft.project.manifests().get(manifest.worker_id):
        raise conflict(f"{manifest.worker_id} is already registered.", f"Edit {existing}.")
    record = manifest.model_dump(mode="json", exclude_none=True)
    text = yaml.safe_dump({key: value for key, value in record.items() if value}, sort_keys=False)
    draft.write(draft.project.workers / f"{manifest.worker_id}{MANIFEST}", text.encode())
    draft.note("worker.added", f"registered {manifest.worker_id}")
    return manifest


def best_for(workers: Iterable[Manifest], task: Task) -> list[Manifest]:
    """Returns a task's assignee, else the closest matches. An empty list leaves it to a person."""
    active = [worker for worker in workers if worker.status == "active"]
    if task.priority == 0:
        return []
    if task.assignee:
        return [worker for worker in active if worker.worker_id == task.assignee]
    needed = "decompose" if task.type == "epic" else "execute"
    return closest_to(task, (worker for worker in active if worker.can(needed)))


def closest_to(task: Task, workers: Iterable[Manifest]) -> list[Manifest]:
    """Returns those of the workers that suit a task most closely, by name."""
    fitting = [worker for worker in workers if worker.suits(task)]
    closest = max(map(_closeness, fitting), default=None)
    return sorted((w for w in fitting if _closeness(w) == closest), key=lambda w: w.worker_id)


def _closeness(worker: Manifest) -> tuple[bool, bool]:
    return bool(worker.labels), bool(worker.task_types)
