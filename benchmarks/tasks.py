"""Seeded tasks, in the proportions of a real board of 567: 777 bytes a line, 45 characters a
title, 2.9 labels and 0.17 dependencies a task."""

import random
import re
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise
from typing import Any

Task = dict[str, Any]

SMALL, MEDIUM, LARGE = SIZES = (567, 10_000, 100_000)

_VERBS = re.findall(r"\w+", "Repair Rework Extend Profile Split Harden Rename Retire Cache Trace")
_NOUNS: list[str] = re.findall(
    r"\w+",
    """parser parcel partner payment palette picker queue router schema search invoice ledger
    upload export webhook gateway cursor thumbnail basket coupon receipt account token locale
    sitemap banner report backup index mailer shipping refund catalog review stock budget""",
)
_LINKS = ("for", "in", "after", "with", "before", "and", "behind", "without")
_LABELS = [*_NOUNS, *(f"{noun}-{n}" for n in range(1, 8) for noun in _NOUNS)][:260]
_LABEL_WEIGHTS = [1 / rank for rank in range(1, len(_LABELS) + 1)]
_EPOCH = datetime(2025, 1, 1, tzinfo=UTC)

TITLE = re.compile(f"(?:{'|'.join(_VERBS)}) (?:{'|'.join(_NOUNS)})")
"""How each title begins, and no other generated text does."""


@cache
def board(size: int) -> list[Task]:
    """The task in the middle is the first that is ready, so it is always on the screen."""
    rng = random.Random(size)
    prose = _phrase(rng, 50_000)
    closed = set(rng.sample(range(size), round(size * (0.87 if size <= SMALL else 0.5))))
    tasks: list[Task] = []
    for number, key in enumerate(rng.sample(range(16**6), size)):
        task = _task(rng, f"bn-{key:06x}", _EPOCH + timedelta(minutes=number + 1), prose)
        task["deps"] = _dependencies(rng, tasks[-40:])
        if number == size // 2:
            task |= {"priority": 0, "deps": [], "createdAt": stamp(_EPOCH)}
        elif number in closed:
            task |= {"status": "closed", "closedAt": task["updatedAt"]}
            task["closeReason"] = _excerpt(rng, prose, rng.randint(20, 145))
            task["commits"] = [rng.randbytes(20).hex()]
        else:
            task["status"] = rng.choices(("open", "in_progress", "blocked"), (68, 3, 2))[0]
        if task["status"] == "in_progress":
            task["assignee"] = f"agent-{number}"
        tasks.append(task)
    return tasks


def chain(size: int) -> list[Task]:
    """Open tasks, each waiting on the next in the file."""
    tasks: list[Task] = [
        {key: value for key, value in task.items() if key not in ("assignee", "closeReason")}
        | {"status": "open", "closedAt": None, "deps": []}
        for task in board(size)
    ]
    for task, blocker in pairwise(tasks):
        task["deps"] = [{"id": blocker["id"], "type": "blocks"}]
    return tasks


def nested(size: int) -> list[Task]:
    """Open tasks, each inside the one before it. The outermost is first in the order of work."""
    tasks = [task | {"deps": [], "priority": 2} for task in chain(size)]
    tasks[0]["priority"] = 0
    for container, task in pairwise(tasks):
        task["parentId"] = container["id"]
    return tasks


def blockers(task: Task) -> list[str]:
    return [dep["id"] for dep in task["deps"] if dep["type"] != "related"]


def ready(tasks: list[Task]) -> list[Task]:
    """Worked out apart from the product, to check its answers."""
    closed = {task["id"] for task in tasks if task["status"] == "closed"}
    return [
        task
        for task in tasks
        if task["status"] in ("open", "in_progress") and closed.issuperset(blockers(task))
    ]


def stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _task(rng: random.Random, key: str, created: datetime, prose: str) -> Task:
    label_count = rng.choices(range(1, 7), (9, 153, 297, 99, 7, 2))[0]
    labels: dict[str, None] = {}
    while len(labels) < label_count:
        labels[rng.choices(_LABELS, _LABEL_WEIGHTS)[0]] = None
    # Most descriptions are a paragraph, a few are pages long, and a tenth are missing.
    shortest, longest = rng.choices(((0, 0), (90, 320), (400, 3600)), (10, 82, 8))[0]
    return {
        "id": key,
        "title": f"{rng.choice(_VERBS)} {_phrase(rng, round(rng.gauss(32, 12)))}",
        "description": _excerpt(rng, prose, rng.randint(shortest, longest)),
        "status": "open",
        "priority": rng.choices(range(5), (59, 250, 168, 71, 19))[0],
        "type": rng.choices(("task", "feature", "bug", "epic", "chore"), (313, 197, 30, 16, 11))[0],
        "labels": list(labels),
        "deps": [],
        "commits": [],
        "comments": [],
        "createdAt": stamp(created),
        "updatedAt": stamp(created + timedelta(minutes=rng.randint(1, 600))),
        "closedAt": None,
    }


def _dependencies(rng: random.Random, earlier: list[Task]) -> list[dict[str, str]]:
    count = min(rng.choices(range(5), (491, 59, 15, 1, 1))[0], len(earlier))
    kinds = rng.choices(("blocks", "parent-child", "related"), (47, 36, 13), k=count)
    return [
        {"id": task["id"], "type": kind}
        for task, kind in zip(rng.sample(earlier, count), kinds, strict=True)
    ]


def _phrase(rng: random.Random, length: int) -> str:
    text = rng.choice(_NOUNS)
    while len(text) < length:
        text += f" {rng.choice(_LINKS)} {rng.choice(_NOUNS)}"
    return text


def _excerpt(rng: random.Random, prose: str, length: int) -> str:
    start = rng.randrange(len(prose) - length)
    return prose[start : start + length].strip()
