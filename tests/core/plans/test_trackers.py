"""Taskmaster, Backlog.md, GitHub issues and plain arrays."""

import json
import os

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.plans import formats
from oa_tui.core.store.commands import importing
from tests.core.plans.reading import bring, outline, titled


def row(key, title, status="pending", after=(), **fields):
    return {"id": key, "title": title, "status": status, "dependencies": list(after)} | fields


def test_taskmaster_ids_count_within_their_tag_and_parent(scratch):
    parts = [row(1, "Form"), row(2, "Receipt", after=[1]), row(2, "Mail", after=["2.1", 9])]
    texts = {"description": "Take money", "details": "By card", "testStrategy": "Pay a pound"}
    pay = row("2", "Pay", after=[1], subtasks=parts, priority="high", **texts)
    mobile = [row(1, "Shell", "in-progress"), row(2, "Icon", after=["1"])]
    tags = {"master": {"tasks": [row(1, "Basket", "done"), pay]}, "app": {"tasks": mobile}}
    outcome = bring(scratch, tags)
    assert outline(scratch) == [
        "done Basket",
        "ready Pay < Basket",
        "  ready Form",
        "  waiting Receipt < Form",
        "  waiting Mail < Form",
        "active Shell",
        "waiting Icon < Shell",
    ]
    assert outcome.unlinked == ['2.2 "Mail" waits on 9, which is not in the plan']
    found = titled(scratch)
    assert found["Pay"]["description"] == "Take money\n\nBy card"
    assert found["Pay"]["acceptanceCriteria"] == "Pay a pound"
    assert (found["Form"]["priority"], found["Icon"]["labels"]) == (1, ["app"])
    assert bring(scratch, {"version": "1", "tags": tags}).tasks == []


def test_nothing_that_taskmaster_has_set_aside_is_ready(scratch):
    statuses = ("done", "cancelled", "deferred", "review", "parked")
    tasks = [
        row(n, s, s, subtasks=[row(1, "Part")], testStrategy="") for n, s in enumerate(statuses)
    ]
    bring(scratch, {"meta": {}, "tasks": tasks})
    columns = [line.split()[0] for line in outline(scratch)]
    assert columns == ["done", "waiting", "wont_do", "wont_do", *["waiting"] * 6]


def backlog(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def page(key, title, more="", status="To Do", body=""):
    return f"---\nid: {key}\ntitle: {title}\nstatus: {status}\n{more}---\n{body}"


BODY = """
## Description
<!-- SECTION:DESCRIPTION:BEGIN -->
Take money.
## Notes
Cards only.
<!-- SECTION:DESCRIPTION:END -->
## Acceptance Criteria
<!-- AC:BEGIN -->
- [ ] #1 It adds up
<!-- AC:END -->
## Implementation Plan
Start small.
"""


def test_a_backlog_folder_arrives_with_its_sections(scratch):
    more = "assignee: [@aux]\npriority: high\ndependencies:\n  - task-01\n"
    more += "created_date: 2026-03-01 09:00\n"
    files = {
        "tasks/readme.md": "# Tasks\n",
        "tasks/back-10 - Pay.md": page("BACK-10", ">-\n  Pay\n  now", more, body=BODY),
        "tasks/back-10.1 - Form.md": page("BACK-10.1", "no").replace("\n", "\r\n").encode("utf-16"),
        "tasks/back-2 - Mail.md": page("BACK-2", "Mail", "dependencies: [back-10]\n"),
        "completed/back-1 - Basket.md": page("BACK-1", "Basket", status="Done"),
        "archive/tasks/back-3 - Fax.md": page("BACK-3", "Fax"),
    }
    folder = backlog(scratch.root / "backlog", files)
    scratch.store().apply(importing.add, formats.read_path(folder / "tasks"))
    assert outline(scratch) == [
        "done Basket",
        "waiting Mail < Pay now",
        "wont_do Fax",
        "ready Pay now < Basket",
        "  ready no",
    ]
    pay = titled(scratch)["Pay now"]
    assert pay["description"] == "Take money.\n## Notes\nCards only."
    assert (pay["acceptanceCriteria"], pay["design"]) == ("- [ ] #1 It adds up", "Start small.")
    assert (pay["assignee"], pay["priority"]) == ("aux", 1)
    assert pay["createdAt"] == "2026-03-01T09:00:00.000Z"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (page("T-1", "One", "labels: a: b\n"), "not valid YAML at line"),
        (page("T-1", "One", "created_date: 01/02/2026\n"), "created_date: '01/02/2026'"),
        (page("T-1", "One", "labels: " + "[" * 7000 + "]" * 7000 + "\n"), "too deeply"),
        ("---\nid: T-1\ntitle: One\n", "front matter has no end"),
    ],
    ids=["yaml", "date", "deep", "cut"],
)
def test_a_broken_backlog_file_is_named(tmp_path, text, cause):
    with pytest.raises(OaError) as caught:
        formats.read_path(backlog(tmp_path, {"tasks/t-1.md": text}))
    assert "tasks/t-1.md" in caught.value.reason and cause in caught.value.reason


