"""A real agent in a scratch project, with a home of its own and a scripted model."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import tomlkit

from tests.real_agents import install, model
from tests.support import OA

AGENTS = ("opencode1", "opencode2", "codex", "copilot", "pi")
"""Those that can use all their tools with no screen. Gemini CLI then leaves most of them out."""
OPENCODES = ("opencode1", "opencode2")

_SWITCHED_OFF = (
    "AUTOUPDATE",
    "MODELS_FETCH",
    "LSP_DOWNLOAD",
    "DEFAULT_PLUGINS",
    "CLAUDE_CODE",
    "EXTERNAL_SKILLS",
)


@cache
def isolation():
    """Cuts a command off from every network, where the system allows it."""
    prefix = ["unshare", "--map-root-user", "--net"]
    works = shutil.which("unshare") and not subprocess.run([*prefix, "true"]).returncode
    return prefix if works else []


class RealAgent:
    """The model's settings go in the home, so the project holds only what `oa setup` wrote."""

    def __init__(self, variant, scratch, home, beside=None, also_trusted=()):
        """An agent `beside` another shares its model and its environment."""
        self.variant, self.scratch, self.home = variant, scratch, Path(home)
        self.name = variant.rstrip("12")
        self._trusted = [str(root) for root in (scratch.root, *also_trusted)]
        self.program = install.program(variant)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": f"{Path(OA).parent}{os.pathsep}{os.environ['PATH']}",
            "npm_config_offline": "true",
        } | {f"OPENCODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF}
        if beside:
            self._port, self.env = beside._port, beside.env
        (self.home / "tmp").mkdir(exist_ok=True)
        scratch.commit()
        configure = {
            "codex": self._configure_codex,
            "copilot": self._configure_copilot,
            "gemini": self._configure_gemini,
            "opencode": self._configure_opencode,
            "pi": self._configure_pi,
        }
        configure[self.name]()
        self.script()

    def setup(self, *options, trust=True, **codex_settings):
        """Run `oa setup`, and for Codex do what it asks of the user."""
        self.scratch.oa("setup", self.name, *options, env=self.env)
        if "--user" in options and self.name == "codex":  # Set-up has edited the same file.
            codex_settings |= self._codex_settings("tools", "tui")
        if self.name == "codex" and trust:
            state = {
                h["key"]: {"trusted_hash": h["currentHash"]} for h in self.codex_hooks()["hooks"]
            }
            self._configure_codex(hooks={"state": state}, **codex_settings)

    def script(self, *steps):
        """Give the model its answers, and forget the earlier requests."""
        (self.home / "script.json").write_text(json.dumps(steps))
        (self.home / "requests.jsonl").write_text("")
        (self.home / "released").unlink(missing_ok=True)

    def script_each(self, conversations):
        """Give the model the answers for each conversation, by words that are in it."""
        self.script()
        (self.home / "script.json").write_text(json.dumps(conversations))

    def put_on_path(self):
        (self.home / "bin").mkdir(exist_ok=True)
        (self.home / "bin" / self.name).symlink_to(self.program)
        self.env["PATH"] = f"{self.home / 'bin'}{os.pathsep}{self.env['PATH']}"

    def release(self):
        """Let the model play the steps that it holds."""
        (self.home / "released").touch()

    def command(self, *arguments):
        """A headless run with its model. Start it with `env`; the prompt is the last argument."""
        verb = {
            "opencode1": ["run"],
            "opencode2": ["run", "--standalone"],
            "codex": ["exec", "--json"],
            "gemini": [],  # It is headless wherever it has no terminal.
            "copilot": ["--allow-all-tools"],
            "pi": ["--print"],
        }
        if self.name == "copilot" and arguments:
            arguments = (*arguments[:-1], "--prompt", arguments[-1])
        return self.with_model(self.program, *verb[self.variant], *arguments)

    def run(self, *steps, options=(), prompt="Build the checkout"):
        self.script(*steps)
        with open(self.home / "output.txt", "w") as output:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = self._start(self.command(*options, prompt), **pipes)
            try:
                process.wait(180)
            finally:
                _end(process)
        assert self.requests, f"the model was never called:\n{self.output}"

    @property
    def output(self):
        return (self.home / "output.txt").read_text()

    @property
    def requests(self):
        """What the agent sent the model, one for each step that was played."""
        *whole_lines, _still_being_written = (self.home / "requests.jsonl").read_text().split("\n")
        return list(map(json.loads, whole_lines))

    def heard(self, number):
        """One request as text."""
        return json.dumps(self.requests[number])

    def codex_hooks(self):
        """What Codex makes of the project's hooks."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        server = self._start(self.with_model(self.program, "app-server"), **pipes)

        def ask(method, **params):
            print(
                json.dumps({"id": method, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return next(m for m in map(json.loads, server.stdout) if m.get("id") == method)[
                "result"
            ]

        try:
            ask("initialize", clientInfo={"name": "tests", "version": "1"})
            return ask("hooks/list", cwds=[str(self.scratch.root)])["data"][0]
        finally:
            _end(server)

    def tidy_up(self):
        """Remove a killed Codex daemon's sockets in /tmp, and agents' copies of themselves."""
        for link in self.home.glob(".codex/app-server-*/*.sock"):
            if link.is_symlink():
                link.readlink().unlink(missing_ok=True)
                Path(f"{link.readlink()}.lock").unlink(missing_ok=True)
        shutil.rmtree(self.home / ".codex/packages", ignore_errors=True)
        shutil.rmtree(self.home / ".cache/copilot", ignore_errors=True)

    def with_model(self, *command):
        """A command line that runs `command` beside the model, in a network of their own."""
        network = "own" if isolation() else "shared"
        server = [sys.executable, "-I", model.__file__, self.home, self._port, network]
        return list(map(str, [*isolation(), *server, *command]))

    def _start(self, command, **pipes):
        root = self.scratch.root
        env = self.env | {"PWD": str(root)}
        return subprocess.Popen(command, cwd=root, env=env, start_new_session=True, **pipes)

    def _configure_opencode(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"http://127.0.0.1:{self._port}/v1", "apiKey": "none"},
            "models": {name: {"tool_call": True} for name in ("usual", "other")},
        }
        settings = {
            "autoupdate": False,
            "share": "disabled",
            "model": "scripted/usual",
            "small_model": "scripted/usual",
            "provider": {"scripted": provider},
            "agent": {
                "careful": {"mode": "primary", "prompt": "You are the careful agent."},
                "scout": {
                    "mode": "subagent",
                    "description": "Looks",
                    "permission": {"todowrite": "allow"},
                },
            },
        }
        if self.variant == "opencode1":
            settings["permission"] = {"bash": {"*": "allow", "sh *": "ask"}}
        self._write(".config/opencode/opencode.json", json.dumps(settings))

    def _configure_codex(self, **more):
        address = f"http://127.0.0.1:{self._port}/v1"
        settings = {
            "model": "usual",
            "model_provider": "scripted",
            "sandbox_mode": "workspace-write",
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "features": {
                "plugins": False,
                "apps": False,
                # Otherwise it can ask a multiple-choice question only in plan mode.
                "default_mode_request_user_input": True,
            },
            "model_providers": {
                "scripted": {"name": "Scripted", "base_url": address, "wire_api": "responses"}
            },
            "projects": {root: {"trust_level": "trusted"} for root in self._trusted},
        }
        self._write(".codex/config.toml", tomlkit.dumps(settings | more))

    def _codex_settings(self, *keys):
        settings = tomlkit.parse((self.home / ".codex/config.toml").read_text()).unwrap()
        return {key: settings[key] for key in keys}

    def _configure_gemini(self):
        self.env["GOOGLE_GEMINI_BASE_URL"] = f"http://127.0.0.1:{self._port}"
        self.env["GEMINI_API_KEY"] = "none"
        settings = {
            "model": {"name": "gemini-2.5-pro"},  # Later models are given no TODO tool.
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"allowed": ["write_todos"]},  # Otherwise it asks before each change.
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self._write(".gemini/settings.json", json.dumps(settings))
        trusted = dict.fromkeys(self._trusted, "TRUST_FOLDER")
        self._write(".gemini/trustedFolders.json", json.dumps(trusted))

    def _configure_copilot(self):
        self.env["COPILOT_PROVIDER_BASE_URL"] = f"http://127.0.0.1:{self._port}/v1"
        self.env["COPILOT_MODEL"] = "usual"
        self.env["COPILOT_OFFLINE"] = "true"
        self._write(".copilot/config.json", json.dumps({"trustedFolders": self._trusted}))

    def _configure_pi(self):
        self.env["PATH"] = f"{install.node_22()}{os.pathsep}{self.env['PATH']}"
        self.env["PI_OFFLINE"] = "1"
        provider = {
            "baseUrl": f"http://127.0.0.1:{self._port}/v1",
            "api": "openai-completions",
            "apiKey": "none",
            "models": [{"id": "usual"}, {"id": "other"}],
        }
        settings = {"defaultProvider": "scripted", "defaultModel": "usual"}
        self._write(".pi/agent/models.json", json.dumps({"providers": {"scripted": provider}}))
        self._write(".pi/agent/settings.json", json.dumps(settings))
        self._write(".pi/agent/trust.json", json.dumps(dict.fromkeys(self._trusted, True)))

    def _write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)


def _end(process):
    """The process leads a group of its own, which holds whatever it started."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
