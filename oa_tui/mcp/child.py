"""Runs one script in QuickJS, in a process of its own, so that killing it interrupts no write.

It talks to the server in JSON lines, and imports nothing of oa's, to start quickly.
"""

import json
import os
import signal
import sys

import quickjs

_STACK = 1024 * 1024


def _send(message: str) -> None:
    sys.stdout.buffer.write(message.encode() + b"\n")
    sys.stdout.buffer.flush()


def _call(message: str) -> str:
    _send(message)
    return sys.stdin.buffer.readline().decode()


def main() -> None:
    job = json.loads(sys.stdin.buffer.readline())
    signal.alarm(int(job["seconds"]) + 2)  # In case the server dies first.
    context = quickjs.Context()
    context.set_memory_limit(job["memory"])
    context.set_max_stack_size(_STACK)
    context.add_callable("__call", _call)
    context.add_callable("__send", _send)
    with open(os.path.join(os.path.dirname(__file__), "prelude.js"), encoding="utf-8") as file:
        start = context.eval(file.read())
    try:
        report = start(json.dumps(job))
        while context.execute_pending_job():
            pass
        report()
    except (quickjs.JSException, MemoryError) as error:
        # With no memory left, the engine cannot even make the error, and throws null.
        text = str(error).strip().split("\n")[0]
        message = "out of memory" if text in ("null", "") else text
        _send(json.dumps({"failed": {"name": "InternalError", "message": message}}))
    os._exit(0)


if __name__ == "__main__":
    main()
