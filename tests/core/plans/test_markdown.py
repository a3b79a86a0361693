import pytest

from oa_tui.core.store.commands import tasks
from tests.core.plans.reading import bring, outline, titled

PLAN = "# Shop\n\n## Till\n\n- [x] Drawer\n- [ ] Café\n    - [ ] Beans\n"
READ = ["ready Till", "  done Drawer", "  ready Café", "    ready Beans"]


@pytest.mark.parametrize(
    "saved",
    [
        PLAN,
        PLAN.encode("utf-16"),
        PLAN.encode("utf-16-be"),
        PLAN.encode("utf-8-sig"),
        PLAN.replace("\n", "\r\n"),
        PLAN.replace("\n", "\r"),
        PLAN.replace("\n", "  \n\n"),
        PLAN.replace("    ", "\t").replace("- ", "-\t"),
        PLAN.replace("    ", "\xa0\xa0"),
        PLAN.replace("    ", " " * 12),
        PLAN.replace("- ", "* "),
        PLAN.replace("- [x] Drawer", "\x1b[32m- [x] Drawer\x1b[0m"),
        PLAN.replace("- ", "1. ").replace("    ", "  "),
        PLAN.replace("- ", "-"),
        PLAN.replace("- ", ""),
        PLAN.replace("- [ ]", "☐").replace("- [x]", "☑"),
        PLAN.replace("[ ]", "[]").replace("[x]", "[X]"),
        PLAN.replace("## Till", "Till\n----"),
        "".join(f"    {line}\n" for line in PLAN.splitlines()),
        "".join(f"> {line}\n" for line in PLAN.splitlines()),
        f"```markdown\n{PLAN}```\n",
        f"Here is the plan:\n\n```md\n{PLAN}```\n\nShall I start?\n",
        f"---\ntags:\n  - shop\n---\n{PLAN}",
        f"{PLAN}\n<!--\n- [ ] Hidden\n-->\n\n```\n- [ ] Example\n# not a heading\n```\n",
    ],
)
def test_a_plan_reads_the_same_however_it_was_saved(scratch, saved):
    bring(scratch, saved)
    assert outline(scratch) == READ


def test_spec_kit_phases_follow_each_other_but_stories_do_not(scratch):
    bring(
        scratch,
        """# Tasks: Shop
## Format
- **[P]**: may run in parallel
## Phase 1: Setup
- [X] T001 Lay out folders
## Phase 2: Foundations
- [ ] T002 [P] Schema
- [ ] T003 [P] Routes
- [ ] T004 Logging
- [ ] T005 Seed data (depends on T002-T004)
## Phase 3: User Story 1 - Pay (Priority: P1)
- [ ] T006 [P] [US1] Card form
## Phase 4: User Story 2 - Refund
- [ ] T007 [US2] Refund form
## Phase 5: Polish
- [ ] T008 Tidy
""",
    )
    assert outline(scratch) == [
        "done Phase 1: Setup",
        "  done Lay out folders",
        "ready Phase 2: Foundations < Phase 1: Setup",
        "  ready Schema",
        "  ready Routes",
        "  ready Logging",
        "  waiting Seed data < Schema < Routes < Logging",
        "waiting Phase 3: User Story 1 - Pay < Phase 2: Foundations",
        "  waiting Card form",
        "waiting Phase 4: User Story 2 - Refund < Phase 2: Foundations",
        "  waiting Refund form",
        "waiting Phase 5: Polish < Phase 3: User Story 1 - Pay < Phase 4: User Story 2 - Refund",
        "  waiting Tidy",
    ]
    form = titled(scratch)["Card form"]
    assert (form["priority"], form["labels"]) == (1, ["parallel", "US1"])


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Seed (depends on T001, T002)", "Seed < A < B"),
        ("Seed (after T001) in seed.py", "Seed in seed.py < A"),
        ("Seed _(Blocked by: T002)_", "Seed < B"),
        ("Seed [depends on T001]", "Seed < A"),
        ("Seed — depends on T001 and T002.", "Seed < A < B"),
        ("Seed (depends on T001, T009)", "Seed (depends on T001, T009) < A"),
        ("Seed (depends on T001, T003)", "Seed (depends on T001, T003) < A"),
        ("Seed (depends on T001 for the schema)", "Seed (depends on T001 for the schema) < A"),
        (", depends on T001", ", depends on T001 < A"),
        ("Seed what depends on T001", "Seed what depends on T001 < A"),
    ],
)
def test_a_title_drops_a_remark_that_its_links_say_in_full(scratch, written, read):
    bring(scratch, f"- [ ] T001 A\n- [ ] T002 B\n- [ ] T003 {written}\n")
    assert outline(scratch)[-1] == f"waiting {read}"


