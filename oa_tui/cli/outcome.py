"""How a run ends: every failure becomes a message and an exit status."""

from collections.abc import Callable
from contextlib import suppress

from oa_tui.cli import output
from oa_tui.cli.call import Call, FrontEnds
from oa_tui.core.errors import OaError


def status_of(call: Call, run: Callable[[], int]) -> int:
    """0 for success, 1 for a refusal or failure, 2 for wrong usage."""
    try:
        try:
            return run()
        except OaError as error:
            _report(call, error)
            return 2 if error.check == "usage" else 1
    except output.ReaderGoneError:
        return 0
    except OSError as failure:
        output.tell(f"error: {failure}")
        return 1


def _report(call: Call, error: OaError) -> None:
    if call.json:
        with suppress(output.ReaderGoneError):
            output.json(error.to_json())
    else:
        output.tell(f"error: {error.reason}\n{error.remediation}")


def run_bare(front_ends: FrontEnds) -> int:
    """`oa` alone has nothing to parse, so the dashboard need not wait for click to load."""
    call = Call(front_ends, json=False)
    return status_of(call, lambda: front_ends.dashboard(call.project, call.person, read_only=False))
