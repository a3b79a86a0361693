"""Keys in the dashboard answer each agent's interactive screen, wired by `oa setup` alone.

Starting an agent is slow, so one test takes it through every situation. It does so for an agent
that was started by hand, and for one that was dispatched to a worktree.
"""

import json
import os
import re
import signal
import time

import pytest

from tests.real_agents import dispatched
from tests.real_agents.harness import RealAgent, isolation
from tests.real_agents.model import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    execute,
    held,
    question,
    say,
    script_with_permission,
    shell,
    tool,
)
from tests.real_agents.screens import new_screen
from tests.real_agents.terminal import Terminal
from tests.real_agents.test_screens import SCREENS
from tests.support import task

pytestmark = pytest.mark.skipif(not isolation(), reason="cannot make a network namespace")

PATCH = "*** Begin Patch\n*** Add File: {}\n+new\n*** End Patch"


class Desk:
    """The dashboard in a narrow pane, beside one agent's screen."""

    def __init__(self, screen, terminal, root):
        """`root` is the folder that the agent works in."""
        self.screen, self.agent, self.root = screen, screen.agent, root
        self.pane = terminal.open(self.agent.scratch.root)
        terminal.tmux("resize-window", "-t", self.pane.id, "-x", 42, "-y", 50)
        self.pane.type("oa --as pat")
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


def allow(desk):
    replies = 2 + len(desk.agent.requests)  # A dispatched agent has had a turn already.
    desk.ask_to_run("allowed", say("It is allowed."))
    desk.open_request("sh allowed.sh")
    desk.answer("a")
    desk.wait_until_it_says("It is allowed.")
    assert desk.has_run("allowed")
    tokens = desk.session["tokens"]
    assert (tokens["input"], tokens["output"]) == (replies * INPUT_TOKENS, replies * OUTPUT_TOKENS)


def allow_another_tool(desk):
    """Gemini CLI asks before it writes a file, and two others before they call oa's MCP tool."""
    if desk.agent.name == "gemini":
        call, shown = tool("write_file", file_path="written", content="hi"), "wants to edit"
    elif desk.agent.name == "codex" and desk.has_daemon:
        call = tool("execute", code="return 6 * 700") | {"namespace": "mcp__oa"}
        shown = "6 * 700"
    elif desk.agent.name == "copilot":
        call, shown = execute("copilot", "return 6 * 700"), "6 * 700"
    else:
        return
    desk.screen.prompt("Use a tool", call, say("It is used."))
    desk.open_request(shown)
    desk.answer("a")
    desk.wait_until_it_says("It is used.")
    assert desk.has_run("written") or "4200" in desk.agent.heard(1)


def allow_an_edit(desk):
    """Codex's patches can be allowed only in its own screen, and the dashboard says so."""
    (path := desk.root / "prices.txt").write_text("old\n")
    calls = {
        "gemini": tool(
            "replace", file_path=str(path), old_string="old", new_string="new", instruction="Renew"
        ),
        "copilot": tool("edit", path=str(path), old_str="old", new_str="new"),
        "opencode": tool("edit", filePath=str(path), oldString="old", newString="new"),
        "codex": shell(f"apply_patch <<'END'\n{PATCH.format(desk.agent.home / 'patched')}\nEND"),
    }
    desk.screen.prompt("Edit a file", calls[desk.agent.name], say("It is edited."))
    if desk.agent.name == "codex":  # It asks only about a file that its sandbox keeps from it.
        path = desk.agent.home / "patched"
        desk.open_request(str(path))
        assert "a allow" not in desk.pane.text
        desk.answer("Escape")
        desk.screen.pane.press(desk.screen.approve_key)
    else:
        desk.open_request("prices.txt")
        desk.pane.wait_for("+ new")
        assert "- old" in desk.pane.text and str(path) not in desk.pane.text
        desk.answer("a")
    desk.wait_until_it_says("It is edited.")
    assert path.read_text() == "new\n"


