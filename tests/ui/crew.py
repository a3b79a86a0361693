"""Ten agents in mixed states, written as their hooks would have left them."""

# ruff: noqa: E501

from oa_tui.core.base import clock, processes
from oa_tui.core.sessions import activity
from oa_tui.core.sessions.observation import Observation, Place
from tests.support import task


def _call(tool, detail, *, failed=False):
    return [
        Observation("tool_start", tool=tool, detail=detail),
        Observation("tool_end", tool=tool, detail=detail, failed=failed),
    ]


def _asks(kind, text, tool=""):
    return [Observation("request", asks=kind, text=text, tool=tool)]


def _running(tool, detail):
    return _call(tool, detail)[:1]


# fmt: off
_CREW = (
    # Agent, task, current step, steps done, minutes since it reported, and what it reported.
    ("claude", "Idempotency keys", "Choose where the keys live", 1, 12, [*_call("Grep", "idempotency"), *_call("Bash", "npm test", failed=True), *_asks("question", "Redis or Postgres?")]),
    ("codex", "Charge a card", "Call the provider", 3, 2, _asks("permission", "pip install stripe", "Bash")),
    ("claude", "Cart totals", "Implement /cart/totals", 1, 0, _call("Bash", "npm test", failed=True) * 6),
    ("gemini", "Address form", "Validate the postcode", 2, 9, [Observation("failure", text="Quota exceeded for today")]),
    ("opencode", "Search by SKU", "Index the catalogue", 2, 0, _running("edit", "src/search.py")),
    ("codex", "Migrate the orders table to the new schema", "Write the migration", 1, 25, _running("Bash", "make migrate")),
    ("claude", "Refund a charge", "Handle partial refunds", 3, 1, _running("Bash", "pytest tests/refunds")),
    ("gemini", "Order emails", "Write the templates", 0, 0, _running("read_file", "emails/base.html")),
    ("opencode", "Pin Node in CI", "", 4, 4, [Observation("stop", text="CI is green on Node 22.")]),
    ("claude", "Rate limits", "Add the middleware", 1, 0, _running("Edit", "src/limits.py")),
)
# fmt: on


def write(scratch, now, places=None):
    """`places` gives some agents, by their number, a place. The sixth has died."""
    held = []
    scratch.project.sessions.mkdir(parents=True, exist_ok=True)
    for number, (agent, title, step, done, minutes, reports) in enumerate(_CREW):
        key, at = f"s{number}", now - 60 * minutes - number
        claim = {"assignee": agent, "session": key, "startedAt": clock.iso(clock.at(now - 1740))}
        held.append(task(f"oa-a{number}", title, status="in_progress", **claim))
        todos = [{"content": f"Step {n}", "status": "completed"} for n in range(done)]
        if step:
            todos += [{"content": step, "status": "in_progress"}, {"content": "Add tests"}]
        scratch.write_session(
            key, todos, agent=agent, source=agent, updatedAt=clock.iso(clock.at(at))
        )
        place = (places or {}).get(number, Place())
        if number == 5:
            gone = processes.Process(1, 0, started=-1).token
            place = place._replace(processes=(gone,), is_certain=True)
        tokens = (310_000 * (number + 1), 9_000, 18_000 * (10 - number), 200_000)
        prompt = Observation("prompt", text=f"Work on {title}", tokens=tokens)
        path = activity.path_of(scratch.project, key)
        for seen in (prompt, *reports):
            activity.append(path, activity.read(path), seen._replace(at=at), place)
    waiting = [task(f"oa-b{n}", f"Retry payment {n}", blocks=["oa-a0"]) for n in (1, 2, 3)]
    scratch.write(*held, *waiting, task("oa-c1", "Paginate the order history"))
