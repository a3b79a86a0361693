"""Makes the README's animation and picture, by pressing keys in the real program.

`make pictures` runs it. It needs git, tmux and the font DejaVu Sans Mono.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from benchmarks.terminal import Terminal
from docs.pictures import agent, drawing
from oa_tui.core.base import program
from oa_tui.core.project import usersettings

DOCS = Path(__file__).resolve().parents[1]
OA = [*program.by_path(), "--as", "you"]
PLAN = """\
1. Total the cart
2. Charge the card
   - Blocked by: 1
3. Send a receipt
   - Blocked by: 2
4. Show stock levels
5. Search without accents
6. Remember the cart across devices
7. Dark mode for the storefront
"""
CART = '''"""Works out what a customer pays."""


def total(items):
    return 0
'''


def screen_with(terminal, words):
    """Waits until the screen shows some words, and returns a picture of it."""
    terminal.wait_for(lambda text: words in text)
    terminal.settle(limit=2)
    return drawing.of_screen(terminal.screen)


def make_project(root):
    root.mkdir()
    (root / "PLAN.md").write_text(PLAN)
    (root / "cart.py").write_text(CART)
    usersettings.path().parent.mkdir(parents=True)
    launch = json.dumps([sys.executable, agent.__file__, "{task}"])
    usersettings.path().write_text(f"[agents.sim-agent]\ncommand = {launch}\n")
    for command in (
        ["git", "init", "--initial-branch=main"],
        ["git", "add", "."],
        ["git", "commit", "--message=Start"],
        [*OA, "init"],
        [*OA, "config:set", "testCommands", agent.COMMAND],
    ):
        subprocess.run(command, cwd=root, check=True, capture_output=True)


def record_the_loop(terminal, home):
    """Returns each frame, with the seconds for which it shows."""
    frames = []

    def show(caption, words, seconds, then=""):
        """Keeps a frame once it has these words, and then presses a key."""
        screen = screen_with(terminal, words)
        frames.append((drawing.captioned(screen, caption, then and f"press {then}"), seconds))
        time.sleep(0.8)  # An answer counts only once the keyboard has been still.
        terminal.send(then.replace("enter", "\r"))

    def let_the_agent_reach(step):
        (home / f"step-{step}").touch()

    show("1. Plan", "Import PLAN.md", 1.5, then="enter")
    show("1. Plan", "Total the cart", 2, then="enter")
    show("2. Dispatch", "Created 7 tasks", 2, then="S")
    show("2. Dispatch", "Who gets", 1.5, then="enter")
    let_the_agent_reach(0)
    show("2. Dispatch", "sim-agent 0/3", 1.3)
    let_the_agent_reach(1)
    show("2. Dispatch", "sim-agent 1/3", 1.3)
    let_the_agent_reach(2)
    show("3. Answer", "Needs you 1", 2, then="!")
    show("3. Answer", "enter answer", 1.2, then="enter")
    let_the_agent_reach(3)
    show("3. Answer", "allow, this once", 2, then="a")
    show("4. Review", "for review", 1.5, then="!")
    show("4. Review", "enter review", 1, then="enter")
    show("4. Review", "Merges cleanly", 3.5, then="a")
    screen_with(terminal, "Merged")
    show("5. Merge: what waited on it is ready", "Ready 5", 3.5)
    return frames


def make_animation(home):
    make_project(root := home / "webshop")
    tmux = ["tmux", "-f", os.devnull, "-S", str(home / "tmux")]
    subprocess.run([*tmux, "new-session", "-d", "cat"], check=True)
    try:
        where = [*tmux, "display-message", "-p", "#{socket_path},#{pid},0 #{pane_id}"]
        server, pane = subprocess.check_output(where, text=True).split()
        env = os.environ | {"TMUX": server, "TMUX_PANE": pane}
        with Terminal(OA, root, env, (56, 28)) as terminal:
            images, seconds = zip(*record_the_loop(terminal, home), strict=True)
    finally:
        subprocess.run([*tmux, "kill-server"], check=True)
    # With one palette for all frames, no colour flickers.
    palette = drawing.side_by_side(images).quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in images)
    durations = [int(each * 1000) for each in seconds]
    first.save(DOCS / "loop.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def make_picture(home):
    screens = []
    for columns in (124, 42):
        with Terminal([*OA, "demo"], home, os.environ, (columns, 32)) as terminal:
            screens.append(screen_with(terminal, "▲ 3"))
            terminal.send("q")
            terminal.process.wait(60)
    drawing.side_by_side(screens).save(DOCS / "dashboard.png", optimize=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        (home / ".gitconfig").write_text("[user]\nname = you\nemail = you@example.invalid\n")
        # With a short PATH, no installed agent is offered beside the simulated one.
        path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        os.environ.clear()
        os.environ.update(HOME=str(home), TMPDIR=str(home), PATH=path, LANG="C.UTF-8")
        make_animation(home)
        make_picture(home)


if __name__ == "__main__":
    main()
