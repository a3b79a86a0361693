"""Reads the time, and spells it for files and for people."""

import re
import time
from datetime import UTC, datetime, timedelta

_ORDINAL_DATE = r"(\d{4})-?(\d{3})(?=$|[T ])"
_END_OF_DAY = r"(\d[T ])24(?=(:?00){0,2}([.,]0+)?($|[Z+-]))"
_LENGTH = r"([0-9]+(?:\.[0-9]+)?) ?([mhdw])"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_AGES = ((365 * 86400, "y"), (86400, "d"), (3600, "h"), (60, "m"))


def now() -> datetime:
    """Returns the time in UTC, to the millisecond that files keep."""
    return datetime.fromtimestamp(int(time.time() * 1000) / 1000, UTC)


def at(seconds: float) -> datetime:
    """Returns the moment that a Unix time stands for."""
    return datetime.fromtimestamp(seconds, UTC)


def iso(moment: datetime) -> str:
    try:
        moment = moment.astimezone(UTC)
    except OverflowError:
        return moment.isoformat(timespec="milliseconds")
    return moment.isoformat(timespec="milliseconds")[:-6] + "Z"


def parse(text: str) -> datetime:
    """Reads any ISO 8601 spelling, or raises ValueError. A time with no zone is UTC."""
    text = text.strip().upper().removesuffix(" UTC")
    is_usual = text[4:5] == text[7:8] == "-" and text[11:13] != "24"
    moment = datetime.fromisoformat(text) if is_usual else _in_a_rare_form(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _in_a_rare_form(text: str) -> datetime:
    """Also reads a day of the year, and 24:00. Its patterns are slow for a hook to compile."""
    if ordinal := re.match(_ORDINAL_DATE, text):
        day = datetime.strptime(f"{ordinal[1]}-{ordinal[2]}", "%Y-%j")
        text = day.date().isoformat() + text[ordinal.end() :]
    text, is_end_of_day = re.subn(_END_OF_DAY, r"\g<1>00", text)
    moment = datetime.fromisoformat(text)
    if is_end_of_day and moment.year < datetime.max.year:
        moment += timedelta(days=1)
    return moment


def since(text: str, at: datetime) -> datetime:
    """Reads `90m`, `2h`, `1d`, `2w`, `today`, `yesterday` or a time. Raises ValueError if not."""
    word = text.strip().lower()
    try:
        if length := re.fullmatch(_LENGTH, word):
            return at - timedelta(seconds=float(length[1]) * _UNITS[length[2]])
        if word in ("today", "yesterday"):
            day = at.astimezone().date() - timedelta(days=1 if word == "yesterday" else 0)
            return datetime(day.year, day.month, day.day).astimezone()
        return parse(text)
    except (ValueError, OverflowError):
        forms = "a length such as 90m, 2h, 1d or 2w, today, yesterday, or a date such as 2026-03-01"
        raise ValueError(f"{text[:40]!r} is not {forms}.") from None


def until(text: str, at: datetime) -> datetime:
    """Reads `2h`, `3d`, `tomorrow`, `monday` or a time. Raises ValueError if it is none of those.

    Days, and times with no zone, are in this machine's time zone.
    """
    word, today = text.strip().lower(), at.astimezone().date()
    days_ahead = {"tomorrow": 1}
    for number, name in enumerate(_WEEKDAYS):
        days_ahead[name] = days_ahead[name[:3]] = (number - today.weekday() - 1) % 7 + 1
    try:
        if length := re.fullmatch(_LENGTH, word):
            return at + timedelta(seconds=float(length[1]) * _UNITS[length[2]])
        if word in days_ahead:
            word = (today + timedelta(days=days_ahead[word])).isoformat()
        return datetime.fromisoformat(word.upper()).astimezone()
    except (ValueError, OverflowError):
        forms = "a length such as 2h, 3d or 1w, tomorrow, a weekday, or a date such as 2027-03-01"
        raise ValueError(f"{text[:40]!r} is not {forms}.") from None


def local(moment: datetime) -> str:
    """Spells a time as this machine's clock has it, and midnight as just the day."""
    try:
        return moment.astimezone().strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")
    except (ValueError, OverflowError):
        return moment.date().isoformat()


def after(earlier: datetime | None, moment: datetime) -> datetime:
    """Returns `moment`, or just past `earlier` if that is later, as from a faster clock."""
    if earlier is None or moment > earlier or earlier.year == datetime.max.year:
        return moment
    return earlier + timedelta(milliseconds=1)


def seconds(moment: datetime | None) -> float:
    """Returns a sort key in which an unknown time is the oldest."""
    return moment.timestamp() if moment else float("-inf")


def span(length: float) -> str:
    """Spells a number of seconds in its largest unit, such as `8m`."""
    for size, unit in _AGES:
        if length >= size:
            return f"{int(length // size)}{unit}"
    return "now"


def age(moment: datetime | None, at: datetime) -> str:
    return span((at - moment).total_seconds()) if moment else ""


def ago(moment: datetime | None, at: datetime) -> str:
    if moment is None:
        return ""
    text = age(moment, at)
    return "just now" if text == "now" else f"{text} ago"
