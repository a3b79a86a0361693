"""When a pull request may be merged, and what follows once it is merged or closed."""

import json

import pytest

from oa_tui.core.dispatch import workload
from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import accepting, following
from oa_tui.core.work.pulls import record
from tests.core.dispatch import shop as shops
from tests.core.review.test_accepting import handed_in_by_a_hooked_agent
from tests.core.work.pulls.steps import another_round, hand_in_again, needs, refresh
from tests.forges.github import git


@pytest.mark.parametrize("method", ["squash", "merge", "rebase"])
def test_a_merge_closes_the_task_tidies_and_frees_what_waited(shop, hub, pull, method):
    another_round(shop, mine="1")
    shop.oa("review", "a", "--accept")
    hub.commit("main", {"other": "1"})
    hub.follow_branch(pull).run_checks("SUCCESS")
    refresh(shop)
    assert needs(shop) == [("pull_ready", "#1 is ready to merge")]
    assert shop.oa("pr", "a", "--merge", "--method", method)["state"] == "merged"
    task = shop.tasks["a"]
    assert (task["status"], task["commits"]) == ("closed", [hub.tip("main")])
    assert shop.git("rev-parse", "main") == hub.tip("main") and not shop.tree("a").exists()
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["mine", "shared"]
    assert (shop.prepare("b") / "mine").read_text() == "1"
    assert f"[#1](<{pull.url}>)" in shop.run("report").stdout
    assert shop.oa("report")["done"][0]["pullRequest"] == pull.url


def test_a_merge_is_bound_to_the_commit_that_was_shown(shop, hub, pull):
    hub.commit("task/a", {"theirs": "1"})
    assert shop.refused("pr", "a", "--merge")["check"] == "outdated"
    shop.oa("pr", "a")
    assert shop.oa("pr", "a", "--merge")["state"] == "merged"


def test_a_commit_that_arrives_as_it_merges_stops_the_merge(shop, server, pull):
    def push(text):
        if "mergePullRequest" in text:
            server.hub.commit("task/a", {"theirs": "1"})

    server.before = push
    assert "Head branch was modified" in shop.refused("pr", "a", "--merge")["reason"]
    assert pull.state == "OPEN"


def test_only_a_method_that_the_repository_allows_is_used(shop, hub, pull):
    hub.methods = {"MERGE"}
    assert (
        "Use one of: merge"
        in shop.refused("pr", "a", "--merge", "--method", "squash")["remediation"]
    )
    shop.oa("pr", "a", "--merge")
    assert shop.git("log", "-1", "--format=%s", "main") == "Merge #1"


@pytest.mark.parametrize(
    ("obstacle", "words"),
    [
        (lambda pull: pull.run_checks(None), "still running"),
        (lambda pull: pull.start_thread("Wait"), "it has 1 thread"),
        (lambda pull: setattr(pull, "decision", "REVIEW_REQUIRED"), "rules block it"),
    ],
)
def test_one_that_is_not_ready_is_not_merged(shop, server, pull, obstacle, words):
    obstacle(pull)
    assert words in shop.refused("pr", "a", "--merge")["reason"]
    assert not any("mergePullRequest" in text for text in server.requests)


def test_one_with_a_further_round_under_way_is_not_merged(shop, pull):
    another_round(shop, mine="1")
    assert "further round" in shop.refused("pr", "a", "--merge")["reason"]


def test_one_that_is_behind_can_be_brought_up_to_date(shop, hub, pull):
    hub.commit("main", {"other": "1"})
    pull.merge_state = "BEHIND"
    pull.run_checks("SUCCESS")
    refresh(shop)
    assert needs(shop) == [("pull_behind", "#1 is behind main")]
    assert shop.oa("pr", "a", "--update")["whyNotReady"] is None


def test_a_merge_by_someone_else_counts_with_their_changes_and_no_branch(shop, hub, pull):
    hub.commit("task/a", {"shared": "one\nTheir way\nthree\n"})
    hub.merge(pull)
    git(hub.bare, "branch", "-D", "task/a")
    refresh(shop)
    assert shop.status("a") == "closed" and "Their way" in shop.on_main("shared")


def test_work_that_lands_around_its_pull_request_closes_the_task(shop, hub, pull):
    refresh(shop)
    hub.commit("main", {"shared": "one\n2\nthree\n", "more": "1"})
    refresh(shop)
    assert shop.status("a") == "closed"


def test_a_round_that_was_pushed_too_late_is_kept_and_gets_a_new_pull_request(shop, hub, pull):
    another_round(shop, mine="1")
    first = hub.tip("task/a")
    shop.oa("review", "a", "--accept")
    second = hub.tip("task/a")
    git(hub.bare, "update-ref", "refs/heads/task/a", first)
    hub.merge(pull)
    git(hub.bare, "update-ref", "refs/heads/task/a", second)
    refresh(shop)
    assert needs(shop) == [("pull_ended", "#1 was merged, but origin/main lacks its last round")]
    assert shop.oa("review", "a", "--accept")["pullRequest"]["number"] == 2
    shop.oa("pr", "a", "--merge")
    assert shop.on_main("mine") == "1"


