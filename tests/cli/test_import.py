import json

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.plans import formats
from oa_tui.core.store.commands import importing
from tests.core.plans.reading import bring, outline, titled
from tests.support import SAMPLES, needs_samples


def test_a_dry_run_an_import_and_its_undo(scratch):
    (scratch.root / "docs").mkdir()
    (scratch.root / "docs/TODO.md").write_text("- [x] Drawer\n- [ ] Bell \x1b[2J\n  - [?] Rope\n")
    planned = scratch.oa("import", "docs/TODO.md", "--dry-run")
    detail = scratch.run("import", "docs/TODO.md", "--dry-run", "--details").stdout
    assert f"waiting P2   {planned['imported'][2]}  Rope" in detail and "\x1b" not in detail
    assert scratch.data == b""
    assert scratch.run("import", "TODO.md", cwd=scratch.root / "docs").stdout.splitlines() == [
        "Imported 3 tasks from a Markdown plan",
        "  2 waiting, 1 closed",
        "  line 3: [?] became blocked",
        "  `oa import --undo` takes it back",
    ]
    assert list(scratch.tasks) == planned["imported"]
    assert len({entry["change"] for entry in scratch.ledger}) == 1
    assert scratch.oa("import", "--undo")["undone"] == "imported 3 tasks from docs/TODO.md"
    assert scratch.tasks == {}


def test_many_notes_are_counted_and_unread_rows_are_told_of(scratch):
    rows = [json.dumps({"id": f"b-{n}", "title": "Till", "issue_type": "rig"}) for n in range(9)]
    said = scratch.run("import", "-", stdin="\n".join([*rows, "{cut"])).stdout.splitlines()
    assert said[2:4] == [
        "  1 row of the file could not be read",
        "  19 notes; add --details to read them",
    ]


def test_it_takes_a_file_or_undo(scratch):
    scratch.refused("import", status=2)
    assert "folder" in scratch.refused("import", ".")["reason"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("id,title\n1,Till\n", "has no list in it"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not text"),
        ("- Till\n- Café\n".encode("cp1252"), "not text in UTF-8 or UTF-16"),
        ("- Till\n".encode("utf-16")[:-1], "UTF-16"),
        ({"name": "shop", "version": "1"}, "its members are name, version"),
        ({"tasks": ["A"], "issues": ["B"]}, "several lists"),
        ([{"number": 1, "title": "A"}, {"id": "b", "title": "B", "issue_type": "bug"}], "mixes"),
        ('[\n{"number": 1, "title": "A"},\n{"number": 2, "title": "B"}\n', "broken JSON at line"),
        ('{"number": 1, "title": "A"}\n{"number": 2, "tit\n', "line 2: broken JSON"),
        ('// issues\n[{"number": 1, "title": "A"}]', "begins with something else"),
        ([["1", "Till"]], "Item 1: it is neither"),
        ([{"number": 1}], "Issue 1: title is missing"),
        ([{"key": 1, "title": t, "after": [1]} for t in "AB"], "names several tasks"),
        ([{"title": "A", "parent": "x"}], "x, which is not in the file"),
    ],
)
def test_an_unknown_or_ambiguous_file_is_refused_with_its_cause(scratch, data, cause):
    with pytest.raises(OaError) as caught:
        bring(scratch, data)
    assert cause in caught.value.reason and scratch.data == b""


ISSUES = ["done Basket empties itself", "ready Checkout"]
SAMPLE_RESULTS = {
    "taskmaster.json": [
        "done Add the basket",
        "ready Checkout < Add the basket",
        "  ready Card form",
        "  waiting Receipt < Card form",
    ],
    "backlog": ["done Add the basket", "ready Checkout < Add the basket"],
    "tasks.md": ["ready Phase 1", "  done Add the basket", "  ready Card form", "  ready Receipt"],
    "TODO.md": ["done Add the basket", "ready Checkout"],
    "gh.json": ISSUES,
    "gh-with-id.json": ISSUES,
    "cursor.plan.md": [
        "done Add the basket model",
        "ready Draw the basket page < Add the basket model",
    ],
    "jira.csv": ["done Write the README", "ready Add the basket"],
    "ralph-prd.json": ["done Basket model", "ready Basket page"],
    "ralph-stories.json": ["done Basket model", "ready Basket page"],
    "bmad-epics.md": [
        "ready Epic 1: Basket",
        "  ready Story 1.1: Add an item",
        "  ready Story 1.2: Remove an item",
    ],
    "stepped.md": ["ready Task 1: Basket model", "ready Task 2: Basket page"],
    "gsd-ROADMAP.md": ["ready Phase 1: Basket", "waiting Phase 2: Checkout < Phase 1: Basket"],
    "translated.md": ["ready 建立购物车模型", "waiting 显示购物车 < 建立购物车模型"],
    "backlog-statuses": ["done Korb", "ready Kasse < Korb"],
    "backlog-bad-yaml": ["ready Basket", "waiting Pay < Basket", "waiting Fix: the total < Pay"],
    "beads-lost.jsonl": ["done Add the basket", "done Memory: prices"],
}


@needs_samples
@pytest.mark.parametrize("name", SAMPLE_RESULTS)
def test_the_samples(scratch, name):
    outcome = scratch.store().apply(importing.add, formats.read_path(SAMPLES / "plans" / name))
    assert (outline(scratch), outcome.notes) == (SAMPLE_RESULTS[name], [])
    if name.startswith("gh"):
        assert titled(scratch)["Basket empties itself"]["description"] == "After a refresh."


@needs_samples
def test_the_beads_sample_has_beads_ready_list(scratch):
    scratch.oa("import", SAMPLES / "plans/beads-ready.jsonl")
    assert [t["id"] for t in scratch.oa("ready")] == ["sh-base", "sh-epic", "sh-free", "sh-kid"]
