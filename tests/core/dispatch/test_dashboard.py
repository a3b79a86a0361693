"""Dispatch and review by keys."""

import time

from tests.core.dispatch.shop import heard, only_on_the_path, set_agents, task
from tests.hooks.driver import Hooked, told
from tests.tmux import eventually
from tests.ui.driver import NARROW

CODE = "def postcode(text):\n    return text.strip().upper()  # [bold]\x1b[31m\n"


def on(ui, task_id):
    """Selects a task. These ids are too short for the palette to find."""
    ui.app.call_later(ui.app.dashboard.context.go_to, task_id)
    return ui.until(lambda: ui.selected == task_id)


def agree(ui):
    ui.sees("Agree?").until(lambda: time.monotonic() > ui.app.screen._ready_at)
    return ui.press("y")


def test_a_diamond_goes_from_ready_to_merged_by_keys(wired, tmux, home, open_ui):
    def job(name, *after):
        needs = "".join(f"test -e {each} && " for each in after)
        also = f"; echo {name} >> shared" if name in "bc" else ""
        return task(name, description=f"RUN: {needs}echo {name} > {name}{also}", blocks=after)

    wired.write(job("a"), job("b", "a"), job("c", "a"), job("d", "b", "c"))
    ui = open_ui(wired, (42, 50))
    assert len(tmux("list-windows").split("\n")) == 1

    def review(name):
        ui.until(lambda: ui.nav.scene.board.tasks[name].in_review and not ui.dialog)
        return on(ui, name).press("f").sees("Files")

    ui.press("&", "ctrl+u", "3", "tab", "ctrl+u", *"opencode", "enter").sees("KEEP 3")
    review("a").press("]", "j", "c", *"RUN: echo more >> a", "enter", "r").sees("Sent 1 comment")
    review("a").sees("round 2").press("a").sees("Merged: Gadget a")
    assert "a:1: RUN: echo more" in heard(home)[1]["told"]
    review("c").press("escape")
    review("b").press("a").sees("Merged: Gadget b")
    review("c").press("a").sees("Not merged: conflicts").press("r")
    review("c").sees("Merges cleanly").press("a").sees("Merged: Gadget c")
    review("d").press("a").sees("Merged: Gadget d")
    ui.press("&").loses("KEEP")
    assert [wired.on_main(name) for name in "abcd"] == ["a\nmore", "b", "c", "d"]
    assert sorted(wired.on_main("shared").split()[3:]) == ["b", "c"]
    assert {stored["status"] for stored in wired.tasks.values()} == {"closed"}
    assert len(tmux("list-windows").split("\n")) == 1 and not wired.git(
        "branch", "--list", "task/*"
    )


def test_two_keys_give_marked_tasks_to_the_agent_used_last(shop, tmux, open_ui):
    shop.write(task("a"), task("c"), task("d"))
    shop.prepare("d")
    ui = on(open_ui(shop), "a").press("space")
    on(ui, "c").press("space")
    ui.press("S").sees("Who gets 2 tasks?").press("enter")
    assert [shop.tasks[name]["assignee"] for name in "ac"] == ["plain", "plain"]
    assert len(tmux("list-windows").split("\n")) == 3


def test_a_dead_agents_task_is_offered_to_that_agent_before_the_one_used_last(shop, tmux, open_ui):
    set_agents(brief=["sh", "-c", "echo work >> file"], other=["sleep", "600"])
    shop.write(task("a"), task("c"))
    shop.oa("dispatch", "a", "--agent", "brief")
    shop.oa("dispatch", "c", "--agent", "other", "--print")
    eventually(lambda: len(tmux("list-windows").split("\n")) == 1)
    ui = on(open_ui(shop, NARROW), "a").press("S").sees("had it; starts again")
    ui.press("enter").sees("Gave brief")


def test_a_task_that_is_not_ready_is_refused_before_any_choice(shop, open_ui):
    assert "waits on a" in on(open_ui(shop), "b").press("S")
    shop.assert_untouched("b")


def test_a_key_runs_no_command_without_consent(shop, tmux, home, open_ui):
    shop.configure(setupCommands=[f"touch {home}/ran"])
    ui = on(open_ui(shop), "a").press("S").sees("Who gets").press(*"plain", "enter", "y", "enter")
    assert "Agree?" in ui and not (home / "ran").exists()
    shop.assert_untouched("a")
    agree(ui).sees("Gave plain")
    assert (home / "ran").exists()


def test_a_missing_tmux_is_named_and_leaves_the_task_alone(shop, home, monkeypatch, open_ui):
    monkeypatch.setenv("PATH", only_on_the_path(home, "git", "sh"))
    ui = on(open_ui(shop), "a").press("S").sees("Who gets").press(*"plain", "enter")
    assert "--print" in ui.sees("not on PATH")
    shop.assert_untouched("a")


