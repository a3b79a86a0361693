"""What landing and trying out return, and what they note for the review."""

from dataclasses import replace

import pytest

from oa_tui.core.git import worktreestate
from oa_tui.core.git.repo import Repo
from oa_tui.core.work import changes, landing, notes
from oa_tui.core.work.landing import Landing
from oa_tui.core.work.manifests.model import Manifest
from oa_tui.core.work.notes import Span, Trial
from tests.core.git.merges import commit_on, hook, tip, write
from tests.core.workers.crew import needs_sandbox, refusal
from tests.support import task


def ready(scratch, commit="work", change=(), **settings):
    """Returns a store, and the landing of a commit on main."""
    store = scratch.store()
    config = store.reader.config().model_copy(update=settings)
    found = changes.of_commit(Repo(scratch.root), scratch.git("rev-parse", commit), "main")
    found = changes.onto(found, config, "main")._replace(**dict(change))
    return store, Landing("a", found, config, "The work")


def summary(trial):
    return trial.outcome, [(run.command, run.passed) for run in trial.tests]


def test_one_commit_is_recorded_as_it_landed_and_as_it_was_reviewed(repo):
    began, given = tip(repo), ready(repo)
    moved_to = repo.commit("Meanwhile")
    merged = landing.land(*given)
    assert (merged.base, merged.end, merged.reviewed.base) == (moved_to, tip(repo), began)
    assert repo.git("log", "-1", "--format=%P %s") == f"{moved_to} The work"


def test_kept_commits_are_recorded_as_they_are_even_if_they_change_no_file(repo):
    began, empty = tip(repo), repo.git("commit-tree", "-p", "main", "-mEmpty", "main^{tree}")
    merged = landing.land(*ready(repo, empty, keep_commits=True))
    assert (merged.base, merged.end) == (began, empty)
    assert repo.git("log", "-1", "--format=%P %s") == f"{began} {empty} Merge The work"


def test_work_that_changes_nothing_is_not_tested(repo):
    empty = repo.git("commit-tree", "-p", "main", "-mEmpty", "main^{tree}")
    given = ready(repo, empty, test_commands=("false",))
    merged = landing.land(*given)
    assert merged.base == merged.end == tip(repo)
    assert "nothing to merge" in refusal(landing.try_out, *given)["reason"]


def test_work_that_has_landed_is_not_gated_tested_or_landed_again(repo):
    store, again = ready(repo, commit_on(repo, "main", "image", "\0"), {"is_merged": True})
    landing.require_all_drawn(store, "a", again.change)
    assert "nothing to merge" in refusal(landing.try_out, store, again)["reason"]
    assert landing.land(store, again) == Span(base=tip(repo), end=again.change.state.head)
    notes.update(repo.project, "a", accepted=(noted := Span(base="a" * 40, end="b" * 40)))
    assert landing.land(store, again) == noted and not (repo.root / "image").exists()


def test_a_merge_under_way_stops_only_work_that_is_in_that_checkout(repo):
    repo.git("switch", "-qc", "mine")
    repo.git("merge", "--no-ff", "--no-commit", "work")
    error = refusal(landing.land, *ready(repo, change={"top": repo.root}))
    assert "under way" in error["reason"]
    assert landing.land(*ready(repo)).end == tip(repo)


@pytest.mark.parametrize(("end", "commits"), [("a" * 40, []), ("b" * 40, ["b" * 40])])
def test_a_task_is_closed_with_a_commit_only_if_one_landed(scratch, end, commits):
    store = scratch.write(task("a")).store()
    assert store.apply(landing.note_landed, "a", Span(base="a" * 40, end=end)) == commits
    assert ("startCommit" in scratch.tasks["a"]) == bool(commits)


@pytest.mark.parametrize(("command", "outcome"), [("true", "passed"), ("false", "failed")])
def test_a_trial_notes_each_test_and_lands_nothing(repo, command, outcome):
    trial = landing.try_out(*ready(repo, test_commands=(command,)))
    assert summary(trial) == (outcome, [(command, outcome == "passed")])
    assert not (repo.root / "new").exists()


def test_a_test_that_runs_out_of_time_has_failed(repo):
    trial = landing.try_out(*ready(repo, test_commands=("sleep 600",), max_runtime_minutes=0.001))
    assert summary(trial) == ("failed", [("sleep 600", False)])


def test_a_trial_goes_through_the_commit_hooks(repo):
    hook(repo, "pre-commit", "exit 1")
    assert summary(landing.try_out(*ready(repo))) == ("failed", [("the commit hooks", False)])


def test_a_trial_notes_a_conflict(repo):
    repo.git("merge", "-q", commit_on(repo, "main", "new", "mine"))
    assert summary(landing.try_out(*ready(repo))) == ("conflict", [])


def test_a_trial_notes_that_the_work_changes_the_board(repo):
    trial = landing.try_out(*ready(repo, commit_on(repo, "main", ".openagents/extra")))
    assert trial.outcome == "failed" and "out of the branch" in trial.problem


def test_trouble_that_is_not_the_works_fault_is_raised_and_not_noted(repo):
    given = ready(repo, test_commands=("true",), setup_commands=("false",))
    assert refusal(landing.try_out, *given)["check"] == "setup"
    assert notes.load(repo.project, "a").trial is None


@pytest.mark.parametrize("earlier", [None, Trial(version="other", outcome="passed")])
def test_work_that_was_merged_before_its_trial_began_has_no_outcome(repo, monkeypatch, earlier):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):  # So that oa makes this very commit.
        monkeypatch.setenv(name, "2025-01-01T00:00:00Z")
    notes.update(repo.project, "a", trial=earlier)
    store, tried = ready(repo)
    repo.git("merge", worktreestate.on_base(Repo(repo.root), tip(repo), tried.change.state.tree))
    assert "merged meanwhile" in refusal(landing.try_out, store, tried)["reason"]


def test_with_no_tests_and_no_hooks_nothing_is_set_up(repo):
    assert landing.land(*ready(repo, setup_commands=("false",))).end == tip(repo)


@pytest.mark.parametrize("is_in_the_checkout", [True, False])
def test_kept_commits_leave_out_the_live_board_only_if_made_beside_it(repo, is_in_the_checkout):
    head = commit_on(repo, "work", board := ".openagents/tasks-archive.jsonl")
    change = {"state": changes.state_of(Repo(repo.root), "work")._replace(head=head)}
    change["top"] = repo.root if is_in_the_checkout else None
    landing.land(*ready(repo, change=change, keep_commits=True))
    ever = repo.git("log", "--format=", "--name-only", "main^..main").split()
    assert "new" in ever and (board not in ever) == is_in_the_checkout


@pytest.mark.parametrize("limits", [None, {}, pytest.param({"sandbox": True}, marks=needs_sandbox)])
def test_an_install_of_the_checkout_stops_only_tests_that_can_see_it(
    repo, home, monkeypatch, limits
):
    finder = "lib/python3/site-packages/__editable___gadget_finder.py"
    mapping = {"gadget": f"{repo.root}/src"}
    write(home / "venv", {finder: f"MAPPING: dict = {mapping}\n"})
    monkeypatch.setenv("VIRTUAL_ENV", str(home / "venv"))
    store, given = ready(repo, test_commands=("true",))
    if limits is not None:
        given = replace(given, worker=Manifest(worker_id="bot", limits=limits))
    if limits:
        assert landing.try_out(store, given).outcome == "passed"
    else:
        assert "would import gadget" in refusal(landing.try_out, store, given)["reason"]
