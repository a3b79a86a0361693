"""The plugin that set-up writes, run by Node with the events that OpenCode 1.x would give it."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.answering import answers
from oa_tui.core.base.errors import OaError
from oa_tui.core.sessions.routes import mailbox
from oa_tui.core.sessions.routes.route import Decision
from tests.hooks.driver import Hooked
from tests.support import OA

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")

_HOST = """
import plugin from "./plugin.mjs"
const client = { session: { get: async () => ({ data: {} }) } }
const hooks = await plugin.server({ client, directory: process.cwd() })
await hooks.event({ event: JSON.parse(process.argv[2]) })
"""
HUNK = "@@ -1 +1 @@\n-old\n+new"


def send(scratch, event):
    folder = scratch.root.parent
    (folder / "plugin.mjs").write_text(catalog.load("opencode").reporter([str(OA)]).content)
    (folder / "host.mjs").write_text(_HOST)
    subprocess.run(["node", folder / "host.mjs", json.dumps(event)], cwd=scratch.root, check=True)


@pytest.mark.parametrize(("move", "diff"), [({}, HUNK), ({"movePath": "deploy.sh"}, "")])
def test_a_patch_that_moves_a_file_has_no_change_to_show(scratch, move, diff):
    files = [{"filePath": "a.txt"}, {"filePath": "b.txt"} | move]
    patch = {"filepath": "a.txt, b.txt", "diff": f"--- a\n+++ b\n{HUNK}\n", "files": files}
    asked = {"id": "r1", "sessionID": "s1", "permission": "edit", "metadata": patch}
    send(scratch, {"type": "permission.asked", "properties": asked})
    session = Hooked(scratch, "opencode").session
    (request,) = session.summary.requests
    assert request.diff == diff
    assert ("would change is not known" in answers.obstacle(session, request)) == bool(move)


_ORDERING_HOST = """
import plugin from "./plugin.mjs"
const client = { session: { get: async () => ({ data: {} }) }, _client: { post: async () => ({}) } }
const hooks = await plugin.server({ client, directory: process.cwd() })
await hooks["chat.message"]({ sessionID: "s1" }, { message: {}, parts: [] })
const call = { sessionID: "s1", tool: "bash", callID: "c1" }
await hooks["tool.execute.before"](call, { args: { command: "git status > notes" } })
const asked = { id: "r1", sessionID: "s1", permission: "bash", patterns: ["git status"] }
const properties = { ...asked, tool: { callID: process.argv[2] } }
await hooks.event({ event: { type: "permission.asked", properties } })
console.log("asked")
process.stdin.resume()
"""


@contextmanager
def asked_about(scratch, call):
    """Yields the mailbox and the request, for one that names only a part of its command."""
    folder = scratch.root.parent
    (folder / "plugin.mjs").write_text(catalog.load("opencode").reporter([str(OA)]).content)
    (folder / "host.mjs").write_text(_ORDERING_HOST)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", folder / "host.mjs", call], cwd=scratch.root, **pipes) as host:
        assert host.stdout.readline() == b"asked\n"
        (request,) = Hooked(scratch, "opencode").session.summary.requests
        yield mailbox.Mailbox(mailbox.folder_of("s1")), request


def test_a_rule_answers_the_whole_command_and_only_in_the_plugins_own_folder(scratch):
    with asked_about(scratch, "c1") as (route, request):
        assert request.text == "git status > notes"
        with pytest.raises(OaError, match="Nothing was sent"):
            route.answer(request, Decision("allow", folder=str(scratch.root / "other")))
        route.answer(request, Decision("allow", folder=str(scratch.root)))


def test_no_rule_answers_a_command_that_is_known_only_in_part(scratch):
    with asked_about(scratch, "unknown") as (route, request):
        with pytest.raises(OaError, match="Nothing was sent"):
            route.answer(request, Decision("allow", folder=str(scratch.root)))
        route.answer(request, Decision("refuse"))
