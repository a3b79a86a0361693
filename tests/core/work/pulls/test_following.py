"""How oa polls a forge for its pull requests, and how it shows what it has learnt."""

import json

import pytest

from oa_tui.core.overview.snapshot import take_snapshot
from oa_tui.core.review import following, overlaps
from oa_tui.core.work.pulls import looking, record
from tests.core.work.pulls.steps import another_round, needs, refresh


def test_a_round_with_no_news_is_one_request_and_writes_nothing_on_the_board(shop, server, pull):
    shop.hand_in("c", new="1")
    shop.oa("review", "c", "--accept")
    threads = [pull.start_thread("Settled", is_resolved=True) for _ in range(101)]
    shop.oa("review", "--refresh")
    server.requests.clear()
    board = shop.data
    shop.oa("review", "--refresh")
    assert len(server.requests) == 1 and shop.data == board
    threads[-1]["isResolved"] = False
    assert len(shop.oa("review", "--refresh")[0]["objections"]) == 1


def test_what_could_not_be_read_is_shown_as_stale_and_is_not_merged(shop, server, pull):
    pull.run_checks("SUCCESS")
    refresh(shop)
    server.before = lambda _: (502, "Bad gateway")
    done = shop.run("review", "--refresh")
    assert done.returncode == 1 and "stale" in done.stdout and "checks 1/1" in done.stdout
    assert "server error" in done.stdout and needs(shop) == []
    assert shop.refused("pr", "a", "--merge")["check"] == "forge"


def test_one_that_the_forge_has_lost_costs_no_other(shop, hub, pull):
    shop.hand_in("c", new="1")
    shop.oa("review", "c", "--accept")
    hub.pulls.remove(pull)
    lost, other = json.loads(shop.run("review", "--refresh", "--json").stdout)
    assert "no longer has #1" in lost["problem"] and not other["isStale"]


def test_polling_slows_down_while_quiet_and_more_while_failing(shop, server, pull, monkeypatch):
    monkeypatch.setattr("oa_tui.core.work.pulls.standing.SETTLING", 0)
    follower = following.Follower(shop.store("dev", person=True))
    quiet = [follower.run_once()[1] for _ in range(8)]
    assert quiet == sorted(quiet) and quiet[-1] == following.SLOWEST_WHILE_QUIET
    server.before = lambda _: (502, "Bad gateway")
    assert [follower.run_once()[1] for _ in range(3)] == [240, 480, 900]
    server.before = lambda _: None
    pull.run_checks("SUCCESS")
    assert follower.run_once()[1] == following.QUICKEST


def test_the_command_line_links_it_and_says_how_it_stands_once(shop, hub, pull):
    hub.commit("main", {"shared": "one\nTWO\nthree\n"})
    assert "(#1: conflicts)" in shop.run("review", "--refresh").stdout
    assert "`oa review --refresh` reads it again" in shop.run("pr", "a").stdout
    assert pull.url in shop.run("show", "a").stdout


def test_a_look_that_ends_after_a_push_does_not_bring_the_last_round_back(shop, hub, pull):
    pull.run_checks("FAILURE")
    refresh(shop)
    earlier = record.load(shop.project)["a"]
    another_round(shop, mine="1")
    shop.oa("review", "a", "--accept")
    pushed = record.load(shop.project)["a"]
    assert looking.look(shop.project, [earlier]) == [pushed]


def test_another_clones_pull_request_is_no_review_here(shop, pull):
    shop.commit("The board")
    shop.git("clone", "--quiet", ".", other := shop.root.parent / "other")
    assert shop.oa("needs", cwd=other) == []


@pytest.mark.parametrize("how", ["--wont-do", "--merged"])
def test_closing_its_task_by_hand_names_the_pull_request_that_is_open(shop, pull, how):
    assert f"last seen open: {pull.url}" in shop.run("close", "a", how).stderr


def test_a_worktree_that_waits_in_a_pull_request_is_not_read_again_and_again(shop, pull):
    shop.hand_in("c", new="1")
    heard = overlaps.owners(take_snapshot(shop.store().reader))
    assert {owner.task: at for owner, at in heard.items()} == {"a": 0, "c": None}
