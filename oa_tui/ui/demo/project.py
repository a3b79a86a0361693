"""Runs the dashboard on a throwaway project, where simulated agents work as real ones would."""

import random
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import cycle
from pathlib import Path

from oa_tui.core.base.actor import Actor
from oa_tui.core.base.errors import OaError
from oa_tui.core.project import registry
from oa_tui.core.project.paths import Project
from oa_tui.core.store.commands import project, tasks, todos
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store
from oa_tui.ui import launch
from oa_tui.ui.demo.askers import SCRIPTS, Asker
from oa_tui.ui.demo.review import Author
from oa_tui.ui.live import background

# title, priority, type, labels, and the rows of this table that it waits on
_DONE = (
    ("Pin the Node version in CI", 3, "chore", "ci", ()),
    ("Add a health check endpoint", 2, "task", "api", ()),
    ("Prices round the wrong way in yen", 1, "bug", "cart", ()),
    ("Cache product thumbnails", 2, "feature", "web", ()),
    ("Set up the staging database", 1, "task", "db", ()),
)
_OPEN = (
    ("Add the login endpoint", 1, "feature", "auth,api", ()),
    ("Migrate orders to the new schema", 1, "task", "db", ()),
    ("Checkout fails on an empty cart", 1, "bug", "cart", ()),
    ("Rate-limit password resets", 1, "feature", "auth", (0,)),
    ("Deploy the new checkout", 1, "task", "cart,ops", (1, 2)),
    ("Paginate the order history", 2, "feature", "api", ()),
    ("Search ignores accents in product names", 2, "bug", "search", ()),
    ("Send a receipt by email after payment", 2, "feature", "mail", (4,)),
    ("Show stock levels on the product page", 2, "feature", "web", ()),
    ("Remember the cart across devices", 2, "feature", "cart,auth", (0,)),
    ("Retry failed payment webhooks", 2, "task", "api", ()),
    ("Drop the unused coupons table", 3, "chore", "db", (1,)),
    ("Document the public API", 3, "task", "docs", ()),
    ("Dark mode for the storefront", 4, "feature", "web", ()),
)
_STEPS = {
    "bug": (
        "Reproduce it in a failing test",
        "Find the cause",
        "Fix it, and look for the same fault nearby",
        "Run the test suite",
    ),
    "other": (
        "Read the code around it",
        "Write the change and its error cases",
        "Add tests",
        "Update the docs",
        "Run the test suite",
    ),
}


def seed(root: Path, person: Actor) -> Store:
    """Creates the demo project in an empty folder."""
    project.init(Project(root), person, "webshop")
    registry.forget(root)
    store = Store(Project(root), person)
    store.acting_as(Actor("demo")).apply(_fill)
    return store


def _fill(draft: Draft) -> None:
    now = draft.now
    for table in (_DONE, _OPEN):
        ids: list[str] = []
        for number, (title, priority, kind, labels, waits_on) in enumerate(table):
            draft.now = now - timedelta(hours=120 - number * 7)
            fields = {"title": title, "priority": priority, "type": kind, "labels": labels}
            fields["description"] = "Part of the **demo**. Try `!` to answer and review, or `?`."
            ids.append(tasks.create(draft, fields | {"deps": [ids[n] for n in waits_on]}).id)
            if table is _DONE:
                draft.now = now - timedelta(hours=50 - number * 12)
                tasks.close(draft, ids[-1])
    draft.now = now


def act(draft: Draft) -> None:
    """Makes one move of a simulated agent: claims and plans a task, takes a step, or closes it."""
    session_id = draft.actor.session or ""
    task = next((t for t in draft.board.in_progress if t.session == session_id), None)
    session = draft.session(session_id)
    if task is None or session is None:
        task = task or tasks.claim_next(draft)
        if task is None:
            title, priority, kind, labels, _ = random.choice(_OPEN)
            fields = {"title": f"Follow up: {title.lower()}", "priority": priority, "type": kind}
            tasks.create(draft, fields | {"labels": labels})
            return
        steps = _STEPS.get(task.type, _STEPS["other"])
        items = [{"id": str(n), "content": s, "status": "pending"} for n, s in enumerate(steps, 1)]
        draft.set_session(
            session_id, {"title": task.title, "taskId": task.id, "todos": items}, "whole"
        )
        todos.move(draft, session_id, "1", "in_progress")
    elif session.unfinished:
        if session.current:
            session = todos.move(draft, session_id, session.current.id, "completed")
        if session.unfinished and not session.current:
            todos.move(draft, session_id, session.unfinished[0].id, "in_progress")
    else:
        tasks.close(draft, task.id, "Done by a simulated agent.")


def agents(store: Store) -> Iterator[Store]:
    """Yields each simulated agent's store in turn, without end."""
    names = ("claude", "codex")
    return cycle([store.acting_as(Actor(f"sim-{name}", f"demo-{name}")) for name in names])


def run(person: Actor) -> int:
    root, stop = Path(tempfile.mkdtemp(prefix="oa-demo-")).resolve(), threading.Event()

    def work(turns: Iterator[Store]) -> None:
        while not stop.wait(random.uniform(1.5, 3)):
            with suppress(OaError):  # The person may have changed the plan; try again next turn.
                next(turns).apply(act)

    def cleanup() -> None:
        stop.set()
        for thread in threads:
            thread.join(0.5)
        for folder in (root, author.mailbox, *(asker.mailbox for asker in askers)):
            shutil.rmtree(folder, ignore_errors=True)

    store = seed(root, person)
    author = Author(store)
    with suppress(OaError):  # Without git, the demo has no review.
        author.do_a_task()
    turns = agents(store)
    askers = [Asker(store, agent, stop) for agent in SCRIPTS]
    jobs = [asker.run for asker in askers]
    jobs += [partial(author.revise, stop), partial(work, turns)]
    threads: list[threading.Thread] = []
    try:
        for _ in range(5):
            next(turns).apply(act)
        threads += [background.start("demo", job) for job in jobs]
        return launch.run(store.project, person, ["DEMO"], cleanup, is_demo=True)
    finally:
        cleanup()
