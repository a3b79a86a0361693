"""Whole boards that tests of every front end share, each with the ids that are ready on it.

The ready lists are worked out from how each board is built, and never by asking core.
"""

import pytest

from tests.support import SAMPLE_BOARDS, needs_samples, task

DAMAGED = ("duplicate-line", "conflict-markers")
_LATER = "2025-02-01T00:00:00.000Z"


def _closed(id, **fields):
    return task(id, status="closed", closedAt=_LATER, updatedAt=_LATER, **fields)


def _links(kind, *ids):
    return [{"id": id, "type": kind} for id in ids]


def _large():
    """Builds 150 chains of four tasks, closed up to a different point in each."""
    records, ready = [], []
    for chain in range(150):
        for step in range(4):
            id = f"oa-{chain:03}{step}"
            fields = {
                "title": f'Step {step} of "chain" {chain}: café, 日本語, 🚀',
                "description": "## Why\n\n- a\ttab\n- a back\\slash\n",
                "priority": chain % 4,
                "labels": [f"area-{chain % 7}"],
                "blocks": [f"oa-{chain:03}{step - 1}"] if step else [],
                "anotherTool": {"ratio": 0.5, "seen": [chain, None]},
            }
            if step < chain % 5:
                records.append(_closed(id, commits=[f"{chain:040x}"], **fields))
            else:
                records.append(task(id, **fields))
            if step == chain % 5:
                ready.append((chain % 4, id))
    return records[::-1], [id for _, id in sorted(ready)]


def _epics():
    return [
        task("oa-search", type="epic", priority=1),
        task("oa-index", priority=0, deps=_links("parent-child", "oa-search")),
        _closed("oa-login", type="epic"),
        task("oa-logout", deps=_links("parent-child", "oa-login")),
        _closed("oa-tokens", deps=_links("parent-child", "oa-login")),
        task("oa-billing", type="epic", blocks=["oa-search"]),
        task("oa-refunds", deps=_links("parent-child", "oa-billing")),
    ], ["oa-search", "oa-logout"]


def _blockers():
    return [
        _closed("oa-done"),
        task("oa-busy", status="in_progress", assignee="ada"),
        task("oa-parked", status="blocked"),
        task("oa-freed", priority=3, blocks=["oa-done"]),
        task("oa-half", priority=0, blocks=["oa-done", "oa-busy"]),
        task("oa-far", blocks=["oa-half"]),
        task("oa-stuck", blocks=["oa-parked"]),
        task("oa-aside", createdAt=_LATER, updatedAt=_LATER, deps=_links("related", "oa-busy")),
        task("oa-found", deps=_links("discovered-from", "oa-busy")),
        task("oa-urgent", priority=0),
    ], ["oa-urgent", "oa-busy", "oa-found", "oa-aside", "oa-freed"]


def _duplicate_line():
    """Builds a board on which the newer copy of a task comes before the older."""
    return [
        _closed("oa-twice"),
        task("oa-after", blocks=["oa-twice"]),
        task("oa-twice"),
        task("oa-other", priority=1),
    ], ["oa-other", "oa-after"]


def _conflict_markers():
    return [
        task("oa-after", blocks=["oa-both"]),
        "<<<<<<< HEAD",
        task("oa-both"),
        task("oa-ours", priority=3),
        "=======",
        _closed("oa-both"),
        task("oa-theirs", priority=1),
        ">>>>>>> feature",
    ], ["oa-theirs", "oa-after", "oa-ours"]


_BUILDERS = {
    "large": _large,
    "epics": _epics,
    "blockers": _blockers,
    "duplicate-line": _duplicate_line,
    "conflict-markers": _conflict_markers,
}


def each_board(*names):
    """Runs a test on our own boards, and on the sample boards of those names where they exist.

    The test takes `name`, and `use_board`, which writes the board and returns its ready ids.
    """
    cases = []
    for name in names or SAMPLE_BOARDS:

        def own(scratch, name=name):
            records, ready = _BUILDERS[name]()
            scratch.write(*records)
            return ready

        def sample(scratch, name=name):
            return scratch.use_sample(name)

        cases.append(pytest.param(name, own, id=name))
        cases.append(pytest.param(name, sample, id=f"sample-{name}", marks=needs_samples))
    return pytest.mark.parametrize(("name", "use_board"), cases)
