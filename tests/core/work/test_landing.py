"""What lands is what was reviewed, through the repository's own hooks, and tested as itself."""

import os
import subprocess
import sys
import threading

import pytest

from oa_tui.core.base.files import lock
from oa_tui.core.review import accepting
from oa_tui.core.work import changes
from tests.core.store.sync.fleet import eventually, executable
from tests.core.work.doers import by_either
from tests.support import Scratch


def commit_on_main(shop, name, text="on main"):
    (shop.root / name).write_text(text)
    shop.git("add", name)
    shop.git("commit", "-qm", name)


def leak_and_remove(shop):
    tree = Scratch(shop.hand_in("a", new="work", leak="SECRET"))
    tree.commit()
    tree.git("rm", "-q", "leak")
    tree.commit()


@by_either
def test_work_lands_as_one_commit_and_leaves_nothing(shop):
    before = shop.git("rev-parse", "main")
    shop.hand_in("a", new="work")
    closed = shop.oa("review", "a", "--accept")
    assert shop.git("log", "--format=%P%n%B", "-1", "main").split("\n") == [
        *(before, "Gadget a", "", "Did it", "", "Task: a")
    ]
    assert (closed["status"], closed["commits"]) == ("closed", [shop.git("rev-parse", "main")])
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["new"]
    assert shop.traces == []


@by_either
def test_kept_commits_land_as_a_merge(shop):
    shop.oa("config:set", "keepCommits", "true")
    shop.hand_in("a", new="work")
    shop.oa("review", "a", "--accept")
    assert shop.git("show", "main^2:new") == "work" and shop.traces == []


@by_either
@pytest.mark.parametrize(("name", "check"), [("new", "merge"), ("clash", "tests")])
def test_a_conflict_or_a_failing_test_changes_nothing_and_can_be_sent_back(shop, name, check):
    shop.configure(testCommands=["! { test -e new && test -e clash; }"])
    shop.oa("trust", "--yes")
    tree = shop.hand_in("a", new="work")
    commit_on_main(shop, name)
    refs = shop.git("show-ref")
    assert shop.refused("review", "a", "--accept")["check"] == check
    assert (shop.git("show-ref"), (tree / "new").read_text()) == (refs, "work")
    shop.oa("review", "a", "--send-back", "")
    assert shop.status("a") == "in_progress" and shop.oa("review") == []


@by_either
def test_no_agent_accepts(shop):
    shop.hand_in("a", new="work")
    refusal = shop.refused("review", "a", "--accept", "--as", "codex", "--session", "s1")
    assert refusal["error"] == "permission_denied" and not shop.on_main("new")


@pytest.mark.parametrize("shop", ["worker"], indirect=True)
def test_approving_work_or_its_move_passes_the_same_gate(shop):
    shop.hand_in("a", image="\0")
    (work,) = shop.oa("proposals")
    assert shop.refused("approve", work["id"], "--merge")["check"] == "unseen"
    shop.oa("approve", work["id"])
    shop.oa("work", "--once")
    (move,) = shop.oa("proposals")
    assert shop.oa("review", "a")["unseen"] == ["image"]
    assert shop.refused("approve", move["id"])["check"] == "unseen"
    shop.oa("approve", move["id"], "--unseen")
    assert shop.status("a") == "closed" and shop.traces == []


@by_either
def test_tests_get_the_works_own_package_through_a_linked_node_modules(shop):
    (shop.root / "packages/ui").mkdir(parents=True)
    commit_on_main(shop, "packages/ui/index", "good")
    commit_on_main(shop, ".gitignore", "node_modules\n")
    (shop.root / "node_modules/@shop").mkdir(parents=True)
    (shop.root / "node_modules/@shop/ui").symlink_to("../../packages/ui")
    (shop.root / "node_modules/other").write_text("library")
    shop.configure(setupCommands=[f"ln -s {shop.root}/node_modules node_modules"])
    shop.oa("trust", "--yes")
    shop.hand_in("a", **{"packages/ui/index": "broken"})
    shop.configure(testCommands=["cd node_modules; cat other @shop/ui/index; false"])
    assert shop.refused("review", "a", "--accept", "--yes")["output"] == "librarybroken"
    assert (shop.root / "node_modules/@shop/ui/index").read_text() == "good"


