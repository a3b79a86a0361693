"""A bare repository, clones that sync through it, and ways to make the link between them fail."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

from oa_tui.core.store.commands import tasks
from oa_tui.core.store.sync import rounds
from tests.support import Scratch

REF = "refs/oa/board"

_FAULTY_GIT = """#!/bin/sh
case " $* " in *" $FAULT_IN "*) ;; *) exec "$REAL_GIT" "$@" ;; esac
case $FAULT in
  kill_before) kill -9 $PPID ;;
  kill_after) "$REAL_GIT" "$@"; kill -9 $PPID ;;
  kill_during) # The remote's git is spared, as on another machine, and `cat` waits for it.
    { "$REAL_GIT" "$@" & sleep $FAULT_DELAY; kill -9 $!; } 2>&1 | cat >"$FAULT_NOTE"
    kill -9 $PPID ;;
  kill_later) "$REAL_GIT" "$@"; status=$?
    (sleep $FAULT_DELAY; kill -9 $PPID) <&- >&- 2>&- &
    exit $status ;;
  no_answer) "$REAL_GIT" "$@" >"$FAULT_NOTE" 2>&1; echo "fatal: it broke" >&2; exit 128 ;;
  delayed) printf '%s\\n' "$@" >"$FAULT_NOTE"; exit 128 ;;
  meanwhile) [ -e "$FAULT_NOTE" ] || { : >"$FAULT_NOTE"; sh -c "$FAULT_RUN" >&2; }
    exec "$REAL_GIT" "$@" ;;
esac
"""


class Clone(Scratch):
    def do(self, command, *arguments, by="dev"):
        return self.store(by).apply(command, *arguments)

    def edit(self, task_id, **fields):
        return self.do(tasks.update, task_id, fields)

    def sync(self):
        return rounds.run(self.store())

    @property
    def board(self):
        """The live board, which the file may be behind."""
        return {key: task.to_json() for key, task in self.store().board().tasks.items()}

    def comments(self, task_id):
        return [comment["text"] for comment in self.board[task_id]["comments"]]

    @property
    def wire(self):
        """The link through which it reaches the remote."""
        return self.root.with_suffix(".wire")

    def unplug(self):
        self.wire.unlink(missing_ok=True)

    def plug_in(self):
        self.unplug()
        self.wire.symlink_to("remote.git")


class Fleet:
    def __init__(self, folder, *records, init=()):
        self.folder, self.remote = folder, Scratch(folder / "remote.git")
        first = Scratch.create(folder / "first").write(*records)
        first.git("init", "-q", *init)
        first.commit()
        first.git("clone", "-q", "--bare", ".", self.remote.root)
        self.note = folder / "note"

    def clone(self, name, url=None, *, enable=True):
        clone = Clone(self.folder / name)
        clone.plug_in()
        self.remote.git("clone", "-q", ".", clone.root)
        clone.git("remote", "set-url", "origin", url or clone.wire)
        if enable:
            rounds.enable(clone.store(), machine=name)
        return clone

    @property
    def board(self):
        lines = self.remote.git("show", f"{REF}:tasks.jsonl").splitlines()
        records = map(json.loads, lines)
        return {each["id"]: each for each in records if not each["id"].startswith("deleted:")}

    def put(self, files):
        """Commits these files on the board's ref, as another program might."""
        entries = ""
        for name, text in files.items():
            entries += f"100644 blob {self._pipe(text, 'hash-object', '-w', '--stdin')}\t{name}\n"
        commit = self.remote.git("commit-tree", "-p", REF, "-m", "x", self._pipe(entries, "mktree"))
        self.remote.git("update-ref", REF, commit)

    def _pipe(self, text, *words):
        return subprocess.check_output(
            ["git", *words], cwd=self.remote.root, input=text, text=True
        ).strip()

    def hook(self, name, script):
        return executable(self.remote.root / "hooks" / name, f"#!/bin/sh\n{script}\n")

    def fault(self, kind, during, delay=0.0, run=""):
        """Returns an environment whose git goes wrong in `fetch` or in `push`."""
        program = executable(self.folder / "bin" / "git", _FAULTY_GIT)
        return os.environ | {
            "PATH": f"{program.parent}:{os.environ['PATH']}",
            "REAL_GIT": shutil.which("git"),
            "FAULT": kind,
            "FAULT_IN": during,
            "FAULT_DELAY": f"{delay:.3f}",
            "FAULT_NOTE": str(self.note),
            "FAULT_RUN": run,
        }

    @contextmanager
    def daemon(self):
        """Serves the remote with `git daemon`, and yields its URL."""
        port = free_port()
        program = f"{self.remote.git('--exec-path')}/git-daemon"
        options = ["--listen=127.0.0.1", f"--port={port}", "--export-all", "--enable=receive-pack"]
        words = [program, *options, f"--base-path={self.folder}", self.remote.root]
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as server:
            try:
                eventually(lambda: _listens(port))
                yield f"git://127.0.0.1:{port}/remote.git"
            finally:
                server.terminate()


def settle(*clones):
    """Syncs until every clone has everything, and checks that they then agree and fall quiet."""
    for clone in (*clones, *clones):
        clone.sync()
    for clone in clones:
        assert clone.sync() == ([], False)
        assert clone.board == clones[0].board


def executable(path, text):
    path.parent.mkdir(exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
        path.chmod(0o755)
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)
