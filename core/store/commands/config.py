"""Reads and changes project.json. Other tools' sections are kept as they are."""

import copy
from collections.abc import Iterable
from typing import Any

from oa_tui.core.base.errors import OaError, invalid
from oa_tui.core.base.files import jsontext
from oa_tui.core.base.model import Json, reading
from oa_tui.core.project import agreements
from oa_tui.core.project.config import ProjectConfig, parse_settings, raw_settings
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.history import difference
from oa_tui.core.tasks.inputs import check_keys


def effective(config: ProjectConfig) -> Json:
    """Returns every setting, with the defaults filled in."""
    return config.model_dump(mode="json", by_alias=True)


def get(config: ProjectConfig, key: str) -> Any:
    value: Any = effective(config)
    for part in key.split("."):
        if not isinstance(value, dict) or part not in value:
            raise OaError("not_found", f"There is no setting {key!r}.", "See `oa config:list`.")
        value = value[part]
    return value


def set_value(draft: Draft, key: str, value: Any) -> None:
    """Sets a key. A dotted one reaches into a section, and makes it if need be."""
    record = stored(draft)
    *sections, last = key.split(".")
    if not all((*sections, last)):
        raise invalid(f"{key!r} is not the name of a setting.", "See `oa config:list`.")
    if not sections:
        check_keys({key: value}, [*effective(ProjectConfig()), *record])
    target = record
    for part in sections:
        target = target.setdefault(part, {})
        if not isinstance(target, dict):
            raise invalid(f"{part} is not a section.", "Set the whole of it instead.")
    target[last] = value
    save(draft, record)
    agree_to(draft, [key])


def agree_to(draft: Draft, keys: Iterable[str]) -> None:
    """Makes the person's new settings count at once. An agent's settings wait for `oa trust`."""
    if not (powers := [key for key in keys if key in agreements.SETTINGS]):
        return
    if draft.is_the_persons:
        path = draft.project.config
        config = parse_settings(ProjectConfig, path, draft.read(path))
        draft.agreed |= {key: agreements.written(config, key) for key in powers}
    else:
        draft.warnings.append(f"{', '.join(powers)} counts only once a person agrees: `oa trust`.")


def replace(draft: Draft, values: Json) -> None:
    """Sets several keys. Only one that differs from the file is taken as the person's wish."""
    earlier = effective(draft.reader.written_config())
    save(draft, stored(draft) | values)
    agree_to(draft, [key for key, value in values.items() if value != earlier.get(key)])


def set_guard(draft: Draft, agent: str, *, on: bool) -> None:
    guarded = [name for name in draft.reader.config().stop_guard if name != agent]
    if on:
        guarded.append(agent)
    set_value(draft, "stopGuard", guarded)


def stored(draft: Draft) -> Json:
    """Returns a copy of project.json as it is written, with no defaults filled in."""
    return copy.deepcopy(raw_settings(draft.project.config, draft.read(draft.project.config)))


def save(draft: Draft, record: Json) -> None:
    """Validates the settings and writes them, if they differ from the stored ones."""
    data, earlier = jsontext.pretty(record), stored(draft)
    with reading("project.json"):
        jsontext.loads(data)
        meant = effective(ProjectConfig.model_validate_json(data, strict=False))
    # We would read "no" as false, but other tools would not.
    record = {
        key: value if value in (None, earlier.get(key)) else meant.get(key, value)
        for key, value in record.items()
    }
    if record != earlier:
        before, after = difference(earlier, record)
        draft.write(draft.project.config, jsontext.pretty(record))
        draft.note("config.updated", f"set {', '.join(before | after)}", before=before, after=after)
