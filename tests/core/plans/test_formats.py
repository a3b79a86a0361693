"""Each format that agents' tools and trackers write is read as what it says."""

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.plans import formats
from oa_tui.core.store.commands import importing, removal, tasks
from oa_tui.core.workers import package
from tests.core.plans.reading import bring, outline, titled

CURSOR = """---
name: Till
overview: Note: it is `cash` only
todos:
  - id: drawer
    content: Fit the drawer
    status: completed
  - id: bell
    content: `ring()` on a sale: loudly
    status: pending
  - id: sign
    content: Paint the sign
    status: pending
    dependencies: [bell]
  - id: mat
    content: Lay the mat
    status: pending
  - id: fax
    content: Buy a fax
    status: cancelled
---
# Till
- Never empty the safe.

| Task | Depends on |
|---|---|
| MAT | sign |
"""
STEPPED = """# Till
Use oak throughout.
## Chunk 1
### Task 1: Drawer
- [x] **Step 1: Measure**
- [-] **Step 2: Ask**
### Task 2: Bell
**Depends on:** Task 1

**Step 1: Cast it**
```
- [ ] not a step
```
**Step 2: Hang it**
### Task 3: Sign
- [x] Sand
- [ ] Paint
#### Acceptance criteria
- [ ] It is dry
## Before you finish
- [ ] Sweep
"""
GSD = """# Roadmap
- [x] Phase 1: Roof (2/2 plans)
- [ ] **Phase 2: Floor** - Flat
- [ ] **Phase 3: Rug**
### Phase 2: Floor
**Goal**: No creaks
**Depends on**: Nothing (it is first)
- [x] 02-01-PLAN.md — Joists
- [ ] 02-02-PLAN.md — Boards
### Phase 02.1: Wax
**Goal**: It shines
**Depends on**: Phase 2
### Phase 3: Rug
**Goal**: Warm
**Depends on**: Phases 1–2 (the shell), Phase 2.1

| Phase | Status |
|---|---|
| 2. Floor | In progress |
"""
BMAD = """# Epics
## Requirements
- FR1: It is dry
## Epic List
### Epic 1: Roof
## Epic 1: Roof
### Story 1.1: Tiles
### Story 1.2: Ridge
As an owner, I want a ridge.

**Acceptance Criteria:**

**Given** rain **Then** it is dry

**Prerequisites:** Story 1.1
### Story 1.3: Gutter
**Prerequisites:** Story 1.2
"""
TABLE = [
    ["Summary", "Issue key", "Issue id", "Status", "Status Category", "Resolution"],
    ["Sign; large", "TILL-4", "14", "Awaiting paint", "To Do", ""],
    ["Fax", "TILL-3", "13", "Done", "Done", "Won't Do"],
    ["Bell, brass", "TILL-2", "12", "QA", "In Progress", ""],
    ["Till", "TILL-1", "11", "To Do", "To Do", ""],
]
MORE = [
    ["Parent", "Labels", "Labels", "Inward issue link (Blocks)", "Created"],
    ["11", "paint", "outside", "TILL-2", "21/Apr/26 11:37 PM"],
    ["11", "", "", "", "04/21/2026"],
    ["11", "", "", "", ""],
    ["", "", "", "", ""],
]


def steps(task):
    return [f"{step['status']} {step['content']}" for step in task.get("steps", ())]


def test_a_cursor_plan_gives_its_todos(scratch):
    bring(scratch, CURSOR)
    assert outline(scratch) == [
        "done Fit the drawer",
        "ready `ring()` on a sale: loudly",
        "waiting Paint the sign < `ring()` on a sale: loudly",
        "waiting Lay the mat < Paint the sign",
        "wont_do Buy a fax",
    ]


def test_a_cursor_plan_with_no_todos_gives_its_checkboxes_and_names_its_table(scratch):
    body = "# Plan\n| Task | Status |\n|---|---|\n| Rug | todo |\n- [ ] Bell\n"
    result = bring(scratch, f"---\nname: Till\ntodos: []\n---\n{body}")
    assert outline(scratch) == ["ready Bell"] and "saved as CSV" in result.notes[0]


