"""Runs the real Gitea on loopback, and drives it through its REST API."""

import base64
import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from oa_tui.core.base import processes
from tests.forges import install

USER, PASSWORD = "dev", "only-for-tests"
_SETTINGS = """RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""
_NUMBERS = itertools.count()
_PATIENCE = 60
_DIRECTLY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Gitea:
    def __init__(self, port):
        self.address = f"127.0.0.1:{port}"

    def call(self, method, path, **given):
        """Returns the status and the answer, or no status while the server is not up."""
        request = urllib.request.Request(f"http://{self.address}/api/v1/{path}", method=method)
        request.data = json.dumps(given).encode() if given else None
        request.add_header("Content-Type", "application/json")
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        request.add_header("Authorization", f"Basic {login}")
        try:
            with _DIRECTLY.open(request) as answer:
                return answer.status, json.loads(answer.read() or "null")
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read()
        except OSError as failure:
            return None, failure

    def insist(self, method, path, **given):
        """Repeats a call until it succeeds, as Gitea does much of its work in the background."""
        answers = []

        def succeeds():
            answers.append(self.call(method, path, **given))
            return answers[-1][0] in (200, 201, 204)

        processes.wait_until(succeeds, _PATIENCE)
        assert answers[-1][0] in (200, 201, 204), answers[-1]
        return answers[-1][1]

    def host(self, shop):
        """Gives a project a new repository as its origin, with a protected main."""
        name = f"shop-{next(_NUMBERS)}"
        self.insist("POST", "user/repos", name=name)
        url = f"http://{USER}:{PASSWORD}@{self.address}/{USER}/{name}.git"
        shop.git("remote", "add", "origin", url)
        shop.git("config", "remote.origin.proxy", "")
        shop.git("push", "--quiet", "--set-upstream", "origin", "main")
        self.insist("POST", f"repos/{USER}/{name}/branch_protections", rule_name="main")
        return f"repos/{USER}/{name}"


@contextmanager
def running():
    program, is_root = install.program("gitea"), os.getuid() == 0
    with tempfile.TemporaryDirectory(prefix="gitea-") as name, socket.socket() as probe:
        folder, who = Path(name), {"user": "nobody"} if is_root else {}
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        user = who.get("user") or folder.owner()
        (folder / "app.ini").write_text(_SETTINGS.format(user=user, folder=folder, port=port))
        if is_root:  # Gitea refuses to run as root, and no one else may be able to reach it.
            program = shutil.copy(program, folder)
            for path in (folder, folder / "app.ini"):
                shutil.chown(path, user)
        command = [program, "--config", folder / "app.ini"]
        variables = {"HOME": name, "USER": user, "PATH": os.environ["PATH"]}
        options = {"cwd": folder, "env": variables, "stdout": subprocess.DEVNULL, **who}
        account = ("--username", USER, "--password", PASSWORD, "--email", "dev@example.invalid")
        subprocess.run([*command, "migrate"], check=True, **options)
        subprocess.run([*command, "admin", "user", "create", *account], check=True, **options)
        with subprocess.Popen([*command, "web"], **options) as process:
            try:
                (gitea := Gitea(port)).insist("GET", "version")
                yield gitea
            finally:
                process.kill()
