"""A person at a dashboard that is not in tmux. Their `screen` has `type` and `wait_for`."""

import time

BACK = "\x1c"
WAY_BACK = "ctrl+\\ back to oa"
_KEYBOARD_AT_REST = 1
"""An answer counts only once the keyboard has been still for a moment."""


def dispatch(screen, agent):
    screen.wait_for("Gadget a")
    screen.type("S")
    screen.wait_for("Who gets")
    screen.type(f"{agent}\r")


def visit_the_agent(screen, its_words):
    screen.type("o")
    screen.wait_for(WAY_BACK)
    screen.wait_for(its_words)


def whole_loop(screen, agent, its_request):
    """Takes task `a` from ready to merged. Its agent asks to run `sh work.sh`, and hands it in."""
    dispatch(screen, agent)
    screen.wait_for("Needs you 1")
    screen.type("!")
    screen.wait_for("enter answer")
    visit_the_agent(screen, its_request)
    screen.type(BACK)
    screen.wait_for("enter answer")
    screen.type("\r")
    screen.wait_for("esc later")
    screen.wait_for("sh work.sh")
    time.sleep(_KEYBOARD_AT_REST)
    screen.type("a")
    screen.wait_for("for review")
    screen.type("!")
    screen.wait_for("enter review")
    screen.type("\r")
    screen.wait_for("Merges cleanly")
    screen.type("a")
    screen.wait_for("Merged: Gadget a")
