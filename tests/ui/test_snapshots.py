"""Pictures of each state at each size, kept in snapshots/. `make snapshots` updates them."""

import re
import shutil
import time
import warnings
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import product
from pathlib import Path

import pytest
from pytest_textual_snapshot import SVGImageExtension, normalize_svg

from oa_tui.core.base import clock
from oa_tui.core.store.commands import tasks, todos
from tests.support import items, task
from tests.ui import crew, team
from tests.ui.driver import MEDIUM, NARROW, WIDE, propose, write_settings

NOW = datetime(2025, 1, 6, 12, tzinfo=UTC)


def ago(**length):
    return clock.iso(NOW - timedelta(**length))


def busy(scratch):
    about = "An empty cart gives a **500**.\n\n- Guard `total()`\n- Add a test"
    held = {"status": "in_progress", "updatedAt": ago(minutes=8)}
    scratch.write(
        task(
            "oa-91f147",
            "Checkout fails on an empty cart",
            priority=0,
            type="bug",
            labels=["cart"],
            description=about,
            commits=["3f2a9c1d7e55"],
            comments=[{"id": "c1", "author": "aux", "text": "Me too.", "createdAt": ago(hours=3)}],
        ),
        task("oa-820036", "Paginate the order history", type="feature", labels=["api"]),
        task("oa-17be02", "Document the public API", priority=3, assignee="aux"),
        task("oa-d3a410", "Deploy the new checkout", priority=1, blocks=["oa-91f147"]),
        task("oa-4b9dce", "Add the login endpoint", assignee="claude", session="s1", **held),
        task("oa-6c74e7", "Migrate the schema", assignee="codex", session="s2", **held),
        task("oa-0a55f1", "Pin Node in CI", status="closed", closedAt=ago(hours=1)),
    )
    login = ["Read the auth module", "Write the handler and its error cases", "Add tests"]
    for key, agent, title, minutes, steps in (
        ("s1", "claude", "Login flow", 0, login),
        ("s2", "codex", "Schema", 12, ["List the tables", "Write the migration"]),
        ("s3", "gemini", "Lint", 90, ["Fix the warnings"]),
    ):
        states = zip(steps, ("completed", "in_progress", "pending"), strict=False)
        listed = [{"content": step, "status": status} for step, status in states]
        scratch.write_session(key, listed, agent=agent, title=title, updatedAt=ago(minutes=minutes))


def damaged(scratch):
    busy(scratch)
    scratch.write_bytes(scratch.data + b"{broken\n")


def planned(scratch):
    """An epic that is under way, after some days of work and a long pause."""
    busy(scratch)
    done = [
        task(
            f"oa-e1.{n}",
            title,
            status="closed",
            assignee=agent,
            createdAt=ago(days=days + 1),
            startedAt=ago(days=days, minutes=minutes),
            closedAt=ago(days=days),
        )
        for n, title, agent, days, minutes in (
            (1, "Choose a provider", "claude", 40, 25),
            (2, "Store the keys", "codex", 2, 130),
        )
    ]
    learnt = [{"content": "The sandbox rejects amounts under one cent."}]
    scratch.write(
        *scratch.tasks.values(),
        task("oa-e1", "Card payments", type="epic", description="No numbers.", learnings=learnt),
        *done,
        task("oa-e1.3", "Charge a card", labels=["api"], blocks=["oa-91f147"]),
        task("oa-e1.4", "Refund a charge in part or in whole", blocks=["oa-e1.3"]),
    )


def worked_on(scratch):
    busy(scratch)
    scratch.store("claude").apply(tasks.update, "oa-820036", {"priority": 1})
    scratch.store("codex").apply(tasks.comment, "oa-91f147", "It is `total()`.")
    scratch.store("claude", "s1").apply(todos.move, "s1", "2", "completed")


def shelved(scratch):
    """More ready tasks than cards have room for, and some that were set aside."""
    planned(scratch)
    areas = ("cart", "search", "login", "billing", "mail", "export", "admin", "stock")
    scratch.write(
        *scratch.tasks.values(),
        *(task(f"oa-{n}7", f"Add tests for the {area} page") for n, area in enumerate(areas * 2)),
        task("oa-b1", "Turn on the new gateway", status="blocked", blockedReason="No API key yet"),
        task("oa-b2", "Support the old browser", status="closed", resolution="wont_do"),
    )


def agents(scratch):
    busy(scratch)
    theirs = items("completed", "in_progress")
    added = {"id": "u1", "content": "Update the changelog"}
    for minutes, (key, listed, fields) in enumerate(
        (
            ("s1", [*theirs, added], {"agentTodos": theirs, "title": "Login flow"}),
            ("s1a", items("in_progress"), {"agent": "explore", "parentId": "s1"}),
            ("s2", items("pending"), {"agent": "codex", "state": "waiting"}),
            ("s3", [], {"agent": "gemini", "source": "gemini", "todoToolOff": True}),
            ("s4", items("pending"), {"state": "stalled", "guard": {"paused": True}}),
        )
    ):
        usual = {"source": "claude", "updatedAt": ago(minutes=minutes)}
        scratch.write_session(key, listed, **usual | fields)


