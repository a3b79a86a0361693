"""Ends a run: turns every failure into a message and an exit status."""

from collections.abc import Callable
from contextlib import suppress

from oa_tui.cli import output
from oa_tui.cli.call import Call, FrontEnds
from oa_tui.core.base.errors import OaError


def status_of(call: Call, run: Callable[[], int]) -> int:
    """Runs a command, and returns 0 for success, 1 for a refusal or failure, 2 for wrong usage."""
    try:
        try:
            return run()
        except OaError as error:
            _log(error)
            _report(call, error)
            return 2 if error.check == "usage" else 1
    except output.ReaderGoneError:
        return 0
    except OSError as failure:
        _log(failure)
        output.tell(f"error: {failure}")
        return 1


def _log(error: Exception) -> None:
    from oa_tui.core.project import debuglog

    debuglog.failure("command", error)


def _report(call: Call, error: OaError) -> None:
    if call.json:
        with suppress(output.ReaderGoneError):
            output.json(error.to_json())
    else:
        output.tell(f"error: {error.reason}\n{error.remediation}")


def run_bare(front_ends: FrontEnds, *, for_all: bool) -> int:
    """Opens the dashboard for `oa` or `oa --all`, which are too plain to be worth loading click."""
    call = Call(front_ends, json=False)

    def open_dashboard() -> int:
        return front_ends.dashboard(call.project, call.person, read_only=False, for_all=for_all)

    return status_of(call, open_dashboard)
