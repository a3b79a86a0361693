"""What a merge does to the user's checkout, whatever its state and its settings."""

import os
import sys

import pytest

from oa_tui.core.base.errors import invalid
from oa_tui.core.work import integration
from tests.core.git.merges import (
    assert_edits_kept,
    assert_merged_once,
    assert_nothing_left,
    hook,
    state,
    waiting_merge,
    write,
)
from tests.core.workers.crew import refusal
from tests.support import OA, Scratch


@pytest.fixture
def crew(scratch):
    return waiting_merge(scratch)


def merge(scratch, commit="task/a", check=None):
    landing = integration.Merge(commit, "main", "Merge it", check=check or (lambda _top: None))
    integration.run(scratch.project, landing)


def refused(crew):
    """The error of an approval that must change nothing."""
    before = state(crew.scratch), crew.scratch.data
    error = refusal(crew.approve)
    assert (state(crew.scratch), crew.scratch.data) == before
    assert not list(crew.scratch.project.local.glob("merges/*"))
    return error


def commit_on_main(scratch, files):
    write(scratch.root, files)
    scratch.git("add", "--", *files)
    scratch.git("commit", "-qm", "Meanwhile", "--", *files)


@pytest.mark.parametrize(
    "setting",
    [
        "merge.autoStash=true",
        "merge.ff=only",
        "merge.ff=false",
        "branch.main.mergeoptions=--squash",
        "branch.main.mergeoptions=--no-commit --autostash",
        "branch.main.mergeoptions=--strategy=ours",
        "submodule.recurse=true",
        "core.splitIndex=true",
    ],
)
def test_staged_and_unstaged_edits_stay_as_they_are(crew, scratch, setting):
    scratch.git("config", *setting.split("=", 1))
    mine = scratch.root / "unstaged.txt"
    before = mine.stat().st_ino, mine.stat().st_mtime_ns
    crew.approve()
    assert_merged_once(crew)
    assert (mine.stat().st_ino, mine.stat().st_mtime_ns) == before


def test_a_conflict_is_not_given_to_rerere(crew, scratch):
    scratch.git("config", "rerere.enabled", "true")
    commit_on_main(scratch, {"app.py": "ours\n"})
    assert "conflicts in app.py" in refused(crew)["reason"]
    assert not list(scratch.root.glob(".git/rr-cache/*"))


@pytest.mark.parametrize(
    "edit",
    [
        "echo mine > app.py",
        "echo mine > gone.py",
        "rm app.py",
        "echo mine > app.py; git add app.py; echo base > app.py",
        "mkdir lib; echo mine > lib/new.py",
        "mkdir lib; echo mine > lib/new.py; echo lib >> .git/info/exclude",
        "mkdir -p lib/new.py; echo mine > lib/new.py/x; echo lib >> .git/info/exclude",
        "echo mine > lib; echo lib >> .git/info/exclude",
    ],
)
def test_an_edit_in_the_way_is_named_and_nothing_changes(crew, scratch, edit, monkeypatch):
    scratch.git("config", "merge.autoStash", "true")
    monkeypatch.chdir(scratch.root)
    assert os.system(edit) == 0
    error = refused(crew)
    assert error["check"] == "local_changes" and ".py" in error["reason"]
    assert_nothing_left(scratch)


def test_an_edit_that_git_was_told_to_overlook_is_kept(crew, scratch):
    scratch.git("update-index", "--assume-unchanged", "app.py")
    write(scratch.root, {"app.py": ""})
    assert "app.py" in refused(crew)["reason"]


def test_a_file_that_was_only_touched_is_no_edit(crew, scratch):
    os.utime(scratch.root / "app.py", (1e9, 1e9))
    crew.approve()
    assert_merged_once(crew)


def test_files_may_become_folders_and_have_any_name(scratch):
    # macOS takes only names that are UTF-8.
    odd = "- *\r\n.txt" if sys.platform == "darwin" else os.fsdecode(b"-\xff *\r\n.txt")
    write(scratch.root, {"one": "file", "two/inner": "file"})
    scratch.commit()
    scratch.git("switch", "-qc", "task/a")
    scratch.git("rm", "-rq", "one", "two")
    write(scratch.root, {"one/inner": "folder", "two": "file", odd: "odd"})
    scratch.commit()
    scratch.git("switch", "-q", "main")
    write(scratch.root, {odd: "mine"})
    assert refusal(merge, scratch)["check"] == "local_changes"
    (scratch.root / odd).unlink()
    merge(scratch)
    assert (scratch.root / "one/inner").read_text() == "folder"
    assert scratch.git("status", "--porcelain") == ""


def test_the_branch_may_be_in_a_linked_worktree(crew, scratch, tmp_path):
    scratch.git("switch", "-qc", "mine")
    side = Scratch(tmp_path / "side")
    scratch.git("worktree", "add", "-q", str(side.root), "main")
    crew.approve()
    assert (side.root / "app.py").read_text() == "theirs\n"
    assert side.git("status", "--porcelain") == ""
    assert_edits_kept(scratch)


def test_a_commit_made_during_the_merge_is_kept(crew, scratch):
    commit_mine = "echo 1 > late.txt; git add late.txt; git commit -qm Late late.txt"
    elsewhere = f"unset $(git rev-parse --local-env-vars); cd '{scratch.root}'"
    hook(scratch, "pre-commit", f"{elsewhere}; [ -e late.txt ] || {{ {commit_mine}; }}")
    crew.approve()
    assert scratch.git("log", "-1", "--format=%s", "main^1") == "Late"
    assert_merged_once(crew)


