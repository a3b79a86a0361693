import pytest

from oa_tui.core.work import integration
from tests.core.processes import die, in_child
from tests.core.workers.crew import refusal
from tests.support import Scratch


@pytest.fixture
def ready(shop):
    """The branch task/a adds login.py, and `bot` has proposed to integrate it."""
    git = shop.scratch.git
    git("switch", "-qc", "task/a")
    add(shop, "login.py", "theirs")
    git("switch", "-q", "main")
    shop.register()
    shop.propose(to_stage="integration")
    return shop


@pytest.fixture
def remote(ready, tmp_path):
    ready.scratch.git("clone", "-q", "--bare", ".", str(tmp_path / "remote.git"))
    ready.scratch.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    ready.scratch.git("fetch", "-q")
    return Scratch(tmp_path / "remote.git")


def add(shop, name, text):
    (shop.root / name).write_text(text + "\n")
    shop.scratch.git("add", name)
    shop.scratch.git("commit", "-qm", text)


def tip(scratch):
    return scratch.git("rev-parse", "main")


def test_exactly_the_proposed_commit_is_merged_and_recorded(ready):
    git = ready.scratch.git
    proposed = git("rev-parse", "task/a")
    git("branch", "-f", "task/a", git("commit-tree", "-p", proposed, "-m", "later", "main^{tree}"))
    ready.approve()
    assert (ready.root / "login.py").read_text() == "theirs\n"
    assert (ready.task["status"], ready.task["commits"]) == ("closed", [git("rev-parse", "main")])
    assert git("log", "-1", "--format=%s", "task/a") == "later"


def test_the_persons_branch_is_not_switched(ready):
    ready.scratch.git("switch", "-qc", "mine")
    ready.approve()
    assert ready.scratch.git("branch", "--show-current") == "mine"
    assert ready.scratch.git("show", "main:login.py") == "theirs"
    assert len(ready.scratch.git("worktree", "list").splitlines()) == 1


def test_a_conflict_changes_nothing(ready):
    add(ready, "login.py", "ours")
    (ready.root / "README.md").write_text("unsaved")
    before = tip(ready.scratch), ready.scratch.git("status", "--short"), ready.scratch.data
    error = refusal(ready.approve)
    assert error["check"] == "merge" and "login.py" in error["reason"]
    assert (
        tip(ready.scratch),
        ready.scratch.git("status", "--short"),
        ready.scratch.data,
    ) == before
    assert len(ready.pending) == 1


def test_a_conflict_that_is_sent_back_is_the_workers_to_resolve(shop):
    shop.hire()
    shop.step(), shop.step(), shop.work()
    add(shop, "login.py", "ours")
    assert refusal(shop.approve)["check"] == "merge"
    shop.reject("both")
    shop.hire(execute="pass")
    assert shop.work()["check"] == "conflict_markers"
    shop.hire()
    shop.step(), shop.step()
    assert shop.requests[-1]["conflicts"] == ["login.py"]
    assert (shop.task["status"], (shop.root / "login.py").read_text()) == ("closed", "both")


def test_nothing_is_merged_when_the_rules_refuse_the_close(ready):
    ready.scratch.oa("create", "--title", "Child", "--parent", "a")
    before = tip(ready.scratch)
    refusal(ready.approve)
    assert tip(ready.scratch) == before


def test_a_kill_after_the_merge_is_finished_by_approving_again(ready):
    def killed():
        merge = integration.run
        integration.run = lambda *given, **named: (merge(*given, **named), die())
        ready.approve()

    assert in_child(killed) == {"killed": True}
    merged = tip(ready.scratch)
    ready.approve()
    assert (ready.task["status"], tip(ready.scratch)) == ("closed", merged)


def test_with_no_branch_there_is_nothing_to_propose(shop):
    assert "task/a" in refusal(shop.propose, to_stage="integration")["reason"]


@pytest.mark.parametrize("allowed", [False, True])
def test_it_pushes_only_when_allowed(ready, remote, allowed):
    ready.configure(allowPush=allowed, allowForcePush=True)
    ready.agree()
    ready.approve()
    assert (tip(remote) == tip(ready.scratch)) is allowed


@pytest.mark.parametrize("fetched", [True, False])
def test_no_push_drops_a_commit_whatever_the_settings_say(ready, remote, fetched):
    theirs = remote.git("commit-tree", "-p", "main", "-m", "elsewhere", "main^{tree}")
    remote.git("update-ref", "refs/heads/main", theirs)
    if fetched:
        ready.scratch.git("fetch", "-q")
    ready.configure(allowPush=True, allowForcePush=True)
    ready.agree()
    done = ready.scratch.run("approve", ready.pending[0]["id"])
    assert tip(remote) == theirs
    assert "nothing was merged" in done.stderr
    assert ready.task["status"] != "closed" and tip(ready.scratch) == remote.git(
        "rev-parse", "main^"
    )
