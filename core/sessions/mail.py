"""Messages to an agent, as they are kept in its session's file and as the agent reads them.

Any agent can write that file. So a message is from the person only if `authority` vouches for it.
"""

import re
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import authority
from oa_tui.core.base.text import quoted
from oa_tui.core.sessions.items import Json
from oa_tui.core.sessions.reply import Reply, in_parts

START = "Message from "
MAX_LENGTH = 8_000
MOST_WAITING = 50
_MOST_DELIVERED = 10
_PARTS_TOLD = "partsTold"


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


def from_its_start(message: Json) -> Json:
    """Returns a message as if none of its parts had been told."""
    return {key: value for key, value in message.items() if key != _PARTS_TOLD}


def _parts_told(message: Json, parts: int) -> int:
    told = message.get(_PARTS_TOLD)
    return told if isinstance(told, int) and 0 < told < parts else 0


def facts(session_id: str, message: Json) -> tuple[str, ...]:
    """Returns what the voucher for a person's message covers."""
    return session_id, message["id"], message["sender"], message["text"]


class Inbox(NamedTuple):
    """Turns the messages to one session into the text that its agent reads."""

    root: Path
    session_id: str

    def deliver(self, record: Json, now: str, reply: Reply, prompt: str = "") -> Json:
        """Adds the waiting messages to a reply. Returns the fields that mark them delivered.

        What woke the agent is its prompt, and is not said again. A long message may take several
        replies, and has its receipt with the last.
        """
        if not waiting(record):
            return {}
        messages, has_room = [], True
        for message in stored(record):
            if not message.get("deliveredAt"):
                parts = self._parts(message)
                told = _parts_told(message, len(parts))
                if prompt.startswith(parts[told].partition("\n")[0]):
                    told += 1
                if has_room:
                    told += reply.take(parts[told:])
                message = from_its_start(message)
                if told == len(parts):
                    message["deliveredAt"] = now
                else:
                    has_room = False
                    message |= {_PARTS_TOLD: told} if told else {}
            messages.append(message)
        return {"messages": messages}

    def spend_vouchers(self, before: Json, after: Json) -> None:
        """Uses up the vouchers of delivered messages, so none can be replayed as the person's."""
        still_waiting = [facts(self.session_id, message) for message in waiting(after)]
        for message in waiting(before):
            if (covered := facts(self.session_id, message)) not in still_waiting:
                authority.withdraw(self.root, "message", *covered)

    def pass_on(self, message: Json, heir: str) -> None:
        """Moves a message's voucher to the session that took this one's place."""
        if self._is_the_persons(message):
            authority.vouch(self.root, "message", *facts(heir, message))
            authority.withdraw(self.root, "message", *facts(self.session_id, message))

    def wording(self, message: Json) -> str:
        """Returns a message as the agent reads it, or of a long one the next part."""
        parts = self._parts(message)
        return parts[_parts_told(message, len(parts))]

    def notice(self, message: Json) -> str:
        """Returns a line that is safe to type at any agent's prompt."""
        sender = _plain(message["sender"]) if self._is_the_persons(message) else "an agent"
        return f"{START}{sender}, attached by oa."

    def _parts(self, message: Json) -> list[str]:
        """Names the sender first, and quotes the text so that it cannot pass for anyone else's."""
        sender = _plain(message["sender"])
        if not self._is_the_persons(message):
            sender = f"an agent that calls itself {sender}"
        heading = f"{START}{sender}, through oa ({_plain(message['id'])})"
        if len(parts := in_parts(message["text"])) == 1:
            return [f"{heading}:\n{quoted(parts[0])}"]
        return [
            f"{heading}, part {number} of {len(parts)}:\n{quoted(part)}"
            for number, part in enumerate(parts, 1)
        ]

    def _is_the_persons(self, message: Json) -> bool:
        return authority.is_vouched(self.root, "message", *facts(self.session_id, message))


def _plain(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name)[:40]
