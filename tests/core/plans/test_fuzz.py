"""Damages a sound file of each format at random. It must import soundly, or be refused."""

import json
import random

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.plans import formats
from oa_tui.core.store.commands import importing
from oa_tui.core.tasks.rules import shape
from tests.core.plans.test_formats import BMAD, CURSOR, GSD, STEPPED, table
from tests.support import STRESS

WHEN = "2026-03-01T09:00:00Z"
SOUND = {
    "cursor": CURSOR,
    "steps": STEPPED,
    "gsd": GSD,
    "bmad": BMAD,
    "csv": table(),
    "ralph": {"userStories": [{"id": "a", "title": "A", "priority": 1, "passes": False}]},
    "markdown": "# Plan\n## Phase 1: Till (Priority: P1)\n- [x] T001 [P] **Drawer**\n  - oak\n"
    "- [ ] T002 Bell (depends on T001-T003)\n  1. [-] 2.1 Rope\n```\n- [ ] x\n```\n"
    "### Step 2: Door\n**Status**: done\nDone\n---\n* ~~Fax~~ ✅\n",
    "backlog": "---\nid: T-1.2\ntitle: >-\n  Till\nstatus: Done\nassignee: [@aux]\n"
    "created_date: '2026-03-01'\ndependencies:\n  - t-1\nparent_task_id: T-1\npriority: low\n---\n"
    "## Description\n<!-- SECTION:DESCRIPTION:BEGIN -->\nOak\n## Comments\nHi\n",
    "taskmaster": {
        "app": {
            "tasks": [
                {"id": 1, "title": "Till", "status": "done", "priority": "low", "updatedAt": WHEN},
                {"id": 2, "title": "B", "subtasks": [{"id": 1, "title": "C", "dependencies": [1]}]},
            ]
        }
    },
    "github": [
        {
            "number": 1,
            "title": "Till",
            "state": "CLOSED",
            "closedAt": WHEN,
            "parent": {"number": 2},
        },
        {"number": 2, "title": "Bell", "body": "Blocked by #1", "labels": [{"name": "p1"}]},
        {"number": 3, "title": "C", "comments": [{"body": "Hi", "author": {"login": "aux"}}]},
    ],
    "array": [
        {"key": "a", "title": "Till", "done": True, "labels": ["x"], "children": ["Drawer"]},
        {"key": "b", "title": "Bell", "after": ["a"], "parent": "a", "priority": 1},
    ],
    "beads": [
        {"id": "b-1", "title": "Till", "issue_type": "molecule", "created_at": WHEN},
        {"id": "b-1.1", "title": "A", "dependencies": [{"id": "b-1", "type": "parent-child"}]},
        {"id": "b-2", "title": "B", "dependencies": [{"id": "b-1", "type": "waits-for"}]},
        {"id": "b-3", "title": "C", "defer_until": "2099-01-01", "comments": [{"text": "Hi"}]},
        {"_type": "memory", "key": "prices", "value": "Pence"},
    ],
}
ODD = [
    None,
    True,
    -1,
    1.5,
    10**30,
    "",
    " ",
    "a",
    "b-1",
    "1.",
    "\ud83d",
    "\0",
    "é" * 600,
    "²",
    [],
    {},
]
ODD += [[None], [[1]], [{}], {"id": []}, {"name": {}}, {"nodes": 1}, "0001-01-01T00:00+09:00"]
BITS = [
    *'\n\t\r\0 -#*[]{}:"`>.1é²\u2028',
    "\n- [ ] ",
    "\n# ",
    "<!--",
    "```",
    "&a ",
    "*a",
    "9" * 5000,
]


def with_an_odd_value(value, chance):
    if not isinstance(value, dict | list) or not value or chance.random() < 0.1:
        return chance.choice(ODD)
    value = value.copy()
    at = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[at] = with_an_odd_value(value[at], chance)
    return value


def damaged(sound, chance):
    if not isinstance(sound, str):
        for _ in range(chance.randint(1, 2)):
            sound = with_an_odd_value(sound, chance)
        as_lines = isinstance(sound, list) and chance.random() < 0.3
        sound = "\n".join(map(json.dumps, sound)) if as_lines else json.dumps(sound)
        if chance.random() < 0.8:
            return sound.encode()
    for _ in range(chance.randint(1, 5)):
        at, start = chance.randrange(len(sound) + 1), chance.randrange(len(sound) + 1)
        piece = chance.choice([chance.choice(BITS), sound[start : start + 30], ""])
        sound = sound[:at] + piece + sound[at + chance.choice([0, 0, 1, 9]) :]
    data = sound.encode(chance.choice(["utf-8"] * 8 + ["utf-16", "cp1252"]), "replace")
    return data[: chance.randrange(len(data) + 1)] if chance.random() < 0.05 else data


def import_twice(draft, data):
    found = formats.read(data)
    outcome = importing.add(draft, found, "plan")
    for task in outcome.tasks if found.format != "oa" else ():
        # Links to missing tasks are allowed in what beads wrote.
        shape.check(draft.board, None, task.model_copy(update={"deps": (), "parent_id": None}))
    draft.before = draft.board
    assert importing.add(draft, found, "plan").tasks == []
    return outcome


@pytest.mark.parametrize("name", SOUND)
def test_a_damaged_file_is_imported_once_or_refused(scratch, name):
    store, imported = scratch.store(), 0
    rounds = 10_000 if STRESS else 250
    for seed in range(rounds):
        data = damaged(SOUND[name], random.Random(seed))
        try:
            imported += bool(store.dry_run(import_twice, data).tasks)
        except OaError as error:
            assert error.reason and error.task_id is None and "field" not in error.details, data
        except Exception as crash:
            raise AssertionError(f"seed {seed}: {data[:2000]}") from crash
    assert imported > rounds / 10
