"""The page of all projects."""

import shutil
import time

from oa_tui.core.base.actor import Actor
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions.routes import mailbox
from oa_tui.core.store.store import Store
from tests.core.dispatch import shop as shops
from tests.hooks.driver import Hooked, told
from tests.projects.test_user_setup import ForUser, bare  # noqa: F401
from tests.ui.driver import Driver, unchanged

PANE = (42, 50)


def go_to(ui, words):
    ui.sees(words).press("g")
    while not any(line.startswith("▌") and words in line for line in ui.lines):
        before = ui.selected
        assert ui.press("j").selected != before, ui.text
    return ui


def asking(project, session="s1"):
    (agent := Hooked(project, "opencode", session)).prompt("Charge a card")
    call = {"tool_name": "bash", "tool_input": {"prompt": "npm publish"}, "tool_use_id": "c1"}
    agent.send("Notification", **call)
    return agent


def test_needs_come_first_then_agents_then_counts(make, open_ui):
    api, web = make("api"), make("web")
    Hooked(api, session="busy").prompt("Add paging")
    asking(web)
    ui = open_ui(api, PANE, for_all=True).sees("npm publish").sees("Add paging")
    order = ["Needs you 1", "Charge a card", "Agents 1", "Add paging", "Projects 2", "2 ready"]
    assert sorted(order, key=ui.text.partition("\n")[2].index) == order
    assert ui.selected.kind == "need"
    with unchanged(api), unchanged(web):
        assert "does nothing here" in ui.press("u")


def test_the_header_hints_at_needs_elsewhere(make, open_ui):
    api, web, docs = make("api"), make("web"), make("docs")
    ui = open_ui(api, PANE)
    asking(web)
    ui.until(lambda: "+1 W" in ui.lines[0])
    asking(web, "s2")
    asking(docs, "s3")
    ui.until(lambda: "+3 W" in ui.lines[0])
    assert "First in api" in ui.press("W").sees("npm publish").press("G", "escape")


def test_a_request_in_another_project_is_answered_and_its_agent_messaged(make, open_ui):
    api, web = make("api"), make("web")
    agent = asking(web)
    with mailbox.listening(folder := mailbox.folder_of("s1")):
        ui = go_to(open_ui(api, PANE).press("W"), "Charge a card").press("enter").sees("allow")
        ui.until(lambda: time.monotonic() > ui.app.screen._ready_at).send_ahead("a")
        orders = []
        ui.until(lambda: orders.append(mailbox.next_order(folder, bool)) or orders[-1])
        assert orders[-1]["verdict"] == "allow"
    agent.send("Answered", tool_use_id="c1")
    ui = go_to(ui.sees("Agents 1").until(lambda: not ui.dialog), "Charge a card")
    ui.press("M", *"Use staging", "enter")
    assert "Use staging" in told(agent.tool()) and ui.view == "projects"


def test_work_in_another_project_is_reviewed_and_merged(make, open_ui, tmp_path):
    other = shops.create(tmp_path / "shop")
    other.hand_in("a", new="work")
    ui = go_to(open_ui(make("api"), PANE, for_all=True), "Gadget a").press("enter")
    ui.sees("Merges cleanly").press("a").sees("Merged: Gadget a")
    assert other.on_main("new") == "work" and ui.view == "projects"


def test_the_jump_goes_to_a_pane_in_another_project(make, open_ui, tmux, monkeypatch):
    api, web = make("api"), make("web")
    pane = tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "cat")
    with monkeypatch.context() as patch:
        patch.setenv("TMUX_PANE", pane)
        Hooked(web).prompt("Charge a card")
    go_to(open_ui(api, PANE, for_all=True), "Charge a card").press("o")
    assert pane + " 1" in tmux("list-windows", "-F", "#{pane_id} #{window_active}")


def test_each_project_keeps_its_view_filter_and_selection_and_gets_its_own_keys(make, open_ui):
    api, web = make("api"), make("web")
    ui = open_ui(api, PANE).press("v", "j")
    go_to(ui.press("W").sees("Projects 2").loses("reading…"), "web").press("enter")
    ui.press("/", *"Second", "enter", "0")
    assert (web.tasks["web-2"]["priority"], api.tasks["api-2"]["priority"]) == (0, 2)
    go_to(ui.press("W"), "api").press("enter")
    assert (ui.view, ui.selected) == ("tree", "api-2") and "First in api" in ui
    go_to(ui.press("W"), "web").press("enter")
    assert (ui.view, ui.selected) == ("board", "web-2") and "First in web" not in ui
    web.oa("update", "web-2", "--title", "Second, renamed")
    ui.sees("Second, renamed")


def test_a_moved_damaged_or_slow_project_gets_one_notice_and_holds_up_none(make, open_ui, hang):
    api, moved, damaged, hung = map(make, ("api", "moved", "damaged", "hung"))
    shutil.rmtree(moved.root)
    damaged.write_bytes(b"{broken\n" * 3 + damaged.data)
    answering = hang(hung.root)
    ui = open_ui(api, PANE, for_all=True).sees("has moved").sees("is damaged").sees("is slow")
    assert ui.text.count("▲") == 3
    assert "has not been read" in go_to(ui, "hung").press("enter")
    asking(api)
    go_to(ui.sees("npm publish"), "moved").press("X").loses("has moved")
    answering.set()
    ui.loses("is slow")


def test_a_repository_with_no_board_shows_its_agents_and_can_be_given_one(bare):  # noqa: F811
    ui = Driver(Store(Project(bare.root, is_outside=True), Actor("dev", person=True)), PANE)
    try:
        (agent := ForUser(bare)).prompt("Charge a card")
        ui.sees("Charge a card").sees("No board here yet").command("Create a board")
        ui.sees("No tasks yet").until(lambda: not ui.nav.scene.snapshot.project.is_outside)
        agent.write(">Planning")
        ui.sees("Planning").press("n", *"A task", "enter")
        assert len(bare.tasks) == 1
    finally:
        ui.close()
