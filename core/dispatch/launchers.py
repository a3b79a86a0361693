"""Knows the agents that can be started: those in the catalog, and those in the user's settings."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent
from oa_tui.core.base.authority import state_folder
from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.files import atomic, disk
from oa_tui.core.base.text import shorten
from oa_tui.core.project import usersettings
from oa_tui.core.tasks.task import Task

_PROMPT = "{prompt}"
_HOW_TO_ADD = 'add [agents.NAME] with command = ["prog", "{prompt}"] to'


class Launcher(NamedTuple):
    name: str
    template: tuple[str, ...] = ()
    """The user's own command. A built-in agent has none."""
    model: str | None = None
    """None leaves that to the agent's own settings."""

    @property
    def agent(self) -> Agent | None:
        """The known agent that it starts, if it does start one."""
        return catalog.find(os.path.basename(self.program))

    @property
    def program(self) -> str:
        return self.template[0] if self.template else self.name

    @property
    def is_installed(self) -> bool:
        return self.path() is not None

    def path(self) -> str | None:
        """Returns the program's full path. A relative one would be the repository's to supply."""
        found = shutil.which(os.path.expanduser(self.program))
        return found if found and Path(found).is_absolute() else None

    def command(self, prompt: str, board: Path, task_id: str, session: str) -> list[str]:
        """Returns the words that start it. No shell ever reads them."""
        if not self.template:
            words = catalog.load(self.name).command(prompt, board)
            return self.with_arguments(words[1:])
        # An id from a file may start with a dash, and must not pass for an option.
        if "{task}" in self.template and task_id.startswith("-"):
            raise invalid(f"The id {task_id} would be read as an option.", "Use --task={task}.")
        values = {"prompt": prompt, "task": task_id, "session": session}
        arguments = [
            re.sub(r"\{(prompt|task|session)\}", lambda match: values[match[1]], word)
            for word in self.template[1:]
        ]
        return self.with_arguments(arguments)

    def can_resume(self, agent: Agent) -> bool:
        """Whether it plainly runs this agent, so that oa can add the words that resume that."""
        if not self.template:
            return self.name == agent.name
        has_plain_prompt = all(word == _PROMPT or _PROMPT not in word for word in self.template)
        return has_plain_prompt and agent.name in map(os.path.basename, self.template)

    def command_to_resume(
        self, agent: Agent, prompt: str, board: Path, task_id: str, session: str
    ) -> list[str]:
        """Returns the words that open a session again, with the user's own wrapper and options."""
        own = list(self.template)
        if _PROMPT in own:
            usual = agent.command(_PROMPT, board)
            place, option = own.index(_PROMPT), usual[usual.index(_PROMPT) - 1]
            has_its_option = option.startswith("-") and own[place - 1] == option
            del own[place - 1 if has_its_option else place : place + 1]
        if own:
            start = self._replace(template=tuple(own)).command(prompt, board, task_id, session)
        else:
            start = self.with_arguments([])
        return [*start, *agent.command(prompt, board, session)[1:]]

    def with_arguments(self, arguments: list[str]) -> list[str]:
        """Returns its program and its model, followed by these."""
        agent = self.agent
        model = agent.model_options(self.model) if agent and self.model else []
        return [self.path() or self.program, *model, *arguments]


def known() -> dict[str, Launcher]:
    """Returns every agent by name. One in the settings replaces a built-in one of its name."""
    found = {name: Launcher(name) for name in catalog.names()}
    for key, value in usersettings.read().values.items():
        if key.startswith("agents.") and not usersettings.agent_fault(key, value):
            name = key.split(".")[1]
            found[name] = Launcher(name, tuple(value))
    return found


def installed() -> list[Launcher]:
    """Returns the agents that could start now, with the one used last in front."""
    last = _last_used()
    usable = [launcher for launcher in known().values() if launcher.is_installed]
    return sorted(usable, key=lambda launcher: launcher.name != last)


def find(name: str | None) -> Launcher:
    """Returns an installed agent by name. With none, the one used last or the only one."""
    if name is None:
        return _default()
    if (launcher := known().get(name)) is None:
        raise _unknown(name)
    return require_installed(launcher)


def of_assignee(task: Task) -> Launcher | None:
    """Returns the agent that a task is assigned to, unless that is a person or no one."""
    return known().get(task.assignee) if task.assignee else None


def for_task(task: Task, name: str | None) -> Launcher:
    """Returns the agent of this name. With none, the task's assignee if that is an agent."""
    assigned = of_assignee(task) if name is None else None
    return require_installed(assigned) if assigned else find(name)


def require_installed(launcher: Launcher) -> Launcher:
    if not launcher.is_installed:
        raise OaError(
            "not_found",
            f"The program {launcher.program} is not on PATH, so {launcher.name} cannot start.",
            f"Install it, or give its full path in {usersettings.path()}.",
            check="agent_missing",
        )
    return launcher


def none_installed() -> OaError:
    reason = f"None of {', '.join(known())} is on PATH."
    remedy = f"Install one, or {_HOW_TO_ADD} {usersettings.path()}."
    return OaError("not_found", reason, remedy, check="agent_missing")


def _default() -> Launcher:
    usable = installed()
    if not usable:
        raise none_installed()
    if len(usable) > 1 and usable[0].name != _last_used():
        names = ", ".join(launcher.name for launcher in usable)
        raise invalid("No agent was named.", f"Add --agent with one of: {names}.", check="agent")
    return usable[0]


def _unknown(name: str) -> OaError:
    given = usersettings.read()
    for key, value in given.values.items():
        if key.startswith(f"agents.{name}") and (fault := usersettings.agent_fault(key, value)):
            return invalid(f"{given.problem_with(key, fault)}.", "Correct it.", check="agent")
    reason = f"There is no agent {shorten(name)!r}."
    if given.problems:
        reason += f" Note that {given.problems[0]}."
    remedy = f"Use one of {', '.join(known())}, or {_HOW_TO_ADD} {usersettings.path()}."
    return OaError("not_found", reason, remedy, check="agent")


def remember(launcher: Launcher) -> None:
    with suppress(OaError):  # It is only a convenience.
        atomic.replace(state_folder() / "last-agent", launcher.name.encode())


def _last_used() -> str:
    with suppress(OaError):
        return (disk.read(state_folder() / "last-agent", 1000) or b"").decode(errors="replace")
    return ""