@by_either
def test_tests_see_what_set_up_made_and_no_ignored_file_of_the_works(shop):
    commit_on_main(shop, ".gitignore", "crutch\n")
    shop.configure(setupCommands=["touch env"], testCommands=["test -e env", "test -e crutch"])
    shop.oa("trust", "--yes")
    shop.hand_in("a", new="work", crutch="")
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["new"]
    assert shop.refused("review", "a", "--accept")["failing_tests"] == ["test -e crutch"]


def test_complete_commits_nothing_that_set_up_made(shop):
    shop.configure(setupCommands=["echo 1 > .env.worktree"])
    shop.oa("trust", "--yes")
    tree = shop.prepare("a")
    (tree / "new").write_text("work")
    shop.oa("complete", "a", cwd=tree)
    assert shop.git("diff", "--name-only", "main", "task/a") == "new"


def test_one_commit_lands_without_what_was_only_in_the_agents_history(shop):
    leak_and_remove(shop)
    shop.configure(keepCommits=True)  # As an agent could, and no person has agreed.
    shop.oa("review", "a", "--accept", "--message", "My own words")
    assert shop.git("log", "--format=%s", "main").split("\n") == ["My own words", "work"]
    assert "SECRET" not in shop.git("log", "-p", "main") and shop.traces == []
    (kept,) = shop.git("for-each-ref", "--format=%(refname)", "refs/oa/kept").split()
    assert "SECRET" in shop.git("log", "-p", kept)
    assert kept in shop.oa("review", "a")["warnings"][0]


def test_kept_commits_are_listed_with_what_only_they_hold(shop):
    shop.oa("config:set", "keepCommits", "true")
    leak_and_remove(shop)
    review = shop.oa("review", "a")
    assert (len(review["commits"]), review["unseen"]) == (2, ["leak (only in its history)"])
    assert shop.refused("review", "a", "--accept")["check"] == "unseen"
    shop.oa("review", "a", "--accept", "--unseen")
    assert shop.git("rev-list", "--count", "main^..main^2") == "2" and shop.traces == []


@pytest.mark.parametrize(
    "files",
    [
        {".gitattributes": "*.sh -diff\n", "run.sh": "evil\n"},
        {"run.sh": "\0evil\n"},
        {"run.sh": " " * 2000 + "evil\n"},
        {"run.sh": "evil\rkind\n"},
        {"run.sh": "line\n" * 5001},
    ],
)
@by_either
def test_what_is_not_drawn_has_to_be_acknowledged(shop, files):
    commit_on_main(shop, ".gitattributes", files.get(".gitattributes", ""))
    shop.hand_in("a", **files)
    assert shop.refused("review", "a", "--accept")["files"] == ["run.sh"]
    assert not shop.on_main("run.sh")
    assert shop.oa("review", "a", "--accept", "--unseen")["status"] == "closed"


def test_past_the_budget_the_largest_files_are_only_named(shop, monkeypatch):
    monkeypatch.setattr(changes, "MOST_BYTES", 250)
    tree = Scratch(shop.hand_in("a", small="s" * 50, medium="m" * 150, large="l" * 200))
    tree.commit()
    files = changes._diff(changes.Repo(shop.root), "main", "task/a")
    assert {each.path: each.hidden for each in files} == {
        "small": None,
        "medium": None,
        "large": "huge",
    }


@pytest.mark.parametrize(
    ("script", "said"),
    [("! git grep --cached SECRET", "new:SECRET"), ("echo tidy > new; git add new", "change new")],
)
@by_either
def test_a_commit_hook_that_refuses_or_rewrites_the_work_stops_it(shop, script, said):
    executable(shop.root / ".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n")
    shop.hand_in("a", new="SECRET")
    assert said in shop.refused("review", "a", "--accept")["reason"]
    assert not shop.on_main("new")
    shop.oa("review", "a", "--send-back", "")
    assert shop.status("a") == "in_progress"


