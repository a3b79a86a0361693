"""`oa allowed` lists and drops rules."""

import pytest

from oa_tui.core.answering import rules
from oa_tui.core.base import authority
from oa_tui.core.sessions.routes import presence
from tests.core.answering.ruled import leave, make_rule, working_on
from tests.core.dispatch import shop as shops


@pytest.fixture
def agent(tmp_path):
    shop = shops.create(tmp_path / "repository")
    with presence.announced(shop.project):
        yield working_on(shop, "a")


def test_it_lists_rules_and_only_a_person_drops_one(agent):
    shop = agent.scratch
    first = make_rule(agent, "prefix", for_task=True, command="git add shared")
    second = make_rule(agent, command="make\x1b[2J\nls")
    leave(agent)
    listed = [(rule["id"], rule["task"], rule["command"]) for rule in shop.oa("allowed")]
    assert listed == [(first.id, "a", "git add"), (second.id, None, "make\x1b[2J\nls")]
    assert shop.run("allowed").stdout.splitlines() == [
        f"{first.id}\ta\tgit add …",
        f"{second.id}\tproject\tmake<U+001B>[2J↵ls",
    ]
    assert shop.refused("allowed", "--remove", first.id, "--as", "codex")["check"] == "person_only"
    assert shop.refused("allowed", "--remove", "../consent")["error"] == "not_found"
    assert shop.oa("allowed", "--remove", first.id) == {"removed": first.id}
    assert [rule["id"] for rule in shop.oa("allowed")] == [second.id]
    shop.oa("trust", "--revoke")
    assert shop.oa("allowed") == []


def test_a_damaged_rule_is_an_error_until_it_is_dropped(agent):
    shop, good = agent.scratch, make_rule(agent, command="make")
    rules.path_of(authority.to_read(shop.project.root, "rules"), "bad").write_text("{")
    leave(agent)
    error = shop.refused("allowed")
    assert "bad.json cannot be read, and allows nothing" in error["reason"]
    assert [rule["id"] for rule in error["rules"]] == [good.id]
    shop.oa("allowed", "--remove", "bad")
    assert len(shop.oa("allowed")) == 1
