"""Finds the coding agents that oa knows: its own packages, and those of other distributions.

Each subpackage here is a built-in agent, whose `agent.py` holds an `Agent` called `AGENT`. Another
distribution adds one with an entry point in the group `oa.agents`, such as
`toy = "oa_toy.agent:AGENT"`. Entry points are slow to read, so a built-in name never reads them.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from oa_tui.core.agents.agent import Agent
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.processes import Process
from oa_tui.core.sessions.observation import Tools

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")


class BrokenAgentError(OaError):
    """Says that the code of an agent from another distribution has failed."""


@cache
def built_in() -> tuple[str, ...]:
    """Names the agents that come with oa, in alphabetical order."""
    with os.scandir(os.path.dirname(__file__)) as entries:
        folders = [entry for entry in entries if entry.is_dir()]
    return tuple(sorted(f.name for f in folders if os.path.isfile(f"{f.path}/__init__.py")))


@cache
def _entry_points() -> "dict[str, EntryPoint]":
    """Returns the agents that other distributions add, by name. None replaces a built-in one."""
    from importlib.metadata import entry_points

    found = entry_points(group="oa.agents")
    return {name: found[name] for name in sorted(found.names) if name not in built_in()}


def names() -> tuple[str, ...]:
    """Names every agent, the built-in ones first. One that is broken is named too."""
    return (*built_in(), *_entry_points())


def is_known(name: str) -> bool:
    return name in built_in() or name in _entry_points()


def load(name: str) -> Agent:
    """Returns the agent of a known name, or raises BrokenAgentError."""
    if name in built_in():
        agent: Agent = import_module(f"{__package__}.{name}.agent").AGENT
        return agent
    entry_point = _entry_points()[name]
    with blaming(name):
        added = entry_point.load()
        if not isinstance(added, Agent):
            raise TypeError("it is not an instance of Agent")
        if added.name != name:
            raise ValueError(f"it calls itself {added.name!r}")
        return added


def find(name: str | None) -> Agent | None:
    """Returns the agent of a name that came from a file, or None if it is unknown or broken."""
    if name and is_known(name):
        with suppress(BrokenAgentError):
            return load(name)
    return None


def tools_of(name: str | None) -> Tools:
    return agent.tools if (agent := find(name)) else Tools()


def ask(agent: Agent, question: Callable[[Agent], T | None]) -> T | None:
    """Returns an agent's answer, or None if it comes from another distribution and crashes."""
    with suppress(BrokenAgentError), blaming(agent.name):
        return question(agent)
    return None


def ask_each(question: Callable[[Agent], T]) -> dict[str, T]:
    """Returns each agent's answer, by name. A broken agent is left out, and `oa doctor` says so."""
    answers = {}
    for name in names():
        with suppress(BrokenAgentError), blaming(name):
            answers[name] = question(load(name))
    return answers


def wired(root: Path) -> list[str]:
    """Names the agents that are set up in a folder. Reads one small file for each."""
    answers = ask_each(lambda agent: agent.is_wired(root))
    return [name for name, is_wired in answers.items() if is_wired]


def is_a_server(process: Process) -> bool:
    """Whether a process is an agent's program that serves many sessions, so that none owns it."""
    arguments = set(process.words[1:])
    answers = ask_each(
        lambda agent: not arguments.isdisjoint(agent.server_words) and agent.is_program(process)
    )
    return any(answers.values())


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turns a crash into BrokenAgentError, if this agent comes from another distribution."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if name in built_in() or isinstance(error, OaError):
            raise
        source = _entry_points()[name].value
        raise BrokenAgentError(
            "validation_failed",
            f"The agent {name} ({source}) is broken: {type(error).__name__}: {error}.",
            "Upgrade or uninstall the package that adds it.",
            check="agent",
        ) from error
