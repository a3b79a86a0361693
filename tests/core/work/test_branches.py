import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.git.repo import Repo, branch_for
from oa_tui.core.work import branches
from tests.support import OA, Scratch, task

BOARD = ".openagents/tasks.jsonl"


@pytest.fixture
def shop(scratch):
    (scratch.root / "app.py").write_text("one\n")
    scratch.write(task("a", "Add a cart"), task("b")).commit()
    return scratch


def start(shop, task_id="a", folder=None, name="aux"):
    return branches.start(shop.store(name), Repo(folder or shop.root), task_id)


def complete(shop, task_id="a", folder=None, result=None):
    return branches.complete(shop.store("aux"), Repo(folder or shop.root), task_id, result)


def edit(folder, name="app.py", text="two\n"):
    (folder / name).write_text(text)


def hook(shop, name, script):
    (path := shop.root / ".git" / "hooks" / name).parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def branch(shop):
    return shop.git("branch", "--show-current")


def committed(shop):
    return shop.git("show", "--name-status", "--format=").split()


def refs(shop):
    return shop.git("show-ref", "--head", check=False), shop.git("branch", check=False)


def refused(step, shop, *arguments):
    """The error of a step that must leave the board and every ref as they were."""
    before = shop.data, refs(shop)
    with pytest.raises(OaError) as caught:
        step(shop, *arguments)
    assert (shop.data, refs(shop)) == before
    return caught.value


def test_a_task_is_branched_committed_and_merged_with_the_board_live(shop):
    base = shop.git("rev-parse", "HEAD")
    start(shop)
    assert branch(shop) == shop.tasks["a"]["bookmark"] == "task/a"
    assert shop.tasks["a"]["startCommit"] == base
    edit(shop.root)
    edit(shop.root, "new.py")
    complete(shop, result="It adds up")
    assert branch(shop) == "task/a"
    assert shop.tasks["a"]["commits"] == [shop.git("rev-parse", "HEAD")]
    assert shop.git("log", "-1", "--format=%B") == "Add a cart\n\nIt adds up\n\nTask: a"
    assert committed(shop) == ["M", "app.py", "A", "new.py"]

    live = shop.data
    shop.git("switch", "main")
    shop.git("merge", "--no-ff", "--no-edit", "task/a")
    assert (shop.root / "app.py").read_text() == "two\n"
    assert shop.data == live


def test_nothing_to_commit_is_a_success(shop):
    assert list(complete(shop).commits) == [shop.git("rev-parse", "main")]
    assert shop.git("rev-list", "--count", "HEAD") == "1"


def test_completing_twice_commits_nothing_more(shop):
    complete(shop)
    edit(shop.root)
    before = shop.data, refs(shop)
    complete(shop)
    assert (shop.data, refs(shop)) == before


def test_the_next_task_branches_from_head_and_nothing_is_pushed(shop, tmp_path):
    shop.git("init", "-q", "--bare", str(tmp_path / "remote"))
    shop.git("remote", "add", "origin", str(tmp_path / "remote"))
    start(shop)
    edit(shop.root)
    first = complete(shop)
    assert start(shop, "b").start_commit == first.commits[-1]
    assert shop.git("ls-remote", "origin") == ""


@pytest.mark.parametrize("step", [start, complete])
def test_outside_a_repository_the_error_says_so(scratch, step):
    error = refused(step, scratch.write(task("a")))
    assert error.check == "NotARepository" and "NotARepository" in error.reason


