"""Checks the name of the model that an agent is to use, and offers some to choose from."""

import json
import re
import subprocess
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from oa_tui.core.agents.variables import without_identity
from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.base.text import last_lines, shorten, some
from oa_tui.core.dispatch.launchers import Launcher

_NAME = re.compile(r"\w[\w.:/@+\[\]~-]{0,199}", re.ASCII)
_LISTING_SECONDS = 30
_MOST_REMEMBERED = 5


def is_a_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def require(launcher: Launcher, folder: Path) -> None:
    """Refuses a model that the agent would not use. Most agents leave that to their provider."""
    if (model := launcher.model) is None:
        return
    if not is_a_name(model):
        reason = f"{shorten(model)!r} is not the name of a model."
        raise invalid(reason, "Give one word that starts with a letter or a digit.", check="model")
    if (agent := launcher.agent) is None:
        reason = f"oa does not know how to give {launcher.program} a model."
        raise invalid(reason, f"Put it in the command of [agents.{launcher.name}].", check="model")
    if agent.ignores_unknown_model and model not in (known := listed(launcher, folder)):
        near = some(get_close_matches(model, known, cutoff=0), 3) or "none"
        reason = f"{launcher.name} has no model {model!r}."
        raise OaError("not_found", reason, f"The nearest are: {near}.", check="model")


def listed(launcher: Launcher, folder: Path) -> list[str]:
    """Asks an agent for its models in a folder, if it can say. That takes a second or two."""
    if (agent := launcher.agent) is None or not agent.models_options:
        return []
    try:
        done = subprocess.run(
            [launcher.path() or launcher.program, *agent.models_options],
            cwd=folder,
            env=without_identity(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_LISTING_SECONDS,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired) as failure:
        cause = str(failure)
    else:
        if done.returncode == 0:
            return list(filter(is_a_name, agent.models_in(done.stdout)))
        cause = last_lines(done.stderr, 3)
    reason = f"{launcher.name} could not list its models: {cause}"
    raise OaError("io_error", reason, "Run it by hand to see what it needs.", check="model")


def used_with(launcher: Launcher) -> list[str]:
    """Returns the models that were chosen for an agent lately, the last one first."""
    with suppress(OaError, ValueError, TypeError):
        return list(filter(is_a_name, json.loads(disk.read(_file(launcher)) or b"")))
    return []


def remember(launcher: Launcher) -> None:
    if launcher.model:
        latest = list(dict.fromkeys([launcher.model, *used_with(launcher)]))
        with suppress(OaError):  # It is only a convenience.
            atomic.replace(_file(launcher), json.dumps(latest[:_MOST_REMEMBERED]).encode())


def _file(launcher: Launcher) -> Path:
    return state_folder() / "last-models" / file_name(launcher.name)
