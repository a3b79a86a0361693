"""The side pane: one list of needs, agents with their steps, and tasks."""

import time

import pytest

from oa_tui.core.base import clock
from oa_tui.core.store.commands import tasks
from oa_tui.ui.kit.state.rows import Ref
from oa_tui.ui.pages.agents import answering
from oa_tui.ui.pages.board import siderows
from tests.core.dispatch import shop as shops
from tests.hooks.driver import Hooked, told
from tests.support import Scratch, items, task
from tests.ui import team
from tests.ui.driver import WIDE, propose, write_settings
from tests.ui.team import PANE


@pytest.fixture
def beside(scratch, open_ui):
    """Opens the dashboard beside a team of some size."""

    def beside(size, needing=0, terminal=PANE):
        team.write(scratch, time.time(), size, needing)
        return open_ui(scratch, terminal)

    return beside


def missing(ui, texts):
    return [text for text in texts if text not in ui]


def hints(ui):
    return ui.lines[-1].strip().split("  ")


def walk(ui, key):
    """Presses a key until the selection stops, and returns each row that it was on."""
    rows = [ui.selected]
    while ui.press(key).selected != rows[-1]:
        rows.append(ui.selected)
    return rows


def section_of(ui, title):
    headings = (line for line in reversed(ui.lines[: ui.find(title)[1]]) if "──" in line)
    return next(headings).strip(" ▾▸").split()[0]


def test_with_eight_agents_each_task_shows_once_beside_current_steps_and_ready_work(beside):
    ui = beside(8, needing=3)
    assert [ui.text.count(title[:30]) for title in team.TITLES[:8]] == [1] * 8
    assert [section_of(ui, title[:30]) for title in team.TITLES[:8]] == [
        *["Needs"] * 3,
        *["Working"] * 5,
    ]
    assert missing(ui, [f"▶ {team.steps(number)[2]}" for number in range(3, 8)]) == []
    assert missing(ui, ["pip install pytimeparse", "Should 1KB be 1000", "for review"]) == []
    assert missing(ui, team.READY[:4]) == []


@pytest.mark.parametrize(("size", "terminal"), [(3, PANE), (5, WIDE)])
def test_lists_show_whole_while_there_is_room(beside, size, terminal):
    ui = beside(size, terminal=terminal)
    assert missing(ui, [step for number in range(size) for step in team.steps(number)]) == []


@pytest.mark.parametrize("size", [8, 20])
def test_the_selected_rows_list_is_whole(beside, size):
    ui = beside(size, needing=3)
    seen = set()
    for _ in range(size):
        number = int(ui.selected.removeprefix("oa-a"))
        assert missing(ui, [team.TITLES[number][:30], *team.steps(number)]) == []
        seen.add(number)
        ui.press("j")
    assert seen == set(range(size))


def test_an_agent_keeps_its_current_step_when_the_list_has_to_scroll(beside):
    ui = beside(20, needing=3).press("G")
    assert missing(ui, [team.steps(number)[2] for number in range(10, 20)]) == []


def test_j_and_k_rest_on_tasks_and_folding_headings_only(beside):
    ui = beside(8, needing=3)
    down = walk(ui, "j")
    assert sorted(down[:8]) == [f"oa-a{number}" for number in range(8)]
    assert down[8:] == [
        *(f"oa-r{number}" for number in range(6)),
        *(Ref("group", "Later"), Ref("group", "Done")),
    ]
    assert walk(ui, "k") == down[::-1]


def test_l_goes_to_the_first_row_of_each_section(beside):
    rows = walk(beside(4, needing=3), "l")
    assert rows[:3] == ["oa-a0", "oa-a3", "oa-r0"]


def test_a_step_is_edited_in_place(scratch, beside):
    ui = beside(8, needing=3).select("oa-a5")
    assert ui.press("t", "j").selected[:2] == ("todo", "s5")
    ui.press("e", *" twice", "enter")
    assert scratch.session("s5")["todos"][3]["content"] == "Run suite F twice"
    assert ui.view == "board" and "▌  ○ Run suite F twice" in ui
    assert ui.press("t").selected == "oa-a5"


