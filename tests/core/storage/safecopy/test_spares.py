"""What git takes from beside the board is put back, or kept and named."""

from pathlib import Path

import pytest

from tests.core.storage.safecopy.repos import committed, notices, work
from tests.core.workers.crew import Crew
from tests.support import items


@pytest.fixture
def repo(scratch):
    return committed(scratch)


def test_the_history_lists_and_proposals_outlast_a_clean(repo):
    proposal = Crew(repo).propose(to_stage="current", task_id="z")
    repo.write_session("s1", items("completed", "pending"))  # As a hook would.
    repo.write_session("pruned", items("completed"))
    work(repo)
    (repo.project.todos / "pruned.json").unlink()
    repo.oa("update", "z", "--title", "Last")
    ledger = repo.ledger
    repo.git("clean", "-fdx")
    repo.write_session("newer", items("pending"))
    repo.oa("doctor", "--fix")
    assert repo.ledger[: len(ledger)] == ledger and repo.statuses("s1") == ["completed", "pending"]
    assert {path.stem for path in repo.project.todos.glob("*.json")} == {"s1", "newer"}
    assert (repo.project.proposals / f"{proposal.id}.json").exists()


def test_what_was_edited_out_of_the_ledger_does_not_come_back(repo):
    repo.oa("comment:add", "a", "SECRET")
    repo.project.ledger.write_text("")
    repo.oa("comment:add", "b", "Later")
    repo.git("clean", "-fdx")
    repo.oa("doctor", "--fix")
    text = repo.project.ledger.read_text()
    assert "Later" in text and "SECRET" not in text


@pytest.mark.parametrize("words", [["restore", ".openagents/project.json"], ["reset", "--hard"]])
def test_a_setting_that_git_takes_back_is_kept_and_named_once(repo, words):
    repo.oa("config:set", "maxTasksPerRun", "7")
    ours = repo.project.config.read_text()
    repo.git(*words)
    said = repo.run("create", "One").stderr
    assert Path(said.split()[-1].rstrip(".")).read_text() == ours
    assert repo.run("create", "Two").stderr == "" and notices(repo) == ["settings_went_back"]


def test_it_is_kept_too_if_the_next_write_is_another_setting(repo):
    repo.oa("config:set", "maxTasksPerRun", "7")
    repo.git("restore", ".openagents/project.json")
    said = repo.run("config:set", "maxRuntimeMinutes", "9").stderr
    assert '"maxTasksPerRun": 7' in Path(said.split()[-1].rstrip(".")).read_text()


@pytest.mark.parametrize("how", ["stash", "commit", "edit"])
def test_a_setting_that_git_still_has_or_that_was_edited_gives_no_notice(repo, how):
    repo.oa("config:set", "maxTasksPerRun", "7")
    if how == "stash":
        repo.git("stash")
    elif how == "commit":
        repo.commit()
        repo.git("switch", "-q", "old")
    else:
        repo.project.config.write_text(repo.project.config.read_text().replace(": 7", ": 8"))
    repo.oa("create", "One")
    assert "settings_went_back" not in notices(repo)
