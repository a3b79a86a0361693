import random
from contextlib import suppress

import pytest
from rich.cells import cell_len

from oa_tui.core.base import clock
from oa_tui.core.base.errors import OaError
from oa_tui.ui.pages.table import ACTIONS
from tests.support import STRESS, items, task
from tests.ui.driver import propose

KEYS = [key for action in ACTIONS if action.id not in ("quit", "leave") for key in action.keys]
KEYS += ["enter", "escape"] * 8 + ["backspace", "ctrl+s", "shift+tab", "space", "[", "界", "ctrl+o"]
PAGES = ["!", "!a", "!r", "L", "@", "t", "i", "ia", "ie", "w", "v", "vv", "u", "U", "*0"]
PAGES += [[":", *words, "enter"] for words in ("pulse", "mark a range", "$EDITOR", "report")]
PROPOSALS = [
    ("plan", {"steps": ["Read [b]it", "Write it"], "risks": ["界"]}),
    ("plan", {"subtasks": ["One", "Two"]}),
    ("execute", {"artifacts": ["a.py"], "diff": "+new\n-old"}),
    ("propose_move", {"to_stage": "closed"}),
    ("propose_change", {"delete": True}),
]
SIZES = [(160, 45), (120, 8), (119, 30), (80, 24), (76, 7), (40, 50), (40, 15), (30, 6), (20, 5)]


def write_outside(scratch, rng):
    ids = [f"oa-{n}" for n in rng.sample(range(40), rng.choice([0, 1, 5, 30]))]
    records = [
        task(
            key,
            "A [b]title 界 " * rng.randint(1, 9),
            blocks=rng.sample(ids, rng.randint(0, 1)),
            status=rng.choice(["open", "open", "in_progress", "blocked", "closed"]),
            priority=rng.randint(0, 4),
            description="# Heading\n\n- item\n" * rng.randint(0, 9),
            type=rng.choice(["task", "epic"]),
            labels=rng.sample(["api", "web"], rng.randint(0, 2)),
            parentId=rng.choice([None, None, *ids[:3]]),
        )
        for key in ids
    ]
    scratch.write(*records, *["{broken"] * (rng.random() < 0.2))
    statuses = rng.choices(["pending", "in_progress", "completed"], k=rng.randint(0, 9))
    scratch.write_session(
        f"s{rng.randint(1, 3)}",
        items(*statuses),
        source="claude",
        state=rng.choice(["working", "waiting", "stalled"]),
        parentId=rng.choice([None, "s1"]),
        updatedAt=clock.iso(clock.now()),
    )
    for key in ids[:2]:
        capability, result = rng.choice(PROPOSALS)
        with suppress(OaError):
            propose(scratch, capability, key, **result)
    if rng.random() < 0.3:
        (scratch.project.todos / f"s{rng.randint(1, 3)}.json").unlink(missing_ok=True)


@pytest.mark.parametrize("seed", range(12 if STRESS else 2))
def test_random_keys_resizes_and_outside_writes_never_crash_it(shop, open_ui, seed):
    rng, ui = random.Random(seed), open_ui(shop)
    for _ in range(300 if STRESS else 80):
        ui.paints_every_frame = True
        width, height = ui.app.size
        cell, roll = (rng.randrange(width), rng.randrange(height)), rng.random()
        if roll < 0.1:
            ui.resize(*rng.choice(SIZES))
        elif roll < 0.2:
            write_outside(shop, rng)
            ui.catch_up()  # So that a seed does not depend on when the watcher wakes.
        elif roll < 0.3:
            ui.click(cell, times=rng.randint(1, 2))
        elif roll < 0.35:
            ui.wheel(cell, rng.choice([-2, 3]))
        elif roll < 0.4:
            ui.look_away() if rng.random() < 0.5 else ui.look_back()
        elif roll < 0.6:
            ui.press("escape", "escape", *rng.choice(PAGES))
        else:
            ui.press(*rng.choices(KEYS, k=rng.randint(1, 4)))
        if not ui.running:  # The palette can quit.
            ui.close()
            ui = open_ui(shop)
        assert {cell_len(line) for line in ui.lines} == {ui.app.size.width}


def test_the_driver_waits_for_a_dialog_that_opens_in_its_last_turn(shop, open_ui):
    ui = open_ui(shop)

    def refuse_as_a_timer_would():
        with ui.app._context():
            ui.app.dashboard.context.refuse_later(OaError("conflict", "It failed.", "Retry."))
        return True

    ui.until(refuse_as_a_timer_would)
    assert "It failed." in ui.dialog
