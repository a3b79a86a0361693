"""The `oa` program. The only module that knows every front end; each is imported when used."""

import gc
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oa_tui.core.actor import Actor
    from oa_tui.core.store import Store


class FrontEnds:
    def dashboard(self, store: "Store") -> int:
        from oa_tui.ui import launch

        return launch.run(store)

    def demo(self, person: "Actor") -> int:
        from oa_tui.ui import demo

        return demo.run(person)


def main() -> None:
    # Start-up only builds long-lived objects. Commands that keep running turn this back on.
    gc.disable()
    from oa_tui.cli import root

    status = root.run(sys.argv[1:], FrontEnds())
    gc.freeze()  # Nothing is worth collecting on the way out.
    sys.exit(status)
