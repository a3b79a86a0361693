"""Implements `oa mcp`: a stdio server with the one tool `execute`."""

import gc
import os
import threading
import time
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path

import anyio.to_thread
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent

from oa_tui.core.agents import catalog
from oa_tui.core.base import checkouts
from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import real_path
from oa_tui.core.git.repo import Repo
from oa_tui.core.project import debuglog
from oa_tui.core.project.paths import locate
from oa_tui.core.store.reader import Reader
from oa_tui.core.store.store import Store
from oa_tui.mcp import lines, methods, script

_reader = lru_cache(maxsize=1)(Reader)


def execute_in(
    folder: Path,
    actor: Actor,
    code: str,
    seconds: float = script.SECONDS,
    stop: threading.Event | None = None,
) -> script.ScriptResult:
    """Runs a script as `actor`. The project is looked up each time, as it may be new."""
    warnings: dict[str, None] = {}
    project, folder = locate(folder), Path(real_path(folder))
    store = Store(project, actor, reader=_reader(project), warn=warnings.setdefault)
    # An agent's sandbox does not hold this server, though the agent can write in its folder.
    is_registered = checkouts.registered(project.root, folder) is not None
    repo = Repo.of_worktree(project.root, folder) if is_registered else Repo(folder)
    caller = methods.Caller(store, repo, time.monotonic() + seconds)
    outcome = script.run(code, methods.METHODS, partial(methods.dispatch, caller), seconds, stop)
    notes = [outcome.console, *(f"warning: {text}" for text in list(warnings)[:20])]
    return outcome._replace(console="\n".join(filter(None, notes)))


async def _execute_until_cancelled(folder: Path, actor: Actor, code: str) -> script.ScriptResult:
    """Runs a script in a thread, and stops it if the client cancels the call or goes away.

    The thread is always waited for, so that the server never exits in the middle of a write.
    """
    stop = threading.Event()

    async def stop_when_cancelled() -> None:
        try:
            await anyio.sleep_forever()
        finally:
            stop.set()

    async with anyio.create_task_group() as group:
        group.start_soon(stop_when_cancelled)
        try:
            work = partial(execute_in, folder, actor, code, stop=stop)
            outcome = await anyio.to_thread.run_sync(work)
        except OaError as error:
            debuglog.failure("script", error)
            outcome = script.failure(error)
        except Exception as error:  # The SDK tells the client, and keeps no traceback.
            debuglog.failure("script", error)
            raise
        group.cancel_scope.cancel()
    return outcome


def _answer(outcome: script.ScriptResult, client: str) -> CallToolResult:
    """Returns the outcome as text, in a result that this client takes for what it is."""
    texts = [outcome.text]
    if outcome.console:
        texts.append(f"console:\n{outcome.console}")
    answer = CallToolResult(
        content=[TextContent(type="text", text=text) for text in texts], is_error=outcome.failed
    )
    # Only a client that needs structured content gets any: several show it in place of the text.
    is_needed = any(catalog.ask_each(lambda agent: agent.needs_structured_content(client)).values())
    if is_needed and not outcome.text.startswith("{"):
        answer.structured_content = {"text": "\n".join(texts)}
    return answer


def run(folder: Path, actor: Actor) -> int:
    own_session = actor.session or f"mcp-{os.urandom(4).hex()}"
    server = MCPServer("oa", version=version("oa-tui"), log_level="WARNING")

    @server.tool(description=methods.description(), structured_output=False)
    async def execute(context: Context, code: str, session: str | None = None) -> CallToolResult:
        caller = actor._replace(session=(session or "").strip() or own_session)
        outcome = await _execute_until_cancelled(folder, caller, code)
        introduction = context.session.client_params
        return _answer(outcome, introduction.client_info.name if introduction else "")

    gc.enable()
    messages = lines.limit_stdin()
    server.run("stdio")
    if messages.start_again():
        server.run("stdio")
    return 0
