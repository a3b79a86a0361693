"""`oa status` repeats its last answer only for as long as that is right."""

import os
import subprocess
import sys
import time
from unittest import mock

import pytest

from oa_tui.core.overview import laststatus, statusline
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.reader import Reader
from tests.hooks.driver import Hooked
from tests.hooks.standin import standing_in
from tests.hooks.test_requests import ask_permission
from tests.support import items, task
from tests.tmux import eventually


@pytest.fixture
def shop(scratch):
    scratch.write(task("a"), task("b", blocks=["a"])).project.make_local()
    return scratch


def remembered(shop):
    """Asks until the answer is kept, which is once the files have been still for a moment."""

    def ask():
        answer = statusline.work_out(Reader(shop.project))
        return laststatus.recall(shop.project) == answer and answer.line

    return eventually(ask)


def shown(shop):
    return (laststatus.recall(shop.project) or statusline.work_out(Reader(shop.project))).line


def test_an_unchanged_project_is_answered_with_no_model_loaded(shop, tmp_path):
    whole = shop.oa("status")
    assert remembered(shop) == "1 ready · 0 active"
    watched = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    program = "from oa_tui.core.overview import laststatus as s; s.LIFE = 1e6; "
    program += "from oa_tui.main import main; main()"
    command = [sys.executable, "-c", program, "status", "--dir", shop.root]
    done = subprocess.run(command, env=watched, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "1 ready · 0 active\n"
    assert "laststatus" in done.stderr
    assert "pydantic" not in done.stderr and "click" not in done.stderr
    assert shop.oa("status") == whole
    assert "projects" in shop.oa("status", "--all")
    assert shop.refused("status", "extra", status=2)["check"] == "usage"


def test_a_changed_project_is_answered_without_click_as_it_is_with_it(shop):
    watched = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = shop.run("status", env=watched)
    assert "statusline" in done.stderr and "click" not in done.stderr
    assert done.stdout == shop.run("status", "--as", "aux").stdout == "1 ready · 0 active\n"
    elsewhere = ("status", "--dir", shop.root / "nowhere")
    assert shop.refused(*elsewhere) == shop.refused(*elsewhere, "--as", "aux")


def edit_in_place(shop):
    path = shop.project.tasks
    before, data = path.stat(), shop.data.replace(b'"type":"blocks"', b'"type":"relate"')
    with open(path, "r+b") as file:
        file.write(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "line"),
    [
        (lambda shop: shop.store("aux").apply(tasks.start, "a"), "0 ready · 1 active"),
        (edit_in_place, "2 ready · 0 active"),
        (lambda shop: shop.write_session("s", items("in_progress")), "active · claude 0/1"),
        (lambda shop: shop.project.config.write_text("{"), "active · ▲ 1"),
        (lambda shop: ask_permission(Hooked(shop)), "active · ▲ 1"),
    ],
)
def test_a_change_to_any_file_shows_at_once(shop, change, line):
    remembered(shop)
    change(shop)
    assert shown(shop).endswith(line)


def test_a_session_that_has_ended_leaves_the_line(shop):
    (agent := Hooked(shop)).write(">cart pay")
    assert remembered(shop).endswith("claude 0/2")
    agent.send("SessionEnd")
    assert shown(shop) == "1 ready · 0 active"


def test_a_death_shows_once_the_answer_is_old(shop, monkeypatch):
    with standing_in(shop) as agent:
        agent.prompt()
        shop.store("claude", "s1").apply(tasks.start, "a")
        assert remembered(shop) == "0 ready · 1 active"
        agent.kill()
        monkeypatch.setattr(laststatus, "LIFE", 0)
        assert shown(shop) == "0 ready · 1 active · ▲ 1"


@pytest.mark.parametrize("seconds", [laststatus.LIFE, -10])
def test_an_answer_is_dropped_when_it_is_old_or_the_clock_goes_back(shop, seconds):
    remembered(shop)
    with mock.patch("time.time", return_value=time.time() + seconds):
        assert laststatus.recall(shop.project) is None


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda d: d.replace(b"1 re", b"7 re")])
def test_a_damaged_answer_is_worked_out_again(shop, damage):
    remembered(shop)
    path = shop.project.index_folder / "status"
    path.write_bytes(damage(path.read_bytes()))
    assert shown(shop) == "1 ready · 0 active"
