"""The whole loop on real projects' set-ups, with ssh signing on."""

import json
import os
import subprocess
import sys

import pytest

from tests.core.storage.safecopy.test_commit_hooks import NPM_ENVIRONMENT
from tests.core.work.doers import by_either
from tests.support import STRESS

pytestmark = pytest.mark.skipif(not STRESS, reason="it installs tools; `make stress` runs it")

PYPROJECT = """
[build-system]
requires = ["setuptools>=64"]
build-backend = "setuptools.build_meta"
[project]
name = "gadget"
version = "1"
"""
PRE_COMMIT = """
repos:
  - repo: local
    hooks:
      - {id: secrets, name: secrets, language: pygrep, entry: "SECRET[=]"}
"""


def write(shop, files):
    for name, text in files.items():
        (shop.root / name).parent.mkdir(parents=True, exist_ok=True)
        (shop.root / name).write_text(text)


def install(shop, *command):
    subprocess.run(command, cwd=shop.root, check=True, env=NPM_ENVIRONMENT)


def python_package(shop, monkeypatch):
    """Returns the file that is tested, and the test."""
    write(shop, {"pyproject.toml": PYPROJECT, ".pre-commit-config.yaml": PRE_COMMIT})
    write(shop, {"src/gadget/__init__.py": "works = 1\n"})
    write(shop, {".gitignore": ".venv\n*.egg-info\n__pycache__\n"})
    shop.commit()
    install(shop, sys.executable, "-m", "venv", ".venv")
    install(shop, ".venv/bin/pip", "install", "--quiet", "--editable", ".")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=shop.root, check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(shop.root / ".venv"))
    monkeypatch.setenv("PATH", f"{shop.root}/.venv/bin:{os.environ['PATH']}")
    return "src/gadget/__init__.py", "python -c 'import gadget; assert gadget.works'"


def node_workspace(shop, monkeypatch):
    package = {"private": True, "workspaces": ["packages/*"]}
    write(shop, {"package.json": json.dumps(package), ".gitignore": "node_modules\n"})
    write(shop, {"packages/gadget/package.json": '{"name": "gadget", "version": "1.0.0"}'})
    write(shop, {"packages/gadget/index.js": "works = 1\n"})
    write(shop, {".husky/pre-commit": "! git grep --cached 'SECRET[=]'\n"})
    install(shop, "npm", "install", "--ignore-scripts", "--no-package-lock", "-D", "husky@9")
    shop.commit()
    subprocess.run(["node_modules/.bin/husky"], cwd=shop.root, check=True)
    shop.configure(setupCommands=[f"ln -s {shop.root}/node_modules node_modules"])
    return "packages/gadget/index.js", """node -e 'require("gadget"); process.exit(+!works)'"""


@by_either
@pytest.mark.parametrize("project", [python_package, node_workspace])
@pytest.mark.parametrize(
    ("text", "refused_by"),
    [("works = 0\n", "tests"), ("works = SECRET=2\n", "hooks"), ("works = 2\n", None)],
)
def test_only_good_work_lands_and_it_is_signed(shop, home, monkeypatch, project, text, refused_by):
    file, test = project(shop, monkeypatch)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    (home / "signers").write_text(f"* {(home / 'key.pub').read_text()}")
    shop.git("config", "commit.gpgsign", "true")
    shop.git("config", "gpg.format", "ssh")
    shop.git("config", "user.signingkey", str(home / "key"))
    shop.git("config", "gpg.ssh.allowedSignersFile", str(home / "signers"))
    shop.oa("trust", "--yes")
    shop.hand_in("a", **{file: text})
    shop.configure(testCommands=[test])
    if refused_by:
        assert shop.refused("review", "a", "--accept", "--yes")["check"] == refused_by
        assert (shop.root / file).read_text() == "works = 1\n"
        return
    shop.oa("review", "a", "--accept", "--yes")
    shop.git("verify-commit", "main")
    assert shop.git("diff", "--name-only", "main^", "main") == file and shop.traces == []
