"""Runs a script in a child process, and answers its calls."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from oa_tui.core.base.errors import OaError, invalid, over_limit
from oa_tui.core.base.files import jsontext
from oa_tui.core.base.model import Json, reading
from oa_tui.core.base.text import shorten
from oa_tui.core.project import debuglog
from oa_tui.mcp import lines

SECONDS = 30.0
MEMORY = 256 * 1024 * 1024
MAX_OUTPUT = 50_000
_KEPT = "Changes that it made before then stay."


class ScriptResult(NamedTuple):
    text: str
    """The returned value as JSON, or an error in our shape."""
    console: str
    failed: bool


def failure(error: OaError) -> ScriptResult:
    return ScriptResult(jsontext.compact(error.to_json()), "", True)


def run(
    code: str,
    methods: Iterable[str],
    answer: Callable[[str, list[Any]], Any],
    seconds: float = SECONDS,
    stop: threading.Event | None = None,
) -> ScriptResult:
    """Runs a script to its end, or until `stop` is set. A call that is under way finishes first."""
    logs: list[str] = []
    names = list(methods)
    job = {"code": code, "methods": names}
    try:
        ending = _converse(job, answer, seconds, stop or threading.Event(), logs)
        failed = "result" not in ending
        if missing := ending.get("missing"):
            unknown = _unknown_method(missing, names)
            if _called_it(code, ending.get("failed", {}), missing):
                raise unknown
            logs.append(f"warning: {unknown.reason} {unknown.remediation}")
        text = jsontext.compact(_failure(ending)) if failed else ending["result"]
    except OaError as error:
        debuglog.failure("script", error)
        ending, failed, text = {}, True, jsontext.compact(error.to_json())
    console = "\n".join(logs)
    logged = max(ending.get("logged", 0) - 1, len(console))
    size = ending.get("size", len(text))
    if size > MAX_OUTPUT:
        text = _preview(text, size)
    room = MAX_OUTPUT - len(text)
    if logged > room:
        console = f"{console[: max(0, room - 100)]}\n[cut: {logged:,} characters were logged]"
    return ScriptResult(text, console, failed)


def _preview(text: str, size: int) -> str:
    """Returns the JSON that stands in for too long a result. Escapes may double its excerpt."""
    note = f"The result has {size:,} characters, over the limit of {MAX_OUTPUT:,}. Return less."
    preview = text[: MAX_OUTPUT * 2 // 5]
    return jsontext.compact({"truncated": True, "size": size, "message": note, "preview": preview})


def _converse(
    job: Json,
    answer: Callable[[str, list[Any]], Any],
    seconds: float,
    stop: threading.Event,
    logs: list[str],
) -> Json:
    """Starts the child, answers its calls and gathers its logs, and returns its last message."""
    if find_spec("quickjs") is None:
        raise OaError(
            "io_error", "The JavaScript engine is not installed.", "Install quickjs-ng beside oa."
        )
    command = [sys.executable, "-P", str(Path(__file__).with_name("child.py"))]
    pipe, late, cancelled = subprocess.PIPE, threading.Event(), False
    with (
        suppress(BrokenPipeError),
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child,
    ):
        assert child.stdin and child.stdout

        def kill_when_stopped() -> None:
            if not stop.wait(seconds):
                late.set()
                stop.set()
            child.kill()

        threading.Thread(target=kill_when_stopped).start()
        try:
            reply: Json | None = job | {"seconds": seconds, "memory": MEMORY, "limit": MAX_OUTPUT}
            while not stop.is_set():
                if reply is not None:
                    child.stdin.write(json.dumps(reply).encode() + b"\n")
                    child.stdin.flush()
                line = lines.read(child.stdout)
                if stop.is_set() or not line.end.endswith(b"\n"):
                    break
                if line.start.startswith(b'{"method"'):
                    reply = _reply(line, answer)
                    continue
                message = _message(line)
                if "log" not in message:
                    return message
                logs.append(message["log"])
                reply = None
        finally:
            cancelled = stop.is_set()
            stop.set()
            child.kill()
    if late.is_set():
        reason = f"The script ran past the limit of {seconds:g} seconds and was stopped. {_KEPT}"
        raise OaError("timeout", reason, "Do less in one call, and look for an endless loop.")
    if cancelled:
        raise OaError("timeout", f"The call was cancelled. {_KEPT}", "Check what is left to do.")
    raise OaError(
        "resource_limit_exceeded", f"The JavaScript engine crashed. {_KEPT}", "Do less in one call."
    )


def _message(line: lines.ReceivedLine) -> Json:
    lines.check(line, "What the script sent")
    with reading("What the script sent"):
        message: Json = jsontext.loads_readable(line.start)
    return message


def _reply(line: lines.ReceivedLine, answer: Callable[[str, list[Any]], Any]) -> Json:
    try:
        call = _message(line)
        return {"value": answer(call["method"], call["args"])}
    except OaError as error:
        debuglog.failure("method", error)
        return {"error": error.to_json()}


def _unknown_method(missing: Json, names: list[str]) -> OaError:
    return invalid(
        f"{missing['method']} is not a method. The methods are: {', '.join(names)}.",
        f"`return help()` describes them. {_KEPT}",
        check="unknown_method",
        line=missing.get("line"),
    )


def _called_it(code: str, thrown: Json, missing: Json) -> bool:
    """Tells whether a script failed by calling the missing method, and not for another reason."""
    if thrown.get("name") != "TypeError" or "not a function" not in str(thrown.get("message")):
        return False
    # The engine gives the line of a call's last argument.
    return thrown.get("line") == missing.get("line") or f"{missing['method']}(" in code


def _failure(ending: Json) -> Json:
    """Returns the error, in our shape, for a script that ended without a result."""
    if "failed" not in ending:
        reason = "The script awaits a promise that never settles."
        return invalid(
            f"{reason} {_KEPT}", "Await only the API's calls; there are no timers."
        ).to_json()
    thrown = ending["failed"]
    name, message = thrown.pop("name", "Uncaught"), shorten(str(thrown.pop("message", "")), 5000)
    if {"error", "reason", "remediation"} <= thrown.keys():
        return dict(thrown)
    from_engine = name in ("InternalError", "RangeError")
    if (from_engine and "out of memory" in message) or (name, message) == ("Uncaught", "null"):
        reason = f"The script ran out of memory (the limit is 256 MB), or threw null. {_KEPT}"
        return over_limit(reason, "Hold less at once.", "memory_bytes", MEMORY, MEMORY).to_json()
    if from_engine and ("call stack" in message or "stack overflow" in message):
        reason = f"The script's recursion overflowed the stack. {_KEPT}"
        return OaError("resource_limit_exceeded", reason, "Use a loop.").to_json()
    remedy = f"Correct the script. {_KEPT}"
    if name == "ReferenceError":
        remedy += " `return help()` describes all that it can call."
    return invalid(f"{name}: {message}", remedy, line=thrown.get("line")).to_json()
