"""Copies an agent's own TODO list into its session, and tells it what a person changed."""

from pathlib import Path
from typing import TYPE_CHECKING

from oa_tui.core.base import authority
from oa_tui.core.base.text import indented
from oa_tui.core.sessions import items
from oa_tui.core.sessions.items import Json
from oa_tui.core.sessions.observation import ListChange
from oa_tui.core.sessions.reply import Reply

if TYPE_CHECKING:
    from oa_tui.core.sessions.steering import Instruction


def mirrored(record: Json, change: ListChange) -> Json:
    """Returns the fields that store the agent's list as it comes, under a person's edits."""
    from oa_tui.core.sessions import steering  # Most hooks change no list.

    shown = record["todos"]
    agents = shown if record.get("agentTodos") is None else record["agentTodos"]
    new = change(agents)
    items.check_count(len(new))
    new = items.with_ids(items.identify(agents, steering.recognise(agents, shown, new)))
    told = record.get("told") or ()
    heard = {i.gist for i in steering.instructions(agents, shown) if i.text in told}
    merged = steering.merge(agents, shown, new, {todo for todo, _ in heard if todo})
    items.check_count(len(merged))
    still_told = [i.text for i in steering.instructions(new, merged) if i.gist in heard]
    return {"agentTodos": new, "todos": merged, "told": still_told or None, "keptBy": None}


def edits_in(record: Json) -> "list[Instruction]":
    """Returns how a session's list differs from the agent's own."""
    if record.get("agentTodos") is None:
        return []
    from oa_tui.core.sessions import steering

    return steering.instructions(items.with_ids(record["agentTodos"]), record["todos"])


def deliver(root: Path, session_id: str, record: Json, reply: Reply) -> Json:
    """Adds others' edits that the agent has not heard. Returns the fields that say it has.

    Any agent can write the record, so they are called the user's only if all have vouchers.
    """
    if record.get("agentTodos") is None:
        return {}
    edits = edits_in(record)
    pending = [edit for edit in edits if edit.text not in (record.get("told") or ())]
    facts = (each for edit in pending for each in edit.facts)
    is_the_users = all(authority.is_vouched(root, "todo-edit", session_id, *each) for each in facts)
    who = "The user" if is_the_users else "An agent or a program"
    # An agent that keeps its list with `oa todo` has no copy to bring up to date.
    has_no_copy = record.get("keptBy") is not None
    head = f"{who} changed your TODO list. Make the same changes in it, with this exact wording:"
    if has_no_copy:
        head = f"{who} made these changes to your TODO list. `oa todo read` shows the result:"
    untold = pending[reply.take_list(head, [f"- {indented(edit.text)}" for edit in pending]) :]
    if has_no_copy and not untold:
        return {"agentTodos": None, "told": None}
    return {"told": [edit.text for edit in edits if edit not in untold] or None}
