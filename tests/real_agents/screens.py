"""Each agent's interactive screen, worked with the keys that its user would press.

Every method returns once the screen or the model shows that the agent has taken the keys.
"""

import os
import shlex
import signal
import time


class Screen:
    """An agent in a pane of its own. A subclass gives the agent's words and keys."""

    started: str
    """On the screen when it is first ready for a prompt."""
    asks_permission: str
    asks_question: str
    approve_key: str
    clear_command = "/clear"
    exit_command = "/exit"

    def __init__(self, agent, terminal):
        self.agent = agent
        self.pane = terminal.open(agent.scratch.root)

    def is_busy(self):
        """Whether a turn is running, and is not held up by a request to the user."""
        raise NotImplementedError

    def start(self, *options):
        self.pane.type(shlex.join([str(self.agent.program), *options]))
        self.pane.press("Enter")
        self.pane.wait_for(self.started)

    def prompt(self, text, *steps):
        """Send a prompt, which the model answers with `steps`. Use a new `text` each time."""
        self.agent.script(*steps)
        self.submit(text)
        self.wait_for_requests(1)

    def wait_for_requests(self, count):
        """Wait until the model has been asked for that many steps of its script."""
        self.pane.wait_until(lambda: len(self.agent.requests) >= count, f"model request {count}")

    def wait_for_permission_request(self):
        self.pane.wait_for(self.asks_permission)

    def wait_for_question(self):
        self.pane.wait_for(self.asks_question)

    def wait_for_end_of_turn(self):
        self.pane.wait_until(lambda: not self.is_busy(), "the turn to end")

    def approve(self):
        """Allow the open permission request, this once."""
        self._close_dialog(self.asks_permission, self.approve_key)

    def refuse(self):
        """Refuse the open permission request. The agent then ends the turn."""
        self._close_dialog(self.asks_permission, "Escape")
        self.wait_for_end_of_turn()

    def answer(self, number):
        """Choose an option of the open question. The first is 1."""
        self._close_dialog(self.asks_question, str(number))

    def escape(self):
        """Interrupt the running turn."""
        self.pane.wait_until(self.is_busy, "a turn to interrupt")
        self._interrupt()
        self.wait_for_end_of_turn()

    def clear(self, said):
        """Start a new conversation. `said` is some text of the old one that is on the screen."""
        self.pane.wait_for(said)
        self.submit(self.clear_command)
        self.pane.wait_for_no(said)
        self.pane.wait_for(self.started)

    def exit(self):
        self.submit(self.exit_command)
        self._wait_for_shell()

    def kill(self):
        """`kill -9` the process that the pane's shell started."""
        os.kill(self.pane.program_pid, signal.SIGKILL)
        self._wait_for_shell()

    def _interrupt(self):
        self.pane.press("Escape")

    def submit(self, text):
        self.pane.paste(text)
        self.pane.wait_for(text)
        _pause_like_a_person()
        self.pane.press("Enter")

    def _close_dialog(self, words, key):
        self.pane.wait_for(words)
        _pause_like_a_person()
        self.pane.press(key)
        self.pane.wait_for_no(words)

    def _wait_for_shell(self):
        self.pane.wait_until(lambda: self.pane.program_pid is None, "the agent's process to end")


def _pause_like_a_person():
    """Agents take a key that comes too soon for part of a paste, and show no sign of when."""
    time.sleep(0.3)


class Codex(Screen):
    started = "usual default"  # The model, in the footer. The input box is drawn before it works.
    asks_permission = "Would you like to run the following command?"
    asks_question = "enter to submit answer"
    approve_key = "y"

    def is_busy(self):
        spinner = self.pane.title[:1]
        return "\N{BRAILLE PATTERN BLANK}" <= spinner <= "\N{BRAILLE PATTERN DOTS-12345678}"


class OpenCode(Screen):
    started = "Ask anything"
    asks_permission = "Permission required"
    asks_question = "esc dismiss"
    approve_key = "Enter"
    clear_command = "/new"

    def is_busy(self):
        text = self.pane.text
        return "esc interrupt" in text or "esc again to interrupt" in text

    def _interrupt(self):
        self.pane.press("Escape")
        self.pane.wait_for("esc again to interrupt")
        self.pane.press("Escape")


class Gemini(Screen):
    started = "1 MCP server"  # That is oa's, in the footer. The input box is drawn long before.
    asks_permission = "Allow execution of"
    asks_question = "Enter to select"
    approve_key = "1"

    def is_busy(self):
        return "Working" in self.pane.title


class Copilot(Screen):
    started = "open sidebar"  # The footer says that it is loading until then.
    asks_permission = "Do you want to run this command?"
    asks_question = "enter accept"
    approve_key = "1"

    def is_busy(self):
        return " Working " in self.pane.text

    def answer(self, number):
        self.pane.wait_for(self.asks_question)
        for _ in range(number - 1):
            _pause_like_a_person()
            self.pane.press("Down")
        self._close_dialog(self.asks_question, "Enter")

    def _interrupt(self):
        self.pane.press("Escape")
        self.pane.wait_for("esc again")
        self.pane.press("Escape")
        self.wait_for_end_of_turn()
        self.pane.press("C-u")  # With no reply yet, it puts the prompt back to be edited.


class Pi(Screen):
    """It asks nothing itself. These dialogs are those of `gate.js`."""

    started = "oa.js"  # Among the extensions that it has loaded.
    asks_permission = "May it run"
    approve_key = "Enter"
    clear_command = "/new"
    exit_command = "/quit"

    def is_busy(self):
        return "Working" in self.pane.text


def new_screen(agent, terminal):
    """The driver for this agent, in a new pane. Call `start` on it."""
    drivers = {
        "codex": Codex,
        "opencode1": OpenCode,
        "gemini": Gemini,
        "copilot": Copilot,
        "pi": Pi,
    }
    return drivers[agent.variant](agent, terminal)
