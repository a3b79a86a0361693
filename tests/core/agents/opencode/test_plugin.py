"""The plugin that set-up writes, run by Node with the events that OpenCode 1.x would give it."""

import json
import shutil
import subprocess

import pytest

from oa_tui.core.agents import catalog
from oa_tui.core.answering import answers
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
