"""Reads and changes a session's TODO list, for its agent or for someone who steers it."""

from collections.abc import Mapping, Sequence

from oa_tui.core.base.actor import Actor, login_name
from oa_tui.core.base.errors import OaError, conflict, denied, invalid
from oa_tui.core.base.model import Json, without_blanks
from oa_tui.core.sessions import steering
from oa_tui.core.sessions import todorules as rules
from oa_tui.core.sessions.items import free_id, identify
from oa_tui.core.sessions.model import Session, Todo
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.reader import Reader
from oa_tui.core.tasks.inputs import check_keys


def writable(draft: Draft, session_id: str) -> Session:
    _check_not_found_only(draft, session_id)
    if (session := draft.session(session_id)) is None:
        raise OaError("not_found", f"There is no session {session_id!r}.", "See `oa sessions`.")
    return session


def _check_not_found_only(draft: Draft, session_id: str) -> None:
    found = next((s for s in draft.reader.found.sessions if s.session_id == session_id), None)
    if found and not ((stored := draft.session(session_id)) and (stored.todos or not found.todos)):
        raise denied(
            f"This list is read from {found.agent}'s own files, so it is read-only.",
            f"Run `oa setup {found.agent}` to steer its sessions from here.",
            check="read_only_list",
        )


def find(draft: Draft, session_id: str, todo_id: str) -> tuple[Session, Todo]:
    session = writable(draft, session_id)
    if (todo := session.todo(todo_id)) is None:
        reason = f"Session {session_id} has no TODO {todo_id!r}."
        raise OaError("not_found", reason, "`oa todo read` shows the list.")
    return session, todo


def _items(draft: Draft, session_id: str) -> list[Json]:
    return list((draft.session_record(session_id) or {}).get("todos", ()))


def _is_steering(draft: Draft, session_id: str) -> bool:
    """Whether someone other than its agent is editing a list that a hook can tell it about."""
    session, name = draft.session(session_id), draft.actor.name
    if session is None or session.source is None:
        return False
    if draft.actor.person:
        return True
    if name and name.lower().startswith(session.source):
        return False
    if session.kept_by is not None:
        return (name or "") != session.kept_by
    return session.agent_todos is not None or name == login_name()


def save(
    draft: Draft,
    session_id: str,
    items: list[Json],
    kind: rules.Kind = "step",
    about: Json | None = None,
) -> Session:
    _check_not_found_only(draft, session_id)
    record, fields = draft.session_record(session_id) or {}, (about or {}) | {"todos": items}
    is_steering = _is_steering(draft, session_id)
    if record and (is_steering or draft.actor.person):
        fields["updatedAt"] = record["updatedAt"]  # Only the agent's own acts are signs of life.
    if is_steering:
        fields["agentTodos"] = record.get("agentTodos", record["todos"])
        return draft.set_session(session_id, fields, kind)
    if record.get("source") and ("keptBy" in record or "agentTodos" not in record):
        fields["keptBy"] = draft.actor.name or ""
    if "agentTodos" in record and kind == "whole":
        # The agent may not have heard of a person's edits yet, so they stay.
        fields["todos"] = steering.merge(record["agentTodos"], record["todos"], items, ())
        fields["agentTodos"] = items
    elif "agentTodos" in record:
        # The agent's own edit is nothing to tell it of.
        changed = {item["id"]: item for item in items if item not in record["todos"]}
        theirs = {item["id"]: item for item in record["agentTodos"]} | changed
        fields["agentTodos"] = [theirs[item["id"]] for item in items if item["id"] in theirs]
    return draft.set_session(session_id, fields, kind)


def _patch(draft: Draft, session_id: str, changes: Mapping[str, Json]) -> Session:
    for todo_id in changes:
        find(draft, session_id, todo_id)
    items = [item | changes.get(str(item["id"]), {}) for item in _items(draft, session_id)]
    return save(draft, session_id, items)


def read(reader: Reader, actor: Actor, session_id: str) -> Session | None:
    session = Draft(reader, actor).session(session_id)
    agent = actor.name or (session.agent if session else None)
    rules.check_permission(reader.agents(), agent, "todoread")
    return session


