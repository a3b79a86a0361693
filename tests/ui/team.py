"""Any number of agents with five steps each, of which the first few need the person."""

from oa_tui.core.base import clock
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.observation import Observation
from tests.support import task

PANE = (42, 45)
AGENTS = ("opencode", "codex", "gemini", "claude")
TITLES = (
    *("Add a Duration type", "Add a ByteSize type", "Respect NO_COLOR"),
    *("Speed up the stress tests", "Remove dead code", "Fix wrap_text for words wider than a line"),
    *("Type the decorators", "Explain shell completion", "Drop Python 3.8", "Sort the help"),
    *("Cache the parser", "Escape the zsh script", "Pin the linters", "Name the exit codes"),
    *("Page long help", "Trim the wheel", "Test on Windows", "Read config files"),
    *("Colour the errors", "Suggest near options"),
)
READY = (
    *("Raise coverage of parser.py", "Add an Email type", "Warn of unused defaults"),
    *("Rewrite the quick start", "Hide secrets in prompts", "Support nested groups"),
)
_STEPS = ("Read module {}", "Write failing test {}", "Make change {}", "Run suite {}", "Doc {}")
_ASKED = (
    Observation("request", asks="permission", tool="Bash", text="pip install pytimeparse"),
    Observation("request", asks="question", text="Should 1KB be 1000 or 1024 bytes?"),
)


def steps(number):
    return [step.format(chr(ord("A") + number)) for step in _STEPS]


def write(scratch, now, size, needing=0):
    """The first two that need the person ask something, and the third has handed its work in."""
    held = []
    scratch.project.sessions.mkdir(parents=True, exist_ok=True)
    for number, title in enumerate(TITLES[:size]):
        key, agent, at = f"s{number}", AGENTS[number % 4], now - 60 * (number < needing) - number
        claim = {"assignee": agent, "session": key, "startedAt": clock.iso(clock.at(now - 900))}
        claim |= {"status": "in_progress", "updatedAt": clock.iso(clock.at(at))}
        states = ["completed", "completed", "in_progress", "pending", "pending"]
        seen = [Observation("prompt", text=f"Work on {title}")]
        if number < min(needing, 2):
            seen.append(_ASKED[number])
        elif number < needing:
            states, seen = ["completed"] * 5, [*seen, Observation("stop", text="Done.")]
            claim |= {"status": "commit_pending", "review": {"round": 1}}
        held.append(task(f"oa-a{number}", title, **claim))
        todos = [{"content": c, "status": s} for c, s in zip(steps(number), states, strict=True)]
        updated = clock.iso(clock.at(at))
        scratch.write_session(key, todos, agent=agent, source=agent, updatedAt=updated)
        path = activity.path_of(scratch.project, key)
        for each in seen:
            activity.append(path, activity.read(path), each._replace(at=at))
    closed = {"status": "closed", "closedAt": clock.iso(clock.at(now - 7200))}
    scratch.write(
        *held,
        *(task(f"oa-r{number}", title) for number, title in enumerate(READY)),
        *(task(f"oa-l{number}", f"Release {number}", blocks=["oa-a0"]) for number in range(10)),
        *(task(f"oa-d{number}", f"Old work {number}", **closed) for number in range(14)),
    )