def test_n_adds_a_task_on_an_agents_row_and_a_step_inside_its_list(shop, pane):
    pane.press("g", *"nRoof", "enter")
    assert shop.tasks[pane.selected]["title"] == "Roof"
    pane.press("t", *"nTiles", "enter")
    assert shop.session("s1")["todos"][-1]["content"] == "Tiles"


def test_a_working_agents_footer_offers_a_message_its_diff_and_its_pane(
    tmp_path, open_ui, monkeypatch
):
    shop = shops.create(tmp_path / "repository")
    agent = Hooked(shop, cwd=str(shop.prepare("a")))
    with monkeypatch.context() as patch:
        patch.setenv("TMUX", f"{tmp_path}/socket,1,0")
        patch.setenv("TMUX_PANE", "%3")
        agent.prompt()
    ui = open_ui(shop, PANE).press("g")
    assert (ui.selected, ui.nav.agent.state) == ("a", "working")
    assert hints(ui)[:3] == ["M message", "f diff", "o pane"]
    assert {"x close", "- release"}.isdisjoint(hints(ui.resize(75, 45)))


def test_the_selection_stays_on_a_task_as_it_moves_between_sections(scratch, beside):
    ui, title = beside(3).select("oa-r1"), team.READY[1]
    agent, call = (
        Hooked(scratch, session="new"),
        {"tool_name": "Bash", "tool_input": {"command": "x"}},
    )

    def place():
        assert ui.catch_up().selected == "oa-r1"
        assert ui.lines[ui.find(title)[1]].startswith("▌")
        return section_of(ui, title)

    assert place() == "Ready"
    agent.prompt()
    scratch.store("aux", "new").apply(tasks.start, "oa-r1")
    assert place() == "Working"
    agent.send("PermissionRequest", **call)
    assert place() == "Needs"
    agent.send("PostToolUse", **call)
    assert place() == "Working"
    scratch.store("aux", "new").apply(tasks.close, "oa-r1")
    assert place() == "Done"


def test_the_selection_follows_an_agent_onto_the_task_that_it_takes(shop, pane):
    assert pane.press("g").selected == Ref("session", "s1")
    shop.store("codex", "s1").apply(tasks.start, "oa-page")
    assert pane.catch_up().selected == "oa-page"


@pytest.mark.parametrize("keys", [[], ["t"]], ids=["task", "step"])
def test_the_selection_lasts_across_a_resize(beside, keys):
    ui = beside(8, needing=3).select("oa-a6").press(*keys)
    chosen = ui.selected
    for size in (WIDE, PANE, (20, 5), (80, 24), PANE):
        assert ui.resize(*size).selected == chosen and "▌" in ui


def test_the_key_for_an_agent_gives_out_one_task_after_another(tmp_path, tmux, open_ui):
    shop = shops.create(tmp_path / "repository")
    shop.write(*map(shops.task, "acd"))
    shop.prepare("d")
    ui = open_ui(shop, PANE)
    for _ in range(2):
        ui.press("S").sees("Who gets").press("enter")
    assert [shop.status(name) for name in "ac"] == ["in_progress"] * 2


@pytest.mark.parametrize("terminal", [PANE, WIDE])
def test_after_an_answer_in_words_enter_opens_the_next_need(
    scratch, open_ui, monkeypatch, terminal
):
    monkeypatch.setattr(answering, "FIRST_PAUSE", 0)
    agents = [Hooked(scratch.write(task("a")), session=key) for key in ("s1", "s2")]
    for agent, question in zip(agents, ("Which port?", "Which host?"), strict=True):
        agent.prompt()
        agent.send("Stop", last_assistant_message=question)
    ui = open_ui(scratch, terminal).press("!", "M", *"Take 8080", "enter")
    assert "Not delivered yet" in ui.dialog  # Nothing can wake this agent.
    assert "Take 8080" in told(agents[0].prompt())
    ui.catch_up().press("escape", "enter")
    assert "That row has gone" not in ui and "Which host?" in ui.dialog


def test_after_the_last_need_the_selection_is_on_a_row(scratch, open_ui):
    scratch.write(task("a", status="blocked", blocks=["gone"]))
    ui = open_ui(scratch, PANE).press("!", "a")
    assert scratch.tasks["a"]["deps"] == [] and ui.selected == "a"


