"""Whatever route a change takes, one that was made after seeing it is never undone by it."""

import os

import pytest

from tests.core.storage.exchange import gits
from tests.core.storage.exchange.team import Team
from tests.support import STRESS

SEEDS = range(*map(int, os.environ.get("SEEDS", "0:100" if STRESS else "0:4").split(":")))


def play(team):
    try:
        for _ in range(40):
            team.step()
        first, *others = team.finish()
        team.oracle.check_end(first)
        assert others == [first, first]
    finally:
        print("\n".join(team.story))


@pytest.mark.parametrize("seed", SEEDS)
def test_three_clones_end_equal_with_the_latest_of_everything(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("OA_SYNC_TIMEOUT", "100")
    play(Team(tmp_path, seed, monkeypatch))


@pytest.mark.parametrize("seed", range(25 if STRESS else 0))
@pytest.mark.parametrize(
    ("git", "refs"), [("lowest", "files"), ("newest", "files"), ("newest", "reftable")]
)
def test_so_they_do_with_other_gits(tmp_path, monkeypatch, git, refs, seed):
    gits.use(git, monkeypatch)
    monkeypatch.setenv("OA_SYNC_TIMEOUT", "100")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", refs)
    team = Team(tmp_path, seed, monkeypatch)
    assert (team.here.root / ".git/reftable").exists() == (refs == "reftable")
    play(team)
