"""Answers `oa status` from its last answer, before click or any model is loaded."""

from oa_tui.cli import outcome
from oa_tui.cli.call import Call, FrontEnds
from oa_tui.core import registry
from oa_tui.core.errors import OaError
from oa_tui.core.overview import laststatus


def run(arguments: list[str], front_ends: FrontEnds) -> int | None:
    """Returns the exit status, or None if the whole command has to run."""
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
    try:
        answer = laststatus.recall(call.project) if words == ["status"] else None
    except (OaError, OSError):  # The whole command says what is wrong.
        return None
    if answer is None:
        return None

    def reply() -> int:
        if not call.project.is_outside:
            registry.remember(call.project)
        call.reply(answer.counts, answer.line)
        return 0

    return outcome.status_of(call, reply)
