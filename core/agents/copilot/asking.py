"""Reads what Copilot CLI asks of the person: a permission, or the fields of a form."""

import json

from oa_tui.core.agents import payloads
from oa_tui.core.agents.copilot import state
from oa_tui.core.agents.payloads import section, text
from oa_tui.core.sessions.observation import Json, Observation

_TOOLS = {"shell": ("Bash", "fullCommandText"), "read": ("Read", "path"), "url": ("", "url")}
"""For a kind of request, the tool's name in hooks and the member that says what it does."""
_BEYOND_THE_CALL = ("requestSandboxBypass", "requestSandboxPermissive")


def shown_request(transcript: str, notice: str) -> Json | None:
    """Returns the transcript's event for the dialog that a notification announces.

    The notification has only a line of words. It does not say which call asks, or which subagent.
    """
    waiting = state.open_requests(transcript)
    subject = notice.partition(": ")[2]
    fitting = (event for event in waiting if _tool_and_input(event)[1] == subject)
    return next(fitting, waiting[0] if waiting else None)


def permission(seen: Observation, event: Json) -> Observation:
    """Fills in a request from its event in the transcript."""
    tool, given = _tool_and_input(event)
    request_id = text(section(event, "data"), "requestId")
    call = {"tool_name": tool, "tool_input": {"command": given}, "tool_use_id": request_id}
    asked, dialog = (section(event, "data", key) for key in ("permissionRequest", "promptRequest"))
    more = {key: asked[key] for key in _BEYOND_THE_CALL if asked.get(key)}
    seen = payloads.permission(payloads.tool_call(seen, call), payloads.with_switches(given, more))
    if dialog.get("kind") == "path" and isinstance(paths := dialog.get("paths"), list):
        # It asks for a path outside the session's folder first, and then for the call itself.
        return seen._replace(folders=tuple(payloads.note(str(path)) for path in paths))
    if asked.get("kind") == "mcp":
        return seen._replace(detail="")  # The hook that ends the call words its input otherwise.
    return seen._replace(diff=payloads.hunks_of(text(asked, "diff")))


def _tool_and_input(event: Json) -> tuple[str, str]:
    asked = section(event, "data", "permissionRequest")
    kind = text(asked, "kind")
    if kind == "write":
        is_new = text(asked, "intention") == "Create file"
        return "Write" if is_new else "Edit", text(asked, "fileName")
    if kind == "mcp":
        return text(asked, "toolName"), json.dumps(asked.get("args"), ensure_ascii=False, indent=2)
    tool, member = _TOOLS.get(kind, ("", "intention"))
    return tool, text(asked, member)


def question(seen: Observation, given: Json) -> Observation:
    """Reads the input of `ask_user`. It has options only if its form is one choice from a list."""
    fields = list(section(given, "requestedSchema", "properties").values())
    labels = _labels(section(fields[0])) if len(fields) == 1 else []
    asked = {"question": text(given, "message"), "options": [{"label": x} for x in labels]}
    return payloads.question(seen, {"questions": [asked]})


def _labels(field: Json) -> list[object]:
    if isinstance(choices := field.get("oneOf"), list):
        return [section(choice).get("title") for choice in choices]
    labels = field.get("enumNames") or field.get("enum")
    return labels if isinstance(labels, list) else []
