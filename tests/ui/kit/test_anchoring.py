"""Text of doubtful width, as the terminal is told to draw it."""

from rich.cells import cell_len

from oa_tui.ui.kit.lines import widest
from oa_tui.ui.kit.widgets.anchoring import anchor

HINDI = "नमस्ते दुनिया"


def line(following):
    return f"\x1b[1;1H\x1b[1m{HINDI}\x1b[0m\x1b[37m{following}\x1b[0m"


def test_a_heading_grows_into_the_blanks_of_the_next_style():
    blanks_left = " " * (cell_len(HINDI) + 5 - widest(HINDI))
    drawn = anchor(line("     │"))
    assert f"{HINDI}\x1b[{widest(HINDI) + 1}G\x1b[0m\x1b[37m{blanks_left}│" in drawn


def test_it_is_cut_before_it_would_cover_other_text():
    drawn = anchor(line("│"))
    assert HINDI not in drawn and f"\x1b[{cell_len(HINDI) + 1}G\x1b[0m\x1b[37m│" in drawn
