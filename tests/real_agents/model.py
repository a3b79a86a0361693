"""A model that plays a script, for as long as one command runs.

    python model.py FOLDER PORT own|shared COMMAND...

FOLDER/script.json holds the steps. Each request that offers tools is appended to
FOLDER/requests.jsonl and answered with the next step. Others, such as for a title, use none.
`own` says that this process has a network namespace to itself.
"""

import fcntl
import json
import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TITLE = "Checkout work"


def todos(*statuses):
    """Call the agent's own TODO tool, with items named Step 1, Step 2 and so on."""
    return {"todos": [(f"Step {n}", status) for n, status in enumerate(statuses, 1)]}


def say(words):
    """End the turn."""
    return {"say": words}


def shell(command):
    return {"shell": command}


def tool(name, **given):
    return {"tool": name, "input": given}


def error():
    return {"error": 400}


def interrupt():
    """Press Ctrl-C in place of answering."""
    return {"interrupt": True}


def _call(step, request):
    """The step as a tool's name and input, in this agent's terms."""
    offered = {t.get("function", t).get("name") for t in request["tools"]}
    if "todos" in step and "messages" in request:
        items = [{"content": c, "status": s, "priority": "medium"} for c, s in step["todos"]]
        return "todowrite", {"todos": items}
    if "todos" in step:
        return "update_plan", {"plan": [{"step": c, "status": s} for c, s in step["todos"]]}
    if "shell" in step and "exec_command" in offered:
        return "exec_command", {"cmd": step["shell"], "login": False, "yield_time_ms": 30000}
    if "shell" in step:
        name = "bash" if "bash" in offered else "shell"
        return name, {"command": step["shell"], "description": "Run it"}
    return step["tool"], step["input"]


def _as_chat(step, request, key):
    if "say" in step:
        delta, reason = {"content": step["say"]}, "stop"
    else:
        name, given = _call(step, request)
        function = {"name": name, "arguments": json.dumps(given)}
        call = {"index": 0, "id": key, "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    for choice in (
        {"delta": {"role": "assistant"} | delta},
        {"delta": {}, "finish_reason": reason},
    ):
        yield f"data: {json.dumps({'id': key, 'choices': [{'index': 0} | choice]})}"
    yield "data: [DONE]"


def _as_response(step, request, key):
    if "say" in step:
        content = [{"type": "output_text", "text": step["say"]}]
        item = {"type": "message", "role": "assistant", "id": key, "content": content}
    else:
        name, given = _call(step, request)
        item = {"type": "function_call", "call_id": key, "name": name}
        item["arguments"] = json.dumps(given)
    about = {"response": {"id": key}}
    for kind, body in (
        ("created", about),
        ("output_item.done", {"item": item}),
        ("completed", about),
    ):
        yield f"event: response.{kind}\ndata: {json.dumps({'type': f'response.{kind}'} | body)}"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number, step = self.server.take(request) if request.get("tools") else (0, say(TITLE))
        if "interrupt" in step:
            self.server.agent.send_signal(signal.SIGINT)
            self.server.agent.wait()
            return
        if "error" in step:
            self.send_error(step["error"])
            return
        render = _as_chat if "messages" in request else _as_response
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in render(step, request, f"step_{number}"):
            self.wfile.write(f"{event}\n\n".encode())

    def log_message(self, *_):
        pass


class _Model(ThreadingHTTPServer):
    def __init__(self, folder, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self._folder, self._lock = folder, threading.Lock()

    def take(self, request):
        steps = json.loads((self._folder / "script.json").read_text())
        with self._lock, open(self._folder / "requests.jsonl", "a+") as log:
            log.seek(0)
            number = len(log.readlines())
            log.write(json.dumps(request) + "\n")
        return number, steps[number] if number < len(steps) else say("That is all.")


def _raise_loopback():
    """In a new network namespace it starts out down."""
    set_flags, up = 0x8914, 1
    with suppress(OSError), socket.socket() as probe:
        fcntl.ioctl(probe, set_flags, struct.pack("16sH22x", b"lo", up))


if __name__ == "__main__":
    folder, port, network, *command = sys.argv[1:]
    if network == "own":
        _raise_loopback()
    server = _Model(Path(folder), int(port))
    server.agent = subprocess.Popen(command)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(server.agent.wait())
