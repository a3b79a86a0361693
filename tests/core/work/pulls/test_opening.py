"""What an accept pushes and opens, and how it fails."""

import json
import threading

import pytest

from tests.core.dispatch import shop as shops
from tests.core.work.pulls.steps import another_round, needs, refresh
from tests.forges.github import git


def accept(shop, *options):
    return shop.oa("review", "a", "--accept", *options)


def refused(shop, *options):
    return shop.refused("review", "a", "--accept", *options)


def test_accepting_pushes_one_commit_of_what_was_reviewed_and_merges_nothing(shop, hub, pull):
    assert git(hub.bare, "log", "--format=%s", "main..task/a") == "Gadget a"
    assert hub.show("task/a:shared") == "one\n2\nthree"
    assert shop.on_main("shared") == hub.show("main:shared") == "one\ntwo\nthree"
    assert (pull.title, pull.is_draft) == ("Gadget a", False) and "> Did it" in pull.body
    task = shop.tasks["a"]
    assert task["status"] == "commit_pending"
    assert task["pullRequest"].items() >= {"url": pull.url, "number": 1, "state": "open"}.items()
    assert shop.oa("review") == needs(shop) == []
    assert [each["id"] for each in shop.oa("ready")] == ["c"]


def test_a_draft_is_opened_if_asked_and_can_be_marked_ready(shop, hub):
    shop.hand_in("a", new="1")
    accept(shop, "--draft")
    assert hub.pulls[0].is_draft and refresh(shop)["whyNotReady"] == "it is a draft"
    assert shop.refused("pr", "a", "--merge")["check"] == "not_ready"
    assert shop.oa("pr", "a", "--ready")["whyNotReady"] is None


def test_work_that_fails_its_tests_is_not_pushed(shop, hub):
    shop.oa("config:set", "testCommands", '["test -e wanted"]')
    tree = shop.hand_in("a", new="1")
    assert refused(shop)["check"] == "tests" and hub.tip("task/a") is None
    (tree / "wanted").touch()
    accept(shop)
    assert "- Passed: test -e wanted" in hub.pulls[0].body


def test_the_repositorys_hooks_judge_what_is_pushed(shop, hub):
    shop.hand_in("a", new="1")
    (hook := shop.root / ".git/hooks/pre-commit").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    assert refused(shop)["check"] == "hooks" and hub.tip("task/a") is None


def test_work_that_changes_the_board_is_not_pushed(shop, hub):
    tree = shop.prepare("a")
    (tree / ".openagents/tasks.jsonl").write_text("")
    git(tree, "commit", "--quiet", "--all", "--message", "Empty the board")
    shop.oa("close", "a")
    assert refused(shop)["check"] == "board_would_change" and hub.tip("task/a") is None


def test_a_project_that_asks_for_pull_requests_pushes_nothing_without_consent(shop, hub):
    shop.oa("trust", "--revoke")
    shop.hand_in("a", new="1")
    assert refused(shop, "--yes")["check"] == "consent" and hub.tip("task/a") is None
    shop.oa("trust", "--yes", "landing")
    assert accept(shop)["pullRequest"]["number"] == 1


def test_an_edit_that_turns_pull_requests_off_is_asked_about(shop, hub):
    shop.hand_in("a", new="1")
    shop.configure(landing="merge")
    assert refused(shop)["check"] == "consent" and not shop.on_main("new")


def test_a_protected_branch_that_refuses_a_push_offers_a_pull_request(shop, hub):
    shop.oa("config:set", "landing", "merge")
    shop.oa("config:set", "allowPush", "true")
    shop.hand_in("a", new="1")
    assert "--pull-request" in refused(shop)["remediation"]
    accept(shop, "--pull-request")
    another_round(shop, new="2")
    accept(shop)
    assert hub.show("task/a:new") == "2" and len(hub.pulls) == 1 and not shop.on_main("new")