def test_a_merge_after_it_was_sent_back_leaves_the_agent_its_work(shop, hub, pull):
    shop.oa("review", "a", "--send-back", "More")
    hub.merge(pull)
    refresh(shop)
    assert ("pull_ended", "#1 was merged, though its task had been taken back") in needs(shop)
    hand_in_again(shop, mine="1")
    assert shop.oa("review", "a", "--accept")["pullRequest"]["number"] == 2
    assert git(hub.bare, "diff", "--name-only", "main...task/a") == "mine"


def test_one_that_is_closed_unmerged_is_a_need_and_can_be_opened_anew(shop, hub, pull):
    pull.state = "CLOSED"
    refresh(shop)
    assert needs(shop) == [("pull_ended", "#1 was closed without merging")]
    assert shop.oa("review", "a", "--accept")["pullRequest"]["number"] == 2 and needs(shop) == []


def test_a_board_that_both_sides_changed_is_joined_as_main_catches_up(shop, hub, pull):
    name = ".openagents/tasks.jsonl"
    theirs = shops.task("theirs", "A teammate's task")
    hub.commit("main", {name: f"{hub.show(f'main:{name}')}\n{json.dumps(theirs)}\n"})
    shop.oa("update", "c", "--title", "Changed here")
    (shop.root / "notes").write_text("mine")
    shop.oa("pr", "a", "--merge")
    assert shop.git("rev-parse", "main") == hub.tip("main")
    assert shop.git("status", "--porcelain").split() == ["M", name, "??", "notes"]
    tasks = shop.tasks
    assert "theirs" in tasks and tasks["c"]["title"] == "Changed here"
    assert tasks["a"]["status"] == "closed" and needs(shop) == []


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_main_that_cannot_catch_up_is_left_and_what_waited_has_the_code(shop, pull, is_committed):
    (shop.root / "shared").write_text("my own edit")
    if is_committed:
        shop.commit("Mine")
    assert "main was not brought up to origin/main" in shop.run("pr", "a", "--merge").stderr
    assert (shop.root / "shared").read_text() == "my own edit"
    assert (shop.prepare("b") / "shared").read_text() == "one\n2\nthree\n"


def test_no_edit_of_the_board_passes_for_a_merge_or_hides_a_review(shop, pull):
    shop.hand_in("c", new="1")
    forged = {"review": {"round": 1, "pushedAt": "now"}, "pullRequest": {"state": "merged"}}
    shop.write(*(task | forged if key in "ac" else task for key, task in shop.tasks.items()))
    refresh(shop)
    assert shop.status("a") == "commit_pending"
    assert needs(shop) == [("review", "plain has finished: Gadget c")]


def test_a_pull_request_is_no_review_that_would_pause_the_keeping_of_agents(shop, pull):
    assert workload.reviews_waiting(take_snapshot(shop.store().reader)) == 0


def test_a_damaged_record_is_named_and_the_pull_request_is_found_again(shop, hub, pull):
    (path := record.path_of(shop.project)).write_text("{")
    assert str(path) in shop.refused("pr")["reason"]
    path.unlink()
    assert shop.refused("review", "a", "--accept")["check"] == "others_commits"
    assert shop.oa("review", "a", "--accept")["pullRequest"]["number"] == len(hub.pulls) == 1


def test_the_pull_request_of_a_task_that_was_given_up_is_not_merged(shop, pull):
    shop.oa("close", "a", "--wont-do")
    assert "is closed, so it no longer waits" in shop.refused("pr", "a", "--merge")["reason"]
    assert pull.state == "OPEN"


def test_one_that_someone_has_pointed_at_another_branch_is_not_merged(shop, hub, pull):
    hub.commit("release", {"other": "1"})
    pull.base = "release"
    assert shop.refused("pr", "a", "--merge")["check"] == "other_base"


def test_a_merge_ends_no_agent_that_was_prompted_again_and_says_why(shop, hub):
    agent, person = handed_in_by_a_hooked_agent(shop), shop.store("dev", person=True)
    (shop.tree("a") / "new").write_text("1")
    accepting.accept(person, "a", None)
    agent.prompt("One more thing")
    hub.merge(hub.pulls[0])
    following.refresh(person)
    assert "its task is not closed" in dict(needs(shop))["pull_ended"] and shop.tree("a").is_dir()
    agent.send("Stop", last_assistant_message="Done")
    following.refresh(person)
    assert shop.status("a") == "closed"


def test_a_merge_after_its_task_was_reopened_is_a_need(shop, hub, pull):
    shop.oa("reopen", "a")
    pull.start_thread("No one holds it, to be sent this")
    refresh(shop)
    assert needs(shop) == []
    hub.merge(pull)
    refresh(shop)
    assert needs(shop) == [("pull_ended", "#1 was merged, though its task had been taken back")]
