"""Everything that a program can call, one line each."""

import inspect

import click

from oa_tui import api
from oa_tui.cli.index import ALIASES
from oa_tui.cli.root import oa
from oa_tui.mcp.methods import METHODS
from oa_tui.ui.pages.table import ACTIONS

_SERVICES = (api.TaskService, api.ProjectService, api.TodoService)


def surface():
    yield from _commands(oa, "oa")
    yield from (f"oa {alias}" for alias in ALIASES)
    yield from (f"action {action.id}" for action in ACTIONS)
    for name, method in METHODS.items():
        yield from (f"mcp {name}/{n}" for n in range(len(inspect.signature(method).parameters)))
    for name in api.__all__:
        yield f"api {name}"
        if inspect.isfunction(value := getattr(api, name)) or value in (*_SERVICES, api.Filter):
            yield from _parameters(name, value)
    for service in _SERVICES:
        for name, method in inspect.getmembers(service, inspect.isfunction):
            if not name.startswith("_"):
                yield from _parameters(f"{service.__name__}.{name}", method)


def _commands(command, path):
    options = (name for parameter in command.params for name in parameter.opts)
    yield from (path, *(f"{path} {name}" for name in options if name.startswith("-")))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _commands(command.get_command(context, name), f"{path} {name}")


def _parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        by_position = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        yield f"api {name}({f'{position}: ' * by_position}{parameter.name})"
