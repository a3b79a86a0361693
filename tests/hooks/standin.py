"""A real process that stands in for an agent: it runs hooks and commands as its own children."""

import json
import subprocess
import sys
from contextlib import contextmanager

from tests import claude_contract
from tests.hooks.driver import Hooked
from tests.support import OA

_PROGRAM = """
import json, subprocess, sys
for line in sys.stdin:
    words, stdin = json.loads(line)
    if stdin is None:
        subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE).stdout.readline()
        print("{}", flush=True)
    else:
        done = subprocess.run(words, input=stdin, capture_output=True, text=True)
        print(done.stdout.strip() or "{}", flush=True)
"""


class StandIn(Hooked):
    def __init__(self, scratch, process, name, session, **common):
        super().__init__(scratch, name, session, **common)
        self.process = process

    def _call(self, payload):
        reply = self._ask(["sh", "-c", f"'{OA}' hook {self.name}; true"], json.dumps(payload))
        claude_contract.record([self.name], payload, json.dumps(reply))
        return reply

    def start_command(self, command):
        """The command ends when the stand-in does, if it reads its input.

        A process has no command line while it starts or turns into another. So this waits for
        the shell's first line, and the `true` keeps it a shell.
        """
        self._ask(["sh", "-c", f"echo; {command}; true"], None)

    def run(self, *words, stdin=""):
        """Runs a command that prints one line of JSON, and returns that."""
        return self._ask(words, stdin)

    def _ask(self, words, stdin):
        self.process.stdin.write(json.dumps([words, stdin]) + "\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def cleared_to(self, session):
        """The same process, with a new session id."""
        return StandIn(self.scratch, self.process, self.name, session)

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def standing_in(scratch, name="claude", session="s1", options=(), **common):
    (program := scratch.root.parent / f"{name}.py").write_text(_PROGRAM)
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, program, *options], cwd=scratch.root, stdin=pipe, stdout=pipe, text=True
    ) as process:
        yield StandIn(scratch, process, name, session, **common)
