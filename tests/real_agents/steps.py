"""The situations in which a person answers an agent or writes to it. Each takes a `Desk`."""

import os
import signal
import time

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

PATCH = "*** Begin Patch\n*** Add File: {}\n+new\n*** End Patch"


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
