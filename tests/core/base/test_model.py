"""Every model stops at the first wrong item, so that a huge bad list costs one error."""

import importlib
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import pytest
from pydantic import TypeAdapter, ValidationError

from oa_tui.core.base.model import Model

ROOT = Path(__file__).parents[3]


def every_model():
    for path in [*ROOT.glob("core/**/*.py"), *ROOT.glob("oa_tui/**/*.py")]:
        if "oa_tui.core.base.model import" in path.read_text():
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            importlib.import_module(f"oa_tui.{name.removeprefix('oa_tui.')}")
    models = [Model]
    for model in models:
        models += model.__subclasses__()
    return models


def wrong_collection(hint):
    """A value with three wrong items, if the type is a collection of any length that has any."""
    for kind in (hint, *get_args(hint)):
        origin, inner = get_origin(kind), get_args(kind)
        if origin is list or (origin is tuple and inner[-1] is ...):
            return [None] * 3
        if origin is dict and inner[1] is not Any:
            return dict.fromkeys("abc")
    return None


@pytest.mark.filterwarnings("ignore:The .validation_alias. attribute")  # A field is tried alone.
def test_no_field_of_any_model_reports_a_second_wrong_item():
    checked = set()
    for model in every_model():
        annotated = get_type_hints(model, include_extras=True)
        for name, hint in get_type_hints(model).items():
            if name in model.model_fields and (value := wrong_collection(hint)):
                with pytest.raises(ValidationError) as caught:
                    TypeAdapter(tuple[annotated[name]]).validate_python([value])
                items = {error["loc"][1] for error in caught.value.errors()}
                assert len(items) == 1, f"{model.__name__}.{name} needs Items or Members"
                checked.add(f"{model.__name__}.{name}")
    assert {"Task.deps", "AgentsConfig.agents", "Completion.learnings"} <= checked