def allow_in_another_folder(desk):
    """Gemini CLI runs commands only within the project."""
    folder = (desk.root if desk.agent.name == "gemini" else desk.agent.home) / "elsewhere"
    folder.mkdir()
    (folder / "notes.txt").touch()
    (folder / "drop.sh").write_text("rm notes.txt\n")
    if desk.agent.name == "copilot":
        allow_a_path_and_then_its_command(desk, folder)
        return
    calls = {
        "gemini": tool("run_shell_command", command="sh drop.sh", dir_path="elsewhere"),
        "opencode": tool("bash", command="sh drop.sh", workdir=str(folder), description="Drop"),
        "codex": tool(
            "exec_command",
            cmd="sh drop.sh",
            workdir=str(folder),
            login=False,
            sandbox_permissions="require_escalated",
            justification="May I?",
        ),
    }
    desk.screen.prompt("Drop the notes", calls[desk.agent.name], say("They are gone."))
    desk.open_request(f"sh drop.sh Folder: {folder}")
    if desk.agent.name == "opencode":  # It asks for the folder first, and then for the command.
        desk.answer("a", until_gone="It wants to use")
        desk.pane.wait_for("wants to run")
        if "esc later" in desk.pane.text:
            desk.answer("Escape")
        desk.open_request(f"wants to run: sh drop.sh Folder: {folder}")
    desk.answer("a")
    desk.wait_until_it_says("They are gone.")
    assert not (folder / "notes.txt").exists()


def allow_a_path_and_then_its_command(desk, folder):
    """Copilot CLI's commands have no folder of their own, but it asks about a path in one."""
    desk.screen.prompt("Drop the notes", shell(f"cd {folder} && rm notes.txt"), say("It is gone."))
    desk.open_request(f"rm notes.txt Folder: {folder}")
    desk.pane.press("a")
    desk.screen.wait_for_permission_request()
    desk.pane.wait_until(lambda: desk.session["state"] == "waiting", "the second request")
    desk.pane.wait_for_no("Folder:")
    if "esc later" in desk.pane.text:
        desk.answer("Escape")
    desk.open_request("rm notes.txt")
    desk.answer("a")
    desk.wait_until_it_says("It is gone.")
    assert not (folder / "notes.txt").exists()


def allow_a_long_file(desk):
    """Copilot CLI wraps a long line, and has no room for all of the lines."""
    if desk.agent.name != "copilot":
        return
    content = "".join([*(f"line {number}\n" for number in range(80)), "many words " * 20, "\n"])
    call = tool("create", path=str(desk.root / "long.txt"), file_text=content)
    desk.screen.prompt("Write it all", call, say("It is written."))
    desk.open_request("long.txt")
    desk.screen.pane.wait_for("Do you want to create")
    desk.pane.press("Space", "Space", "Space")
    desk.pane.wait_for("line 79")
    time.sleep(1)
    desk.answer("a")
    desk.wait_until_it_says("It is written.")
    assert (desk.root / "long.txt").read_text() == content


def refuse(desk):
    desk.ask_to_run("refused")
    desk.open_request("sh refused.sh")
    desk.answer("r")
    desk.screen.pane.wait_for_no(desk.screen.asks_permission)
    desk.pane.wait_until(lambda: desk.session["state"] == "idle", "the turn to end")
    assert not desk.has_run("refused")


def refuse_with_a_reason(desk):
    desk.ask_to_run("reasoned", say("I see why."))
    desk.open_request("sh reasoned.sh")
    desk.pane.press("R")
    desk.pane.type("Not on a Friday")
    desk.answer("Enter")
    desk.wait_until_it_says("I see why.")
    assert "Not on a Friday" in desk.agent.heard(1)
    assert not desk.has_run("reasoned")


def choose_an_option(desk):
    desk.screen.prompt("Add payments", question("Which one?", "Stripe", "Adyen"), say("Chosen."))
    desk.screen.wait_for_question()
    desk.open_request("2 Adyen")
    desk.answer("2")
    desk.wait_until_it_says("Chosen.")
    heard = desk.agent.heard(1)
    assert heard.count("Adyen") > heard.count("Stripe")


def press_a_key_too_late(desk):
    """The agent's next request is open by then, and the late key must not allow that."""
    (desk.root / "second.sh").write_text("touch second\n")
    desk.ask_to_run("first", script_with_permission("second.sh"))
    desk.open_request("sh first.sh")
    desk.screen.pane.press(desk.screen.approve_key)
    desk.screen.pane.wait_for("second.sh")
    desk.screen.wait_for_permission_request()
    desk.pane.wait_for("answered elsewhere")
    desk.pane.press("a")
    time.sleep(1)
    desk.pane.press("Escape")
    desk.screen.refuse()
    desk.pane.wait_for_no("Needs you")
    assert desk.has_run("first")
    assert not desk.has_run("second")


def send_while_it_asks(desk):
    desk.ask_to_run("patient", say("Heard you."))
    for text in ("y", "1"):
        assert desk.send(f"{text}\nGo on then")["deliveredAt"] is None
    time.sleep(2)
    assert not desk.has_run("patient")
    desk.screen.approve()
    desk.wait_until_it_says("Heard you.")
    desk.wait_for_receipts()
    assert desk.agent.heard(1).count("Go on then") == 2


