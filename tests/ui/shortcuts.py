"""Spares Textual the work that it would repeat in every test. `NO_SHORTCUTS=1` turns these off."""

from contextlib import contextmanager
from unittest import mock

from textual._compositor import Compositor
from textual._context import visible_screen_stack
from textual.css import stylesheet
from textual.css.parse import parse

_rules = {}


@contextmanager
def taken():
    """Parses each stylesheet once for each theme, and leaves painting to a later frame."""
    with (
        mock.patch.object(stylesheet, "parse", _parse_once),
        mock.patch.object(Compositor, "render_update", _paint_later),
    ):
        yield


def _parse_once(*source, variable_tokens, **options):
    variables = {name: [token.value for token in each] for name, each in variable_tokens.items()}
    key = repr((source, variables, options))
    if key not in _rules:
        _rules[key] = list(parse(*source, variable_tokens=variable_tokens, **options))
    return _rules[key]


def _paint_later(_compositor, screen_stack):
    """What needs painting stays marked, as when a slow terminal skips a frame."""
    visible_screen_stack.set(screen_stack)
