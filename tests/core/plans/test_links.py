"""The order that a plan states is kept, or the summary says that it was not."""

import pytest

from oa_tui.core.plans import formats
from oa_tui.core.store.commands import importing
from tests.core.plans.reading import bring, outline
from tests.core.plans.test_trackers import backlog, page

TWO = "### TASK-004-001：Roof\n{}\n### TASK-004-002：Rug\n{}\n"


@pytest.mark.parametrize(
    "plan",
    [
        TWO.format("**依赖任务**：无", "**依赖任务**：TASK-004-001"),
        TWO.format("", "- Riippuu: TASK-004-001"),
        TWO.format("**Blocks**: TASK-004-002", ""),
        TWO.format("", "**Prerequisites:**\n- TASK-004-001 (the tiles)"),
        "- [ ] 1.1 Roof\n- [ ] 1.2 Rug\n  - _Requirements: 1.2_\n  - _Depends: 1.1_\n",
        "- [ ] T001 Roof\n- [ ] T002 Rug\n## Order\n| Task | Depends on |\n| T002 | T001 |\n",
        "- [ ] T001 Roof\n- [ ] T002 Rug\n## Dependencies\n- T002: May be late - Depends on T001\n",
        "1. Roof\n   - Never use tin.\n2. Rug\n   - Blocked by: 1\n",
    ],
)
def test_a_link_is_kept_however_it_is_worded(scratch, plan):
    assert bring(scratch, plan).unlinked == []
    assert outline(scratch) == ["ready Roof", "waiting Rug < Roof"]


def test_a_number_that_counts_things_is_no_link_and_a_line_may_state_several(scratch):
    boxes = "1. [ ] Roof\n2. [ ] Lock (after 3 tries)\n3. [ ] Rug\n"
    bring(scratch, f"{boxes}## Dependencies\n- In turn (2 depends on 1; 3 depends on 1/2)\n")
    assert outline(scratch)[1:] == [
        "waiting Lock (after 3 tries) < Roof",
        "waiting Rug < Roof < Lock (after 3 tries)",
    ]


def test_headings_in_another_language_are_tasks_with_links(scratch):
    bring(scratch, "## Aufgabe 1: Dach\n## Aufgabe 2: Teppich\nAbhängig von: Aufgabe 1\n")
    assert outline(scratch)[1] == "waiting Aufgabe 2: Teppich < Aufgabe 1: Dach"


@pytest.mark.parametrize(
    "line",
    ["Related: TASK-004-001", "Parallel with: TASK-004-001", "```\nafter: TASK-004-001\n```"],
)
def test_a_key_that_is_only_mentioned_is_no_link(scratch, line):
    assert bring(scratch, TWO.format("", line)).unlinked == []
    assert outline(scratch) == ["ready Roof", "ready Rug"]


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        (TWO.format("", "Depends on: the weather"), '"Depends on: the weather"'),
        (TWO.format("", "Depends on: TASK-9"), "waits on TASK-9, which is not in the plan"),
        (TWO.format("Estää: TASK-004-002", ""), '"Estää: TASK-004-002"'),
        ("- [ ] T001 A\n- [ ] T002 B\n## Dependencies\nT001 → the rest\n", '"T001 → the rest"'),
    ],
)
def test_a_link_that_is_not_understood_is_in_the_summary(scratch, plan, said):
    (line,) = [x for x in bring(scratch, plan).summary("Imported") if x.startswith("Not linked")]
    assert line.endswith(said)


def test_backlogs_own_statuses_are_read_and_a_broken_file_alone_is_named(scratch, tmp_path):
    files = {
        f"tasks/t-{n}.md": page(f"T-{n}", title).replace("To Do", status)
        for n, (title, status) in enumerate([("A: b", "Fertig"), ("C", "Dran"), ("D", "Offen")])
    }
    files["tasks/t-9.md"] = page("T-9", "E", "labels: a: b\n")
    files["config.yml"] = 'default_status: "Offen"\nstatuses: ["Offen", "Dran", "Fertig"]\n'
    result = scratch.store().apply(importing.add, formats.read_path(backlog(tmp_path, files)))
    assert outline(scratch) == ["done A: b", "active C", "ready D"]
    assert result.unread == 1 and result.notes[0].startswith("tasks/t-9.md: skipped")
