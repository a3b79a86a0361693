"""A workspace has what the project's tests need."""

import shutil

import pytest

from tests.core.workers.crew import WRITES, needs_sandbox
from tests.support import Scratch

BOTH_WAYS = pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_sandbox)])


@pytest.fixture
def library(shop, tmp_path):
    """The project's checkout of its submodule `lib`."""
    (origin := tmp_path / "origin").mkdir()
    (origin / "version").write_text("1")
    Scratch(origin).commit()
    shop.scratch.git("-c", "protocol.file.allow=always", "submodule", "add", str(origin), "lib")
    shop.scratch.git("config", "submodule.recurse", "true")
    shop.scratch.git("commit", "-qm", "lib")
    return Scratch(shop.root / "lib")


@pytest.fixture
def venv(shop):
    shop.commit_on_main(".gitignore", ".venv\n")
    (shop.root / ".venv/bin").mkdir(parents=True)
    (shop.root / ".venv/bin/check").write_text("#!/bin/sh\ntest -f login.py\n")
    (shop.root / ".venv/bin/check").chmod(0o755)
    shop.configure(testCommands=[".venv/bin/check"])


@BOTH_WAYS
def test_submodules_are_there_and_follow_main(shop, library, sandbox):
    shop.configure(testCommands=["cat lib/version"])
    shop.hire(limits={"sandbox": sandbox})
    assert shop.execute()["errors"] == []
    (library.root / "version").write_text("2")
    library.commit()
    shop.scratch.git("commit", "-qm", "Newer", "lib")
    shop.reject("Again")
    assert shop.work()["errors"] == []
    work = shop.pending[0]["result"]
    assert (work["tests"][0]["output"], len(work["artifacts"])) == ("2", 1)
    shop.commit_on_main("other.txt", "x")
    shop.accept()
    assert shop.task["status"] == "closed"


def test_a_commit_in_a_submodule_outlasts_the_workspace(shop, library):
    shop.hire(execute="os.system('cd lib && echo 2 > version && git commit -qam two')")
    assert shop.execute()["errors"] == []
    shop.accept(), shop.work()
    assert not shop.workspace.exists()
    assert library.git("show", shop.scratch.git("rev-parse", "main:lib") + ":version") == "2"


@needs_sandbox
def test_a_submodule_that_a_sandboxed_worker_replaces_is_put_back(shop, library):
    shop.configure(testCommands=["test -f lib/.git && test -f lib/version"])
    code = f"os.remove('lib/.git'); subprocess.run(['git', 'init', '-q', 'lib'])\n{WRITES}"
    shop.hire(execute=code, limits={"sandbox": True})
    assert shop.execute()["errors"] == []


@BOTH_WAYS
def test_an_ignored_environment_that_is_included_works(shop, venv, sandbox):
    (shop.root / ".worktreeinclude").write_text(".venv/\n")
    shop.hire(limits={"sandbox": sandbox})
    assert shop.execute()["errors"] == []


def test_one_that_is_not_included_is_not_blamed_on_the_worker(shop, venv):
    shop.hire()
    report = shop.execute()
    assert (report["error"], report["check"]) == ("io_error", "setup")
    assert ".venv/bin/check" in report["reason"] and ".worktreeinclude" in report["remediation"]


def test_set_up_commands_are_agreed_to_and_run_once_for_each_state_of_main(shop, tmp_path):
    command = f"echo ran >> {tmp_path}/runs; touch stray"
    shop.configure(setupCommands=[command], testCommands=["true"])
    shop.hire()
    assert command in shop.scratch.refused("work", "--once")["commands"]
    shop.execute(), shop.reject("Again"), shop.work()
    assert (tmp_path / "runs").read_text() == "ran\n"
    assert [file["path"] for file in shop.pending[0]["result"]["artifacts"]] == ["login.py"]
    shop.commit_on_main("requirements.txt", "more")
    shop.reject("Once more"), shop.work()
    assert (tmp_path / "runs").read_text() == "ran\nran\n"


def test_a_set_up_command_that_fails_is_named_and_the_worker_is_not_called(shop):
    shop.configure(setupCommands=["echo no index; exit 3"])
    shop.hire()
    report = shop.execute()
    assert (report["check"], report["output"]) == ("setup", "no index")
    assert [request["capability"] for request in shop.requests] == ["plan"]


def test_a_deleted_worktree_on_the_tasks_branch_is_not_in_the_way(shop, tmp_path):
    shop.scratch.git("worktree", "add", "-q", "-b", "task/a", str(tmp_path / "gone"))
    shutil.rmtree(tmp_path / "gone")
    shop.hire()
    assert shop.execute()["errors"] == []