def test_every_file_of_a_large_backlog_is_read_and_a_pipe_is_not_awaited(tmp_path):
    backlog(tmp_path, {f"tasks/task-{n}.md": page(f"TASK-{n}", f"Job {n}") for n in range(1001)})
    titles = [item.title for item in formats.read_path(tmp_path).items]
    assert titles == [f"Job {n}" for n in range(1001)]
    os.mkfifo(next(tmp_path.rglob("tasks")) / "pipe.md")
    with pytest.raises(OaError, match=r"pipe\.md: not a regular file"):
        formats.read_path(tmp_path)


def issue(number, title, body="", **fields):
    return {"number": number, "title": title, "body": body, "state": "OPEN"} | fields


@pytest.mark.parametrize("label", ["wontfix", "duplicate", "status: not planned"])
def test_an_open_issue_that_nobody_means_to_do_is_not_ready(scratch, label):
    bring(scratch, [issue(1, "Fax", labels=[{"name": label}])])
    assert outline(scratch) == ["waiting Fax"]
    assert titled(scratch)["Fax"]["blockedReason"] == f"Labelled {label}"


def test_github_states_labels_and_comments_arrive(scratch):
    labels = [{"name": "prio:p1"}, {"name": "bug"}]
    comments = [{"author": {"login": "aux"}, "body": "Seen", "createdAt": "2026-01-02T00:00:00Z"}]
    issues = [
        issue(12, "A pull request", pull_request={"url": "x"}),
        issue(11, "Held", labels=[{"name": "status: blocked"}], comments=3),
        issue(10, "Till", labels=labels, assignees=[{"login": "aux"}], comments=comments),
        issue(9, "Fax", state="closed", state_reason="not_planned", id=5501),
        issue(8, "Form", state="CLOSED", parent={"number": 10}),
    ]
    assert bring(scratch, issues).notes == ["1 pull request left out"]
    assert outline(scratch) == ["  done Form", "wont_do Fax", "ready Till", "waiting Held"]
    till = titled(scratch)["Till"]
    assert (till["priority"], till["type"], till["assignee"]) == (1, "bug", "aux")
    assert [(c["author"], c["text"]) for c in till["comments"]] == [("aux", "Seen")]


@pytest.mark.parametrize(
    ("body", "blockers"),
    [
        ("Depends on: #1 #2", " < A < B"),
        ("**Blocked by** #1 (the basket) and #2. See #3", " < A < B"),
        ("## Blocked by\r\n\r\n- #2 first\r\n- [ ] #1\r\n\r\n## See\r\n- #3", " < B < A"),
        ("## Dependencies\n- Blocks #1\n- Needs #2\n", " < B"),
        ("Blocked by https://github.com/shop/till/issues/1", " < A"),
        ("Depends on other/repo#1", ""),
        ("It depends on the weather, as in #1. No longer blocked by #2", ""),
        ("<!-- Depends on #1 -->", ""),
    ],
)
def test_github_blockers_are_read_from_prose(scratch, body, blockers):
    issues = [issue(1, "A"), issue(2, "B"), issue(3, "C"), issue(4, "D", body)]
    for each in issues:
        each["url"] = f"https://github.com/shop/till/issues/{each['number']}"
    bring(scratch, issues)
    assert outline(scratch)[-1].partition(" ")[2] == f"D{blockers}"


@pytest.mark.parametrize("joint", ["][", "]\n[", "lines"])
def test_github_pages_and_lines_read_as_one_list(scratch, joint):
    one, two = json.dumps(issue(1, "A ][ b", id="I_1")), json.dumps(issue(2, "C", id="I_2"))
    bring(scratch, f"{one}\n{two}\n" if joint == "lines" else f"[{one}{joint}{two}]")
    assert outline(scratch) == ["ready A ][ b", "ready C"]


def test_an_arrays_keys_are_local_to_it(scratch):
    def plan(thing):
        return [
            {"id": 2, "title": f"Test {thing}", "dependsOn": [1], "priority": "high"},
            {
                "id": 1,
                "title": f"Build {thing}",
                "children": ["Sketch", {"title": "Cut", "done": 1}],
            },
            {"id": 3, "title": f"Paint {thing}", "parent": 1},
        ]

    bring(scratch, plan("bed"), name="")
    assert outline(scratch) == [
        "waiting Test bed < Build bed",
        "ready Build bed",
        "  ready Sketch",
        "  done Cut",
        "  ready Paint bed",
    ]
    bring(scratch, plan("desk"), name="")
    assert outline(scratch)[5] == "waiting Test desk < Build desk"
    assert bring(scratch, plan("desk"), name="").tasks == []


def test_an_agents_todo_list_is_an_array(scratch):
    todos = [
        {"content": "Read", "status": "ｃｏｍｐｌｅｔｅｄ"},
        {"content": "Write", "status": "pending"},
    ]
    bring(scratch, {"todos": todos})
    assert outline(scratch) == ["done Read", "ready Write"]


def test_parents_that_hold_each_other_are_parted(scratch):
    plan = [{"key": "a", "title": "A", "parent": "b"}, {"key": "b", "title": "B", "parent": "a"}]
    assert bring(scratch, plan).notes == ['b "B" was inside itself']
    assert outline(scratch) == ["  ready A", "ready B"]
