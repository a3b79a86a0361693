"""A model that plays a script, for as long as one command runs.

    python model.py FOLDER PORT own|shared COMMAND...

FOLDER/script.json holds the steps. Each request that offers tools is appended to
FOLDER/requests.jsonl and answered with the next step. Others, such as for a title, use none.
For several conversations it holds an object instead: the steps for each, under words that only its
requests contain.
It speaks the API of whoever calls: OpenAI's chat (OpenCode, Copilot CLI, pi) and responses (Codex),
or Gemini's.
`own` says that this process has a network namespace to itself.
"""

import fcntl
import json
import re
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TITLE = "Checkout work"
ERROR = "The scripted model refuses"
LIMIT = "The usage limit has been reached"
INPUT_TOKENS, OUTPUT_TOKENS = 1200, 34
"""What every reply claims to have used."""


def todos(*statuses):
    """Call the agent's own TODO tool, with items named Step 1, Step 2 and so on."""
    return {"todos": [(f"Step {n}", status) for n, status in enumerate(statuses, 1)]}


def say(words):
    """End the turn."""
    return {"say": words}


def shell(command):
    return {"shell": command}


def script_with_permission(file):
    """Run `sh FILE`, which every agent but pi must ask its user about.

    Codex asks because the model wants to leave the sandbox, OpenCode because the harness's
    settings single out `sh`, and the others because they ask about any command that may write.
    """
    return {"shell": f"sh {file}", "leave_sandbox": True}


def question(text, *labels):
    """Call the agent's own tool for a multiple-choice question."""
    return {"question": text, "labels": labels}


def held(step):
    """Keep the agent waiting for this step until the file FOLDER/released exists."""
    return step | {"held": True}


def tool(name, /, **given):
    return {"tool": name, "input": given}


def execute(variant, code):
    """Call the tool of oa's MCP server, by the name that this agent gives it."""
    if variant == "opencode2":  # It offers such tools only to scripts of its own.
        call = f"await tools.oa.execute({json.dumps({'code': code})})"
        return tool(
            "execute", code=f"try {{ return {call} }} catch (e) {{ return `Threw ${{e}}` }}"
        )
    if variant == "codex":
        return tool("execute", code=code) | {"namespace": "mcp__oa"}
    names = {
        "opencode1": "oa_execute",
        "gemini": "mcp_oa_execute",
        "copilot": "oa-execute",
        "pi": "mcp__oa__execute",
    }
    return tool(names[variant], code=code)


def error():
    """Refuse the request, with a status that no agent retries."""
    return {"error": 400}


def usage_limit(seconds):
    """Refuse the request, as a plan's limit does that ends in so many seconds."""
    return {"limit": seconds}


def interrupt():
    """Press Ctrl-C in place of answering."""
    return {"interrupt": True}


def _question_input(step, **more):
    """The input of a question tool. The agents differ only in the fields given as `more`."""
    options = [{"label": label, "description": "One way to go"} for label in step["labels"]]
    asked = {"question": step["question"], "header": "Choice", "options": options}
    return {"questions": [asked | more]}


def _chat_call(step, request):
    """The step as a tool call of one of the agents that use the chat API, told by its tools."""
    offered = {t["function"]["name"] for t in request["tools"]}
    if "sql" in offered or "read_bash" in offered:
        return _copilot_call(step)
    if "todo_write" in offered and "todos" in step:  # oa's extension gives pi this tool.
        return "todo_write", {"todos": [{"content": c, "status": s} for c, s in step["todos"]]}
    return _opencode_call(step, offered)


def _copilot_call(step):
    """The step as the name and input of one of Copilot CLI's tools."""
    if "todos" in step:
        rows = [f"('{c}', '{c}', '{s.replace('completed', 'done')}')" for c, s in step["todos"]]
        query = f"INSERT OR REPLACE INTO todos (id, title, status) VALUES {', '.join(rows)}"
        return "sql", {"description": "Plan", "query": query}
    if "shell" in step:
        return "bash", {"command": step["shell"], "description": "Run it"}
    if "question" in step:
        form = {"properties": {"choice": {"type": "string", "enum": step["labels"]}}}
        return "ask_user", {"message": step["question"], "requestedSchema": form}
    return step["tool"], step["input"]


def _opencode_call(step, offered):
    """The step as the name and input of one of OpenCode's tools."""
    if "todos" in step:
        items = [{"content": c, "status": s, "priority": "medium"} for c, s in step["todos"]]
        return "todowrite", {"todos": items}
    if "shell" in step:
        name = "bash" if "bash" in offered else "shell"
        return name, {"command": step["shell"], "description": "Run it"}
    if "question" in step:
        return "question", _question_input(step)
    return step["tool"], step["input"]