def ten_agents(scratch):
    crew.write(scratch, NOW.timestamp())


def proposing(capability, prepare=busy, **result):
    def proposed(scratch):
        prepare(scratch)
        propose(scratch, capability, "oa-820036", **result)

    return proposed


def troubled(scratch):
    agents(scratch)
    stale = task("oa-99", "Rotate the keys", status="in_progress", assignee="opencode")
    scratch.write(*scratch.tasks.values(), stale, "{broken")


def plain(scratch):
    busy(scratch)
    write_settings('ascii = true\ntheme = "blue"\n')


PLAN = proposing("plan", steps=["Add a cursor", "Test the last page"], risks=["Old links break"])
WORK = proposing(
    "execute",
    summary="Orders come twenty at a time.",
    artifacts=[{"path": "orders.py", "lines_added": 1, "lines_removed": 1}],
    tests=[{"command": "pytest", "passed": True, "output": "12 passed"}],
    diff="diff --git a/orders.py b/orders.py\n@@ -1 +1 @@\n-rows = all()\n+rows = page(20)",
)
REVIEW = proposing(
    "review",
    result="request_changes",
    acceptance_criteria=[
        {"criterion": "Pages", "met": True},
        {"criterion": "Is tested", "met": False},
    ],
    issues=["The last page is empty"],
)
MOVE = proposing("propose_move", to_stage="closed", checklist=[{"item": "Tested", "checked": True}])


def empty(scratch):
    pass


def no_project(scratch):
    shutil.rmtree(scratch.project.folder)


# name: what is on disk, and the keys to press
STATES = {
    "board": (busy, []),
    "light": (busy, [*":theme", "enter"]),
    "sidebar": (busy, ["t"]),
    "details": (busy, ["enter"]),
    "filter": (busy, [*"/checkout"]),
    "preview": (busy, ["p"]),
    "shelved": (shelved, []),
    "palette": (busy, [":"]),
    "form": (busy, ["e"]),
    "help": (busy, ["?"]),
    "refused": (busy, [*":oa-d3a410", "enter", "s"]),
    "needs": (proposing("plan", troubled, steps=["Add a cursor"]), ["!"]),
    "activity": (worked_on, ["L"]),
    "marked": (busy, ["space", "space"]),
    "quick-entry": (busy, [*"nFix the redirect p1 #api @claude bug"]),
    "tree": (planned, ["v"]),
    "list": (planned, [*"=label", "enter"]),
    "graph": (planned, [*":oa-e1", "enter", "w"]),
    "inherited": (planned, [*":oa-e1.3", "enter", "enter"]),
    "pulse": (planned, [*":pulse", "enter"]),
    "agents": (agents, ["t"]),
    "ten-agents": (ten_agents, []),
    "agents-page": (ten_agents, ["@"]),
    "request": (ten_agents, ["!", "enter"]),
    "plan": (PLAN, ["i"]),
    "execution": (WORK, ["i"]),
    "review": (REVIEW, ["i"]),
    "move": (MOVE, ["i"]),
    "ascii": (plain, []),
    "damaged": (damaged, []),
    "empty": (empty, []),
    "no-project": (no_project, []),
}
TEAMS = {
    "three-agents": (partial(team.write, now=NOW.timestamp(), size=3), []),
    "eight-agents": (partial(team.write, now=NOW.timestamp(), size=8, needing=3), []),
}
PICTURES = [*product(STATES, (WIDE, MEDIUM, NARROW)), *product(TEAMS, [team.PANE])]


class Picture(SVGImageExtension):
    @classmethod
    def dirname(cls, *, test_location):
        return str(Path(__file__).resolve().parents[2] / "snapshots")

    @classmethod
    def get_snapshot_name(cls, *, test_location, index=0):
        return test_location.testname.partition("[")[2].removesuffix("]")

    @classmethod
    def write_snapshot(cls, **arguments):
        # It would warn of each file that is not named after this module.
        with warnings.catch_warnings(action="ignore"):
            super().write_snapshot(**arguments)


@pytest.fixture(autouse=True)
def _in_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("state", "size"), PICTURES, ids=[f"{state}-{size[0]}x{size[1]}" for state, size in PICTURES]
)
def test_picture(scratch, open_ui, snapshot, monkeypatch, tmp_path, state, size):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    prepare, keys = (STATES | TEAMS)[state]
    prepare(scratch)
    ui = open_ui(scratch, size).press(*keys)
    if ui.nav.watched:  # What an agent has done is read in the background.
        ui.until(lambda: ui.nav.readings.close_up.session == ui.nav.watched.session_id)
    if state == "agents-page":
        ui.sees("> Work on Idempotency keys" if size != MEDIUM else "$ npm test").sees("310k in")
    assert str(scratch.root.parent) not in ui
    # Without the web font, so that opening a picture fetches nothing.
    picture = re.sub(r"\s*@font-face \{.*?\}", "", ui.svg(), flags=re.DOTALL)
    if picture != snapshot(extension_class=Picture):
        (drawn := tmp_path / "drawn.svg").write_text(normalize_svg(picture))
        pytest.fail(f"It drew {drawn}. If that is right, run `make snapshots`:\n{ui.text}")
