"""Reads the JSON settings files into their models."""

from pathlib import Path
from typing import TypeVar

from oa_tui.core.base.files import disk, jsontext
from oa_tui.core.base.model import Json, Model, reading

M = TypeVar("M", bound=Model)


def _remedy(path: Path) -> str:
    return f"Correct {path} and try again."


def load(model: type[M], path: Path) -> M:
    """Reads a settings file, or returns the defaults when there is none."""
    return parse(model, path, disk.read(path, disk.MAX_SMALL))


def parse(model: type[M], path: Path, data: bytes | None) -> M:
    if data is None:
        return model.model_construct()
    with reading(path.name, _remedy(path)):
        return model.model_validate(jsontext.loads_readable(data))


def record(path: Path, data: bytes | None) -> Json:
    """Returns a settings file as plain data, to edit and write back."""
    with reading(path.name, _remedy(path)):
        value = jsontext.loads(data) if data and data.strip() else {}
        if not isinstance(value, dict):
            raise ValueError("expected a JSON object")
        return value