def test_a_heading_of_the_introduction_holds_no_tasks(scratch):
    bring(scratch, "## Constraints\n- Oak\n### Task 1: Bell\n- [ ] Step 1: Cast\n")
    assert outline(scratch) == ["ready Task 1: Bell"]


def test_a_plans_prose_is_stored_once_and_reaches_each_tasks_agent(scratch):
    bring(scratch, CURSOR, "till.plan.md")
    assert scratch.data.count(b"Never empty the safe") == 1
    sign = titled(scratch)["Paint the sign"]["id"]
    for _ in ("on the board", "in the archive"):
        told = package.context_text(package.build(scratch.store(), sign))
        assert "The plan, till.plan.md" in told and "Never empty the safe" in told
        scratch.store().apply(removal.archive, -1)
    assert "Fit the drawer" not in titled(scratch)


def test_a_tasks_steps_are_no_tasks_and_its_agent_is_told_them(scratch):
    bring(scratch, STEPPED)
    assert outline(scratch) == [
        "ready Chunk 1",
        "  done Task 1: Drawer",
        "  ready Task 2: Bell < Task 1: Drawer",
        "  ready Task 3: Sign",
    ]
    found = titled(scratch)
    assert steps(found["Task 2: Bell"]) == ["pending Step 1: Cast it", "pending Step 2: Hang it"]
    assert steps(found["Task 3: Sign"]) == ["completed Sand", "pending Paint"]
    scratch.write_session("s1", [], source="claude")
    scratch.store("claude", "s1").apply(tasks.claim_next)
    assert (
        "comes with these steps:\n- [pending] Step 1: Cast it" in scratch.session("s1")["news"][0]
    )


def test_numbered_steps_under_a_checkbox_are_its_steps(scratch):
    bring(scratch, "- [ ] Bell\n  - [x] Step 1: Cast\n  - [ ] Step 2: Hang\n  - [ ] Rope\n")
    assert outline(scratch) == ["ready Bell", "  ready Rope"]
    assert steps(titled(scratch)["Bell"]) == ["completed Step 1: Cast", "pending Step 2: Hang"]


def test_a_gsd_roadmap_gives_each_phase_once(scratch):
    bring(scratch, GSD)
    roof = "Phase 1: Roof (2/2 plans)"
    assert outline(scratch) == [
        f"done {roof}",
        "active Phase 2: Floor",
        "waiting Phase 2.1: Wax < Phase 2: Floor",
        f"waiting Phase 3: Rug < {roof} < Phase 2: Floor < Phase 2.1: Wax",
    ]
    floor = titled(scratch)["Phase 2: Floor"]
    assert "No creaks" in floor["description"] and len(floor["steps"]) == 2


def test_bmad_stories_take_their_statuses_from_the_sprint(scratch):
    for folder in ("planning-artifacts", "implementation-artifacts"):
        (scratch.root / folder).mkdir()
    (epics := scratch.root / "planning-artifacts/epics.md").write_text(BMAD)
    (sprint := scratch.root / "implementation-artifacts/sprint-status.yaml").write_text(
        "at: {project-root}/x\ndevelopment_status:\n  epic-1: in-progress\n"
        "  1-1-tiles: done\n  1-2-ridge: ready-for-dev\n  1-4-added-later: backlog\n"
    )
    scratch.store().apply(importing.add, formats.read_path(epics))
    assert outline(scratch) == [
        "ready Epic 1: Roof",
        "  done Story 1.1: Tiles",
        "  ready Story 1.2: Ridge < Story 1.1: Tiles",
        "  waiting Story 1.3: Gutter < Story 1.2: Ridge",
        "  ready Story 1.4: added later",
    ]
    criteria = titled(scratch)["Story 1.2: Ridge"]["acceptanceCriteria"]
    assert criteria == "**Given** rain **Then** it is dry"
    assert "epics.md" in scratch.refused("import", sprint)["remediation"]


