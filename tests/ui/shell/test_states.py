"""Empty, damaged and real boards, and text that could upset a terminal."""

import pytest
from rich.cells import cell_len

from tests.support import SAMPLE_BOARDS, Scratch, needs_samples, task
from tests.ui import boards
from tests.ui.driver import NARROW, WIDE, unchanged


def test_no_project_offers_to_create_one(tmp_path, open_ui):
    scratch = Scratch(tmp_path)
    ui = open_ui(scratch, NARROW)
    assert "Create a board here" in ui
    assert not scratch.project.folder.exists()
    assert "No tasks yet" in ui.press("enter")
    ui.press("enter", *"First", "enter")
    assert [record["title"] for record in scratch.tasks.values()] == ["First"]


def test_no_session_says_how_to_connect_an_agent(scratch, open_ui):
    assert "`oa setup`" in open_ui(scratch, NARROW)


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_the_first_task_from_outside_is_selected(scratch, open_ui, size):
    ui = open_ui(scratch, size)
    scratch.write(task("oa-1", "First"))
    assert ui.sees("First").selected == "oa-1"


def test_a_damaged_line_is_named_and_survives_an_edit(scratch, open_ui):
    scratch.write(task("oa-1"), "{broken", task("oa-2"))
    ui = open_ui(scratch).press("0")
    assert "tasks.jsonl:2" in ui.lines[1] or "line 2" in ui.lines[1]
    assert scratch.data.split(b"\n")[1] == b"{broken"
    assert ui.press("!").view == "needs"


def assert_shows_as_ready(ui, expected):
    _, ready, active, _ = (viewport.lane.keys for viewport in ui.nav.main.viewports)
    assert sorted([*ready, *active]) == sorted(expected)
    assert ready == [key for key in expected if key not in active]
    assert f"Ready {len(ready)}" in ui


@pytest.mark.parametrize(
    ("board", "damage"),
    [(boards.linked, None), (boards.duplicated, "oa-twice"), (boards.conflicted, "conflict")],
)
def test_a_board_shows_what_is_ready_and_names_its_damage(scratch, open_ui, board, damage):
    expected = board(scratch)
    with unchanged(scratch):
        ui = open_ui(scratch)
    assert_shows_as_ready(ui, expected)
    if damage:
        assert damage in ui.lines[1]
    else:
        assert not ui.nav.scene.problems


@needs_samples
@pytest.mark.parametrize("name", SAMPLE_BOARDS)
def test_a_real_board_shows_what_is_ready(scratch, open_ui, name):
    expected = scratch.use_sample(name)
    with unchanged(scratch):
        ui = open_ui(scratch)
    assert_shows_as_ready(ui, expected)
    if damage := {"duplicate-line": "oa-f2c223", "conflict-markers": "conflict"}.get(name):
        assert damage in ui.lines[1]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[/", "[/"),
        ("[WIP] thing", "[WIP] thing"),
        ("list[str]", "list[str]"),
        ("a\x1b[31mb\u202ec", "a␛[31mb\ufffdc"),
    ],
)
def test_text_from_files_stays_text(scratch, open_ui, text, shown):
    scratch.write(task("oa-1", f"T{text}", labels=[f"L{text}"], assignee=f"N{text}"))
    scratch.write_session("s1", [{"id": "1", "content": f"C{text}"}], agent=f"A{text}")
    ui = open_ui(scratch)
    for keys, prefixes in (
        ([], "TCA"),
        (["enter"], "TLN"),
        (["escape", "e"], "TLN"),
        (["escape", "#"], "L"),
        (["escape", *":oa-1"], "T"),
    ):
        ui.press(*keys)
        for prefix in prefixes:
            assert prefix + shown in (ui.dialog or ui.text)
        assert all(line.isprintable() for line in ui.lines)
    assert f"P0: T{shown}" in ui.press("escape", "0").lines[-1]
    assert f"for A{shown}" in ui.press("t", "n").dialog


def test_a_suggestion_from_a_file_stays_text(scratch, open_ui):
    scratch.write(task("oa-1"), task("oa-2", assignee="zo\x1b[31m\u202e"))
    ui = open_ui(scratch).press("e", "down", "down", "down", "z")
    assert all(line.isprintable() for line in ui.lines)
    assert all(line.isprintable() for line in ui.press("tab").lines)


def test_pasted_control_characters_never_reach_the_terminal(ui):
    for keys in (["/"], ["escape", ":"], ["escape", "n"], ["tab"] * 5):
        ui.press(*keys).paste("a\x1b[31m\u202eb")
        assert all(line.isprintable() for line in ui.lines)


def test_wide_characters_keep_borders_straight(scratch, open_ui):
    scratch.write(*(task(f"oa-{n}", "x" * n + "修复购物车🎉👩‍💻é" * 9) for n in range(4)))
    body = [line for line in open_ui(scratch).lines if line.startswith("│")]
    edges = {tuple(cell_len(part) for part in line.split("│")) for line in body}
    assert len(edges) == 1


def test_state_is_told_without_colour(shop, open_ui, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    ui = open_ui(shop, NARROW)
    for text in ("▌P1 Fix the cart", "✓ Step 1", "▶ Step 2", "○ Step 3", "Later 1"):
        assert text in ui


def test_a_light_terminal_gets_the_light_theme(shop, open_ui, monkeypatch):
    monkeypatch.setenv("COLORFGBG", "0;15")
    ui = open_ui(shop)
    assert ui.app.theme == "light"
    assert ui.command("theme").app.theme == "dark"


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_the_offer_works_on_a_board_that_was_emptied(shop, open_ui, size):
    ui = open_ui(shop, size)
    shop.write()
    assert "New task" in ui.sees("No tasks yet").press("enter").dialog
