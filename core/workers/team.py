"""Chooses who does each part of a task for the worker that holds it."""

from oa_tui.core.tasks.task import Task
from oa_tui.core.work.manifests.model import Manifest, Part
from oa_tui.core.work.manifests.registry import Registry

_SHARED: tuple[Part, ...] = ("validate", "review", "merge", "document_learnings", "summarize")


class Team:
    """A worker, and the others that plan, validate, review, merge or sum up for it."""

    def __init__(self, known: Registry, worker: Manifest) -> None:
        self.worker = worker
        self._able = {part: known.for_part(part) for part in _SHARED}
        # No one reviews their own work.
        self._able["review"] = [w for w in self._able["review"] if w is not worker]
        self._able["plan"] = []
        if worker.can("execute") and not worker.can("plan"):
            planners = known.for_part("plan")
            self._able["plan"] = [w for w in planners if w.can("plan") and not w.can("execute")]
        called = {w.worker_id for workers in self._able.values() for w in workers}
        others = [w for w in known.workers.values() if w.worker_id in called and w is not worker]
        self.members = [worker, *others]
        """Every worker whose command a run may start."""

    def planner(self, task: Task) -> Manifest | None:
        """Returns the worker itself if it plans, else a worker that only plans."""
        worker = self.worker
        splits = worker.can("decompose") and (task.type == "epic" or not worker.can("execute"))
        return worker if worker.can("plan") or splits else self.one("plan", task)

    def one(self, part: Part, task: Task) -> Manifest | None:
        return next(iter(self.every(part, task)), None)

    def every(self, part: Part, task: Task) -> list[Manifest]:
        """Returns the workers to call for a part: each specialist that suits, else one executor."""
        fitting = [w for w in self._able[part] if w.suits(task) or w is self.worker]
        if specialists := [w for w in fitting if not w.can("execute")]:
            return specialists
        # Another's eyes check better, and the author sums up and merges better.
        prefers_own = part != "validate"
        return sorted(fitting, key=lambda w: (w is self.worker) != prefers_own)[:1]
