"""`oa mcp` behind the official SDK's stdio client, callable without `async`."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import TextContent

from benchmarks.failure import MeasurementError, last_line, require
from benchmarks.sandbox import Finished, Sandbox


@contextmanager
def connect(box: Sandbox, oa: Path, cwd: Path) -> Iterator[Callable[[str], Finished]]:
    """Yields a function that runs a script through `execute`."""
    server = StdioServerParameters(command=str(oa), args=["mcp"], env=box.env, cwd=cwd)

    async def execute(code: str) -> Finished:
        started = time.perf_counter()
        try:
            result = await client.call_tool("execute", {"code": code})
        except MCPError as error:
            raise MeasurementError(last_line(str(error))) from None
        seconds = time.perf_counter() - started
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        require(not result.is_error, " ".join(text.split())[:160])
        return Finished(seconds, text)

    with start_blocking_portal() as portal, ExitStack() as stack:
        connection = Client(server, read_timeout_seconds=box.limit)
        try:
            client = stack.enter_context(portal.wrap_async_context_manager(connection))
        except (MCPError, ExceptionGroup):
            raise MeasurementError("`oa mcp` did not answer") from None
        yield lambda code: portal.call(execute, code)
