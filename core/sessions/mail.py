"""Messages to an agent, as they are kept in its session's file and as the agent reads them."""

import re

from oa_tui.core.sessions.items import Json

START = "Message from "
MAX_LENGTH = 8_000
MOST_WAITING = 50
_MOST_DELIVERED = 10


def waiting(record: Json) -> list[Json]:
    """Returns the messages that have no receipt yet, oldest first."""
    return [message for message in stored(record) if not message.get("deliveredAt")]


def stored(record: Json) -> list[Json]:
    """Returns a session's messages. Another program may keep something else under that name."""
    listed = record.get("messages")
    return list(filter(_is_message, listed)) if isinstance(listed, list | tuple) else []


def _is_message(value: object) -> bool:
    needed = ("id", "sender", "text")
    return isinstance(value, dict) and all(isinstance(value.get(key), str) for key in needed)


def with_message(record: Json, message: Json) -> list[Json]:
    """Returns the messages with one more, and without the oldest that are delivered."""
    delivered = [each for each in stored(record) if each.get("deliveredAt")]
    return [*delivered[-_MOST_DELIVERED:], *waiting(record), message]


def deliver(record: Json, now: str, prompt: str = "") -> tuple[str, Json]:
    """Returns what is to be said, and the fields that give it a receipt.

    A message that woke the agent is its prompt, and is not said again.
    """
    if not (new := waiting(record)):
        return "", {}
    unheard = [wording(each) for each in new if not prompt.startswith(_heading(each))]
    receipts = [each | {"deliveredAt": each.get("deliveredAt") or now} for each in stored(record)]
    return "\n\n".join(unheard), {"messages": receipts}


def wording(message: Json) -> str:
    """Names the sender first, and quotes the text so that it cannot pass for anyone else's."""
    quoted = (f"> {line}" for line in message["text"].splitlines())
    return "\n".join([_heading(message), *quoted])


def notice(message: Json) -> str:
    """Returns a line that is safe to type at any agent's prompt."""
    return f"{START}{_sender(message)}, attached by oa."


def _heading(message: Json) -> str:
    return f"{START}{_sender(message)}, through oa ({message['id']}):"


def _sender(message: Json) -> str:
    return re.sub(r"[^\w.-]+", "-", message["sender"])[:40]