@pytest.mark.parametrize("keeps_commits", [False, True])
def test_a_commit_that_only_the_local_main_has_is_never_published(shop, hub, keeps_commits):
    shop.oa("config:set", "keepCommits", json.dumps(keeps_commits))
    shop.oa("config:set", "landing", "merge")
    (shop.root / "private").write_text("mine")
    shop.commit("Not for others")
    shop.hand_in("a", new="1")
    if keeps_commits:
        assert refused(shop, "--pull-request")["check"] == "unpublished_commits"
        assert hub.tip("task/a") is None
    else:
        accept(shop, "--pull-request")
        assert git(hub.bare, "log", "--format=%s", "main..task/a") == "Gadget a"


def test_kept_commits_are_pushed_as_they_are_in_each_round(shop, hub):
    shop.oa("config:set", "keepCommits", "true")
    (tree := shop.prepare("a")).joinpath("new").write_text("1")
    git(tree, "add", "new")
    git(tree, "commit", "--quiet", "--message", "The agent's own")
    (tree / "new").write_text("2")
    shop.oa("close", "a")
    accept(shop)
    first = hub.tip("task/a")
    assert git(hub.bare, "log", "--format=%s", "main..task/a") == "Gadget a\nThe agent's own"
    another_round(shop, new="3")
    accept(shop)
    assert hub.show("task/a:new") == "3"
    assert git(hub.bare, "merge-base", first, "task/a") == first


def test_work_with_no_change_closes_with_no_pull_request(shop, hub):
    shop.hand_in("a")
    assert accept(shop)["status"] == "closed" and not hub.pulls


def test_work_that_the_remote_has_already_closes_with_no_pull_request(shop, hub):
    shop.hand_in("a", new="1")
    hub.commit("main", {"new": "1"})
    assert accept(shop)["status"] == "closed" and not hub.pulls
    assert shop.on_main("new") == "1" and not shop.tree("a").exists()


def test_a_fork_is_pushed_to_and_a_strangers_branch_of_that_name_is_passed_over(shop, hub):
    hub.fork("stranger")
    git(hub.folder / "stranger/shop.git", "branch", "task/a", "main")
    hub.open("task/a", owner="stranger")
    shop.git("remote", "add", "mine", hub.fork("dev"))
    shop.git("config", "remote.pushDefault", "mine")
    shop.hand_in("a", new="1")
    assert accept(shop)["pullRequest"]["number"] == 2
    assert hub.pulls[1].head_owner == "dev" and hub.tip("task/a") is None
    shop.oa("pr", "a", "--merge")
    assert shop.status("a") == "closed" and shop.on_main("new") == "1"


# Later rounds


def test_a_later_round_is_one_more_commit_even_if_main_has_moved(shop, hub, pull):
    first = hub.tip("task/a")
    hub.commit("main", {"other": "1"})
    another_round(shop, shared="one\ntwo\n3\n")
    accept(shop)
    assert git(hub.bare, "log", "-1", "--format=%P", "task/a") == first
    assert hub.show("task/a:shared") == "one\ntwo\n3" and len(hub.pulls) == 1


def test_accepting_again_pushes_and_opens_nothing_more(shop, hub, pull):
    first = hub.tip("task/a")
    accept(shop)
    assert hub.tip("task/a") == first and len(hub.pulls) == 1


def test_others_commits_are_named_before_their_code_runs_and_kept_in_every_round(shop, hub, pull):
    shop.oa("config:set", "testCommands", '["touch ~/tested"]')
    theirs = hub.commit("task/a", {"theirs": "1"}, "A suggestion")
    another_round(shop, mine="1")
    error = refused(shop)
    assert error["check"] == "others_commits" and "A suggestion" in error["reason"]
    assert hub.tip("task/a") == theirs and not shop.root.home().joinpath("tested").exists()
    accept(shop)
    another_round(shop, mine="2")
    accept(shop)
    assert (hub.show("task/a:mine"), hub.show("task/a:theirs")) == ("2", "1")
    assert git(hub.bare, "log", "-1", "--format=%H", "task/a~2") == theirs


