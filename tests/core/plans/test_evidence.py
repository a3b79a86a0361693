"""A Markdown file gives tasks only if it shows itself to be a plan."""

from pathlib import Path

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.plans import formats
from oa_tui.ui.pages.board import importing
from tests.ui.conftest import open_ui  # noqa: F401
from tests.ui.pages.board.test_plans_and_report import run

PROSE = "It counts coins.\n\n" * 12
BOXES = "- [x] Drawer\n- [ ] Bell\n"


@pytest.mark.parametrize(
    ("name", "text", "seen"),
    [
        ("README.md", f"# Till\n## Roadmap\n{BOXES}", "its name is README.md"),
        ("AGENTS.md", "- Use oak\n- Never empty the safe\n", "its name is AGENTS.md"),
        (None, "# Changelog\n## Fixed\n- The bell\n", 'its title is "Changelog"'),
        (None, "## 1.2.0\n- Bell\n## 1.1.0\n- Drawer\n", "its headings are releases"),
        (None, f"## Type of change\n{BOXES}", "a form for a pull request"),
        (None, f"# Till\n{PROSE}## Features\n{BOXES}", "2 checkboxes in 14 lines"),
        (None, "# Till\n## Step 1: Install\nRun it.\n## Step 2: Use\nOpen it.\n", "2 points"),
        (None, "# Monday\n## Present\n- The baker\n- The clerk\n", "2 points"),
        ("notes.md", "## Present\n- The baker\n- The clerk\n", "2 points"),
        (None, "".join(f"- [{n}](https://example.invalid)\n" for n in "abc"), "3 points"),
        ("plan.md", f"# Till\n{PROSE}## Options\n- Oak\n- Pine\n", "2 points in 14 lines"),
    ],
)
def test_what_is_no_plan_is_refused_with_what_was_seen_unless_it_is_named_one(name, text, seen):
    path = name and Path(name)
    with pytest.raises(OaError) as caught:
        formats.read(text.encode(), None, path)
    assert seen in caught.value.reason and "--format markdown" in caught.value.remediation
    assert formats.read(text.encode(), "markdown", path).items


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shop.md", f"# Till\n{BOXES}"),
        ("shop.md", "- Drawer\n- Bell\n"),
        ("TODO.md", "# Till\nSoon:\n- Drawer\n- Bell\n"),
        ("plans/shop.md", f"# Till\n{PROSE}{BOXES}"),
        ("shop.md", f"# Задачи\n{PROSE}{BOXES}"),
        ("readme-plan.md", BOXES),
    ],
)
def test_a_plan_is_known_by_its_name_its_title_or_by_being_just_tasks(name, text):
    found = formats.read(text.encode(), None, Path(name))
    assert [item.title for item in found.items] == ["Drawer", "Bell"]


def test_the_dashboard_offers_to_preview_it_anyway(scratch, open_ui):  # noqa: F811
    (scratch.root / "README.md").write_text(BOXES)
    ui = run(open_ui(scratch), importing.choose_plan).press(*"README.md", "enter")
    assert "does not look like a plan" in ui and "Create 2 tasks" in ui.press("y")