@pytest.mark.parametrize("wrap", [lambda s: s, lambda s: {"userStories": s}])
def test_ralph_stories_come_in_their_order_and_are_done_once_they_pass(scratch, wrap):
    stories = [
        {"id": "US-3", "title": "Sign", "priority": 10, "passes": False, "dependsOn": ["US-2"]},
        {"id": "US-2", "title": "Bell", "priority": 9, "passes": False},
        {"id": "US-1", "title": "Till", "priority": 1, "passes": True},
    ]
    bring(scratch, wrap(stories))
    assert outline(scratch) == ["done Till", "ready Bell", "waiting Sign < Bell"]
    assert {task["priority"] for task in scratch.tasks.values()} == {2}


def table(separator=",", above="", between="\n", change=str):
    rows = [left + right for left, right in zip(TABLE, MORE, strict=True)]
    rows[0] = list(map(change, rows[0]))
    quoted = [[f'"{cell}"' if separator in cell else cell for cell in row] for row in rows]
    return above + between.join(map(separator.join, quoted))


@pytest.mark.parametrize(
    "saved",
    [
        table(),
        table(";"),
        table("\t").encode("utf-16"),
        table().encode("utf-8-sig"),
        table(";", above="sep=;\n"),
        table(above="Tasks of the shop,,,\n,,,\n\n"),
        table(between="\r\n,,,,\r\n\r\n"),
        table(change=str.upper),
        table(change=lambda name: name.lower().replace(" ", "_")),
    ],
)
def test_a_jira_export_reads_the_same_however_it_was_saved(scratch, saved):
    bring(scratch, saved)
    assert outline(scratch) == [
        "ready Till",
        "  active Bell, brass",
        "  wont_do Fax",
        "  waiting Sign; large < Bell, brass",
    ]
    assert titled(scratch)["Sign; large"]["labels"] == ["paint", "outside"]


def test_a_linear_export_and_a_spreadsheet(scratch):
    bring(
        scratch,
        "ID,Title,Status,Priority,Completed,Canceled,Blocked by\n"
        'T-3,Sign,Todo,Urgent,,,"T-1, T-2"\nT-2,Fax,Binned,No priority,,Tue Aug 23 2022,\n'
        "T-1,Till,Live,Low,2026-01-05,,\n",
    )
    bring(scratch, "Task,Done,Depends on\nRoof,TRUE,\nRug,,Floor\nFloor,no,Roof\n", "sheet")
    assert outline(scratch) == [
        *("done Till", "wont_do Fax", "ready Sign < Till < Fax"),
        *("done Roof", "waiting Rug < Floor", "ready Floor < Roof"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title,Status\nTill, oak,Done\n", "Line 2: it has more cells"),
        ('Title,Status\n"Till,Done\nBell,Done\n', "ends inside a quoted cell"),
        ("Title,Status,Defer until\nTill,,01/02/2027\n", "Line 2: the date to defer until"),
        ("Title,Status\n", "has no task"),
        ("Name,Status\nAcme,active\n", "columns are not a task list's: Name,Status"),
    ],
)
def test_a_table_that_is_broken_or_of_something_else_is_refused(scratch, text, cause):
    (path := scratch.root / "sheet.csv").write_text(text)
    with pytest.raises(OaError, match=cause):
        formats.read_path(path)


@pytest.mark.parametrize(
    ("details", "left"),
    [
        (["- Blocked by: 1"], ""),
        (["- **Depends on**: tasks 1 and 2.", "- Files: a.py"], "- Files: a.py"),
        (["- Blocked by:", "  - 1", "  - 2", "- Oak"], "- Oak"),
        (["- Dependencies: none", "- Priority: high", "- Status: todo", "- Blocks: 4"], ""),
        (["- Blocked by: 1, for its schema"], None),
        (["- Blocked by: 1, 9"], None),
        (["- Blocked by: 1", "  - only its schema"], None),
        (["- Priority: high (says legal)", "- Dependencies: none but time"], None),
        (["```", "Blocked by: 1", "```", "- After: 1 week"], None),
    ],
)
def test_a_description_loses_only_lines_that_the_task_now_says_itself(scratch, details, left):
    under = "".join(f"   {line}\n" for line in details)
    bring(scratch, f"1. [ ] Drawer\n2. [ ] Bell\n3. [ ] Sign\n{under}4. [ ] Rug\n")
    assert titled(scratch)["Sign"]["description"] == ("\n".join(details) if left is None else left)
