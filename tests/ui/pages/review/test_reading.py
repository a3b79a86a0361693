"""Reading a review: what was asked for, hunks, search, context, colours and the full width."""

import pytest

from oa_tui.ui.kit.state.rows import Ref
from tests.core.dispatch.shop import task
from tests.hooks.driver import Hooked
from tests.tmux import NEW_PANE
from tests.ui.driver import NARROW, WIDE

LONG = "".join(f"item_{number} = {number}\n" for number in range(1, 121))


def hand_in(shop, before, after):
    for name, text in before.items():
        (shop.root / name).write_text(text)
    shop.commit()
    shop.hand_in("a", **after)


@pytest.fixture
def work(shop):
    """Two hunks in a.py, a binary file, and one hunk in c.py."""
    first = LONG.replace("= 20\n", "= Needle\n").replace("= 90\n", "= 'needle'\n")
    after = {"a.py": first, "b.bin": "\0", "c.py": LONG.replace("= 60\n", "= needle\n")}
    hand_in(shop, {"a.py": LONG, "c.py": LONG}, after)
    return shop


def review(ui):
    ui.press("!", "enter").sees("Merges cleanly")
    assert ui.view == "review"
    return ui


def selected(ui):
    """The first line of the selected row, as it is on the screen."""
    line = next(line for line in ui.lines if "▌" in line)
    return "".join(line.partition("▌")[2].partition("│")[0].strip(" ▕┃━").split())


def roles(ui):
    return {text.strip(): role for line in ui.app.dashboard.main.lines for text, role in line}


def test_it_shows_what_was_asked_for_and_the_diff_stays_on_the_first_screen(shop, open_ui):
    asked = "\n\n".join(f"Paragraph {number}" for number in range(60))
    shop.write(task("a", description=asked, acceptanceCriteria="Upper case\nNo spaces"))
    shop.hand_in("a", new="the work")
    ui = review(open_ui(shop, NARROW))
    for words in ("Asked for", "Paragraph 2", "57 more lines", "No spaces", "Did it", "the work"):
        assert words in ui
    assert "Paragraph 10" in ui.press("enter")
    assert "Paragraph 10" not in ui.press("enter") and "the work" in ui


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["wide", "narrow"])
def test_l_and_h_visit_every_hunk_and_every_file_that_has_none(work, open_ui, size):
    ui = review(open_ui(work, size))
    stops = ["20-item_20=20", "90-item_90=90", "b.binnew,binary", "60-item_60=60"]
    assert [selected(ui.press("l")) for _ in stops] == stops
    assert "That was the last hunk" in ui.press("l")
    assert [selected(ui.press("h")) for _ in stops] == [*stops[-2::-1], "Gadgeta"]


def test_the_list_of_files_is_left_of_the_top(work, open_ui):
    ui = review(open_ui(work)).press("h", "j", "j")
    assert ui.selected == ("file", "c.py", "list")
    assert selected(ui.press("l")) == "60-item_60=60"


def test_a_search_marks_its_matches_and_goes_round_them(work, open_ui):
    ui = review(open_ui(work, NARROW)).press("/", *"needle", "enter")
    assert "Match 1 of 3" in ui and ui.nav.preferences.filter == ""
    assert "badge" in roles(ui)["Needle"]
    found = [selected(ui.press(";")) for _ in range(3)]
    assert found == ["90+item_90='needle'", "60+item_60=needle", "20+item_20=Needle"]
    assert "Match 1 of 1" in ui.press("/", *"Needle", "enter")
    assert selected(ui.press("/", *"b.bin", "enter")).startswith("b.bin")
    assert '"(.*" is not in the diff' in ui.press("/", *"(.*", "enter")
    assert "needs a search" in ui.press("/", "enter", ";")


def test_more_context_keeps_the_selected_line_in_its_place(work, open_ui):
    ui = review(open_ui(work, NARROW)).press("l", "l")
    place = ui.find("▌")
    assert "item_100 " not in ui
    assert "100 item_100 = 100" in ui.press("+")
    assert (selected(ui), ui.find("▌")) == ("90-item_90=90", place)
    assert "item_100 " in ui.press("f"), "Reading it again keeps the context."
    ui.press(*"jjjjjjj", "c", *"Why?", "enter")
    assert [comment.where for comment in ui.nav.review.comments] == ["a.py:96"]
    assert "no more to show" in ui.press(*"+" * 8)
    assert selected(ui.press("g", "l", "l")) == "90-item_90=90"


