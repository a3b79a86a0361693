"""The real server over stdio, driven by the SDK's client from plain synchronous tests."""

import json
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support import OA


class Agent:
    def __init__(self, portal, client, link):
        self._portal, self._client, self._link = portal, client, link

    def visit(self, folder):
        """Point the server at another project, which is quicker than starting another server."""
        self._link.unlink()
        self._link.symlink_to(folder)
        return self

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def call(self, code, **arguments):
        return self._portal.call(self._client.call_tool, "execute", {"code": code} | arguments)

    def begin(self, code):
        """Start a call without waiting. Cancelling the future that this returns cancels it."""
        return self._portal.start_task_soon(self._client.call_tool, "execute", {"code": code})

    def run(self, code, **arguments):
        """What a script that must succeed returns."""
        answer = self.call(code, **arguments)
        assert not answer.is_error, answer.content[0].text
        return json.loads(answer.content[0].text)

    def ids(self, expression):
        return self.run(f"return (await {expression}).map(task => task.id)")

    def fails(self, code, **arguments):
        """The error of a script that must fail."""
        answer = self.call(code, **arguments)
        assert answer.is_error, answer.content[0].text
        error = json.loads(answer.content[0].text)
        assert error["error"] and error["reason"] and error["remediation"]
        return error


@contextmanager
def connected(home, name="claude", launcher=(), **client_options):
    """A server that acts as `name`, with `home` as its own empty folder."""
    (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.invalid\n")
    (home / "empty").mkdir()
    (link := home / "project").symlink_to(home / "empty")
    command, *arguments = *launcher, OA, "mcp", "--as", name, "--dir", str(link)
    server = StdioServerParameters(
        command=command,
        args=arguments,
        env={"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"},
        cwd=home,
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **client_options)) as client,
    ):
        yield Agent(portal, client, link)
