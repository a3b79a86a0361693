"""The agents' programs, fetched from npm into .agents/ on first use."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / ".agents"

# Taken on import, before a test swaps the home: npm needs the user's own settings.
_NPM_ENVIRONMENT = dict(os.environ)
_CPU = "arm64" if platform.machine() in ("arm64", "aarch64") else "x64"
_HOST = f"{sys.platform}-{_CPU}"

PACKAGES = {
    "opencode1": ("opencode-ai@1.19.5", f"opencode-{_HOST}/bin/opencode"),
    "opencode2": ("@opencode/cli@2.2.5", f"@opencode/cli-{_HOST}/bin/opencode"),
    "codex": ("@openai/codex@0.177.3", f"@openai/codex-{_HOST}/vendor/*/bin/codex"),
    "gemini": ("@google/gemini-cli@0.72.0", "@google/gemini-cli/bundle/gemini.js"),
    "typescript": ("typescript@5.9.3", "typescript/bin/tsc"),
    "copilot": ("@github/copilot@1.0.102", ".bin/copilot"),
    "pi": ("@earendil-works/pi-coding-agent@1.11.0", ".bin/pi"),
    # The official TypeScript client, in its two major versions.
    "client1": ("@modelcontextprotocol/sdk@1.32.3", "@modelcontextprotocol/sdk"),
    "client2": ("@modelcontextprotocol/client@2.6.0", "@modelcontextprotocol/client"),
}


def program(name):
    package, pattern = PACKAGES[name]
    folder = FOLDER / package.replace("/", "-").lstrip("@")
    if not (folder / "installed").exists():
        assert shutil.which("npm"), "npm is needed to install the agents"
        folder.mkdir(parents=True, exist_ok=True)
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
        subprocess.run(["npm", "install", *options, package], env=_NPM_ENVIRONMENT, check=True)
        (folder / "installed").touch()
    return next((folder / "node_modules").glob(pattern))


def node_22():
    """The folder with a Node that is new enough for pi, from conda-forge."""
    folder = FOLDER / "nodejs@22"
    if not (folder / "bin/node").exists():
        assert shutil.which("micromamba"), "micromamba is needed to install Node 22, for pi"
        create = ["micromamba", "create", "-q", "-y", "-p", folder, "-c", "conda-forge"]
        subprocess.run([*create, "nodejs>=22.19,<23"], env=_NPM_ENVIRONMENT, check=True)
    return folder / "bin"
