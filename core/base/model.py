"""Defines what the stored models share: frozen, camelCase on disk, and unknown fields kept."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel

from oa_tui.core.base import clock
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.text import shorten

K = TypeVar("K")
T = TypeVar("T")

Json = dict[str, Any]

# pydantic builds an error for every wrong item of a collection, at over a kilobyte each, and oa
# shows only the first. So models declare their collections with these two types.
Items = Annotated[tuple[T, ...], Field(fail_fast=True)]
"""A list whose validation stops at the first wrong item."""
Members = Annotated[
    dict[K, T],
    # `Field(fail_fast=True)` does not take a dict in every pydantic that oa supports.
    GetPydanticSchema(lambda source, handler: {**handler(source), "fail_fast": True}),
]
"""An object whose validation stops at the first wrong member."""

_MANY_FIELDS = 100
"""More fields than any model declares."""
_UNION_TAG = re.compile(r"(constrained-)?(int|float)|date(time)?|.*\[.*\]")


class Model(BaseModel):
    # Each command pays only for the models that it uses.
    model_config = ConfigDict(
        frozen=True, extra="allow", alias_generator=to_camel, defer_build=True
    )

    def extra(self, key: str) -> Any:
        """Returns a field that the model does not declare, or None."""
        unknown = self.model_extra
        return unknown.get(key) if unknown else None

    def to_json(self) -> Json:
        """Returns the value as JSON data, with the names that files use."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class ClosedModel(Model):
    """A model of a caller's input, in which an unknown field is an error."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_many_fields(cls, data: Any) -> Any:
        """Spares pydantic an error for each unknown field, as it cannot stop at the first."""
        is_closed = cls.model_config.get("extra") == "forbid"
        if is_closed and isinstance(data, dict) and len(data) > _MANY_FIELDS:
            raise ValueError(f"it has {len(data):,} fields, most of them unknown")
        return data


def read_time(value: object) -> object:
    """Reads an ISO 8601 string or a Unix time. Other values are left for pydantic."""
    try:
        if isinstance(value, str):
            return clock.parse(value) if value.strip() else None
        if isinstance(value, int | float) and not isinstance(value, bool):
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{shorten(repr(value))} is not an ISO 8601 time") from None
    return value


Time = Annotated[datetime, BeforeValidator(read_time), PlainSerializer(clock.iso)]


def without_blanks(data: Any) -> Any:
    """Returns an object without its null members, which read as absent."""
    if isinstance(data, dict):
        return {key: value for key, value in data.items() if value is not None}
    return data


def explain(error: ValueError) -> str:
    """Describes the first thing wrong with some data, and names its field."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors(include_url=False)[0]
    field = ".".join(str(part) for part in first["loc"] if not _UNION_TAG.fullmatch(str(part)))
    if first["type"] == "missing":
        return f"{field} is missing"
    if first["type"] == "extra_forbidden":
        return f"{field} is not a known field"
    message = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
    message = re.sub(r"a valid (tuple|list)", "a list", message)
    message = re.sub(r"a valid dictionary.*", "an object", message)
    if first["type"] != "value_error":
        message += f", not {shorten(repr(first['input']), 40)}"
    return f"{field}: {message}" if field else message


@contextmanager
def reading(what: str, remediation: str = "Correct it and try again.") -> Iterator[None]:
    """Turns a parsing or validation failure into our error shape."""
    try:
        yield
    except ValueError as error:
        raise invalid(f"{what}: {explain(error)}.", remediation, check="schema") from None
