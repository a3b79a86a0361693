"""Running a change in a real child process, with something going wrong at a chosen step."""

import json
import os
import posix
import signal
import sys
import traceback
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from oa_tui.core.base.errors import OaError

NOBODY = 65534
_HARMLESS = {
    "stat",
    "lstat",
    "fstat",
    "fspath",
    "getcwd",
    "getpid",
    "urandom",
    "fileno",
    "readlink",
}


def spawn(work):
    """Fork `work`. Returns a function that waits for it and gives its outcome.

    That is `{"result": ...}`, an error in our shape, `{"crash": traceback}` or `{"killed": True}`.
    """
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(120)
            os.fsync = posix.fsync  # A race needs writes to take as long as they really do.
            with open(writing, "w") as pipe:
                json.dump(_outcome(work), pipe, default=str)
        finally:
            os._exit(0)
    os.close(writing)

    def wait():
        with open(reading) as pipe:
            text = pipe.read()
        os.waitpid(pid, 0)
        return json.loads(text) if text else {"killed": True}

    wait.pid = pid
    return wait


def in_child(work):
    return spawn(work)()


def _outcome(work):
    try:
        return {"result": work()}
    except OaError as error:
        return error.to_json()
    except BaseException:
        return {"crash": traceback.format_exc()}


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def as_ordinary_user(root):
    """In a child: stop being root, whom no file mode binds. The project comes along."""
    if os.geteuid() == 0:
        for path in (root.parent, root, *root.rglob("*")):
            os.chown(path, NOBODY, NOBODY)
        os.setgid(NOBODY)
        os.setuid(NOBODY)


@contextmanager
def at_each_step(act, moment="c_call"):
    """Call `act(number, name)` at each call to the operating system, whoever makes it.

    What `act` raises comes out of that call. With `c_return`, it acts just after the call.
    """
    count = 0

    def profile(frame, event, function):
        nonlocal count
        if event == moment and _is_step(function) and Path(frame.f_code.co_filename).is_absolute():
            count += 1
            act(count - 1, function.__name__)

    with mock.patch("os.fsync", posix.fsync):  # Elsewhere the tests go without it.
        sys.setprofile(profile)
        try:
            yield
        finally:
            sys.setprofile(None)


def _is_step(function):
    module = function.__module__ or type(function.__self__).__module__
    name = function.__name__
    private = name.startswith("_") and name != "__exit__"
    return module in ("posix", "io", "_io", "fcntl") and name not in _HARMLESS and not private


def steps_of(work, moment="c_call"):
    """The names of the calls that `work` makes. It really runs."""
    names = []
    with at_each_step(lambda _, name: names.append(name), moment):
        work()
    return names


def with_fault(work, step, fault, moment="c_call"):
    """The outcome of `work` in a child, where `fault()` runs at that step."""

    def faulty():
        with at_each_step(lambda number, _: number == step and fault(), moment):
            return work()

    return in_child(faulty)
