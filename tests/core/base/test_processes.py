"""What oa can tell of other processes, through /proc and through psutil."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from oa_tui.core.base import processes, withoutproc

_FAMILY = """
import subprocess, sys
if sys.argv[2] == "0":
    print(flush=True)
    sys.stdin.read()
else:
    subprocess.run([sys.executable, "-c", sys.argv[1], sys.argv[1], str(int(sys.argv[2]) - 1)])
"""


@pytest.fixture(params=["proc", "psutil"])
def either_way(request, monkeypatch):
    if request.param == "proc" and not processes.HAS_PROC:
        pytest.skip("this system has no /proc")
    monkeypatch.setattr(processes, "HAS_PROC", request.param == "proc")


@pytest.fixture
def through_psutil(monkeypatch):
    monkeypatch.setattr(processes, "HAS_PROC", False)


@pytest.fixture
def family(tmp_path):
    """A child, which has a child and a grandchild. All work in `work/below`, until stdin closes."""
    (folder := tmp_path / "work/below").mkdir(parents=True)
    command = [sys.executable, "-c", _FAMILY, _FAMILY, "2"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, env=os.environ | {"MARK": "a=b"}, **pipes) as child:
        child.stdout.readline()
        yield child


def correct_the_clock(monkeypatch, seconds):
    """Does to psutil what macOS does: the boot time moves, and every start time with it."""
    boot_time, create_time = psutil.boot_time, psutil.Process.create_time
    monkeypatch.setattr(psutil, "boot_time", lambda: boot_time() + seconds)
    monkeypatch.setattr(psutil.Process, "create_time", lambda p: create_time(p) + abs(seconds))


def test_a_process_tells_its_command_folder_variables_and_offspring(either_way, family, tmp_path):
    child = processes.find(family.pid)
    assert (child.parent, child.words[-1]) == (os.getpid(), "2")
    assert child.folder == str(tmp_path / "work/below")
    assert child.environment["MARK"] == "a=b"
    assert sorted(each.words[-1] for each in processes.descendants(child)) == ["0", "1"]


def test_those_who_work_in_a_folder_are_found(either_way, family, tmp_path):
    child = processes.find(family.pid)
    all_three = {child, *processes.descendants(child)}
    assert set(processes.working_in(str(tmp_path / "work/below"))) == all_three
    assert set(processes.working_in(str(tmp_path / "work"), or_below=True)) == all_three
    assert processes.working_in(str(tmp_path / "work")) == []
    assert processes.working_in(str(tmp_path / "wor"), or_below=True) == []


def test_a_process_that_has_ended_tells_nothing(either_way, family):
    child = processes.find(family.pid)
    family.stdin.close()
    assert processes.wait_for_the_end_of([child.token], 60)  # Although no one has reaped it.
    family.wait()
    assert processes.is_alive(child.token) is False
    assert (child.words, child.folder, child.environment.get("MARK")) == ([""], None, None)
    assert list(processes.descendants(child)) == []


@pytest.mark.parametrize("correction", [0, 2, -3600])
def test_an_age_is_never_more_than_the_time_since_the_start(either_way, monkeypatch, correction):
    assert processes.find(os.getpid()).age > 0
    correct_the_clock(monkeypatch, correction)
    before = time.time()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        found = processes.find(child.pid)
        assert processes.wait_until(lambda: found.age > 0.05, 60)
        assert found.age < time.time() - before


@pytest.mark.parametrize("correction", [2, -3600])
def test_a_process_lives_through_a_correction_of_the_clock(through_psutil, monkeypatch, correction):
    token = processes.own_token()
    correct_the_clock(monkeypatch, correction)
    assert processes.is_alive(token) is True


def test_every_run_of_python_names_a_process_alike():
    program = f"import {withoutproc.__name__} as w; print(w.parent_and_identity({os.getpid()}))"
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert said.strip() == str(withoutproc.parent_and_identity(os.getpid()))


def test_a_process_that_a_sandbox_hides_is_not_taken_for_dead(through_psutil, monkeypatch):
    def refuse(process):
        raise psutil.AccessDenied(process.pid)

    token = processes.own_token()
    monkeypatch.setattr(psutil.Process, "status", refuse)
    assert processes.is_alive(token) is None


@pytest.mark.parametrize("status", [psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD])
def test_a_process_that_is_still_being_cleared_away_has_ended(through_psutil, monkeypatch, status):
    token = processes.own_token()
    monkeypatch.setattr(psutil.Process, "status", lambda _: status)
    assert processes.is_alive(token) is False


def test_a_token_with_a_start_time_is_unknown_until_its_number_is_free(through_psutil, family):
    namespace = processes.own_token().rpartition(":")[2]
    token = f"{family.pid}:{int(psutil.Process(family.pid).create_time())}::{namespace}"
    assert processes.is_alive(token) is None
    family.stdin.close()
    family.wait()
    assert processes.is_alive(token) is False
