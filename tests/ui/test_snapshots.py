"""Pictures of each state at each size, kept in snapshots/. `make snapshots` updates them."""

import shutil
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from pytest_textual_snapshot import SVGImageExtension

from oa_tui.core import clock
from tests.support import task
from tests.ui.driver import MEDIUM, NARROW, WIDE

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
            comments=[{"id": "c1", "author": "ann", "text": "Me too.", "createdAt": ago(hours=3)}],
        ),
        task("oa-820036", "Paginate the order history", type="feature", labels=["api"]),
        task("oa-17be02", "Document the public API", priority=3, assignee="ann"),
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
        todos = [{"content": step, "status": status} for step, status in states]
        scratch.write_session(key, todos, agent=agent, title=title, updatedAt=ago(minutes=minutes))


def damaged(scratch):
    busy(scratch)
    scratch.write_bytes(scratch.data + b"{broken\n")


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
    "palette": (busy, [":"]),
    "form": (busy, ["e"]),
    "help": (busy, ["?"]),
    "refused": (busy, [*":oa-d3a410", "enter", "s"]),
    "damaged": (damaged, []),
    "empty": (empty, []),
    "no-project": (no_project, []),
}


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


@pytest.mark.parametrize("size", [WIDE, MEDIUM, NARROW], ids="{0[0]}x{0[1]}".format)
@pytest.mark.parametrize("state", STATES)
def test_picture(scratch, open_ui, snapshot, monkeypatch, state, size):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    prepare, keys = STATES[state]
    prepare(scratch)
    ui = open_ui(scratch, size).press(*keys)
    assert str(scratch.root.parent) not in ui
    matches = ui.svg() == snapshot(extension_class=Picture)
    assert matches, f"If this is right, run `make snapshots`:\n{ui.text}"