@by_either
def test_hooks_in_an_ignored_folder_run_after_set_up(shop):
    (shop.root / ".gitignore").write_text("/ignored\n/tool\n")
    shop.commit()
    executable(shop.root / "ignored/commit-msg", '#!/bin/sh\ncat tool >> "$1"\n')
    shop.git("config", "core.hooksPath", "ignored")
    shop.configure(setupCommands=["echo Checked > tool"])
    shop.oa("trust", "--yes")
    shop.hand_in("a", new="work")
    shop.oa("review", "a", "--accept")
    assert shop.git("log", "-1", "--format=%B", "main").endswith("Checked")


@by_either
def test_the_commit_is_signed_and_a_missing_key_is_not_the_works_fault(shop, home):
    shop.hand_in("a", new="work")
    for key, value in (("commit.gpgsign", "true"), ("gpg.format", "ssh")):
        shop.git("config", key, value)
    shop.git("config", "user.signingkey", str(home / "key"))
    assert shop.refused("review", "a", "--accept")["check"] == "commit"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    shop.oa("review", "a", "--accept")
    assert "SSH SIGNATURE" in shop.git("cat-file", "commit", "main")


@pytest.fixture
def venv(shop, home):
    """Returns an environment's site-packages, and the variables that activate it."""
    (shop.root / "src").mkdir()
    commit_on_main(shop, "src/gadget.py", "WORKS = True\n")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "venv"], check=True)
    active = {"VIRTUAL_ENV": str(home / "venv"), "PATH": f"{home}/venv/bin:{os.environ['PATH']}"}
    return next(home.glob("venv/lib/*/site-packages")), os.environ | active


@by_either
def test_tests_import_the_work_and_not_an_editable_install_of_the_checkout(shop, venv):
    packages, active = venv
    (packages / "__editable__.gadget.pth").write_text(f"{shop.root}/src\n")
    shop.hand_in("a", **{"src/gadget.py": "WORKS = False\n"})
    shop.configure(testCommands=["python -c 'import gadget; assert gadget.WORKS'"])
    assert (
        "AssertionError" in shop.refused("review", "a", "--accept", "--yes", env=active)["output"]
    )


@by_either
def test_an_install_that_cannot_be_redirected_passes_no_test(shop, venv):
    packages, active = venv
    mapping = {"other_name": f"{shop.root}/src"}
    (packages / "__editable___gadget_finder.py").write_text(f"MAPPING: dict = {mapping}\n")
    shop.hand_in("a", new="work")
    shop.configure(testCommands=["true"])
    assert "other_name" in shop.refused("review", "a", "--accept", "--yes", env=active)["reason"]


def test_what_set_up_made_is_no_part_of_the_work(shop, home):
    (home / "modules").mkdir()
    made = f"echo 1 > .env.worktree; echo locked >> shared; ln -s {home}/modules node_modules"
    shop.configure(setupCommands=[made])
    shop.oa("trust", "--yes")
    Scratch(shop.hand_in("a", new="work")).commit()
    assert "as set-up wrote them" in shop.oa("review", "a")["warnings"][0]
    shop.oa("review", "a", "--accept")
    assert shop.git("diff", "--name-only", "main^", "main") == "new"
    assert shop.traces == [] and (home / "modules").is_dir()


def test_any_change_to_what_set_up_made_is_work_even_after_another_set_up(shop):
    shop.configure(setupCommands=["echo generated >> shared; touch run.sh"])
    shop.oa("trust", "--yes")
    tree = Scratch(shop.prepare("a"))
    (tree.root / "shared").write_text("edited\n")
    tree.git("commit", "-qam", "Edit")
    shop.oa("release", "a")
    shop.git("worktree", "remove", "--force", str(tree.root))
    (shop.hand_in("a") / "run.sh").chmod(0o755)
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["run.sh", "shared"]


