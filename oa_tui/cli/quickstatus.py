"""Answers a plain `oa status` without click, and a repeated one without any model."""

from contextlib import suppress

from oa_tui.cli import outcome
from oa_tui.cli.call import Call, FrontEnds
from oa_tui.core.base.errors import OaError
from oa_tui.core.overview import laststatus
from oa_tui.core.overview.laststatus import StatusLine
from oa_tui.core.project import registry


def run(arguments: list[str], front_ends: FrontEnds) -> int | None:
    """Returns the exit status, or None if the arguments need click."""
    call, words = Call(front_ends, json=False), []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--json":
            call.json = True
        elif argument.startswith("--dir="):
            call.given["dir"] = argument.removeprefix("--dir=")
        elif argument == "--dir" and (folder := next(rest, None)) is not None:
            call.given["dir"] = folder
        else:
            words.append(argument)
    if words != ["status"]:
        return None

    def reply() -> int:
        call.reply(*_answer(call))
        return 0

    return outcome.status_of(call, reply)


def _answer(call: Call) -> StatusLine:
    with suppress(OaError, OSError):  # Working it out says what is wrong.
        if answer := laststatus.recall(call.project):
            if not call.project.is_outside:
                registry.remember(call.project)
            return answer
    from oa_tui.core.overview import statusline

    return statusline.work_out(call.session_reader)