def test_only_a_need_that_someone_waits_on_is_selected_before_ready_work(scratch, open_ui):
    scratch.write(task("a"), task("old", status="in_progress", assignee="gone"))
    ui = open_ui(scratch, PANE)
    assert "Needs you 1" in ui and ui.selected == "a"
    Hooked(scratch).send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
    assert open_ui(scratch, PANE).selected == Ref("session", "s1")


def test_a_filter_does_not_hide_a_damaged_file(scratch, open_ui):
    ui = open_ui(scratch.write(task("a"), "{broken"), PANE)
    assert ui.text.count("line 2") == 1
    assert ui.press(*"/task", "enter").text.count("line 2") == 1


def test_every_subagent_at_work_shows_even_under_a_quiet_session(scratch, open_ui):
    now = {"updatedAt": clock.iso(clock.now())}
    scratch.write_session("s1", items("pending"), updatedAt="2025-01-01T00:00:00Z")
    scratch.write_session("s2", items("pending"), agent="explore", parentId="s1", **now)
    scratch.write_session("s3", items("pending"), agent="digger", parentId="s2", **now)
    assert missing(open_ui(scratch, PANE), ["│ ● explore", "│ ● digger"]) == []


def test_a_stored_key_for_a_moved_action_still_works(shop, open_ui):
    write_settings('[keys]\nrelease = "r"\nassign = "a"\npulse = "P"\n')
    ui = open_ui(shop, PANE).select("oa-auth")
    assert not ui.nav.scene.problems
    ui.press("r", *"aaux", "enter")
    assert (shop.tasks["oa-auth"]["status"], shop.tasks["oa-auth"]["assignee"]) == ("open", "aux")
    assert ui.press("P").view == "pulse"


def test_the_help_starts_with_the_rows_keys(beside):
    ui = beside(3, needing=1).press("?")
    _, title = ui.find("Help")
    assert ui.lines[title + 1].startswith(" For this row")
    assert ui.lines[title + 2].split()[:2] == ["enter", "Answer"]
    assert ui.press("?", "j", "?").lines[title + 2].split()[:2] == ["M", "Send"]


def test_the_help_leaves_out_workers_and_other_projects_until_there_are_some(
    shop, open_ui, tmp_path
):
    idle = ("worker", "proposal", "All projects")
    assert missing(open_ui(shop).press("?"), idle) == list(idle)
    propose(shop, "plan", "oa-page", steps=["Do it"])
    Scratch.create(tmp_path / "other").oa("create", "Elsewhere")
    ui = open_ui(shop)
    ui.until(lambda: len(ui.app.dashboard.tabs.known()) == 2)
    assert missing(ui.press("?"), idle) == []


def test_needs_you_in_a_wide_terminal_previews_its_selection(scratch, beside):
    ui = beside(2, needing=2, terminal=WIDE)
    stale = task("old", status="in_progress", assignee="gone", description="The whole story")
    scratch.write(*scratch.tasks.values(), stale, task("next", "Sequel", blocks=["old"]))
    ui.catch_up().press("!").sees(f"> Work on {team.TITLES[0]}")
    ui.press("j").sees(f"> Work on {team.TITLES[1]}")
    assert "The whole story" in ui.press("j") and "> Work on" not in ui
    assert (ui.click("Sequel").view, ui.selected) == ("board", "next")


def test_moving_measures_no_row_again(beside, monkeypatch):
    ui, drawn = beside(20, needing=3).catch_up(), []
    draw = siderows.draw

    def noting(scene, entry, width, **how):
        drawn.append(entry.key)
        return draw(scene, entry, width, **how)

    ui.feed.on_update = ui.feed.on_readings = lambda: None
    monkeypatch.setattr(siderows, "draw", noting)
    monkeypatch.setattr(ui.app.dashboard, "_take_readings", lambda: None)
    left = ui.selected
    assert ui.press("j").selected != left
    assert ui.selected in drawn and set(drawn) <= {left, ui.selected}


def test_a_ready_task_that_a_session_only_names_shows_once(scratch, open_ui):
    now = clock.iso(clock.now())
    scratch.write(task("a")).write_session("s1", items("pending"), taskId="a", updatedAt=now)
    ui = open_ui(scratch, PANE)
    assert "Working 1" in ui and ui.text.count("Task a") == 1
