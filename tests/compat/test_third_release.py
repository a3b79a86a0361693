"""What the third release stored that the second did not, and that work can carry on from it."""

import shutil
from pathlib import Path

import pytest

from oa_tui.core.project import usersettings
from oa_tui.core.sessions import ownprocesses
from oa_tui.core.work import notes
from oa_tui.ui import settings
from oa_tui.ui.pages.table import ACTIONS
from tests.core.answering.ruled import is_covered
from tests.hooks.driver import Hooked

CART, CARD, RECEIPT, GUIDE = "oa-9010e9", "oa-f971cf", "oa-410a3a", "oa-f2d6ce"
DELETED = "oa-872850"


@pytest.fixture
def version():
    return Path(__file__).with_name("v3")


def test_a_review_keeps_its_steps_its_comment_and_its_draft(stored):
    review = stored.oa("review", CART)
    files = [[file["path"] for file in step["files"]] for step in review["steps"]]
    assert files == [["cart.py"], ["test_cart.py"], []]
    assert [draft["text"] for draft in review["drafts"]] == ["Say what it returns"]
    assert [each.text for each in notes.load(stored.project, CART).comments] == [
        "Name the currency"
    ]


def test_the_consent_to_its_tests_still_counts(stored):
    assert stored.oa("review", CART, "--accept")["status"] == "closed"
    assert "sum(prices)" in stored.git("show", "main:cart.py")


def test_its_pull_request_is_followed_until_it_lands(stored):
    stored.git("push", "-q", "origin", f"origin/task/{CARD}:refs/heads/main")
    stored.oa("review", "--refresh")
    assert stored.tasks[CARD]["status"] == "closed" and stored.oa("show", RECEIPT)["ready"]


def test_its_rule_still_allows_the_same_and_no_more(stored):
    agent = Hooked(stored, session="s2", cwd=str(stored.project.worktree_for(GUIDE)))
    assert is_covered(agent, command="git status cart.py")
    assert not is_covered(agent, command="git push")


def test_a_task_keeps_its_base_and_a_deleted_one_stays_deleted(stored):
    assert stored.oa("review", GUIDE)["target"] == "release"
    assert stored.oa("import", "PLAN.md")["imported"] == [] and DELETED not in stored.tasks


def test_a_sessions_voucher_still_counts_until_it_is_withdrawn(stored):
    assert ownprocesses.came_from(stored.root, "s1", "claude")
    Hooked(stored).prompt()
    ownprocesses.forget_source(stored.root, "s1", "claude")
    assert not ownprocesses.came_from(stored.root, "s1", "claude")


def test_the_users_settings_still_apply(version, stored):
    usersettings.path().parent.mkdir(parents=True)
    shutil.copy(version / "settings.toml", usersettings.path())
    loaded = settings.load([action.id for action in ACTIONS])
    assert loaded.keys == {"release": ("r",), "review.ask": ("V", "f3")}
    assert (loaded.theme, loaded.notify_bell, loaded.problems) == ("dark", False, ())
