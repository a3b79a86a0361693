"""Boards with every kind of link, and with the damage that a merge leaves.

Each function writes a board, and returns the ids that should be ready, in the order of work.
"""

from tests.support import task


def _child_of(parent):
    return [{"id": parent, "type": "parent-child"}]


def linked(scratch):
    """Has more ready tasks than fit on a screen, and each reason for a task to wait."""
    plain = [f"oa-{number:03}" for number in range(120)]
    scratch.write(
        *(task(key, priority=3) for key in plain),
        task("oa-done", status="closed", closedAt="2025-01-02T00:00:00.000Z"),
        task("oa-freed", priority=1, blocks=["oa-done"]),
        task("oa-held", status="in_progress", assignee="codex"),
        task("oa-parked", status="blocked"),
        task("oa-related", deps=[{"id": "oa-parked", "type": "related"}]),
        task("oa-epic", type="epic", priority=4),
        task("oa-first", deps=_child_of("oa-epic")),
        task("oa-second", blocks=["oa-first"]),
    )
    return ["oa-freed", "oa-held", "oa-related", *plain, "oa-epic"]


def duplicated(scratch):
    """Has two versions of one task, as a union merge leaves them."""
    later = task("oa-twice", "Renamed", updatedAt="2025-01-03T00:00:00.000Z")
    scratch.write(task("oa-once"), task("oa-twice"), task("oa-wait", blocks=["oa-twice"]), later)
    return ["oa-once", "oa-twice"]


def conflicted(scratch):
    """Has git's conflict markers, around a task that both sides changed and one that is new."""
    scratch.write(
        task("oa-above"),
        "<<<<<<< HEAD",
        task("oa-both", "Ours"),
        "=======",
        task("oa-both", "Theirs", updatedAt="2025-01-03T00:00:00.000Z"),
        task("oa-new"),
        ">>>>>>> feature",
        task("oa-wait", blocks=["oa-both"]),
    )
    return ["oa-above", "oa-both", "oa-new"]