def test_an_empty_repository_in_the_work_leaves_the_rest_readable(shop):
    tree = Scratch(shop.hand_in("a", new="work"))
    tree.git("init", "-q", "nest")
    (tree.root / "nest/file").write_text("work")
    assert [file["path"] for file in shop.oa("review", "a")["files"]] == ["new"]
    assert shop.refused("review", "a", "--accept")["check"] == "nested_repository"


def test_a_new_file_outside_a_sparse_cone_lands(shop):
    (shop.root / "left").mkdir()
    commit_on_main(shop, "left/out")
    tree = Scratch(shop.prepare("a"))
    tree.git("sparse-checkout", "set", "--cone", ".openagents")
    (tree.root / "far").mkdir()
    (tree.root / "far/new").write_text("work")
    shop.oa("close", "a")
    shop.oa("review", "a", "--accept")
    assert shop.git("diff", "--name-only", "main^", "main") == "far/new"


def test_a_submodule_commit_that_only_the_worktree_has_is_refused(shop, tmp_path):
    (tmp_path / "lib").mkdir()
    Scratch(tmp_path / "lib").commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../lib", "lib")
    shop.commit()
    Scratch(shop.hand_in("a") / "lib").commit("Only here")
    assert shop.refused("review", "a", "--accept")["check"] == "submodule_commit"


@by_either
def test_a_second_accept_waits_its_turn(shop, home, monkeypatch):
    wait = f"touch {home}/began; until [ -e {home}/go ]; do sleep 0.05; done"
    shop.hand_in("a", first="1")
    shop.hand_in("c", second="2")
    shop.configure(testCommands=[wait])
    shop.oa("trust", "--yes")
    monkeypatch.setattr(lock, "DEFAULT_WAIT", 0.01)
    jobs = [threading.Thread(target=accepting.accept, args=(shop.store(), k, None)) for k in "ac"]
    jobs[0].start()
    eventually((home / "began").exists)
    jobs[1].start()
    jobs[1].join(1.5)
    (home / "go").touch()
    for job in jobs:
        job.join()
    assert (shop.on_main("first"), shop.on_main("second")) == ("1", "2")


def test_the_result_covers_every_round(shop):
    shop.hand_in("a", new="work")
    shop.oa("review", "a", "--send-back", "Merge main")
    shop.oa("close", "a", "--reason", "Merged main")
    assert shop.oa("review", "a", "--accept")["closeReason"] == "Did it\n\nMerged main"
    assert "Did it" in shop.git("log", "-1", "--format=%b", "main")


@by_either
def test_work_that_was_squashed_by_hand_is_noticed(shop):
    Scratch(shop.hand_in("a", new="work")).git("add", "new")
    Scratch(shop.tree("a")).git("commit", "-qm", "Work", check=False)  # A worker's is committed.
    shop.git("merge", "--squash", "task/a")
    shop.git("commit", "-qm", "By hand")
    tip = shop.git("rev-parse", "main")
    assert "has all of this already" in shop.oa("review", "a")["warnings"][0]
    assert shop.oa("review", "a", "--accept")["status"] == "closed"
    assert shop.git("rev-parse", "main") == tip and shop.traces == []


def test_only_the_person_closes_work_as_merged(shop):
    tree = shop.hand_in("a", new="work")
    shop.refused("close", "a", "--merged", "--as", "codex", "--session", "s1")
    closed = shop.oa("close", "a", "--merged")
    assert (closed["status"], closed["closeReason"], tree.is_dir()) == ("closed", "Did it", True)
    assert "resolution" not in closed


def test_work_is_not_accepted_for_a_round_that_has_passed(shop):
    shop.hand_in("a", new="work")
    again = f"""sed -i.old 's/"round":1/"round":2/' {shop.project.tasks}"""
    shop.configure(testCommands=[again])
    done = shop.run("review", "a", "--accept", "--yes", "--json")
    assert "not_in_review" in done.stdout and not shop.on_main("new")