@pytest.mark.parametrize("above", [0, 1000], ids=["near the top", "far down"])
def test_a_hunk_that_starts_where_a_string_ends_has_true_colours(shop, open_ui, above):
    text = "x = 1\n" * above + 'def f():\n    """One.\n\n    if not\n    """\n    y = 2\n'
    hand_in(shop, {"a.py": text + "    return y\n"}, {"a.py": text + "    yield y\n"})
    ui = review(open_ui(shop))
    ui.until(lambda: roles(ui).get("yield") == "active added")
    assert roles(ui)["return"] == "active removed"
    assert roles(ui)["if not"].split() == ["faint"]


@pytest.mark.parametrize("size", [(42, 20), (80, 24)])
def test_the_comment_box_never_hides_its_line(shop, open_ui, size):
    shop.hand_in("a", **{"a.py": LONG})
    ui = review(open_ui(shop, size)).press("l")
    for _ in range(8):
        _, y = ui.press("j", "j", "j").find("▌")
        line = ui.lines[y]
        assert "item_" in line and ui.press("c").dialog and ui.lines[y] == line
        ui.press("escape")


class TestFullWidth:
    @pytest.fixture
    def ui(self, work, tmux, open_ui):
        self.other = tmux("split-window", "-h", *NEW_PANE, "cat")
        self.zoomed = lambda: tmux("display-message", "-p", "#{?window_zoomed_flag,#D,}")
        return review(open_ui(work, NARROW))

    @pytest.mark.parametrize("keys", [["z"], ["escape"], ["q"], ["r", "x", "enter"], ["a", "y"]])
    def test_z_zooms_and_any_way_out_comes_back(self, ui, tmux, keys):
        assert "z zooms" in ui
        ui.press("z").resize(*WIDE)
        assert self.zoomed() == tmux.first_pane
        assert ui.press("?", "escape") and self.zoomed()
        ui.press(*keys).until(lambda: not self.zoomed())

    def test_accepting_selects_the_next_thing_to_do(self, ui, work):
        work.hand_in("c", other="work")
        ui.catch_up().press("z").resize(*WIDE).press("a", "y").sees("Merged: Gadget a")
        assert ui.resize(*NARROW).selected == "c"

    def test_or_an_agent_that_asks_and_has_no_task(self, ui, work):
        Hooked(work).send("PermissionRequest", tool_name="Bash", tool_input={"command": "make"})
        ui.catch_up().press("z").resize(*WIDE).press("a", "y").sees("Merged: Gadget a")
        assert ui.resize(*NARROW).selected == Ref("session", "s1")

    def test_quitting_comes_back(self, ui):
        ui.press("z").close()
        assert not self.zoomed()

    def test_the_persons_own_zoom_stays(self, ui, tmux):
        tmux("resize-pane", "-Z", "-t", tmux.first_pane)
        assert "whole window already" in ui.resize(*WIDE).press("z")
        ui.press("z", "escape")
        assert self.zoomed() == tmux.first_pane

    def test_so_does_one_that_they_made_after_ending_ours(self, ui, tmux):
        ui.press("z").resize(*WIDE)
        for size in (NARROW, WIDE):
            tmux("resize-pane", "-Z", "-t", tmux.first_pane)
            ui.resize(*size)
        ui.press("escape")
        assert self.zoomed() == tmux.first_pane

    def test_and_one_of_another_pane(self, ui, tmux):
        ui.press("z")
        tmux("select-pane", "-t", self.other, ";", "resize-pane", "-Z", "-t", self.other)
        ui.press("escape")
        assert self.zoomed() == self.other


def test_outside_tmux_z_says_what_it_needs(work, open_ui):
    ui = review(open_ui(work, NARROW))
    assert "z zoom" not in ui and "z needs a review in tmux" in ui.press("z")
