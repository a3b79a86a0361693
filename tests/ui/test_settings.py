"""settings.toml, and the read-only dashboard."""

from datetime import timedelta

import pytest

from oa_tui.core.base import clock
from oa_tui.ui import settings
from oa_tui.ui.pages.table import ACTIONS
from tests.support import task
from tests.ui.driver import NARROW, proposal, propose, unchanged, write_settings

GOOD = 'theme = "light"\n[notify]\nbell = false\n[keys]\ntodo.start = ["S", "ctrl+t"]\n'


def load(text):
    write_settings(text)
    return settings.load([action.id for action in ACTIONS])


@pytest.mark.parametrize(
    "text",
    [GOOD, GOOD.replace("\n", "\r\n"), GOOD.encode("utf-8-sig")],
    ids=["plain", "crlf", "bom"],
)
def test_settings_are_read_however_an_editor_saved_them(text):
    keys = {"todo.start": ("S", "ctrl+t")}
    assert load(text) == settings.Settings(theme="light", notify_bell=False, keys=keys)


@pytest.mark.parametrize(
    ("bad", "line", "said"),
    [
        ('theme = "blue"', 2, "theme must be"),
        ("theme = light", 2, "ignoring it"),
        ("stale_minutes = 0", 2, "a number above 0"),
        ("colour = 1", 2, "no setting colour"),
        ('[notify]\nbell = "yes"', 3, "true or false"),
        ('[keys]\nfly = "f"', 3, "no action fly"),
        ('[keys]\nclose = "control-x"', 3, "is not a key"),
        ('[keys]\nclose = ["x",', 3, "ignoring it"),
    ],
)
def test_a_bad_setting_names_its_line_and_spares_the_others(bad, line, said):
    loaded = load(f"ascii = true\n{bad}\n")
    (problem,) = loaded.problems
    assert problem.line == line and said in problem.message
    assert loaded == settings.Settings(ascii=True, problems=loaded.problems)


def test_another_encoding_is_named_as_the_cause():
    assert "UTF-8" in load(GOOD.encode("utf-16")).problems[0].message


def test_the_dashboard_opens_with_a_bad_setting_and_shows_it(shop, open_ui):
    write_settings('theme = "light"\nascii = 1\n')
    ui = open_ui(shop, NARROW)
    assert "settings.toml line 2: ascii must be" in ui
    assert not ui.app.current_theme.dark


def test_a_key_override_replaces_the_key_everywhere(shop, open_ui):
    write_settings('[keys]\nclose = "d"\n')
    ui = open_ui(shop)
    with unchanged(shop):
        assert "d close" in ui and "Closed" not in ui.press("x")
    ui.press("d")
    assert shop.tasks["oa-cart"]["status"] == "closed"


def test_the_stale_time_is_the_users_to_set(shop, open_ui):
    minute_ago = clock.iso(clock.now() - timedelta(minutes=1))
    shop.write(task("oa-1", status="in_progress", assignee="codex", updatedAt=minute_ago))
    assert "stale" not in open_ui(shop)
    write_settings("stale_minutes = 0.5\n")
    assert "stale" in open_ui(shop)


def test_ascii_marks_leave_no_other_character_in_any_view(shop, open_ui):
    write_settings("ascii = true\n")
    propose(shop, "propose_move", "oa-page", to_stage="closed")
    ui = open_ui(shop).press("0")
    for keys in [["space"], ["enter"], [*":pulse", "enter"], *"!Liw?:nvv"]:
        assert ui.press(*keys).text.isascii()
        ui.press("escape")


def test_a_read_only_dashboard_changes_nothing(shop, open_ui):
    shop.write(*shop.tasks.values(), task("oa-old", status="in_progress", assignee="gemini"))
    key = propose(shop, "plan", "oa-page", steps=["Do it"])
    ui = open_ui(shop, NARROW, read_only=True)
    assert "READ-ONLY" in ui and "s start" not in ui
    writing = [action.keys[0] for action in ACTIONS if action.writes and action.keys]
    with unchanged(shop):
        assert "This dashboard is read-only." in ui.press("x")
        for place in ([], ["t"], ["escape", "!", "j"], ["i"]):
            assert ui.press(*place, *writing).dialog is None
            assert "release it" not in ui
    assert proposal(shop, key)["status"] == "pending"
