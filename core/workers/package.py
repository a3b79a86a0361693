"""Builds a task's package: all that a worker needs to know, with nothing to look up."""

from collections.abc import Iterable
from pathlib import Path

from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk, jsontext
from oa_tui.core.base.model import Json
from oa_tui.core.plans import provenance
from oa_tui.core.project.paths import Project
from oa_tui.core.storage import archive, ledger
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.board import Board
from oa_tui.core.tasks.task import Task


def build(store: Store, task_id: str) -> Json:
    board = store.board()
    task, config = board.task(task_id), store.reader.written_config()
    above = board.ancestors(task_id)[::-1]
    links = [(dep, board.tasks.get(dep.id)) for dep in task.deps]
    entries = [
        e for e in ledger.of_task(store.project.ledger, task_id) if e.event != "todo.updated"
    ]
    return {
        "task_id": task_id,
        "card": task.to_json(),
        "context": {
            "inherited": [
                {"id": t.id, "title": t.title, "description": t.description} for t in above
            ],
            "learnings": _learnings([*above, task], board.blockers(task), board),
            "dependencies": [
                {"id": dep.id, "type": dep.type, "closed": board.is_closed(dep.id)}
                | ({"title": other.title, "result": other.close_reason} if other else {})
                for dep, other in links
            ],
            "steps": store.reader.steps_of(task),
            "test_commands": [*config.test_commands, *config.e2e_commands],
            **_plan(store, task),
            **_review_details(store.project, task),
        },
        "ledger": [entry.to_json() for entry in reversed(entries)],
    }


def _plan(store: Store, task: Task) -> Json:
    """Returns the name and the prose of the plan that a task was imported from, if it has any."""
    origin, stored = provenance.of(task), task.imported
    if origin is None or not stored.keys() & {"context", "contextOn"}:
        return {}
    if holder_id := str(stored.get("contextOn", "")):
        holder = store.board().tasks.get(holder_id)
        if holder is None:
            archived = store.reader.archive_data(store.reader.live()) or b""
            holder = next(iter(archive.find(archived, {holder_id})), None)
        stored = holder.imported if holder else {}
    return {"plan": {"name": origin.plan, "text": str(stored.get("context", ""))}}


def _review_details(project: Project, task: Task) -> Json:
    """Returns the code and the output that an unfinished task was last sent back with, if any."""
    data = None if task.closed else disk.read(project.review_details(task.id), disk.MAX_SMALL)
    return {"review_details": data.decode(errors="replace")} if data else {}


def _learnings(own: list[Task], blockers: Iterable[str], board: Board) -> list[Json]:
    """Returns the learnings of a task and its containers, then any others of its blockers."""
    found = [item for task in own for item in task.learnings or ()]
    for blocker in filter(None, map(board.tasks.get, blockers)):
        known = {item.content for item in found}
        found += [item for item in blocker.learnings or () if item.content not in known]
    return [item.to_json() for item in found]


def _section(title: str, body: object) -> str:
    text = "\n".join(f"- {item}" for item in body) if isinstance(body, list) else str(body or "")
    return f"## {title}\n\n{text.strip()}\n\n" if text.strip() else ""


def card_text(package: Json) -> str:
    card = package["card"]
    keys = ("id", "title", "status", "type", "priority", "assignee", "labels", "deps", "parentId")
    front = "".join(f"{key}: {jsontext.compact(card[key])}\n" for key in keys if key in card)
    parts = {
        "Goal": "description",
        "Design": "design",
        "Acceptance criteria": "acceptanceCriteria",
        "Notes": "notes",
    }
    body = "".join(_section(title, card.get(key)) for title, key in parts.items())
    return f"---\n{front}---\n\n# {card['title']}\n\n{body}"


def context_text(package: Json) -> str:
    context = package["context"]
    links = [
        f"{d['id']} ({d['type']}, {'closed' if d['closed'] else 'unfinished'}): "
        + " - ".join(filter(None, [d.get("title"), d.get("result")]))
        for d in context["dependencies"]
    ]
    sections = [
        *(
            _section(f"Part of {t['id']}: {t['title']}", t["description"] or "(No description.)")
            for t in context["inherited"]
        ),
        _section("Steps so far", [f"[{s['status']}] {s['content']}" for s in context["steps"]]),
        _section("Learnings", [learning["content"] for learning in context["learnings"]]),
        _section("Dependencies", links),
        _section("Comments", [f"{c['author']}: {c['text']}" for c in package["card"]["comments"]]),
        _section("Details of the last review", context.get("review_details", "")),
        _section("Tests", context["test_commands"]),
    ]
    if plan := context.get("plan"):  # It comes last, as a prompt is cut from its end.
        lead = "This is background. Do only your own task."
        sections.append(_section(f"The plan, {plan['name']}", f"{lead}\n\n{plan['text']}"))
    return f"# Context of {package['task_id']}\n\n{''.join(sections)}"


def write_files(project: Project, package: Json, folder: Path) -> list[Path]:
    texts = {
        ".task.md": card_text(package),
        ".context.md": context_text(package),
        ".ledger.jsonl": "".join(jsontext.compact(entry) + "\n" for entry in package["ledger"]),
    }
    paths = [folder / file_name(package["task_id"], suffix) for suffix in texts]
    for path, text in zip(paths, texts.values(), strict=True):
        atomic.replace(path, text.encode(), project.log_mode)
    return paths
