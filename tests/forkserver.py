"""A Python that has imported the commands, and forks once for each run of `oa`.

Its argument is the descriptor of a socket, with `tests/forking.py` at the other end.
"""

import gc
import json
import os
import socket
import sys
import threading
from importlib import import_module

from oa_tui.cli.index import SECTIONS
from oa_tui.core.base.model import Model
from oa_tui.main import main


def prepare():
    """Does the work that every run would repeat."""
    gc.disable()  # As `main` does.
    os.fsync = os.fstat  # As in the tests' own process.
    for name in ("oa_tui.cli.root", "oa_tui.core.store.sync.rounds", "tomlkit", "yaml"):
        import_module(name)
    for section in SECTIONS.values():
        for place in section.values():
            import_module(f"oa_tui.cli.commands.{place.partition(':')[0]}")
    for model in Model.__subclasses__():
        model.model_rebuild()


def serve(line):
    """Returns only in a fork, which by then looks as if it had just been started."""
    requests = line.makefile("rb")
    while streams := socket.recv_fds(line, 1, 3)[1]:
        request = json.loads(requests.readline())
        if (pid := os.fork()) == 0:
            requests.close()
            line.close()
            become(streams, **request)
            return
        for stream in streams:
            os.close(stream)
        line.sendall(b"%d\n" % pid)
        line.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os._exit(0)


def become(streams, command, cwd, env):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = command


def run():
    try:
        main()
    except SystemExit as leaving:
        if threading.active_count() > 1 or not isinstance(leaving.code, int):
            raise
        # Unloading the modules would cost more than the command did.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(leaving.code)


if __name__ == "__main__":
    prepare()
    serve(socket.socket(fileno=int(sys.argv[1])))
    run()