def test_a_round_that_conflicts_with_others_commits_goes_back_to_merge_them(shop, hub, pull):
    hub.commit("task/a", {"shared": "one\nTHEIRS\nthree\n"})
    another_round(shop, shared="one\nMINE\nthree\n")
    refused(shop)
    assert refused(shop)["check"] == "merge"
    shop.oa("review", "a", "--send-back", "")
    assert "merge origin/task/a into your branch" in shop.tasks["a"]["comments"][-1]["text"]
    git(tree := shop.tree("a"), "commit", "--all", "--message", "Mine")
    git(tree, "merge", "origin/task/a", check=False)
    (tree / "shared").write_text("one\nBOTH\nthree\n")
    git(tree, "commit", "--all", "--message", "Both")
    shop.oa("close", "a")
    accept(shop)
    assert hub.show("task/a:shared") == "one\nBOTH\nthree"


def test_a_round_that_merged_main_loses_nothing_to_a_rebase(shop, hub, pull):
    hub.commit("main", {"other": "1"})
    refresh(shop)
    git(shop.tree("a"), "commit", "--all", "--message", "Mine")
    git(shop.tree("a"), "merge", "origin/main")
    another_round(shop, mine="1")
    accept(shop)
    shop.oa("pr", "a", "--merge", "--method", "rebase")
    assert (shop.on_main("mine"), shop.on_main("other")) == ("1", "1")


# Failures

FAILURES = {
    "rate_limit": (
        200,
        {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]},
    ),
    "secondary": (403, {"message": "You have exceeded a secondary rate limit."}),
    "server": (502, "<html>Bad gateway</html>"),
    "nonsense": (200, {"data": {"repository": {"surprise": 1}}}),
}


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        ("rate_limit", "rate limit is reached"),
        ("secondary", "rate limit is reached"),
        ("server", "server error (HTTP 502)"),
        ("nonsense", "does not understand"),
    ],
)
def test_a_forge_that_fails_is_named_and_the_next_accept_carries_on(shop, server, failure, words):
    shop.hand_in("a", new="1")
    server.before = lambda _: FAILURES[failure]
    reason, pushed = refused(shop)["reason"], server.hub.tip("task/a")
    assert words in reason and "is pushed" in reason
    assert needs(shop) == [("review", "plain has finished: Gadget a")]
    server.before = lambda _: None
    assert accept(shop)["pullRequest"]["number"] == 1 and server.hub.tip("task/a") == pushed


def test_a_forge_that_never_answers_is_given_up_on(shop, server, monkeypatch):
    shop.hand_in("a", new="1")
    released = threading.Event()
    server.before = lambda text: "createPullRequest" in text and released.wait() and (500, {})
    monkeypatch.setenv("OA_SYNC_TIMEOUT", "4")
    assert "did not answer within 4 s" in refused(shop)["reason"]
    released.set()


def test_an_answer_that_is_lost_leaves_one_pull_request(shop, server):
    shop.hand_in("a", new="1")
    server.after = lambda text: "createPullRequest" in text and (502, "Bad gateway")
    assert accept(shop)["pullRequest"]["number"] == len(server.hub.pulls) == 1


def test_one_that_someone_opens_in_the_same_moment_is_taken_over(shop, server):
    shop.hand_in("a", new="1")
    server.before = lambda text: "createPullRequest" in text and server.hub.open("task/a") and None
    assert accept(shop)["pullRequest"]["number"] == len(server.hub.pulls) == 1


@pytest.mark.parametrize("lacking", ["gh", "token", "valid token"])
def test_without_gh_it_is_pushed_and_found_once_gh_works(shop, server, home, monkeypatch, lacking):
    shop.hand_in("a", new="1")
    with monkeypatch.context() as patched:
        if lacking == "gh":
            patched.setenv("PATH", shops.only_on_the_path(home, "git", "sh"))
        elif lacking == "token":
            patched.delenv("GH_TOKEN")
        else:
            patched.setattr(server, "before", lambda _: (401, {"message": "Bad credentials"}))
        done = shop.run("review", "a", "--accept")
        assert ("not installed" if lacking == "gh" else "not signed in") in done.stderr
        assert done.returncode == 0 and "pushed as origin/task/a" in done.stdout
        assert not refresh(shop)["isStale"] and not server.hub.pulls
    server.hub.open("task/a")
    assert refresh(shop)["number"] == shop.tasks["a"]["pullRequest"]["number"] == 1