def test_sentences_under_dependencies_are_links(scratch):
    boxes = "".join(f"- [ ] T00{n} {title}\n" for n, title in enumerate("ABCD", 1))
    said = "- Here, T002-T003 depend on T001 (A)\n- **T003** blocks T004\n- T001 and T004 are apart"
    bring(scratch, f"{boxes}## Dependencies\n{said}\n")
    assert outline(scratch) == ["ready A", "waiting B < A", "waiting C < A", "waiting D < C"]


@pytest.mark.parametrize(
    ("said", "blockers"),
    [
        ("**Refunds (Phase 3)**: Depends on Phase 2 - reuses the form", ["Setup", "Pay"]),
        ("**User Story 2 (P2)**: Can start after US1 - reuses the form", ["Setup", "Pay"]),
        ("**User Story 2 (P2)**: Depends on Card payments (Phase 2)", ["Setup", "Pay"]),
        ("Phase 2 must complete before Phase 3", ["Setup", "Pay"]),
        ("US1 (the form) must be finished before User Story 2", ["Setup", "Pay"]),
        ("**User Story 2 (P2)**: Can start after Setup (Phase 1) - may use US1", ["Setup"]),
        ("US2 does not depend on US1", ["Setup"]),
        ("US1 (Phase 2) and US2 (Phase 3) can run in parallel", ["Setup"]),
    ],
)
def test_a_story_waits_on_another_where_the_plan_says_so(scratch, said, blockers):
    phases = ["Setup", "User Story 1 - Pay", "User Story 2 - Refund"]
    plan = "".join(f"## Phase {n}: {p}\n- [ ] T00{n} Work\n" for n, p in enumerate(phases, 1))
    bring(scratch, f"{plan}## Dependencies\n### Between stories\n- {said}\n")
    waited_on = outline(scratch)[-2].split(" < ")[1:]
    assert sorted(title.split()[-1] for title in waited_on) == sorted(blockers)


def test_a_task_heading_is_finished_when_all_of_its_steps_are(scratch):
    plan = "### Task 1: Till\n- [x] Test\n- [x] Build\n### Task 2: Door\n- [x] Hang\n- [ ] Oil\n"
    bring(scratch, f"{plan}### Task 3: Roof\n### Task 4: Sign\nStatus: doing\n- [x] Paint\n")
    assert [line for line in outline(scratch) if "Task" in line] == [
        "done Task 1: Till",
        "ready Task 2: Door",
        "ready Task 3: Roof",
        "active Task 4: Sign",
    ]


@pytest.mark.parametrize("word", ["Stage", "Phase"])
@pytest.mark.parametrize(
    "notes", ["", "## Notes\n- It rains\n", "## Goal\nDry\n## Risks\n- Rain\n"]
)
def test_stages_with_no_list_are_the_tasks(scratch, word, notes):
    stages = f"## {word} 1: Roof\n**Goal**: No leaks\n**Status**: Complete\n"
    stages += f"## {word} 2: Floor\n**Status:** Not Started\n"
    stages += f"## {word} 3: Rug\nDepends on: {word} 2\n"
    bring(scratch, f"# Shop\n{notes}{stages}")
    assert outline(scratch) == [
        f"done {word} 1: Roof",
        f"ready {word} 2: Floor",
        f"waiting {word} 3: Rug < {word} 2: Floor",
    ]


def test_plain_bullets_are_finished_with_what_holds_them(scratch):
    plan = "## Stage 1: Roof\n**Status**: Complete\n- Tiles\n  - Ridge\n"
    bring(scratch, f"{plan}## Stage 2: Floor\n- Boards ✅\n  - Nails\n- Wax\n")
    assert [line.strip() for line in outline(scratch) if "done" not in line] == [
        "ready Stage 2: Floor",
        "ready Wax",
    ]


@pytest.mark.parametrize("dot", ["\\. ", ".", "．", "、"])
def test_a_number_is_a_key_though_its_dot_is_escaped_or_has_no_space(scratch, dot):
    plan = f"- [ ] 1{dot}屋根\n- [ ] 2{dot}床 (after 1)\n- [ ] 3.5倍\n- [ ] 4.x support\n"
    bring(scratch, plan)
    assert outline(scratch) == [
        "ready 屋根",
        "waiting 床 < 屋根",
        "ready 3.5倍",
        "ready 4.x support",
    ]
    again = bring(scratch, plan)
    assert (again.tasks, again.notes) == ([], [])


def test_kiro_nests_by_number_and_keeps_details(scratch):
    bring(
        scratch,
        """# Implementation Plan
- [x] 17. Storage
- [x] 17.1 Write rows
  - Use one transaction
  - _Requirements: 1.2_
- [ ]* 17.2 Test rows
- [-] 18. **Search**, which wraps
  onto a second line
""",
    )
    assert outline(scratch) == [
        "done Storage",
        "  done Write rows",
        "  ready Test rows",
        "active Search, which wraps onto a second line",
    ]
    details = titled(scratch)["Write rows"]["description"]
    assert details == "- Use one transaction\n- _Requirements: 1.2_"


