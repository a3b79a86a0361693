"""The `oa` program. The only module that knows every front end; each is imported when used."""

import os
import sys
from typing import TYPE_CHECKING

from oa_tui import startup

if TYPE_CHECKING:
    from pathlib import Path

    from oa_tui.core.base.actor import Actor
    from oa_tui.core.project.paths import Project


class FrontEnds:
    def dashboard(
        self, project: "Project", person: "Actor", *, read_only: bool, for_all: bool = False
    ) -> int:
        from oa_tui.ui import launch

        return launch.run(project, person, read_only=read_only, for_all=for_all)

    def demo(self, person: "Actor") -> int:
        from oa_tui.ui.demo import project as demo

        return demo.run(person)

    def mcp(self, folder: "Path", actor: "Actor") -> int:
        from oa_tui.mcp import server

        return server.run(folder, actor)

    def hook(self, arguments: list[str]) -> int:
        from oa_tui.hooks import entry

        return entry.run(arguments)


def main() -> None:
    startup.run_and_exit(lambda: _run(sys.argv[1:]))


def _run(arguments: list[str]) -> int:
    if os.environ.get("OA_DEBUG"):
        from oa_tui.core.project import debuglog

        debuglog.start(arguments)
    # click exits 2 on wrong usage, which an agent would take as an order not to stop.
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & {*arguments}:
        return FrontEnds().hook(arguments[1:])
    if arguments in ([], ["--all"]) and "_OA_COMPLETE" not in os.environ:
        from oa_tui.cli import outcome

        return outcome.run_bare(FrontEnds(), for_all=bool(arguments))
    if "status" in arguments:
        from oa_tui.cli import quickstatus

        if (status := quickstatus.run(arguments, FrontEnds())) is not None:
            return status
    from oa_tui.cli import root

    return root.run(arguments, FrontEnds())