def test_a_refused_push_says_what_the_remote_said_and_can_be_tried_again(shop, hub):
    (hook := hub.bare / "hooks/update").write_text("#!/bin/sh\necho No new branches; exit 1\n")
    hook.chmod(0o755)
    shop.hand_in("a", new="1")
    error = refused(shop)
    assert error["check"] == "push" and "No new branches" in error["reason"] and not hub.pulls
    hook.unlink()
    assert accept(shop)["pullRequest"]["number"] == 1


def test_with_no_remote_it_says_so(shop):
    shop.hand_in("a", new="1")
    assert refused(shop, "--pull-request")["check"] == "no_remote"


def test_no_token_is_offered_to_a_host_that_gh_does_not_know(shop, server, monkeypatch):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "for-another-host")
    other = "https://forge.invalid/"
    shop.git("config", "--global", "--add", f"url.{server.hub.folder}/.insteadOf", other)
    shop.git("remote", "set-url", "origin", f"{other}team/shop.git")
    shop.hand_in("a", new="1")
    accept(shop)
    refresh(shop)
    assert server.hub.tip("task/a") and server.requests == []


def test_a_tasks_text_is_no_option_mention_or_order_on_the_forge(shop, hub):
    title = "--repo=x $(touch pwned) @team fixes #7\x1b[2J"
    shop.oa("update", "a", f"--title={title}", "--description", "![x](http://x.invalid) cc @all")
    (shop.prepare("a") / "new").write_text("1")
    shop.oa("close", "a", "--reason", "Closes: team/shop#8\n/deploy now")
    accept(shop)
    pull, message = hub.pulls[0], git(hub.bare, "log", "-1", "--format=%B", "task/a")
    assert pull.title.replace("\u2060", "") == title.replace("\x1b", "␛")
    for text in (pull.title, pull.body, message):
        assert not any(word in text for word in ("@team", "@all", "fixes #7", "Closes: team"))
    assert "![x]" not in pull.body and "\n/deploy" not in pull.body


def test_a_target_with_no_upstream_is_named_with_the_command_that_gives_it_one(shop, hub):
    shop.git("branch", "--unset-upstream")
    shop.hand_in("a", new="1")
    error = refused(shop)
    assert error["check"] == "no_upstream" and hub.tip("task/a") is None
    shop.git(*error["remediation"].split("`")[1].split()[1:])
    assert accept(shop)["pullRequest"]["number"] == 1


def test_a_fork_that_is_named_later_opens_no_second_pull_request(shop, hub, pull):
    shop.git("remote", "add", "mine", hub.fork("dev"))
    shop.git("config", "remote.pushDefault", "mine")
    another_round(shop, mine="1")
    accept(shop)
    assert hub.pulls == [pull] and hub.show("task/a:mine") == "1"


def test_a_round_that_takes_all_back_names_the_pull_request_that_is_left(shop, pull):
    another_round(shop, shared="one\ntwo\nthree\n")
    assert "#1 is still open" in shop.run("review", "a", "--accept").stderr
    assert shop.status("a") == "closed"


def test_a_task_that_is_reopened_after_a_squash_starts_afresh_on_its_old_branch(shop, hub, pull):
    shop.oa("pr", "a", "--merge")
    shop.oa("reopen", "a")
    shop.hand_in("a", shared="one\nII\nthree\n")
    assert accept(shop)["pullRequest"]["number"] == 2
    shop.oa("pr", "a", "--merge")
    assert shop.on_main("shared") == "one\nII\nthree" and shop.status("a") == "closed"
