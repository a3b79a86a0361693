"""oa gives the same answers on a reftable, and never takes a failure of git for an answer."""

import os
import shutil

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.git.repo import Repo
from oa_tui.core.store.commands import recovery, tasks
from tests.core.storage.exchange import gits
from tests.core.storage.safecopy.repos import (
    clone,
    committed,
    let_time_pass,
    records,
    save,
    shown,
    work,
)
from tests.core.store.sync.fleet import Fleet, executable
from tests.support import task


@pytest.fixture
def reftable(scratch, monkeypatch):
    gits.use("newest", monkeypatch)
    scratch.git("init", "-q", "--ref-format=reftable")
    return committed(scratch)


def test_on_a_reftable_an_old_branchs_file_is_left_alone(reftable):
    work(reftable)
    reftable.commit()
    reftable.git("switch", "old")
    let_time_pass(reftable)
    assert not reftable.store().apply(recovery.write_in_if_safe)
    reftable.git("switch", "main")


def test_on_a_reftable_a_deletion_by_hand_counts_and_a_reset_does_not(reftable):
    made = work(reftable)
    reftable.git("stash")
    assert made in shown(reftable)
    reftable.git("stash", "pop")
    save(reftable, {key: each for key, each in records(reftable.data).items() if key != "z"})
    reftable.commit()
    assert "z" not in shown(reftable)


def test_on_a_reftable_an_unfinished_cherry_pick_is_seen(reftable):
    for branch in ("old", "main"):
        reftable.git("switch", branch)
        (reftable.root / "code.txt").write_text(branch)
        reftable.commit()
    reftable.git("cherry-pick", "old", check=False)
    reftable.git("add", "-A")
    before = reftable.data
    reftable.store().apply(tasks.close, "a")
    assert reftable.data == before
    with pytest.raises(OaError, match="cherry-pick is under way"):
        Repo(reftable.root).require_nothing_under_way()


def git_that_fails(folder, command, version):
    script = f"""#!/bin/sh
case " $* " in
  " version ") echo git version {version} ;;
  *" {command} "*) echo "fatal: it broke" >&2; exit 128 ;;
  *) exec {shutil.which("git")} "$@" ;;
esac
"""
    program = executable(folder / "bin" / "git", script)
    return os.environ | {"PATH": f"{program.parent}:{os.environ['PATH']}"}


@pytest.mark.parametrize(("version", "cause"), [("2.30.2", "needs 2.31"), ("2.31.0", "it broke")])
def test_a_pulled_deletion_is_not_undone_because_git_fails(scratch, tmp_path, version, cause):
    repo = committed(scratch)
    repo.store().apply(tasks.relabel, "z", ["seen"])
    repo.commit()
    other = clone(repo, "other")
    save(other, {key: each for key, each in records(other.data).items() if key != "z"})
    other.commit()
    repo.git("pull", "-q", str(other.root), "main")
    let_time_pass(repo)
    broken = git_that_fails(tmp_path, "log", version)
    assert cause in repo.run("list", env=broken).stderr
    repo.oa("close", "a", env=broken)
    assert "z" not in repo.tasks
    assert {key: each["status"] for key, each in shown(repo).items()} == {
        "a": "closed",
        "b": "open",
    }


def test_sync_names_a_git_that_is_too_old(tmp_path):
    fleet = Fleet(tmp_path, task("aa"))
    synced, unsynced = fleet.clone("a"), fleet.clone("b", enable=False)
    old = git_that_fails(tmp_path, "fetch", "2.25.1")
    assert synced.refused("sync", env=old)["check"] == "git_too_old"
    assert unsynced.refused("sync", "--enable", env=old)["check"] == "git_too_old"