def test_without_git_installed_the_error_says_so(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    with pytest.raises(OaError, match="No such file"):
        start(shop)


@pytest.mark.parametrize("name", ["app.py", "new é.py"])
def test_a_changed_or_new_file_is_dirty(shop, name):
    edit(shop.root, name)
    error = refused(start, shop)
    assert "DirtyWorkingCopy" in error.reason and name in error.reason


def test_starting_again_changes_nothing_even_midway(shop):
    start(shop)
    edit(shop.root)
    shop.git("commit", "-qm", "Half", "app.py")
    edit(shop.root, text="three\n")
    before = shop.data, refs(shop)
    start(shop)
    assert (shop.data, refs(shop)) == before


def test_a_rule_refuses_before_git_is_touched(shop):
    shop.write(task("a"), task("b"), task("b.1"))
    start(shop)
    assert refused(start, shop, "b").check == "single_in_progress"
    edit(shop.root)
    assert refused(complete, shop, "b").check == "pending_children"


def test_a_failing_commit_hook_leaves_the_task_and_the_work(shop):
    start(shop)
    edit(shop.root)
    hook(shop, "pre-commit", "echo 'lint found tabs'; exit 1")
    assert "lint found tabs" in refused(complete, shop).reason
    hook(shop, "pre-commit", "exit 0")
    complete(shop)
    assert committed(shop) == ["M", "app.py"]


def test_a_failing_checkout_hook_leaves_no_branch_behind(shop):
    hook(shop, "post-checkout", "echo 'no tools' >&2; exit 1")
    assert "no tools" in refused(start, shop).reason


def test_a_claim_lost_during_the_switch_puts_the_branch_back(shop):
    hook(shop, "post-checkout", f"rm .git/hooks/post-checkout; '{OA}' next --as bot")
    with pytest.raises(OaError, match="bot"):
        start(shop)
    assert shop.git("branch") == "* main"


def test_a_repository_with_no_commits_gets_its_first(scratch):
    scratch.write(task("a")).git("init", "-q")
    assert start(scratch).start_commit is None
    edit(scratch.root)
    assert list(complete(scratch).commits) == [scratch.git("rev-parse", "task/a")]
    assert committed(scratch) == ["A", "app.py"]


def test_with_no_commits_and_no_work_there_is_no_sha(scratch):
    scratch.write(task("a")).git("init", "-q")
    assert complete(scratch).closed and scratch.tasks["a"]["commits"] == []


def test_a_new_branch_keeps_the_commits_of_a_detached_head(shop):
    shop.git("switch", "--detach")
    loose = shop.commit("loose")
    start(shop)
    assert shop.git("rev-parse", "task/a") == loose


def test_commits_that_only_a_detached_head_holds_are_not_left_behind(shop):
    shop.git("branch", "task/a")
    shop.git("switch", "--detach")
    shop.commit("loose")
    assert refused(start, shop).check == "unreachable_commits"


def test_work_is_not_committed_where_no_branch_would_hold_it(shop):
    shop.git("switch", "--detach")
    edit(shop.root)
    assert refused(complete, shop).check == "unreachable_commits"


def test_an_existing_branch_is_resumed_with_its_commits(shop):
    began = start(shop).start_commit
    edit(shop.root)
    shop.git("commit", "-qm", "Half", "app.py")
    shop.git("switch", "main")
    assert start(shop).start_commit == began
    assert (shop.root / "app.py").read_text() == "two\n"


def test_a_switch_that_would_roll_the_board_back_is_refused(shop):
    shop.git("branch", "task/a")
    shop.write(task("a"), task("newer")).commit()
    assert refused(start, shop).check == "board_would_change"


@pytest.mark.parametrize("passes", [True, False])
def test_a_staged_board_stays_staged_and_out_of_the_commit(shop, passes):
    start(shop)
    shop.git("add", BOARD)
    staged = shop.git("rev-parse", f":{BOARD}")
    edit(shop.root)
    if passes:
        complete(shop)
        assert committed(shop) == ["M", "app.py"]
    else:
        hook(shop, "pre-commit", "exit 1")
        refused(complete, shop)
    assert shop.git("rev-parse", f":{BOARD}") == staged


def test_a_staged_board_stays_out_of_a_first_commit(scratch):
    scratch.write(task("a")).git("init", "-q")
    edit(scratch.root)
    scratch.git("add", "-A")
    complete(scratch)
    assert committed(scratch) == ["A", "app.py"]
    assert BOARD in scratch.git("diff", "--cached", "--name-only")


def test_a_file_taken_out_of_git_is_not_put_back(shop):
    edit(shop.root, ".gitignore", "app.py\n")
    edit(shop.root, text="private\n")
    shop.git("rm", "--cached", "app.py")
    complete(shop)
    assert committed(shop) == ["A", ".gitignore", "D", "app.py"]


def test_an_ignored_board_is_no_obstacle(scratch):
    edit(scratch.root, ".gitignore", ".openagents/\n")
    scratch.write(task("a")).commit()
    start(scratch)
    edit(scratch.root)
    complete(scratch)
    assert committed(scratch) == ["A", "app.py"]


@pytest.mark.parametrize("theirs", ["app.py", "other.py"])
def test_a_merge_under_way_is_not_committed(shop, theirs):
    shop.git("switch", "-c", "side")
    edit(shop.root, theirs, "theirs\n")
    shop.commit()
    shop.git("switch", "main")
    edit(shop.root)
    shop.commit()
    shop.git("merge", "--no-commit", "side", check=False)
    assert "Finish" in refused(complete, shop).remediation


def test_a_linked_worktree_gets_the_branch_and_the_main_one_the_claim(shop, tmp_path):
    side = Scratch(tmp_path / "side")
    shop.git("worktree", "add", "-q", str(side.root))
    edit(shop.root, "mine.txt")
    side.oa("start", "a")
    edit(side.root)
    side.oa("complete", "a")
    assert (branch(shop), branch(side)) == ("main", "task/a")
    assert shop.tasks["a"]["commits"] == [side.git("rev-parse", "HEAD")]
    assert committed(side) == ["M", "app.py"]
    assert side.git("status", "--porcelain") == ""


def test_a_branch_that_another_worktree_has_is_refused(shop, tmp_path):
    shop.git("worktree", "add", "-q", "-b", "task/a", str(tmp_path / "side"))
    assert "side" in refused(start, shop).reason


def test_a_project_in_a_subfolder_commits_the_whole_worktree(tmp_path):
    top = Scratch(tmp_path)
    top.commit()
    web = Scratch.create(tmp_path / "apps" / "web").write(task("a"))
    start(web)
    edit(web.root)
    edit(top.root, "README")
    complete(web)
    assert committed(top) == ["A", "README", "A", "apps/web/app.py"]


ODD_IDS = [
    "a b",
    "--force",
    "x..y",
    "x.lock",
    ".x.",
    "a/b",
    "@{-1}",
    "界*?",
    " 28",
    "\u2028",
    "%20",
]


@pytest.mark.parametrize("task_id", ODD_IDS)
def test_any_id_and_title_make_a_branch_and_a_commit(shop, task_id):
    shop.write(task(task_id, "# --amend `id`\n$(id) é\0"))
    shop.git("config", "commit.cleanup", "strip")
    assert start(shop, task_id).bookmark == branch(shop)
    edit(shop.root)
    complete(shop, task_id)
    assert shop.git("log", "-1", "--format=%s") == "# --amend `id` $(id) é"


def test_different_ids_get_different_branches():
    assert len(set(map(branch_for, ODD_IDS))) == len(ODD_IDS)
