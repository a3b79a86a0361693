"""A worker's work lands by pull request as an agent's does."""

import pytest

from tests.core.work.pulls.steps import refresh
from tests.core.workers.crew import Crew, eventually, needs_sandbox

RESOLVES = """
Path('login.py').write_text(request['feedback'] or 'first')
Path('shared').write_text('one\\nboth\\nthree\\n' if request['conflicts'] else 'one\\n2\\nthree\\n')
"""


class _Crew(Crew):
    def work(self):
        """Runs in a process of its own, or the person's commands would count as the worker's."""
        self.agree()
        return self.scratch.oa("work", "bot", "--once")


@pytest.fixture
def crew(shop, hub):
    """The worker `bot`, to whom the task `a` alone falls."""
    shop.oa("update", "c", "--priority", "0")
    crew = _Crew(shop)
    crew.hire(execute=RESOLVES)
    return crew


@pytest.fixture
def pull(crew, hub):
    crew.execute()
    crew.accept()
    return hub.pulls[0]


def fail_a_check(shop, pull):
    pull.run_checks("FAILURE")
    refresh(shop)


def test_a_failed_check_goes_to_the_worker_and_its_next_round_is_merged(shop, crew, hub, pull):
    assert shop.status("a") == "commit_pending" and not shop.on_main("login.py")
    thread = pull.start_thread("Use words")
    fail_a_check(shop, pull)
    assert "`oa work bot`" in shop.run("pr", "a", "--send").stderr
    first = hub.tip("task/a")
    assert crew.work()["errors"] == [] and hub.tip("task/a") == first
    crew.accept()
    told = hub.show("task/a:login.py")
    assert 'Make the failed check "job 1" of #1 pass.' in told and "> Use words" in told
    assert thread["isResolved"] and len(hub.pulls) == 1 and not shop.on_main("login.py")
    shop.oa("pr", "a", "--merge")
    assert (shop.status("a"), shop.on_main("login.py")) == ("closed", told)
    assert shop.traces == ["worker-bot.json"]
    assert crew.task["commits"] == [hub.tip("main")] and crew.task["closeReason"] == "Done"


@pytest.mark.parametrize("way", ["move", "review", "rule"])
def test_only_a_persons_last_approval_pushes_and_none_merges_here(shop, crew, hub, way):
    main = shop.git("rev-parse", "main")
    if way == "review":
        crew.hire_reviewer("answer = {'result': 'approve'}")
    if way == "rule":
        crew.configure(autoApprove=["execute"])
    crew.execute()
    if way != "rule":
        crew.approve()
        crew.work()
    assert crew.pending[-1]["capability"] == "propose_move" and hub.tip("task/a") is None
    shop.oa("approve", crew.pending[-1]["id"])
    assert hub.show("task/a:login.py") == "first" and shop.git("rev-parse", "main") == main
    fail_a_check(shop, hub.pulls[0])
    shop.oa("pr", "a", "--send")
    crew.work()
    assert "job 1" in crew.requests[-1 - (way == "review")]["feedback"]


def test_accepting_a_favourable_review_opens_the_pull_request(shop, crew, hub):
    crew.hire_reviewer("answer = {'result': 'approve'}")
    crew.execute()
    assert crew.accept().capability == "review" and crew.pending == []
    assert len(hub.pulls) == 1 and not shop.on_main("login.py")


def test_a_run_that_goes_on_takes_its_task_again(shop, crew, hub):
    crew.execute()
    with crew.working():
        crew.accept()
        shop.oa("update", "c", "--priority", "2")
        plan = eventually(lambda: crew.pending)[0]  # So it has left `a`.
        shop.oa("close", plan["task_id"], "--wont-do")
        fail_a_check(shop, hub.pulls[0])
        assert shop.run("pr", "a", "--send").stderr == ""
        eventually(lambda: crew.story[-1] == ("execute", "pending"))


def test_a_worker_that_has_taken_up_another_task_gets_this_one_back_too(shop, crew, pull):
    shop.oa("update", "c", "--priority", "2")
    crew.execute()
    fail_a_check(shop, pull)
    shop.oa("pr", "a", "--send")
    crew.accept()
    crew.work()
    assert "job 1" in crew.requests[-1]["feedback"]


