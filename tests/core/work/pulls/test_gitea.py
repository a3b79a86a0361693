"""The loop on a real forge that is not GitHub, with a protected main, by git alone."""

import pytest

from tests.core.work.pulls.steps import another_round, needs, refresh
from tests.forges import gitea as giteas


@pytest.fixture(scope="module")
def gitea():
    with giteas.running() as running:
        yield running


def commit_on_main(gitea, shop, repository, name, text):
    """Lands a teammate's change, through a pull request of its own."""
    tree = shop.root.parent / f"teammate-{name}"
    shop.git("fetch", "--quiet")
    shop.git("worktree", "add", "--quiet", "--detach", tree, "origin/main")
    (tree / name).write_text(text)
    for words in (
        ["add", name],
        ["commit", "-qm", name],
        ["push", "-q", "origin", f"HEAD:refs/heads/{name}"],
    ):
        shop.git("-C", tree, *words)
    land(gitea, repository, name, "squash")


def land(gitea, repository, branch, method, number=None):
    if number is None:
        number = open_one(gitea, repository, branch)
    path = f"{repository}/pulls/{number}/merge"
    gitea.insist("POST", path, Do=method, delete_branch_after_merge=method != "merge")


def open_one(gitea, repository, branch):
    return gitea.insist("POST", f"{repository}/pulls", head=branch, base="main", title=branch)[
        "number"
    ]


@pytest.mark.parametrize("has_main_moved", [False, True])
@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_task_goes_through_two_rounds_and_lands(shop, gitea, method, has_main_moved):
    repository = gitea.host(shop)
    shop.oa("config:set", "allowPush", "true")
    shop.hand_in("a", shared="1\ntwo\nthree\n")
    assert "--pull-request" in shop.refused("review", "a", "--accept")["remediation"]
    shop.oa("config:set", "landing", "pullRequest")
    done = shop.run("review", "a", "--accept")
    assert f"pull request at http://{gitea.address}/" in done.stdout
    assert giteas.PASSWORD not in done.stdout + done.stderr + shop.data.decode()
    number = open_one(gitea, repository, "task/a")
    another_round(shop, mine="1")
    assert shop.oa("review", "a", "--accept")["pullRequest"]["url"].endswith(f"/pulls/{number}")
    if has_main_moved:
        commit_on_main(gitea, shop, repository, "shared", "one\ntwo\n3\n")
    assert refresh(shop)["state"] == "open" and needs(shop) == []
    assert "on your forge" in shop.refused("pr", "a", "--merge")["reason"]

    land(gitea, repository, "task/a", method, number)
    assert refresh(shop)["state"] == "merged"
    assert shop.tasks["a"]["commits"] == [shop.git("rev-parse", "main")]
    assert shop.status("a") == "closed" and not shop.tree("a").exists()
    files = shop.oa("review", "a")["files"]
    assert [(file["path"], file["added"]) for file in files] == [("mine", 1), ("shared", 1)]
    assert (shop.prepare("b") / "mine").read_text() == "1"


def test_a_conflict_and_a_deleted_branch_are_needs(shop, gitea):
    repository = gitea.host(shop)
    shop.hand_in("a", shared="mine\n")
    shop.oa("review", "a", "--accept", "--pull-request")
    commit_on_main(gitea, shop, repository, "shared", "theirs\n")
    assert refresh(shop)["objections"][0]["subject"] == "shared"
    assert needs(shop) == [("pull_objections", "task/a has a conflict")]
    gitea.insist("DELETE", f"{repository}/branches/task/a")
    refresh(shop)
    assert needs(shop) == [("pull_ended", "task/a was deleted unmerged")]
