"""`oa projects`, and `--all`."""

import os
import shutil
from pathlib import Path

from oa_tui.core.overview import allprojects
from oa_tui.core.project import registry
from tests.hooks.driver import Hooked
from tests.support import Scratch, task


def names(scratch):
    return [each["project"] for each in scratch.oa("projects")]


def test_a_project_is_remembered_as_it_is_used_and_can_be_forgotten(scratch, tmp_path):
    assert names(scratch) == []
    scratch.oa("list")
    by_hook, by_hand = Scratch.create(tmp_path / "b"), Scratch.create(tmp_path / "c\nd")
    Hooked(by_hook).prompt()
    assert scratch.oa("projects", "--add", by_hand.root / ".openagents")["added"] == str(
        by_hand.root
    )
    paths = {each["projectPath"] for each in scratch.oa("projects")}
    assert paths == {str(each.root) for each in (scratch, by_hook, by_hand)}
    shutil.rmtree(by_hook.root)
    for each in (by_hook, by_hand):
        scratch.oa("projects", "--forget", each.root)
    assert names(scratch) == ["shop"] and by_hand.project.tasks.exists()
    assert "not a known project" in scratch.refused("projects", "--forget", by_hand.root)["reason"]
    assert scratch.refused("projects", "--add", tmp_path)["check"] == "project"


def test_all_joins_needs_sessions_and_counts_with_the_most_pressing_first(make):
    api, web = make("api"), make("web")
    api.write(task("x", status="in_progress", assignee="gone"))
    (agent := Hooked(web)).prompt()
    agent.send("PermissionRequest", tool_name="Bash", tool_input={"command": "npm publish"})
    found = [(need["project"], need["kind"]) for need in api.oa("needs", "--all")]
    assert found == [("web", "waiting"), ("api", "stale_claim")]
    (session,) = api.oa("sessions", "--all")
    assert (session["projectPath"], session["asking"]["text"]) == (str(web.root), "npm publish")
    status = api.oa("status", "--all")
    assert (status["ready"], status["needsYou"], len(status["projects"])) == (2, 2, 2)
    assert api.run("status", "--all", cwd=api.root.parent).stdout == "2 ready · 1 active · ▲ 2\n"
    assert [(r["project"], len(r["next"])) for r in api.oa("report", "--all")] == [
        ("api", 0),
        ("web", 2),
    ]
    assert "project" not in api.oa("needs")[0]


def test_a_moved_or_damaged_project_gets_one_notice_and_hides_no_other(make):
    good, moved, damaged = make("good"), make("moved"), make("damaged")
    moved.root.rename(moved.root.with_name("elsewhere"))
    damaged.write_bytes(b"{broken\n" * 3 + damaged.data)
    done = good.run("status", "--all")
    first, second = done.stderr.splitlines()
    assert "damaged is damaged: tasks.jsonl" in first and "(+2 more)" in first
    assert "moved has moved" in second and done.stdout.startswith("4 ready")


def test_a_stashed_board_needs_a_look_and_is_not_called_damaged(make):
    shop = make("shop")
    shop.commit()
    shop.oa("create", "Late")
    shop.git("stash", "-q")
    (listed,) = shop.oa("projects")
    assert (listed["notice"], listed["counts"]["ready"]) == (None, 3)
    assert [need["kind"] for need in shop.oa("needs", "--all")] == ["board_behind"]


def test_a_slow_disk_holds_up_no_other_project(make, hang):
    make("quick")
    hang(make("hung").root)
    answers = allprojects.ask(lambda snapshot: len(snapshot.board.tasks))
    found = {answer.name: (answer.value, answer.notice) for answer in answers}
    assert found == {"quick": (2, None), "hung": (None, "is slow to read")}


def test_the_project_that_was_used_longest_ago_makes_room(monkeypatch):
    monkeypatch.setattr(registry, "MOST", 2)
    for day, name in enumerate(("/first", "/second"), 1):
        registry.add(Path(name))
        os.utime(registry._record(Path(name)), (day * 86400,) * 2)
    registry.add(Path("/first"))
    registry.add(Path("/third"))
    assert registry.roots() == [Path("/first"), Path("/third")]
