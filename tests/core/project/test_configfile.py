import json

import pytest

from oa_tui.core.base.actor import Actor
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.project.paths import Project
from oa_tui.core.store.commands import project, tasks
from oa_tui.core.store.reader import Reader
from tests.core.boards import contents, refusal
from tests.support import task


def test_missing_settings_files_give_the_defaults(scratch):
    scratch.project.config.unlink()
    state = take_snapshot(Reader(scratch.project))
    assert (state.name, state.problems) == ("shop", ())
    assert (state.config.id_prefix, state.config.stale_minutes) == ("oa", 30)
    assert (state.config.allow_push, state.agents.limit("aux")) == (False, 1)


def test_a_bom_crlf_nulls_and_other_tools_sections_are_read(scratch):
    text = '{\r\n"idPrefix": "web",\r\n"defaultBranch": null,\r\n"sandbox": {"on": true}\r\n}'
    scratch.project.config.write_bytes(text.encode("utf-8-sig"))
    config = Reader(scratch.project).config()
    assert (config.id_prefix, config.default_branch) == ("web", "main")
    assert config.to_json()["sandbox"] == {"on": True}


RIGHTS = {"wipLimit": 3, "permissions": ["todoread"]}


@pytest.mark.parametrize(
    "form",
    [
        {"agents": {"cy": RIGHTS}},
        {"agents": [{"name": "cy"} | RIGHTS]},
        [{"name": "cy"} | RIGHTS],
        {"cy": RIGHTS},
        {"name": "cy"} | RIGHTS,
    ],
)
def test_agents_may_be_listed_or_keyed(scratch, form):
    scratch.project.agents.write_text(json.dumps(form))
    agents = Reader(scratch.project).agents()
    assert (agents.limit("cy"), agents.limit("aux")) == (3, 1)
    assert (agents.permits("cy", "todowrite"), agents.permits("aux", "todowrite")) == (False, True)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("project.json", '{\n"version": 1,\n"idPrefix" "x"\n}', "line 3"),
        ("project.json", "", "broken JSON"),
        ("project.json", "[]", "an object"),
        ("project.json", '{"testCommands": "make"}', "testCommands"),
        ("agents.json", '{"wipLimit": 0}', "wipLimit"),
        ("agents.json", '{"agents": {"cy": {"permissions": "all"}}}', "agents.cy.permissions"),
    ],
)
def test_damaged_settings_are_named_while_the_board_still_shows(scratch, name, text, cause):
    scratch.write(task("a"))
    (scratch.project.folder / name).write_text(text)
    state = take_snapshot(Reader(scratch.project))
    assert list(state.board.tasks) == ["a"]
    assert [(p.file, cause in p.message) for p in state.problems] == [(name, True)]
    reason = refusal(scratch.store(), tasks.create, {"title": "New"}).reason
    assert name in reason and cause in reason


def test_init_writes_cautious_defaults_and_is_safe_to_run_twice(tmp_path):
    new = Project(tmp_path)
    project.init(new, Actor(), "shop")
    config = json.loads(new.config.read_text())
    assert (config["projectId"], config["testCommands"], config["allowPush"]) == ("shop", [], False)
    assert new.tasks.read_bytes() == b""
    new.tasks.write_text("kept\n")
    before = contents(tmp_path)
    project.init(new, Actor(), "other")
    assert contents(tmp_path) == before
