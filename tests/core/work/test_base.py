"""A task starts from a true base, and lands there."""

import pytest

from oa_tui.core.base.errors import OaError
from oa_tui.core.project import usersettings
from oa_tui.core.work import target
from oa_tui.core.workers.workspace import WorkerWorkspace
from tests.core.dispatch.shop import task
from tests.core.dispatch.test_dashboard import on
from tests.core.work.doers import by_either
from tests.core.work.test_landing import commit_on_main
from tests.support import Scratch
from tests.ui.driver import NARROW, WIDE


@pytest.fixture
def remote(shop, tmp_path):
    shop.git("clone", "-q", "--bare", ".", str(tmp_path / "remote.git"))
    shop.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    shop.git("push", "-qu", "origin", "main")
    return Scratch(tmp_path / "remote.git")


def teammate_pushes(remote, name="theirs"):
    other = Scratch(remote.root.with_name(f"other-{name.replace('/', '-')}"))
    remote.git("clone", "-q", ".", str(other.root))
    with open(other.root / name, "a") as file:
        file.write("\n")
    other.commit()
    other.git("push", "-q")


@by_either
def test_a_branch_that_is_only_behind_starts_and_lands_at_its_upstream(shop, remote):
    shop.configure(allowPush=True)
    shop.oa("trust", "--yes")
    teammate_pushes(remote)
    assert (shop.hand_in("a", new="work") / "theirs").exists()
    review = shop.oa("review", "a")
    assert [file["path"] for file in review["files"]] == ["new"]
    assert review["warnings"] == ["main is 1 commit behind origin/main."]
    teammate_pushes(remote, "later")
    shop.oa("review", "a", "--accept")
    assert remote.git("rev-parse", "main") == shop.git("rev-parse", "main")
    assert all((shop.root / name).exists() for name in ("new", "theirs", "later"))


@by_either
def test_an_upstream_that_changes_the_board_is_left_for_the_person_to_pull(shop, remote):
    teammate_pushes(remote, ".openagents/project.json")
    shop.hand_in("a", new="work")
    assert shop.refused("review", "a", "--accept")["check"] == "behind_upstream"
    shop.git("pull", "-q")
    assert shop.oa("review", "a", "--accept")["status"] == "closed"


def test_kept_commits_show_the_upstreams_that_would_land_with_them(shop, remote):
    shop.oa("config:set", "keepCommits", "true")
    teammate_pushes(remote)
    shop.hand_in("a", new="work")
    commit_on_main(shop, "mine")
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["new", "theirs"]


@by_either
def test_a_refused_push_changes_nothing(shop, remote):
    shop.configure(allowPush=True)
    shop.oa("trust", "--yes")
    shop.hand_in("a", new="work")
    remote.git("config", "receive.hideRefs", "refs/heads/main")
    assert shop.refused("review", "a", "--accept")["check"] == "push"
    assert not shop.on_main("new")


def test_a_failed_fetch_and_a_divergence_are_said(shop, remote):
    teammate_pushes(remote)
    commit_on_main(shop, "mine")
    assert "has diverged" in shop.run("dispatch", "a", "--agent", "plain", "--print").stderr
    remote.root.rename(remote.root.with_name("gone"))
    assert "not be fetched" in shop.run("dispatch", "c", "--agent", "plain", "--print").stderr


def test_a_chosen_base_is_where_the_task_starts_and_lands(shop):
    shop.git("switch", "-qc", "feature")
    commit_on_main(shop, "of-the-feature")
    tree = shop.prepare("a", "--base", "feature")
    (tree / "new").write_text((tree / "of-the-feature").read_text())
    shop.oa("close", "a")
    assert shop.oa("review", "a")["target"] == "feature"
    shop.oa("review", "a", "--accept")
    assert (shop.root / "new").exists() and not shop.on_main("new")
    shop.oa("reopen", "a")
    assert (shop.prepare("a") / "new").exists()
    assert shop.refused("dispatch", "c", "--agent", "plain", "--base", "no")["check"] == "no_branch"


def test_rewriting_main_after_a_dispatch_leaves_the_agent_its_own_work(shop):
    shop.oa("update", "c", "--title", "Edited")
    shop.commit("The board")
    shop.hand_in("a", new="work")
    shop.git("commit", "-q", "--amend", "-m", "Reworded")
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["new"]
    shop.oa("review", "a", "--accept")
    assert shop.git("log", "--format=%s", "main").split("\n") == ["Gadget a", "Reworded", "work"]


def test_a_base_is_not_remembered_from_a_dispatch_that_failed(shop):
    shop.git("branch", "feature")
    shop.configure(setupCommands=["false"])
    done = shop.run("dispatch", "a", "--agent", "plain", "--print", "--base", "feature", "--yes")
    assert "set-up command" in done.stderr
    assert target.of_task(shop.project, "a", "main") == "main"


def test_a_base_is_chosen_in_the_picker(shop, open_ui):
    shop.git("branch", "feature")
    ui = on(open_ui(shop, NARROW), "a").press("S").sees("Base: main")
    ui.press(*"base", "enter", *"feat", "enter").sees("Base: feature")
    ui.press("enter").sees("Gave plain")
    assert shop.oa("review", "a")["target"] == "feature"