def test_the_page_shows_the_work_as_text_and_keeps_marks_and_comments(shop, open_ui):
    shop.write(task("a", "Address form", acceptanceCriteria="Postcodes are upper case"))
    tree = shop.prepare("a")
    (agent := Hooked(shop, cwd=str(tree))).prompt()
    agent.write("+Build Document")
    (tree / "form.py").write_text(CODE)
    (tree / "logo").write_bytes(b"\0")
    shop.oa("close", "a", "--reason", "Added the form", "--session", "s1")
    ui = open_ui(shop, NARROW).sees("for review").press("!", "enter").sees("Merges cleanly")
    for words in ("Added the form", "Postcodes are upper", "○ Document", "new, binary", "[bold]␛"):
        assert words in ui
    ui.press("]", "j", "j", "c", *"What about None?", "enter", "]", "escape")
    ui = on(open_ui(shop), "a").press("f").sees("╰ you: What about None?")
    assert "Files 2 · 1 read" in ui and "✓ form.py" in ui
    assert "would never be sent" in ui.press("a")
    ui.press("r").sees("Sent 1 comment")
    assert "form.py:2 reads `return text.strip().upper()" in told(agent.tool())
    (tree / "form.py").write_text(CODE + "more = 1\n")
    shop.oa("close", "a", "--session", "s1")
    on(ui.catch_up(), "a").press("f").sees("Files 2")
    assert "read" not in ui.lines[1]
    ui.press("R").sees("only what changed").sees("Files 1")


def test_code_is_coloured_by_its_language(shop, open_ui):
    shop.hand_in("a", **{"form.py": CODE})
    ui = on(open_ui(shop), "a").press("f").sees("def postcode")
    spans = {text: role for line in ui.app.dashboard.main.lines for text, role in line}
    assert (spans["def"], spans["postcode"]) == ("active added", "accent added")


def test_a_diff_longer_than_the_first_screen_is_whole_and_coloured_ahead(shop, open_ui):
    long = "".join(f"step_{number} = {number}\n" for number in range(150))
    shop.hand_in("a", **{"early.py": long, "late.py": CODE})
    ui = on(open_ui(shop), "a").press("f").sees("step_0 = 0").press("]")
    ui.until(lambda: "late.py" in ui.nav.review.colours)
    assert "def postcode" not in ui
    ui.press("]").sees("def postcode")
    spans = {text: role for line in ui.app.dashboard.main.lines for text, role in line}
    assert spans["def"] == "active added"


def test_work_that_changed_after_it_was_shown_is_not_accepted(shop, open_ui):
    tree = shop.hand_in("a", new="harmless")
    ui = on(open_ui(shop), "a").press("f").sees("harmless")
    (tree / "new").write_text("something else")
    ui.press("a").sees("changed since it was shown").press("escape").sees("something else")
    assert shop.on_main("new") == ""


def test_what_the_page_cannot_draw_is_accepted_only_on_a_second_key(shop, open_ui):
    shop.hand_in("a", logo="\0")
    ui = on(open_ui(shop), "a").press("f").sees("Not drawn in full: logo")
    ui.press("a").sees("accept it unseen")
    assert shop.status("a") == "commit_pending"
    ui.press("y").sees("Merged: Gadget a")


def test_the_palette_words_the_commit_or_closes_work_as_merged(shop, open_ui):
    shop.hand_in("a", new="work")
    shop.hand_in("c", other="work")
    ui = on(open_ui(shop), "a").press("f").sees("Files")
    ui.press(":", *"message of your own", "enter").sees("Commit message")
    ui.press(*"Mine", "ctrl+s").sees("Merged: Gadget a")
    assert "Mine" in shop.git("log", "-1", "--format=%B", "main")
    on(ui, "c").press(":", *"as merged", "enter").sees("Merged elsewhere").press("enter")
    ui.until(lambda: shop.status("c") == "closed")
    assert not shop.on_main("other")


def test_slow_tests_hold_up_no_other_key(shop, home, open_ui):
    shop.configure(testCommands=[f"while ! test -e {home}/go; do sleep 0.05; done"])
    shop.hand_in("a", new="work")
    ui = on(open_ui(shop), "a").press("f", "a").sees("Agree?")
    ui.until(lambda: time.monotonic() > ui.app.screen._ready_at).send_ahead("y").sees("Merging…")
    ui.send_ahead("a", "escape", ":", *"Gadget c", "enter", "0")
    ui.until(lambda: shop.tasks["c"]["priority"] == 0).sees("◆ merging…")
    ui.send_ahead("q").sees("Quitting stops that").send_ahead("escape")
    (home / "go").touch()
    ui.until(lambda: shop.status("a") == "closed")


def test_any_sessions_work_in_progress_opens_and_takes_comments(shop, open_ui):
    (agent := Hooked(shop)).prompt()
    (shop.root / "shared").write_text("one\n2\nthree\n")
    ui = open_ui(shop).press("@", "f").sees("2 - two")
    assert "has not handed this in" in ui.press("a")
    ui.press("r", *"Use words", "enter").sees("Sent 1 comment")
    assert "Use words" in told(agent.tool())


def test_cards_warn_of_overlaps_and_conflicts(shop, open_ui):
    for name, text in (("a", "1\ntwo\nthree\n"), ("c", "uno\ntwo\nthree\n")):
        (shop.prepare(name) / "shared").write_text(text)
    ui = open_ui(shop, NARROW).sees("≠ conflicts in shared")
    on(ui, "a").press("f").sees('Conflicts with "Gadget c" in shared')