def send_while_it_works(desk):
    desk.screen.prompt("Look around", held(shell("pwd")), say("Looked."))
    desk.send("Mind the cache")
    desk.agent.release()
    desk.wait_until_it_says("Looked.")
    assert desk.agent.heard(1).count("Mind the cache") == 1


def wake_by_key(desk):
    desk.agent.script(say("Awake now."))
    desk.pane.press("g", "M")
    desk.pane.wait_for("Message to")
    desk.pane.type("!touch escaped")
    desk.pane.press("Enter")
    desk.wait_until_it_says("Awake now.")
    desk.wait_for_receipts()
    assert desk.agent.heard(0).count("!touch escaped") == 1
    assert "Message from pat" in desk.agent.heard(0)
    assert not desk.has_run("escaped")


def kill_the_dashboard(desk):
    desk.ask_to_run("orphan", say("Still fine."))
    desk.open_request("sh orphan.sh")
    os.kill(desk.pane.program_pid, signal.SIGKILL)
    desk.screen.approve()
    desk.wait_until_it_says("Still fine.")
    assert desk.has_run("orphan")


def wake_by_command(desk):
    time.sleep(1)  # With no dashboard, nothing tries again if the screen is not yet ready.
    desk.agent.script(say("Not leaving."))
    assert desk.send("/exit")["woken"]
    desk.wait_until_it_says("Not leaving.")
    desk.wait_for_receipts()
    assert "/exit" in desk.agent.heard(0)


def close_with_no_name(desk):
    """The command is logged under the agent and its session, although it names neither."""
    (desk.root / "close.sh").write_text("oa close a\n")
    session_id = desk.session["sessionId"]
    desk.screen.prompt("Finish", script_with_permission("close.sh"), say("It is closed."))
    if desk.agent.name != "pi":
        desk.screen.approve()
    desk.wait_until_it_says("It is closed.")
    last = [entry for entry in desk.agent.scratch.ledger if entry["event"].startswith("task.")][-1]
    assert (last["user"], last["session"]) == (desk.agent.name, session_id)


def ask_before_edits(agent):
    """OpenCode edits unasked by default."""
    if agent.name == "opencode":
        path = agent.home / ".config/opencode/opencode.json"
        settings = json.loads(path.read_text())
        settings["permission"]["edit"] = "ask"
        path.write_text(json.dumps(settings))


def open_desk(agent, terminal, options, is_dispatched):
    if is_dispatched:
        screen = dispatched.screen_for("a", agent, terminal)
        return Desk(screen, terminal, agent.scratch.project.worktree_for("a"))
    screen = new_screen(agent, terminal)
    screen.start(*options)
    return Desk(screen, terminal, agent.scratch.root)


each_start = pytest.mark.parametrize("is_dispatched", [False, True], ids=["by-hand", "dispatched"])


@each_start
def test_messages_reach_pi_which_asks_nothing(is_dispatched, scratch, home):
    agent = RealAgent("pi", scratch.write(task("a")), home)
    dispatched.set_up(agent, [])
    with Terminal(agent) as terminal:
        desk = open_desk(agent, terminal, [], is_dispatched)
        for step in (send_while_it_works, wake_by_key, wake_by_command, close_with_no_name):
            if step is wake_by_command:  # Or the dashboard may be the first to wake it.
                desk.pane.press("C-c")
                desk.pane.wait_until(lambda: desk.pane.program_pid is None, "oa to end")
            print(step.__name__)
            step(desk)


@each_start
@pytest.mark.parametrize(("variant", "options"), SCREENS.values(), ids=SCREENS)
def test_the_dashboard_answers_the_screen(variant, options, is_dispatched, scratch, home):
    agent = RealAgent(variant, scratch.write(task("a")), home)
    ask_before_edits(agent)
    dispatched.set_up(agent, options if is_dispatched else [])
    with Terminal(agent) as terminal:
        desk = open_desk(agent, terminal, options, is_dispatched)
        for step in (
            allow,
            allow_another_tool,
            allow_an_edit,
            allow_a_long_file,
            allow_in_another_folder,
            refuse,
            refuse_with_a_reason,
            choose_an_option,
            press_a_key_too_late,
            send_while_it_asks,
            send_while_it_works,
            wake_by_key,
            kill_the_dashboard,
            wake_by_command,
            close_with_no_name,
        ):
            print(step.__name__)
            step(desk)
