"""Tells a usage limit from any other error that ends a turn, and when it is over.

Each hook imports this and few meet a limit, so a function imports what it needs for dates.
"""

import re
from contextlib import suppress
from typing import NamedTuple

_WORDS = r"usage.limit|rate.?limit|quota|too many requests|resource.{0,10}exhausted|\b429\b"
_WAIT = r"(?:again|retry|resets?) (?:in|after) ~?((?:[\d.]{1,12} ?[dhms][a-z]*,? ?){1,4})"
_TIME = r"resets (?:at )?(\d\d?)(?::(\d\d))?\s?([ap])m(?: \(([\w/+-]+)\))?"
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LONGEST = 40 * 86400


class UsageLimit(NamedTuple):
    until: float | None = None
    """When it ends, if the agent has said."""

    def words(self, now: float) -> str:
        """Returns what follows the agent's name, such as `is at its usage limit until 14:30`."""
        from oa_tui.core.base import clock

        if self.until is None:
            return "is at its usage limit"
        end = clock.at(self.until).astimezone()
        is_soon = abs(self.until - now) < 20 * 3600
        when = f"{end:%H:%M}" if is_soon else f"{end:%b} {end.day} {end:%H:%M}"
        return f"{'is' if self.until > now else 'was'} at its usage limit until {when}"


def of_error(error: str, at: float, resets_at: float) -> UsageLimit | None:
    """Returns the limit that an error at a moment tells of. `resets_at` is the agent's, or 0."""
    if not error:
        return None
    if not resets_at and not re.search(_WORDS, error, re.IGNORECASE):
        return None
    stamp = re.search(r'"resets_at": ?(\d{1,12})\b', error)  # An API's reply, quoted whole.
    named = int(stamp[1]) if stamp else at + _wait_named_in(error)
    return UsageLimit(resets_at or believable(named, at) or None)


def believable(end: float, now: float) -> float:
    """Returns the end of a limit that was met now, or 0 if no limit could end then."""
    return float(end) if now < end < now + _LONGEST else 0.0


def time_named_in(words: str, now: float) -> float:
    """Returns the end of the next minute that fits `resets 3:30pm (Europe/Paris)`, or 0.

    With no zone in brackets, it is this machine's.
    """
    from datetime import datetime, timedelta
    from zoneinfo import ZoneInfo

    if (found := re.search(_TIME, words, re.IGNORECASE)) is None:
        return 0.0
    hour = int(found[1]) % 12 + (12 if found[3].lower() == "p" else 0)
    with suppress(ValueError, KeyError, OSError):
        today = datetime.fromtimestamp(int(now), ZoneInfo(found[4]) if found[4] else None)
        reset = today.replace(hour=hour, minute=int(found[2] or 0), second=59)
        return (reset if reset > today else reset + timedelta(days=1)).timestamp()
    return 0.0


def _wait_named_in(error: str) -> float:
    """Returns the seconds in words such as `Try again in 1h 20m`, or 0."""
    found = re.search(_WAIT, error.lower())
    parts = re.findall(r"(\d+(?:\.\d+)?) ?(?!ms|mil|mo)([dhms])", found[1]) if found else []
    return sum(float(number) * _SECONDS[unit] for number, unit in parts)
