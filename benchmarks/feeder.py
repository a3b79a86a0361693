"""Reports for many agents from one process, through the code that `oa hook` runs.

Usage: python feeder.py ROOT RATE, with the agents as a JSON list on the first line of stdin. It
prints `ready` once each has a session. Then each reports RATE times a second, until stdin closes,
and it prints the rate that it achieved. A RATE of 0 leaves them all idle.
"""

import json
import select
import sys
import time
from itertools import count
from pathlib import Path
from typing import Any

from oa_tui.core.agents import catalog
from oa_tui.core.base import processes
from oa_tui.core.project.paths import locate
from oa_tui.core.sessions import recorder
from oa_tui.core.sessions.observation import Kind, Place


class Reporter:
    def __init__(self, root: Path, described: dict[str, Any]) -> None:
        self._project, self._agent = locate(root), catalog.load(described["agent"])
        self._session, self._calls = described["session"], count()
        process = processes.find(described["pid"])
        tokens = (process.token,) if process else ()
        self._place = Place(
            described["cwd"], described["transcript"], described["pane"], tokens, is_certain=True
        )

    def send(self, kind: Kind, **fields: object) -> None:
        event = next(name for name, meaning in self._agent.events.items() if meaning == kind)
        payload = {"session_id": self._session, "hook_event_name": event, **fields}
        if signal := self._agent.signal(payload):
            recorder.record(self._project, signal._replace(place=self._place))

    def report(self) -> None:
        """Starts a tool call, or ends the one that it started and records its tokens."""
        number, has_started = divmod(next(self._calls), 2)
        call = {"tool_name": "Bash", "tool_input": {"command": f"make check-{number}"}}
        self.send("tool_end" if has_started else "tool_start", **call)
        if has_started:
            usage = {"input_tokens": 20_000 + number, "output_tokens": 200}
            with open(self._place.transcript, "a") as transcript:
                print(json.dumps({"message": {"id": str(number), "usage": usage}}), file=transcript)


def main() -> None:
    root, rate = Path(sys.argv[1]), float(sys.argv[2])
    reporters = [Reporter(root, each) for each in json.loads(sys.stdin.readline())]
    for reporter in reporters:
        reporter.send("prompt", prompt="Work on your task")
        if not rate:
            reporter.send("stop", last_assistant_message="Done for now.")
    print("ready", flush=True)
    if not rate:
        return
    started, pause = time.monotonic(), 1 / rate / len(reporters)
    for sent in count():
        wait = max(0, started + sent * pause - time.monotonic())
        if select.select([sys.stdin], [], [], wait)[0]:
            print(sent / (time.monotonic() - started))
            return
        reporters[sent % len(reporters)].report()


if __name__ == "__main__":
    main()
