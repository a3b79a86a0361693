import json

import pytest
import yaml

from oa_tui.core.store.commands import milestones, tasks
from tests.support import task


@pytest.fixture
def scratch(scratch):
    scratch.write(
        task("m", "Accounts", description="Use sessions"),
        task("m.1", "Schema"),
        task("m.2", "Login: form", blocks=["m.1"], acceptanceCriteria="It logs in"),
    )
    scratch.store("dev").apply(milestones.finish, "m.1", "Tables made", ["Emails are unique"])
    scratch.store("dev").apply(tasks.comment, "m.2", "Mind the cookie")
    return scratch


def test_the_package_holds_all_that_the_task_inherits(scratch):
    package = scratch.oa("package", "m.2")
    context = package["context"]
    assert package["card"]["acceptanceCriteria"] == "It logs in"
    assert [above["description"] for above in context["inherited"]] == ["Use sessions"]
    assert [learning["content"] for learning in context["learnings"]] == ["Emails are unique"]
    assert [(d["closed"], d["result"]) for d in context["dependencies"]] == [(True, "Tables made")]
    assert [(e["task"], e["user"]) for e in package["ledger"]] == [("m.2", "dev")]


def test_the_three_files_say_the_same(scratch, tmp_path):
    folder = tmp_path / "out"
    scratch.oa("package", "m.2", "-o", folder)
    _, front, body = (folder / "m.2.task.md").read_text().split("---\n")
    assert yaml.safe_load(front)["title"] == "Login: form" and "It logs in" in body
    context = (folder / "m.2.context.md").read_text()
    for said in ("Use sessions", "Emails are unique", "Tables made", "Mind the cookie"):
        assert said in context
    assert json.loads((folder / "m.2.ledger.jsonl").read_text())["task"] == "m.2"


def test_an_id_that_looks_like_a_path_stays_in_the_folder(scratch, tmp_path):
    scratch.write(task("../up")).oa("package", "../up", "-o", tmp_path / "out")
    assert len(list((tmp_path / "out").iterdir())) == 3
