"""Makes validation stop at the first wrong item.

pydantic builds an error for every wrong item of a list, at over a kilobyte each, and we show only
the first. Changing the schema of the base model covers every list, present and future.
"""

from typing import Any

from pydantic_core import core_schema

_MANY_FIELDS = 100
"""More fields than any model declares."""


def stop_at_first_error(schema: Any) -> None:
    """Edits a pydantic-core schema so that each collection in it reports one wrong item at most."""
    if schema["type"] in ("list", "tuple", "dict"):
        schema["fail_fast"] = True
    for part in _parts(schema):
        stop_at_first_error(part)
    if schema["type"] == "model" and schema["config"].get("extra_fields_behavior") == "forbid":
        # Each unknown field is an error too, and pydantic has no setting to stop at the first.
        schema["schema"] = core_schema.no_info_before_validator_function(
            _refuse_many_fields, schema["schema"]
        )


def _parts(schema: Any) -> list[Any]:
    """Returns the schemas directly inside this one."""
    parts = list(schema.get("fields", {}).values())
    for key in ("schema", "items_schema", "values_schema"):
        inner = schema.get(key, [])
        parts += inner if isinstance(inner, list) else [inner]
    return parts


def _refuse_many_fields(data: Any) -> Any:
    if isinstance(data, dict) and len(data) > _MANY_FIELDS:
        raise ValueError(f"it has {len(data):,} fields, most of them unknown")
    return data
