"""Turning sync on and off."""

import os
import shutil
import subprocess

import pytest

from oa_tui.core.store.commands import tasks
from oa_tui.core.store.sync import status
from tests.support import OA


def test_a_clone_opts_in_and_out(fleet):
    desk = fleet.clone("desk", enable=False)
    assert desk.refused("sync")["check"] == "sync_off"
    first = desk.oa("sync", "--enable")
    assert (first["enabled"], first["remote"], first["sent"]) == (True, "origin", True)
    assert fleet.clone("other", enable=False).oa("sync", "--enable")["machine"] != first["machine"]
    assert desk.git("status", "--porcelain") == ""
    assert desk.oa("sync", "--disable") == {"enabled": False}
    assert "machine" not in desk.oa("next") and fleet.board["aa"]["status"] == "open"


@pytest.mark.parametrize(
    "words",
    [["nowhere"], ["--", "--upload-pack=x:y"], ["--machine", "two\nlines"], ["--machine", ""]],
)
def test_a_bad_remote_or_name_leaves_sync_off(fleet, words):
    desk = fleet.clone("desk", enable=False)
    done = desk.run("sync", "--json", "--enable", *words)
    assert done.returncode == 1 and "validation_failed" in done.stdout
    assert status.read(desk.project) is None


def test_a_first_round_that_fails_leaves_sync_off(fleet):
    desk = fleet.clone("desk", enable=False)
    desk.unplug()
    assert desk.refused("sync", "--enable")["check"] == "sync_unreachable"
    assert status.read(desk.project) is None


def test_sync_needs_git(scratch):
    assert scratch.refused("sync", "--enable")["check"] == "NotARepository"


def test_files_in_the_repository_cannot_turn_it_on(fleet, desk):
    other = fleet.clone("other", enable=False)
    shutil.copytree(desk.project.safe_folders()[0], other.project.local / "safe")
    assert "machine" not in other.oa("next") and fleet.board["aa"]["status"] == "open"


def test_a_worktree_claims_through_its_clone(fleet, desk):
    desk.git("worktree", "add", "-q", "--detach", tree := fleet.folder / "tree")
    assert desk.oa("next", cwd=tree)["machine"] == fleet.board["aa"]["machine"] == "desk"


def test_damaged_settings_stop_claims_but_not_edits(desk):
    (desk.project.safe_folders()[0] / "sync.json").write_text("{")
    assert "--enable" in desk.refused("next")["remediation"]
    assert desk.edit("aa", priority=0).priority == 0
    assert "sync.json" in status.read(desk.project).error
    desk.oa("sync", "--enable")
    assert desk.oa("next")["id"] == "aa"


def test_a_lost_mirror_is_made_again(fleet, desk):
    desk.edit("bb", priority=3)
    shutil.rmtree(desk.project.safe_folders()[0] / "sync")
    assert desk.do(tasks.claim_next).id == "aa"
    assert fleet.board["bb"]["priority"] == 3


def test_with_sync_off_none_of_it_is_imported(fleet, desk):
    def imports(clone):
        env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        done = subprocess.run([OA, "next"], cwd=clone.root, env=env, capture_output=True, text=True)
        assert done.returncode == 0
        return done.stderr

    assert "core.store.sync" in imports(desk)
    assert "core.store.sync" not in imports(fleet.clone("other", enable=False))
