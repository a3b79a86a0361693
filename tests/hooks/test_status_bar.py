"""`oa status` repeats its last answer only for as long as that is right."""

import os
import time
from unittest import mock

import pytest

from oa_tui.core.base import clock
from oa_tui.core.overview import laststatus, statusline
from oa_tui.core.sessions import status
from oa_tui.core.store.commands import tasks
from oa_tui.core.store.reader import Reader
from tests.hooks.driver import Hooked
from tests.hooks.standin import standing_in
from tests.hooks.test_requests import DEPLOY, ESCAPES, ask_permission, note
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
    done = shop.run("status", "--dir", shop.root, env=watched, cwd=tmp_path)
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


def test_a_death_shows_at_once(shop):
    with standing_in(shop) as agent:
        agent.prompt()
        shop.store("claude", "s1").apply(tasks.start, "a")
        assert remembered(shop) == "0 ready · 1 active"
        agent.kill()
        assert shown(shop) == "0 ready · 1 active · ▲ 1"


def test_an_approval_in_the_agents_own_screen_shows_at_once(shop):
    with standing_in(shop) as agent:
        ask_permission(agent)
        assert "▲ 1" in remembered(shop)
        agent.start_command(DEPLOY["command"])
        assert "▲" not in shown(shop)


def test_an_escape_in_the_transcript_shows_at_once(shop, tmp_path):
    (transcript := tmp_path / "transcript.jsonl").touch()
    ask_permission(Hooked(shop, transcript_path=str(transcript)))
    assert "▲ 1" in remembered(shop)
    note(transcript, **ESCAPES["claude"])
    assert "▲" not in shown(shop)


def test_a_new_title_of_the_agents_pane_shows_at_once(shop, tmux, monkeypatch):
    monkeypatch.setattr(status, "TITLE_LAG", 0)
    with standing_in(shop, "gemini") as agent:
        ask_permission(agent)
        assert "▲ 1" in remembered(shop)
        tmux("select-pane", "-t", tmux.first_pane, "-T", "◇ Ready")
        assert "▲" not in shown(shop)


def test_an_answer_is_not_kept_past_the_moment_that_a_claim_goes_stale(shop):
    began = clock.iso(clock.at(time.time() - 30 * 60 + laststatus.LIFE / 2))
    shop.write(task("a", status="in_progress", assignee="aux", startedAt=began))
    eventually(lambda: laststatus.files_now(shop.project).has_settled)
    assert shown(shop) == "0 ready · 1 active"
    assert laststatus.recall(shop.project) is None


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