def test_a_commit_dropped_during_the_merge_does_not_come_back(crew, scratch):
    base = scratch.git("rev-parse", "main")
    scratch.git("update-ref", "HEAD", scratch.git("commit-tree", "-p", base, "-mx", "main^{tree}"))
    merge(scratch, check=lambda _: scratch.git("update-ref", "HEAD", base))
    assert scratch.git("rev-parse", "main^1") == base


def test_a_branch_that_keeps_moving_is_given_up_on(crew, scratch):
    def move(tree):
        commit_on_main(scratch, {"late.txt": str(tree)})

    assert refusal(merge, scratch, check=move)["check"] == "branch_moved"
    assert_edits_kept(scratch)


def test_a_switch_during_the_merge_leaves_the_new_branch_alone(crew, scratch):
    merge(scratch, check=lambda _: scratch.git("switch", "-qc", "mine"))
    assert scratch.git("show", "main:app.py") == "theirs"
    assert (scratch.root / "app.py").read_text() == "base\n"
    assert_edits_kept(scratch)


def test_a_check_sees_the_merged_tree_and_can_stop_it(crew, scratch):
    def fail(tree):
        raise invalid((tree / "app.py").read_text() + (tree / "late.txt").read_text(), "Fix it.")

    commit_on_main(scratch, {"late.txt": "ours"})
    before = state(scratch)
    assert refusal(merge, scratch, check=fail)["reason"] == "theirs\nours"
    assert state(scratch) == before
    assert_nothing_left(scratch)


def test_nothing_lands_if_the_task_changes_during_the_merge(crew, scratch):
    hook(scratch, "pre-commit", f"'{OA}' update a --title Other")
    before = state(scratch)
    assert refusal(crew.approve)["check"] == "outdated"
    assert state(scratch) == before


@pytest.mark.parametrize("folder", [".git/hooks", ".husky/_"])
def test_the_users_hooks_run_once_each(crew, scratch, tmp_path, folder):
    log = tmp_path / "log"
    write(scratch.root, {".git/info/exclude": ".husky\n"})
    scratch.git("config", "core.hooksPath", folder)
    hook(scratch, "pre-commit", f"cat app.py >> '{log}'", folder)
    hook(scratch, "commit-msg", 'echo "Hook: $(basename "$(dirname "$0")")" >> "$1"', folder)
    changed = "git diff --name-only ORIG_HEAD HEAD -- lib"
    hook(scratch, "post-merge", f"(pwd -P; {changed}) >> '{log}'; exit 1", folder)
    crew.approve()
    assert log.read_text().splitlines() == ["theirs", str(scratch.root), "lib/new.py"]
    assert f"Hook: {os.path.basename(folder)}" in scratch.git("log", "-1", "--format=%B")
    assert_merged_once(crew)


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("pre-commit", "echo not today; exit 1"),
        ("reference-transaction", "! grep -q refs/heads/main || { echo not today; exit 1; }"),
    ],
)
def test_a_hook_can_refuse_the_merge(crew, scratch, name, script):
    hook(scratch, name, script)
    assert "not today" in refused(crew)["reason"]
    assert_nothing_left(scratch)


def test_files_are_put_back_when_one_cannot_be_written(crew, scratch):
    write(scratch.root, {".git/info/attributes": "z.last filter=picky\n"})
    scratch.git("config", "filter.picky.required", "true")
    scratch.git("config", "filter.picky.clean", "cat")
    scratch.git(
        "config", "filter.picky.smudge", "if [ -d .git ]; then grep -v theirs; else cat; fi"
    )
    assert "z.last" in refused(crew)["reason"]


def test_another_gits_lock_is_respected(crew, scratch, monkeypatch):
    monkeypatch.setenv("OA_LOCK_TIMEOUT", "0.1")
    (scratch.root / ".git/index.lock").touch()
    assert "index.lock" in refused(crew)["reason"]
    assert (scratch.root / ".git/index.lock").exists()


@pytest.mark.parametrize("command", ["merge --no-ff --no-commit side", "rebase --exec false side"])
def test_the_users_own_merge_or_rebase_is_not_disturbed(crew, scratch, command):
    scratch.git("branch", "side", scratch.git("commit-tree", "-p", "main", "-mx", "main^{tree}"))
    scratch.commit()
    scratch.git(*command.split(), check=False)
    assert "is under way" in refused(crew)["reason"]


def test_work_that_changes_the_board_is_refused_from_a_subfolder_too(tmp_path):
    web = Scratch.create(tmp_path / "web")
    top = Scratch(tmp_path)
    top.commit()
    top.git("config", "diff.relative", "true")
    top.git("switch", "-qc", "task/a")
    write(top.root, {"api/.openagents/tasks.jsonl": ""})
    top.commit()
    top.git("switch", "-q", "main")
    assert refusal(merge, web)["check"] == "board_would_change"


@pytest.mark.parametrize("commit", ["", "--abort", "0" * 40, "a\0b"])
def test_an_unknown_commit_is_named(crew, scratch, commit):
    assert "There is no commit" in refusal(merge, scratch, commit)["reason"]


def test_unrelated_work_is_refused(crew, scratch):
    orphan = scratch.git("commit-tree", "-mx", "main^{tree}")
    assert "no history" in refusal(merge, scratch, orphan)["reason"]
