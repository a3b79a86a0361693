"""The dashboard beside a real agent's screen, worked as a person would."""

import re
import time

from tests.real_agents import dispatched
from tests.real_agents.model import (
    script_with_permission,
)
from tests.real_agents.screens import new_screen


class Desk:
    """The dashboard in a narrow pane, beside one agent's screen."""

    def __init__(self, screen, terminal, root, program="oa"):
        """`root` is the folder that the agent works in."""
        self.screen, self.agent, self.root = screen, screen.agent, root
        self.pane = terminal.open(self.agent.scratch.root)
        terminal.tmux("resize-window", "-t", self.pane.id, "-x", 42, "-y", 50)
        self.pane.type(f"{program} --as pat")
        self.pane.press("Enter")
        self.pane.wait_for("Task a")

    @property
    def session(self):
        (session,) = self.agent.scratch.oa("sessions", env=self.agent.env)
        return session

    @property
    def has_daemon(self):
        return (self.agent.home / ".codex/app-server-control/app-server-control.sock").exists()

    @property
    def unwrapped(self):
        """The dashboard's text without its spaces and borders, so that a long path is whole."""
        return re.sub(r"[\s│┃]", "", self.pane.text)

    def ask_to_run(self, name, *then):
        """Has the agent ask to run a script that leaves a file of that name behind."""
        (self.root / f"{name}.sh").write_text(f"touch {name}\n")
        self.screen.prompt(f"Please do {name}", script_with_permission(f"{name}.sh"), *then)
        self.screen.wait_for_permission_request()

    def has_run(self, name):
        return (self.root / name).exists()

    def open_request(self, words):
        def is_on_it():
            self.pane.press("!")
            return "enter answer" in self.pane.text

        self.pane.wait_until(is_on_it, "the request")
        self.pane.press("Enter")
        self.pane.wait_for("esc later")
        self.pane.wait_until(lambda: words.replace(" ", "") in self.unwrapped, f"{words!r}")
        time.sleep(0.5)  # An answer does not count until the keyboard has been still.

    def answer(self, key, until_gone="esc later"):
        """Presses a key, and again whenever a busy machine's dashboard finds it too soon."""

        def is_taken():
            if "Too soon" in self.pane.text:
                self.pane.press("k")  # It clears that hint.
                self.pane.wait_for_no("Too soon")
                time.sleep(1)
                self.pane.press(key)
            return until_gone not in self.pane.text

        self.pane.press(key)
        self.pane.wait_until(is_taken, f"the dashboard to take {key!r}")

    def send(self, text):
        session_id = self.session["sessionId"]
        return self.agent.scratch.oa("send", session_id, text, "--as", "pat", env=self.agent.env)

    def wait_until_it_says(self, words):
        self.screen.pane.wait_for(words)
        self.screen.wait_for_end_of_turn()
        self.pane.wait_until(lambda: self.session["state"] == "idle", "oa to see it idle")

    def wait_for_receipts(self):
        def are_in():
            return all(message["deliveredAt"] for message in self.session["messages"])

        self.screen.pane.wait_until(are_in, "the receipts")


def open_desk(agent, terminal, options, is_dispatched):
    if is_dispatched:
        screen = dispatched.screen_for("a", agent, terminal)
        return Desk(screen, terminal, agent.scratch.project.worktree_for("a"))
    screen = new_screen(agent, terminal)
    screen.start(*options)
    return Desk(screen, terminal, agent.scratch.root)
