"""Runs `oa` in processes that are forked from one which has already imported it.

Most of a short command's time goes on imports. Each command still has a process, an environment
and a folder of its own.
"""

import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import traceback
from pathlib import Path

OA = str(Path(sys.executable).with_name("oa"))


class Warm:
    def __init__(self, folder):
        self._folder = folder
        self._server = subprocess.Popen(
            [sys.executable, "-P", __file__],
            env={"HOME": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, *commands, env=None):
        """Runs commands at the same time. Each is a folder and its arguments."""
        jobs = [
            {
                "words": [OA, *map(str, words)],
                "cwd": str(folder),
                "env": dict(env or os.environ),
                "files": [str(self._folder / f"{number}.{name}") for name in ("out", "err")],
            }
            for number, (folder, words) in enumerate(commands)
        ]
        print(json.dumps(jobs), file=self._server.stdin, flush=True)
        statuses = json.loads(self._server.stdout.readline())
        return [
            subprocess.CompletedProcess(job["words"], status, *map(_take, job["files"]))
            for job, status in zip(jobs, statuses, strict=True)
        ]

    def close(self):
        self._server.communicate()


def _take(name):
    text = Path(name).read_text()
    os.unlink(name)
    return text


def _serve():
    from oa_tui.cli import commands
    from oa_tui.core.models.base import Model

    names = [each.name for each in pkgutil.iter_modules(commands.__path__, "oa_tui.cli.commands.")]
    for name in ("oa_tui.cli.root", "oa_tui.core.sync.rounds", "oa_tui.core.sync.claiming", *names):
        importlib.import_module(name)
    models = Model.__subclasses__()
    for model in models:
        model.model_rebuild(raise_errors=False)
        models += model.__subclasses__()
    for line in sys.stdin:
        children = [os.fork() or _become(**job) for job in json.loads(line)]
        statuses = [os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in children]
        print(json.dumps(statuses), flush=True)


def _become(words, cwd, env, files):
    from oa_tui.main import main

    status = 1
    try:
        signal.alarm(120)
        nothing, unused = os.pipe()
        os.close(unused)
        os.dup2(nothing, 0)
        for number, name in enumerate(files, 1):
            os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = words
        main()
    except SystemExit as end:
        status = end.code
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    _serve()
