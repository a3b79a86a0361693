"""Reading the time, and spelling it for files and for people."""

import re
import time
from datetime import UTC, datetime, timedelta

_ORDINAL_DATE = re.compile(r"(\d{4})-?(\d{3})(?=$|[T ])")
_END_OF_DAY = re.compile(r"(\d[T ])24(?=(:?00){0,2}([.,]0+)?($|[Z+-]))")
_AGES = ((365 * 86400, "y"), (86400, "d"), (3600, "h"), (60, "m"))


def now() -> datetime:
    """The time in UTC, to the millisecond that files keep."""
    return datetime.fromtimestamp(int(time.time() * 1000) / 1000, UTC)


def iso(moment: datetime) -> str:
    try:
        moment = moment.astimezone(UTC)
    except OverflowError:
        return moment.isoformat(timespec="milliseconds")
    return moment.isoformat(timespec="milliseconds")[:-6] + "Z"


def parse(text: str) -> datetime:
    """Any ISO 8601 spelling. A time with no zone is UTC. Raises ValueError."""
    text = text.strip().upper().removesuffix(" UTC")
    if ordinal := _ORDINAL_DATE.match(text):
        day = datetime.strptime(f"{ordinal[1]}-{ordinal[2]}", "%Y-%j")
        text = day.date().isoformat() + text[ordinal.end() :]
    text, midnight = _END_OF_DAY.subn(r"\g<1>00", text)
    moment = datetime.fromisoformat(text) + timedelta(days=midnight and text[:4] < "9999")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def after(earlier: datetime | None, moment: datetime) -> datetime:
    """`moment`, moved past `earlier` if need be, so an edit beats a copy from a faster clock."""
    if earlier is None or moment > earlier or earlier.year == datetime.max.year:
        return moment
    return earlier + timedelta(milliseconds=1)


def seconds(moment: datetime | None) -> float:
    """A sort key in which an unknown time is the oldest."""
    return moment.timestamp() if moment else float("-inf")


def span(length: float) -> str:
    """A length of time in its largest unit, such as `8m`."""
    for size, unit in _AGES:
        if length >= size:
            return f"{int(length // size)}{unit}"
    return "now"


def age(moment: datetime | None, at: datetime) -> str:
    return span((at - moment).total_seconds()) if moment else ""


def ago(moment: datetime | None, at: datetime) -> str:
    text = age(moment, at)
    return {"": "", "now": "just now"}.get(text, f"{text} ago")