def test_openspec_headings_hold_their_tasks(scratch):
    bring(
        scratch, "## 1. Build\n- [x] 1.1 Parser\n## 2. Check\n- [ ] 2.1 Fuzz\n  Depends on: 1.1\n"
    )
    assert outline(scratch) == [
        "done Build",
        "  done Parser",
        "ready Check",
        "  ready Fuzz < Parser",
    ]


def test_an_agents_steps_are_tasks_and_its_background_is_not(scratch):
    steps = "### Step 1: Model\n- Add a field\n### Step 2: View\n**Depends on**: Step 1\n"
    outcome = bring(scratch, f"# Plan\n## Context\n- It is slow\n## Steps\n{steps}")
    assert outline(scratch) == ["ready Step 1: Model", "waiting Step 2: View < Step 1: Model"]
    assert titled(scratch)["Step 1: Model"]["description"] == "- Add a field"
    assert outcome.notes == ["1 point under no task became context, from line 3"]


@pytest.mark.parametrize(
    "work",
    [
        "## Key changes\n### 1. Model\n- Add a field\n### 2. View\n- Show it\n",
        "## Implementation steps\n1. Model\n2. View\n",
    ],
)
def test_a_design_document_gives_only_the_work_that_it_lists(scratch, work):
    rest = "## Look\n- Dense\n## Files to modify\n- view.py\n## Success criteria\n- ✅ Fast\n"
    bring(scratch, f"# Plan\n## Overview\nIt is slow.\n{work}{rest}")
    assert outline(scratch) == ["ready Model", "ready View"]


def test_plain_bullets_are_the_tasks_where_there_are_no_boxes(scratch):
    text = "## High priority\n1. Pay\n   - Files: pay.py\n   - Card\n2. Ship (after 1)\n"
    bring(scratch, f"{text}## Later\n- ~~Fax~~\n- ✅ Logo\n## Done\n- Domain\n## Risks\n- Rain\n")
    assert outline(scratch) == [
        "ready Pay",
        "waiting Ship < Pay",
        "done Later",
        "  wont_do Fax",
        "  done Logo",
        "done Domain",
    ]
    pay = titled(scratch)["Pay"]
    assert (pay["priority"], pay["description"]) == (1, "- Files: pay.py\n- Card")


def test_a_bullet_holds_the_boxes_under_it_and_describes_the_box_above(scratch):
    bring(scratch, "- Server\n  - [~] Routes\n  - keep them short\n  - [-] Soap\n")
    assert outline(scratch) == ["ready Server", "  active Routes", "  wont_do Soap"]
    assert titled(scratch)["Routes"]["description"] == "- keep them short"


@pytest.mark.parametrize(
    "title",
    [
        "2.0 release notes",
        "404 page",
        "[x](https://example.invalid) link",
        "Support @media and #12",
        "Match src/**/*.py and lib/**/*.py",
        "Pass `**kwargs` and `**options`",
        "Retry after 3 seconds",
        "Show a ✅ when saved",
    ],
)
def test_ordinary_words_stay_in_a_title(scratch, title):
    assert bring(scratch, f"- {title}\n").notes == []
    assert outline(scratch) == [f"ready {title}"]


def test_work_is_taken_in_the_order_of_the_file(scratch):
    bring(scratch, "".join(f"- [ ] Step {letter}\n" for letter in "qwertyuiopas"))
    taken = [scratch.store().apply(tasks.claim_next).title[-1] for _ in range(12)]
    assert "".join(taken) == "qwertyuiopas"


def test_nesting_deeper_than_dotted_ids_go_is_kept(scratch):
    bring(scratch, "".join(f"{'  ' * depth}- [ ] Level\n" for depth in range(30)))
    assert outline(scratch) == [f"{'  ' * depth}ready Level" for depth in range(30)]


@pytest.mark.parametrize(
    ("first", "second", "is_one_title"),
    [
        ("Store the notes", "They go in one file.", False),
        ("Store the notes", "store.py keeps them as JSON.", False),
        ("Store the notes", "in one file", True),
        ("Store the notes", "(all of them)", True),
        ("Store the notes in one file that is easy to read, and use", "JSON for it", True),
    ],
)
def test_the_next_line_is_the_rest_of_the_title_or_a_detail(scratch, first, second, is_one_title):
    bring(scratch, f"- [ ] {first}\n  {second}\n")
    (stored,) = scratch.tasks.values()
    expected = (f"{first} {second}", "") if is_one_title else (first, second)
    assert (stored["title"], stored["description"]) == expected
