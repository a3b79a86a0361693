"""Serves the stand-in for GitHub on a Unix socket, and points the real gh and git at it."""

import json
import os
import re
import socketserver
import tempfile
import threading
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import graphql

from tests.forges import install
from tests.forges.github import NAME, OWNER, GitHub, git
from tests.support import forward_to

URL = f"https://github.com/{OWNER}/{NAME}.git"


@cache
def _schema():
    return graphql.build_schema(install.schema(), assume_valid=True, no_location=True)


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path, hub):
        super().__init__(path, _Handler)
        self.hub, self.turn = hub, threading.Lock()
        self.requests = []
        """The text of each request, or its path if it has none."""
        self.before = self.after = lambda _request: None
        """Are given each request. Either may return a status and a body, to answer with that."""

    def answer(self, path, text):
        self.requests.append(text or path)
        if instead := self.before(text or path):
            return instead
        with self.turn:
            found = self._execute(json.loads(text)) if text else self._log(path)
        return self.after(text or path) or found

    def _execute(self, request):
        result = graphql.graphql_sync(
            _schema(), request["query"], self.hub.root(), variable_values=request["variables"]
        ).formatted
        for error in result.get("errors", ()):
            error |= error.pop("extensions", {})
        return 200, result

    def _log(self, path):
        job = re.fullmatch(rf"/repos/{OWNER}/{NAME}/actions/jobs/(\d+)/logs", path)
        log = self.hub.logs.get(int(job[1])) if job else None
        return (200, log) if log else (404, {"message": "Not Found"})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, body = self.server.answer(self.path, text)
        is_text = isinstance(body, str)
        data = (body if is_text else json.dumps(body)).encode()
        with suppress(OSError):  # A test may have killed the client.
            self.send_response(status)
            self.send_header("Content-Type", "text/plain" if is_text else "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST  # noqa: N815

    def log_message(self, *_words):
        pass


def variables(home):
    """Returns the environment in which the real gh is on PATH, and is signed in."""
    (folder := home / "gh-bin").mkdir()
    forward_to(install.program("gh"), folder / "gh")
    path = os.pathsep.join([str(folder), os.environ["PATH"]])
    return {"PATH": path, "GH_TOKEN": "for-the-mock", "GH_TELEMETRY": "false"}


@contextmanager
def serving(root, home):
    """Makes the project at `root` a clone of `team/shop`, and yields the server that has that."""
    _schema()
    hub = GitHub(root.parent / "github", root)
    git(root, "config", "--global", f"url.{hub.folder}/.insteadOf", "https://github.com/")
    git(root, "remote", "add", "origin", URL)
    git(root, "fetch", "--quiet", "origin")
    git(root, "branch", "--quiet", "--set-upstream-to", "origin/main", "main")
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory() as folder, Server(f"{folder}/api", hub) as server:
        settings = Path(home, ".config", "gh", "config.yml")
        settings.parent.mkdir(parents=True)
        settings.write_text(f'version: "1"\nhttp_unix_socket: {server.server_address}\n')
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