def _codex_call(step):
    """The step as the name and input of one of Codex's tools."""
    if "todos" in step:
        return "update_plan", {"plan": [{"step": c, "status": s} for c, s in step["todos"]]}
    if "shell" in step:
        given = {"cmd": step["shell"], "login": False, "yield_time_ms": 30000}
        if step.get("leave_sandbox"):
            given |= {"sandbox_permissions": "require_escalated", "justification": "May I?"}
        return "exec_command", given
    if "question" in step:
        return "request_user_input", _question_input(step, id="choice")
    return step["tool"], step["input"]


def _gemini_call(step):
    """The step as the name and input of one of Gemini CLI's tools."""
    if "todos" in step:
        return "write_todos", {"todos": [{"description": c, "status": s} for c, s in step["todos"]]}
    if "shell" in step:
        return "run_shell_command", {"command": step["shell"], "description": "Run it"}
    if "question" in step:
        return "ask_user", _question_input(step, type="choice")
    return step["tool"], step["input"]


def _as_chat(step, request, key):
    """The step as the events of OpenAI's chat API."""
    if "say" in step:
        delta, reason = {"content": step["say"]}, "stop"
    else:
        name, given = _chat_call(step, request)
        function = {"name": name, "arguments": json.dumps(given)}
        call = {"index": 0, "id": key, "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    for chunk in (
        {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ):
        yield f"data: {json.dumps({'id': key} | chunk)}"
    yield "data: [DONE]"


def _as_response(step, key):
    """The step as the events of OpenAI's responses API."""
    if "say" in step:
        content = [{"type": "output_text", "text": step["say"]}]
        item = {"type": "message", "role": "assistant", "id": key, "content": content}
    else:
        name, given = _codex_call(step)
        item = {"type": "function_call", "call_id": key, "name": name}
        item["arguments"] = json.dumps(given)
        if "namespace" in step:
            item["namespace"] = step["namespace"]
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    for kind, body in (
        ("created", {"response": {"id": key}}),
        ("output_item.done", {"item": item}),
        ("completed", {"response": {"id": key, "usage": usage}}),
    ):
        yield f"event: response.{kind}\ndata: {json.dumps({'type': f'response.{kind}'} | body)}"


def _as_gemini(step):
    """The step as one reply of Gemini's API."""
    if "say" in step:
        part = {"text": step["say"]}
    else:
        name, given = _gemini_call(step)
        part = {"functionCall": {"name": name, "args": given}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if ":countTokens" in self.path:
            self._send_json(200, {"totalTokens": INPUT_TOKENS})
        elif ":generateContent" in self.path:  # Gemini CLI streams its turns, and nothing else.
            self._send_json(200, _as_gemini(say(TITLE)))
        else:
            if named := re.search(r"/models/([^:]+):", self.path):
                request["model"] = named[1]
            step = self.server.take(request) if request.get("tools") else say(TITLE)
            if step.get("held"):
                self.server.wait_for_release()
            with suppress(ConnectionError):  # After Esc, nobody waits for a held step.
                self._play(step, request)

    def _play(self, step, request):
        key = f"step_{uuid.uuid4().hex[:8]}"
        if "interrupt" in step:
            self.server.agent.send_signal(signal.SIGINT)
            self.server.agent.wait()
        elif "error" in step:
            self._send_json(step["error"], {"error": {"code": step["error"], "message": ERROR}})
        elif "limit" in step:
            self._send_limit(step["limit"], request)
        elif "contents" in request:
            self._send_events([f"data: {json.dumps(_as_gemini(step))}"])
        elif "messages" in request:
            self._send_events(_as_chat(step, request, key))
        else:
            self._send_events(_as_response(step, key))

    def _send_limit(self, seconds, request):
        end = int(time.time()) + seconds
        cause = {"type": "usage_limit_reached", "message": LIMIT, "resets_at": end}
        headers = {"retry-after": seconds}
        if "contents" in request:
            wait = {
                "@type": "type.googleapis.com/google.rpc.RetryInfo",
                "retryDelay": f"{seconds}s",
            }
            cause = {"code": 429, "message": LIMIT, "status": "RESOURCE_EXHAUSTED"}
            cause["details"] = [wait]
        elif "messages" not in request:
            window = {"used-percent": 100, "window-minutes": 300, "reset-at": end}
            headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
        self._send_json(429, {"error": cause}, headers)

    def _send_json(self, status, body, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def _send_events(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"{event}\n\n".encode())

    def log_message(self, *_):
        pass


class _Model(ThreadingHTTPServer):
    def __init__(self, folder, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self._folder, self._lock = folder, threading.Lock()

    def take(self, request):
        steps = json.loads((self._folder / "script.json").read_text())
        marker = ""
        if isinstance(steps, dict):
            marker = next(words for words in steps if words in json.dumps(request))
            steps = steps[marker]
        with self._lock, open(self._folder / "requests.jsonl", "a+") as log:
            log.seek(0)
            number = sum(marker in line for line in log)
            log.write(json.dumps(request) + "\n")
        return steps[number] if number < len(steps) else say("That is all.")

    def wait_for_release(self):
        while not (self._folder / "released").exists():
            time.sleep(0.05)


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
