"""A worker that needs no model: it writes each task up as a note in notes/.

Register it and run it with:

    oa workers add scribe --capabilities plan,execute -- python3 examples/script_worker.py
    oa work scribe
"""

import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oa_tui.api import run_worker


class Scribe:
    def plan(self, request: Mapping[str, Any]) -> Mapping[str, Any]:
        title = request["package"]["card"]["title"]
        return {"steps": ["Read the task", f"Write a note on: {title}"], "estimated_effort": "S"}

    def execute(self, request: Mapping[str, Any]) -> Mapping[str, Any]:
        card = request["package"]["card"]
        lines = [f"# {card['title']}", card["description"], request["feedback"]]
        # A line that starts "step N" moves the TODO list in the sidebar.
        print("step 2: writing the note")
        note = Path("notes", re.sub(r"[^\w-]", "_", card["id"]) + ".md")
        note.parent.mkdir(exist_ok=True)
        note.write_text("\n\n".join(filter(None, lines)) + "\n", encoding="utf-8")
        return {"summary": f"Wrote {note}"}


if __name__ == "__main__":
    sys.exit(run_worker(Scribe()))
