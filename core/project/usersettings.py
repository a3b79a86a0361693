"""Reads the user's own settings.toml, which no repository can write."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from platformdirs import user_config_path

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import real_path
from oa_tui.core.base.files import disk
from oa_tui.core.base.files.problem import Problem

LONGEST_ANSWER_MINUTES = 120


class Given(NamedTuple):
    values: dict[str, Any]
    """By dotted name, such as `notify.bell`."""
    lines: list[str]
    problems: list[Problem]

    def problem_with(self, name: str, message: str) -> Problem:
        return _problem(message, _line_of(name, self.lines))


def path() -> Path:
    return user_config_path("oa") / "settings.toml"


def read() -> Given:
    """Returns every setting that can be parsed, and a problem for each line that cannot."""
    try:
        text = (disk.read(path(), disk.MAX_SMALL) or b"").decode("utf-8-sig")
    except (OaError, UnicodeDecodeError) as error:
        cause = error.reason if isinstance(error, OaError) else "it must be saved as UTF-8"
        return Given({}, [], [_problem(cause, None)])
    if not text:
        return Given({}, [], [])
    lines = text.split("\n")
    table, problems = _parse(lines)
    return Given(_flattened(table), lines, problems)


def worktrees_folder() -> Path | None:
    """Returns where the user wants tasks' worktrees, if not in each project."""
    value = read().values.get("worktrees")
    return Path(real_path(os.path.expanduser(str(value)))) if is_full_path(value) else None


def minutes_to_answer() -> float:
    """Returns how long a second opinion may take."""
    value = read().values.get("review.ask_minutes")
    return float(value) if is_a_time_limit(value) else 10


def is_a_time_limit(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float) and 0 < value <= LONGEST_ANSWER_MINUTES


def is_full_path(value: Any) -> bool:
    return (
        isinstance(value, str) and value.isprintable() and os.path.isabs(os.path.expanduser(value))
    )


def agent_fault(name: str, value: Any) -> str | None:
    """Returns what is wrong with a setting under `[agents]`, or None."""
    if not re.fullmatch(r"agents\.\w[\w-]*\.command", name):
        return f"there is no setting {name}: an agent is [agents.NAME] with a command"
    if isinstance(value, list) and value and all(isinstance(word, str) for word in value):
        if value[0] and "{" not in value[0] and "\0" not in "".join(value):
            return None
    return f'{name} must be a list that starts with a program, such as ["aider", "{{prompt}}"]'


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
