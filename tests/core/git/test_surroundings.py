"""Our git among submodules, the user's settings, and the variables that git passes down."""

import subprocess

import pytest

from oa_tui.core.git import environment
from tests.core.git.merges import assert_merged_once, state, waiting_merge, write
from tests.core.workers.crew import Crew
from tests.support import OA, Scratch, task

HIDING = [
    "color.ui=always",
    "submodule.lib.ignore=all",
    "diff.ignoreSubmodules=all",
    "status.showUntrackedFiles=no",
]


def add_submodule(scratch, source, name):
    """Add a new repository with one file as a submodule, and return its checkout."""
    write(source, {"code.py": "one"})
    Scratch(source).commit()
    scratch.git("-c", "protocol.file.allow=always", "submodule", "add", str(source), name)
    scratch.commit()
    return Scratch(scratch.root / name)


@pytest.fixture
def shop(scratch):
    scratch.write(task("a")).commit()
    return scratch


@pytest.fixture
def lib(shop, tmp_path):
    return add_submodule(shop, tmp_path / "lib", "lib")


@pytest.mark.parametrize("setting", HIDING)
def test_work_inside_a_submodule_is_refused_until_it_is_committed_there(shop, lib, setting):
    shop.git("config", "--global", *setting.split("="))
    shop.oa("start", "a")
    write(lib.root, {"new.py": "work"})
    error = shop.refused("complete", "a")
    assert error["check"] == "dirty_submodule" and "lib" in error["reason"]
    inner = lib.commit()
    [sha] = shop.oa("complete", "a")["commits"]
    assert shop.git("rev-parse", f"{sha}:lib") == inner


def test_work_in_a_submodule_of_a_submodule_is_found(shop, lib, tmp_path):
    deep = add_submodule(lib, tmp_path / "deep", "deep")
    lib.git("config", "submodule.deep.ignore", "all")
    write(deep.root, {"code.py": "two"})
    assert shop.refused("complete", "a")["check"] == "dirty_submodule"


def test_a_changed_submodule_is_dirty_whatever_hides_it(shop, lib):
    shop.git("config", "submodule.lib.ignore", "all")
    write(lib.root, {"code.py": "two"})
    assert shop.refused("start", "a")["check"] == "DirtyWorkingCopy"


def test_a_worker_works_beside_submodules_but_not_unseen_inside_one(shop, lib):
    shop.git("config", "submodule.recurse", "true")
    crew = Crew(shop)
    crew.hire(execute="Path('lib/code.py').write_text('two')")
    assert crew.execute()["check"] == "dirty_submodule"
    crew.hire()
    crew.step(), crew.step()
    assert crew.task["status"] == "closed" and (shop.root / "login.py").exists()


def test_a_merge_moves_a_submodules_pointer_and_leaves_its_files(shop, lib):
    shop.git("switch", "-qc", "task/a")
    old, new = lib.git("rev-parse", "HEAD"), lib.commit()
    shop.commit()
    shop.git("switch", "-q", "main")
    lib.git("switch", "-q", "--detach", old)
    write(lib.root, {"code.py": "mine"})
    shop.git("config", "submodule.recurse", "true")
    crew = Crew(shop)
    crew.register()
    crew.approve(crew.propose(to_stage="integration"))
    assert shop.git("rev-parse", "main:lib") == shop.git("rev-parse", ":lib") == new
    assert (lib.git("rev-parse", "HEAD"), (lib.root / "code.py").read_text()) == (old, "mine")


@pytest.fixture
def web(tmp_path):
    """A project in a subfolder, with settings that narrow or restyle git's answers."""
    web = Scratch.create(tmp_path / "web").write(task("a"))
    write(tmp_path, {"README": "one\n"})
    Scratch(tmp_path).commit()
    for key in ("diff.relative", "status.branch", "status.short", "status.relativePaths"):
        web.git("config", key, "true")
    web.git("config", "status.showUntrackedFiles", "no")
    return web


@pytest.mark.parametrize("name", ["README", "NEW"])
def test_work_outside_the_projects_folder_is_seen_and_committed(web, tmp_path, name):
    write(tmp_path, {name: "two\n"})
    assert name in web.refused("start", "a")["reason"]
    [sha] = web.oa("complete", "a")["commits"]
    assert web.git("show", f"{sha}:{name}") == "two"


def test_a_conflict_outside_the_projects_folder_is_not_committed(web, tmp_path):
    top = Scratch(tmp_path)
    write(tmp_path, {"README": "stashed\n"})
    top.git("stash")
    write(tmp_path, {"README": "committed\n"})
    top.commit()
    top.git("stash", "pop", check=False)
    assert "under way" in web.refused("complete", "a")["reason"]


def test_work_from_a_git_alias_in_a_worktree_stays_off_the_users_branch(shop, tmp_path):
    side = Scratch(tmp_path / "side")
    shop.git("worktree", "add", "-q", str(side.root))
    write(side.root, {"mine.txt": "mine"})
    crew = Crew(shop)
    commit = "git add login.py && git commit -qm Unapproved"
    crew.hire(execute=f"Path('login.py').write_text('x'); assert not os.system({commit!r})")
    crew.configure(testCommands=['test "$(git branch --show-current)" = task/a'])
    crew.step()
    before = side.git("rev-parse", "HEAD"), state(side)[1:]
    side.git("-c", f"alias.work=!'{OA}' work --once --yes", "-c", "user.name=Kept", "work")
    assert (side.git("rev-parse", "HEAD"), state(side)[1:]) == before
    assert (
        shop.git("log", "-1", "--format=%an: %s", "task/a") == "dev: Unapproved"
    )  # `-c` may hold a token.
    assert crew.pending[0]["result"]["tests_passed"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GIT_DIR", "{}/.git"),
        ("GIT_WORK_TREE", "{}"),
        ("GIT_INDEX_FILE", "{}/.git/index"),
        ("GIT_OBJECT_DIRECTORY", "{}/.git/objects"),
        ("GIT_COMMON_DIR", "{}/.git"),
        ("GIT_LITERAL_PATHSPECS", "1"),
    ],
)
def test_start_and_complete_ignore_inherited_variables(shop, tmp_path, monkeypatch, name, value):
    write(tmp_path / "other", {"other.txt": "other"})
    other = Scratch(tmp_path / "other")
    other.commit()
    before = state(other)
    with monkeypatch.context() as inherited:
        inherited.setenv(name, value.format(other.root))
        inherited.setenv("GIT_AUTHOR_NAME", "Kept")
        shop.oa("start", "a")
        write(shop.root, {"app.py": "work"})
        shop.oa("complete", "a")
    assert shop.git("show", "--name-only", "--format=%an", "task/a").split() == ["Kept", "app.py"]
    assert state(other) == before


def test_a_merge_ignores_inherited_variables(scratch, monkeypatch):
    crew = waiting_merge(scratch)
    with monkeypatch.context() as inherited:
        inherited.setenv("GIT_DIR", str(scratch.root / ".git"))
        inherited.setenv("GIT_WORK_TREE", str(scratch.root))
        inherited.setenv("GIT_INDEX_FILE", str(scratch.root / ".git/index"))
        crew.approve()
    assert_merged_once(crew)


def test_of_gits_local_variables_only_the_settings_are_passed_on(monkeypatch):
    local = subprocess.check_output(["git", "rev-parse", "--local-env-vars"], text=True).split()
    own = {"GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"}
    for name in (*local, *own):
        monkeypatch.setenv(name, "set")
    assert environment.for_children().keys() & {*local, *own} == own
