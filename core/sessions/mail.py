"""Messages to an agent, as they are kept in its session's file and as the agent reads them.

Any agent can write that file. So a message is from the person only if `authority` vouches for it.
"""

import re
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.base import authority
from oa_tui.core.base.text import quoted
from oa_tui.core.sessions.items import Json
from oa_tui.core.sessions.reply import Reply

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


def facts(session_id: str, message: Json) -> tuple[str, ...]:
    """Returns what the voucher for a person's message covers."""
    return session_id, message["id"], message["sender"], message["text"]


class Inbox(NamedTuple):
    """Turns the messages to one session into the text that its agent reads."""

    root: Path
    session_id: str

    def deliver(self, record: Json, now: str, reply: Reply, prompt: str = "") -> Json:
        """Adds the waiting messages to a reply. Returns the fields that mark them delivered.

        A message that woke the agent is its prompt, and is not said again.
        """
        if not (new := waiting(record)):
            return {}
        unheard = [each for each in new if not prompt.startswith(self._heading(each))]
        untold = unheard[reply.take([self.wording(each) for each in unheard]) :]
        receipts = [
            each | {"deliveredAt": now} if each in new and each not in untold else each
            for each in stored(record)
        ]
        return {"messages": receipts}

    def spend_vouchers(self, before: Json, after: Json) -> None:
        """Uses up the vouchers of delivered messages, so none can be replayed as the person's."""
        for message in waiting(before):
            if message not in waiting(after):
                authority.withdraw(self.root, "message", *facts(self.session_id, message))

    def pass_on(self, message: Json, heir: str) -> None:
        """Moves a message's voucher to the session that took this one's place."""
        if self._is_the_persons(message):
            authority.vouch(self.root, "message", *facts(heir, message))
            authority.withdraw(self.root, "message", *facts(self.session_id, message))

    def wording(self, message: Json) -> str:
        """Names the sender first, and quotes the text so that it cannot pass for anyone else's."""
        return f"{self._heading(message)}\n{quoted(message['text'])}"

    def notice(self, message: Json) -> str:
        """Returns a line that is safe to type at any agent's prompt."""
        sender = _plain(message["sender"]) if self._is_the_persons(message) else "an agent"
        return f"{START}{sender}, attached by oa."

    def _heading(self, message: Json) -> str:
        sender = _plain(message["sender"])
        if not self._is_the_persons(message):
            sender = f"an agent that calls itself {sender}"
        return f"{START}{sender}, through oa ({_plain(message['id'])}):"

    def _is_the_persons(self, message: Json) -> bool:
        return authority.is_vouched(self.root, "message", *facts(self.session_id, message))


def _plain(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name)[:40]