def write(draft: Draft, session_id: str, given: object, about: Json | None = None) -> Session:
    """Replaces the list, warning of unfinished items that this drops."""
    if not isinstance(given, list) or not all(isinstance(item, dict) for item in given):
        raise invalid("The TODOs must be a list of objects.", 'Send {"todos": [{"content": "…"}]}.')
    for item in given:
        check_keys(item, ["id", "content", "status", "priority", "activeForm"])
    named = [str(item["id"]) for item in given if item.get("id") not in (None, "")]
    if len(set(named)) < len(named):
        raise invalid("Two TODOs have the same id.", "Give each its own, or leave ids out.")
    old = draft.session(session_id)
    items = [{"status": "pending", "priority": "medium"} | without_blanks(item) for item in given]
    earlier = _items(draft, session_id)
    own = (draft.session_record(session_id) or {}).get("agentTodos")
    if own is not None and not _is_steering(draft, session_id):
        earlier, items = own, steering.recognise(own, earlier, items)
    items = identify(earlier, items)
    session = save(draft, session_id, items, "whole", about)
    texts = {todo.content for todo in session.todos}
    for todo in old.unfinished if old else ():
        if todo.content not in texts and todo.id not in named:
            draft.warnings.append(f"The write dropped the unfinished item {rules.quoted(todo)}.")
    return session


def add(draft: Draft, session_id: str, content: str, priority: str = "medium") -> Session:
    items = _items(draft, session_id)
    prefix = steering.OWN_PREFIX if _is_steering(draft, session_id) else ""
    return save(draft, session_id, [*items, _new_item(items, prefix, content.strip(), priority)])


def _new_item(items: list[Json], prefix: str, content: str, priority: str) -> Json:
    taken = {str(item["id"]).removeprefix(prefix) for item in items}
    todo_id = prefix + free_id(taken, len(items) + 1)
    return {"id": todo_id, "content": content, "status": "pending", "priority": priority}


def edit(
    draft: Draft, session_id: str, todo_id: str, fields: Json, seen: Todo | None = None
) -> Session:
    """Sets an item's fields. With `seen`, refuses if one has changed since that was read."""
    todo = find(draft, session_id, todo_id)[1]
    if seen and any(getattr(seen, key) != getattr(todo, key) for key in fields):
        raise conflict(
            f"Someone else changed this item meanwhile, to {rules.quoted(todo)}.",
            "Save again to replace their version with yours.",
            check="edited_meanwhile",
        )
    return _patch(draft, session_id, {todo_id: fields})


def move(draft: Draft, session_id: str, todo_id: str, status: str) -> Session:
    return _patch(draft, session_id, {todo_id: {"status": status}})


def start_and_complete(draft: Draft, session_id: str, todo_id: str) -> Session:
    """Completes an item, starting it on the way if it is still pending."""
    if not find(draft, session_id, todo_id)[1].finished:
        move(draft, session_id, todo_id, "in_progress")
    return move(draft, session_id, todo_id, "completed")


def switch(draft: Draft, session_id: str, todo_id: str) -> Session:
    """Puts back whatever is in progress and starts this item, as one change."""
    session = find(draft, session_id, todo_id)[0]
    changes = {todo.id: {"status": "pending"} for todo in rules.running(session)}
    return _patch(draft, session_id, changes | {todo_id: {"status": "in_progress"}})


def shift(draft: Draft, session_id: str, todo_id: str, by: int) -> Session:
    """Moves an item up or down its list."""
    session, todo = find(draft, session_id, todo_id)
    items, position = _items(draft, session_id), session.todos.index(todo)
    items.insert(max(0, position + by), items.pop(position))
    return save(draft, session_id, items)


def assign(draft: Draft, session_id: str, contents: Sequence[str]) -> None:
    """Adds items to an agent's list on someone else's behalf, so that its hooks tell it of them."""
    if (record := draft.session_record(session_id)) is None:
        return
    items = list(record["todos"])
    for content in contents:
        items.append(_new_item(items, steering.OWN_PREFIX, content, "high"))
    fields: Json = {"todos": items}
    if record.get("source"):
        fields["agentTodos"] = record.get("agentTodos", record["todos"])
    draft.note_on_session(session_id, fields)