def test_the_persons_own_words_reach_the_worker_of_a_pull_request(shop, crew, pull):
    shop.oa("review", "a", "--send-back", "Shorter")
    crew.work()
    assert crew.requests[-1]["feedback"] == "Review: Shorter"


def test_nothing_counts_as_sent_to_a_worker_that_is_on_its_next_round(shop, crew, pull):
    fail_a_check(shop, pull)
    shop.oa("pr", "a", "--send")
    crew.work()
    thread = pull.start_thread("Use words")
    refresh(shop)
    assert shop.refused("pr", "a", "--send")["check"] == "round_under_way"
    crew.accept()
    assert len(thread["said"]) == 1 and not thread["isResolved"]


def test_a_worker_resolves_a_conflict_though_the_local_main_has_diverged(shop, crew, hub, pull):
    crew.commit_on_main("private", "mine")
    hub.commit("main", {"shared": "one\nzwei\nthree\n", "theirs": "1"})
    refresh(shop)
    shop.oa("pr", "a", "--send")
    crew.work()
    assert crew.requests[-1]["conflicts"] == ["shared"]
    shown = [file["path"] for file in shop.oa("review", "a")["files"]]
    measured = [file["path"] for file in crew.pending[0]["result"]["artifacts"]]
    assert shown == measured == ["login.py", "shared"]
    crew.accept()
    assert "both" in hub.show("task/a:shared") and hub.show("task/a:private") is None


def test_others_commits_that_the_person_was_not_told_of_are_not_run(shop, crew, hub, pull):
    shop.oa("review", "a", "--send-back", "More")
    hub.commit("task/a", {"login.py": "theirs"})
    crew.work()
    for _ in range(2):
        shop.run("review", "a", "--accept")
    hub.commit("task/a", {"later": "theirs"})
    refresh(shop)
    shop.git("fetch", "origin")
    shop.oa("review", "a", "--send-back", "Merge")
    crew.work()
    assert not (crew.workspace / "later").exists()


def test_a_worker_resolves_a_conflict_with_others_commits_once_they_are_named(
    shop, crew, hub, pull
):
    shop.oa("review", "a", "--send-back", "More")
    hub.commit("task/a", {"login.py": "theirs", "note": "theirs"})
    refresh(shop)
    crew.work()
    assert crew.requests[-1]["conflicts"] == []
    for check in ("others_commits", "merge"):
        done = shop.run("review", "a", "--accept", "--json")
        assert f'"check":"{check}"' in done.stdout
    shop.oa("review", "a", "--send-back", "Merge")
    crew.work()
    assert crew.requests[-1]["conflicts"] == ["login.py"]
    crew.accept()
    assert hub.show("task/a:note") == "theirs" and "Merge" in hub.show("task/a:login.py")


@needs_sandbox
def test_accepting_again_tests_in_the_workers_sandbox(shop, crew, hub, tmp_path):
    crew.configure(testCommands=[f"! touch {tmp_path}/out"])
    crew.hire(limits={"sandbox": True})
    crew.execute()
    crew.accept()
    hub.pulls[0].state = "CLOSED"
    (hub.bare / "refs" / "heads" / "task" / "a").unlink()
    assert shop.refused("review", "a", "--test")["check"] == "no_tests"
    shop.oa("review", "a", "--accept")
    assert len(hub.pulls) == 2 and not (tmp_path / "out").exists()
    shop.oa("review", "a", "--send-back", "Shorter")
    crew.work()
    assert crew.requests[-1]["feedback"] == "Review: Shorter"


def test_a_conflict_that_an_integration_worker_resolves_goes_to_a_pull_request(shop, crew, hub):
    crew.hire_as("joiner", "integration", merge="Path('shared').write_text('joined')")
    crew.execute()
    hub.commit("main", {"shared": "one\nzwei\nthree\n"})
    crew.accept()
    crew.work()
    assert crew.pending[-1]["capability"] == "merge" and hub.pulls == []
    crew.accept()
    assert hub.show("task/a:shared") == "joined" and not shop.on_main("login.py")
    fail_a_check(shop, hub.pulls[0])
    shop.oa("pr", "a", "--send")
    crew.work()
    assert (crew.requests[-1]["worker_id"], crew.requests[-1]["capability"]) == ("bot", "execute")
    assert "job 1" in crew.requests[-1]["feedback"]
