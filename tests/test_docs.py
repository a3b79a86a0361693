import re
from pathlib import Path

import pytest

from docs import generate, reference
from oa_tui.cli.index import SECTIONS
from oa_tui.core.project.config import ProjectConfig
from oa_tui.core.store.commands.config import effective

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_key_reference_is_that_of_the_action_table():
    assert generate.KEYS.read_text() == generate.keys_page(), "Run `make docs`."


def test_the_reference_is_that_of_the_code():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run `make docs`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors_of(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_to_a_section_finds_it(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text()):
        assert anchor in anchors_of(page.parent / name if name else page), name


def test_the_readme_lists_each_page_once_with_the_walk_first():
    table = (ROOT / "README.md").read_text().partition("## Manual")[2]
    listed = re.findall(r"\(docs/(\S+\.md)\)", table)
    assert listed[0] == "walk.md" and sorted(listed) == [page.name for page in PAGES[1:]]


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    names = [name for section in SECTIONS.values() for name in section]
    assert [name for name in names if not re.search(rf"(`|oa ){name}\b", manual)] == []


def test_every_project_setting_is_in_the_manual():
    page = reference.PAGE.read_text(encoding="utf-8")
    assert [key for key in effective(ProjectConfig()) if f"`{key}`" not in page] == []
    assert all(field.description for field in ProjectConfig.model_fields.values())
