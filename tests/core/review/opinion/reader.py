"""Programs that stand in for agents which are asked for their opinion."""

import json
import os
import shlex
import shutil

from oa_tui.core.project import usersettings

CART = "import os\ntotal = 1\n"


def remark(line=2, text="Name the unit", path="cart.py", **more):
    return {"path": path, "line": line, "text": text, **more}


def set_settings(text):
    usersettings.path().write_text(f"{text}\n{usersettings.path().read_text()}")


class Readers:
    """Is `codex` and `pi`, with no other agent on PATH. Each run first does `script`."""

    def __init__(self, home, monkeypatch):
        self.folder = home / "readers"
        self.folder.mkdir()
        for name in ("codex", "pi"):
            own = shlex.quote(str(self.folder))
            lines = f"OWN={own}\necho {name} >> $OWN/runs\n. $OWN/script\ncat $OWN/answer\n"
            (self.folder / name).write_text(f"#!/bin/sh\n{lines}")
            (self.folder / name).chmod(0o755)
        others = ("claude", "codex", "copilot", "gemini", "opencode", "pi")
        # A folder that has a real agent leaves PATH, and may take one of these tools with it.
        (tools := home / "tools").mkdir()
        for name in ("git", "sh", "cat", "cp", "env", "sleep"):
            (tools / name).write_text(f'#!/bin/sh\nexec {shlex.quote(shutil.which(name))} "$@"\n')
            (tools / name).chmod(0o755)
        rest = os.environ["PATH"].split(os.pathsep)
        rest = [each for each in rest if not any(shutil.which(n, path=each) for n in others)]
        monkeypatch.setenv("PATH", os.pathsep.join([str(self.folder), *rest, str(tools)]))
        (self.folder / "runs").touch()
        self.answer(remark())

    def answer(self, *remarks, script=""):
        self.say(f"Here: {json.dumps({'comments': remarks})} That is all.", script)

    def say(self, text, script=""):
        (self.folder / "answer").write_text(text)
        (self.folder / "script").write_text(script)

    def hold(self):
        (self.folder / "script").write_text(
            "echo $$ > $OWN/pid; while ! test -e $OWN/released; do sleep 0.05; done"
        )

    def release(self):
        (self.folder / "released").touch()

    @property
    def runs(self):
        return (self.folder / "runs").read_text().split()

    @property
    def pid(self):
        path = self.folder / "pid"
        return int(path.read_text() or 0) if path.exists() else 0