def block_on_unmerged_work(shop):
    """`b` waits on `a`, which was finished on a branch that main lacks."""
    shop.git("switch", "-qc", "theirs")
    commit_on_main(shop, "needed")
    done = task("a", status="closed", bookmark="task/a", commits=[shop.git("rev-parse", "HEAD")])
    shop.git("switch", "-q", "main")
    return shop.write(done, task("b", blocks=["a"]))


@pytest.fixture
def blocked(shop):
    return block_on_unmerged_work(shop)


def test_a_task_does_not_start_without_its_blockers_code_unless_a_base_is_named(blocked):
    refusal = blocked.refused("dispatch", "b", "--agent", "plain", "--print")
    assert refusal["check"] == "blocker_code" and "--base main" in refusal["remediation"]
    blocked.assert_untouched("b")
    assert blocked.prepare("b", "--base", "main").is_dir()


def test_a_blockers_code_that_was_never_pushed_is_missed_on_the_remote(remote, blocked):
    blocked.git("merge", "-q", "theirs")
    blocked.oa("config:set", "landing", "pullRequest")
    refusal = blocked.refused("dispatch", "b", "--agent", "plain", "--print")
    assert refusal["reason"].startswith("origin/main lacks the commit")
    assert refusal["remediation"].startswith("Push main first.")


def test_a_worker_does_not_start_without_its_blockers_code_either(blocked):
    with pytest.raises(OaError, match="main lacks the commit"):
        WorkerWorkspace(blocked.project, "b", "main").open(blocked.store().board())


def test_another_base_starts_afresh_or_is_refused_if_there_is_work(blocked):
    blocked.prepare("b", "--base", "theirs")
    blocked.oa("release", "b")
    assert not (blocked.prepare("b", "--base", "main") / "needed").exists()
    blocked.oa("release", "b")
    blocked.git("worktree", "remove", str(blocked.tree("b")))
    (blocked.prepare("b", "--base", "theirs") / "new").write_text("work")
    blocked.oa("release", "b")
    refusal = blocked.refused("dispatch", "b", "--agent", "plain", "--print", "--base", "main")
    assert refusal["check"] == "other_base" and (blocked.tree("b") / "new").exists()


def test_what_came_from_the_upstream_is_no_overlap(shop, remote):
    teammate_pushes(remote)
    shop.hand_in("a", new="work")
    shop.hand_in("c", theirs="edited")
    assert shop.oa("review", "a")["overlaps"] == []


def test_the_dashboard_asks_before_it_starts_without_a_blockers_code(blocked, open_ui):
    ui = on(open_ui(blocked), "b").press("S", "enter").sees("main lacks the commit")
    assert blocked.status("b") == "open"
    ui.press("y").sees("Gave plain")


@pytest.mark.parametrize(("text", "message"), [("on main", "Squashed"), ("other", "X\n\nTask: a")])
def test_a_blockers_code_counts_when_it_was_squashed(blocked, text, message):
    (blocked.root / "needed").write_text(text)
    blocked.git("add", "needed")
    blocked.git("commit", "-qm", message)
    assert (blocked.prepare("b") / "needed").exists()


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_the_header_shows_how_far_the_target_is_from_its_upstream(shop, remote, open_ui, size):
    teammate_pushes(remote)
    teammate_pushes(remote, "later")
    shop.git("fetch", "-q")
    commit_on_main(shop, "mine")
    ui = open_ui(shop, size)
    ui.until(lambda: "main ↑1↓2" in ui.lines[0])


@by_either
def test_a_setting_puts_worktrees_outside_the_project(shop, home):
    usersettings.path().write_text('worktrees = "~/trees"\n' + usersettings.path().read_text())
    shop.hand_in("a", new="work")
    (tree,) = home.glob("trees/shop-*/.oa-worktrees/a")
    assert not (shop.root / ".oa-worktrees").exists()
    marker = (tree / ".git").read_text()
    (tree / ".git").write_text("gitdir: elsewhere\n")  # Git's records decide, as in the project.
    assert shop.oa("show", "a", cwd=tree)["task"]["status"] != "open"
    (tree / ".git").write_text(marker)
    shop.oa("review", "a", "--accept")
    assert shop.on_main("new") and not tree.exists() and shop.traces == []


def test_local_settings_and_the_plan_go_with_the_agent_but_are_not_its_work(shop):
    (shop.root / ".git/info/exclude").write_text(".env\n")
    (shop.root / ".claude/skills/x").mkdir(parents=True)
    lent = (".claude/settings.local.json", ".claude/skills/x/SKILL.md", "PLAN.md")
    for name in (*lent, ".env"):
        (shop.root / name).write_text("{}")
    shop.write(task("a", imported={"plan": "PLAN.md"}), task("c", imported={"plan": ".env"}))
    tree = shop.hand_in("a", new="work")
    assert all((tree / name).exists() for name in lent)
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["new"]
    assert not (shop.prepare("c") / ".env").exists()


def test_a_filter_that_fails_in_a_worktree_is_explained(shop):
    commit_on_main(shop, ".gitattributes", "shared filter=crypt\n")
    for key, value in (("smudge", "false"), ("clean", "cat"), ("required", "true")):
        shop.git("config", f"filter.crypt.{key}", value)
    done = shop.run("dispatch", "a", "--agent", "plain", "--print")
    assert "--here" in done.stderr and shop.status("a") == "open"
