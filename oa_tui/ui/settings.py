"""Reads the user's settings.toml.

A bad setting is reported with its line, and takes its default.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from oa_tui.core.errors import OaError
from oa_tui.core.files import disk
from oa_tui.core.files.disk import Problem

_KEY = re.compile(
    r"\S|((ctrl|shift|alt)\+)*(\w|f\d\d?|space|enter|escape|tab|backspace|delete|insert|up|down|left|right|home|end|pageup|pagedown)"
)


@dataclass(frozen=True)
class Settings:
    theme: str = "auto"
    ascii: bool = False
    stale_minutes: float | None = None
    """If None, the project's own setting applies."""
    notify_bell: bool = False
    notify_terminal: bool = False
    notify_command: str = ""
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()


_FLAG = (lambda value: isinstance(value, bool), "true or false")
_EXPECTED: dict[str, tuple[Callable[[Any], bool], str]] = {
    "theme": (lambda value: value in ("auto", "dark", "light"), '"auto", "dark" or "light"'),
    "ascii": _FLAG,
    "stale_minutes": (lambda value: type(value) in (int, float) and value > 0, "a number above 0"),
    "notify.bell": _FLAG,
    "notify.terminal": _FLAG,
    "notify.command": (lambda value: isinstance(value, str), "a shell command in quotes"),
}


def path() -> Path:
    return user_config_path("oa") / "settings.toml"


def load(actions: Collection[str]) -> Settings:
    """Returns the settings and their problems. `actions` are the ids that keys may be bound to."""
    try:
        text = (disk.read(path(), disk.MAX_SMALL) or b"").decode("utf-8-sig")
    except (OaError, UnicodeDecodeError) as error:
        cause = error.reason if isinstance(error, OaError) else "it must be saved as UTF-8"
        return Settings(problems=(_problem(cause, None),))
    if not text:
        return Settings()
    lines = text.split("\n")
    given, problems = _parse(lines)
    values: dict[str, Any] = {"keys": {}}
    for name, value in _flattened(given).items():
        if fault := _fault(name, value, actions):
            problems.append(_problem(f"{fault}; using the default", _line_of(name, lines)))
        elif name.startswith("keys."):
            values["keys"][name.removeprefix("keys.")] = _listed(value)
        else:
            values[name.replace(".", "_")] = value
    return Settings(**values, problems=tuple(problems))


def _problem(message: str, line: int | None) -> Problem:
    return Problem("bad_setting", path().name, message, line)


def _parse(lines: list[str]) -> tuple[dict[str, Any], list[Problem]]:
    """Parses the lines as TOML. It blanks each line that fails, so that the others still count."""
    import tomllib

    problems: list[Problem] = []
    while len(problems) < 20:
        try:
            return tomllib.loads("\n".join(lines) + "\n"), problems
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            match = re.search(r"line (\d+)", str(error))
            before = lines[: int(match[1])] if match else lines
            number = max((n for n, line in enumerate(before, 1) if line.strip()), default=1)
            problems.append(_problem(f"{str(error).partition(' (at')[0]}; ignoring it", number))
            lines[number - 1] = ""
    return {}, problems


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Returns nested tables as one, with dotted names such as `notify.bell`."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list) else (value,)


def _fault(name: str, value: Any, actions: Collection[str]) -> str | None:
    """Returns what is wrong with a setting, or None."""
    if name.startswith("keys."):
        if name.removeprefix("keys.") not in actions:
            return f"there is no action {name.removeprefix('keys.')}"
        bad = [key for key in _listed(value) if not (isinstance(key, str) and _KEY.fullmatch(key))]
        return f'{bad[0]!r} is not a key such as "x" or "ctrl+x"' if bad else None
    if name not in _EXPECTED:
        return f"there is no setting {name}"
    accepts, wanted = _EXPECTED[name]
    return None if accepts(value) else f"{name} must be {wanted}"


def _line_of(name: str, lines: list[str]) -> int | None:
    """Returns the number of the line that sets a dotted name."""
    section = ""
    for number, line in enumerate(lines, 1):
        bare = re.sub(r"""[\s"']""", "", line)
        if header := re.match(r"\[([\w.-]+)\]", bare):
            section = f"{header[1]}."
        elif "=" in bare and f"{name}.".startswith(f"{section}{bare.partition('=')[0]}."):
            return number
    return None
