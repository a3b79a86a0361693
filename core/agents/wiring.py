"""Adds and removes each kind of thing that set-up puts in an agent's files."""

import json
import re
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from oa_tui.core.agents import jsonc
from oa_tui.core.agents.payloads import value_at

_OR_TRUE = " || true"


class Part(Protocol):
    """Edits one file, from text to text. "" means no file, and a broken file raises ValueError."""

    @property
    def file(self) -> str: ...
    @property
    def purpose(self) -> str:
        """Says in a few words what it is for."""

    def add(self, text: str) -> str: ...
    def remove(self, text: str, original: str) -> str:
        """Takes our part out. `original`, the file before set-up, has what we replaced."""


def parse(file: str, text: str) -> MutableMapping[str, Any]:
    if file.endswith(".toml"):
        import tomlkit

        text = text.removeprefix("\ufeff")
        return tomlkit.parse(text.replace("\r\n", "\n") if _is_crlf(text) else text)
    value = jsonc.loads(text)
    if not isinstance(value, dict):
        raise ValueError("expected a JSON object")
    return value


def _is_crlf(text: str) -> bool:
    return 0 < text.count("\n") == text.count("\r\n")


def _saved_like(like: str, toml: str) -> str:
    """Gives TOML the byte order mark and the line endings of the file that it replaces."""
    if _is_crlf(like):
        toml = re.sub(r"\r?\n", "\r\n", toml)
    return "\ufeff" + toml.removeprefix("\ufeff") if like.startswith("\ufeff") else toml


def _same(one: Any, other: Any) -> bool:
    """Compares documents. tomlkit's `==` overlooks edits to a table spread over the file."""
    return bool(one.unwrap() == other.unwrap() if hasattr(one, "unwrap") else one == other)


def _render(file: str, document: MutableMapping[str, Any], like: str) -> str:
    """Returns the document as text, laid out as `like` is. Unchanged, it keeps its bytes."""
    if _same(document, parse(file, like)):
        return like
    if file.endswith(".toml"):
        import tomlkit

        text = tomlkit.dumps(document)
        if not _same(document, parse(file, text)):
            raise ValueError("its layout cannot be edited without changing other settings")
        return _saved_like(like, text) if text.strip() else ""
    text = jsonc.rewrite(like, document)
    return text if document or jsonc.comments(text) else ""


def _section(document: MutableMapping[str, Any], keys: tuple[str, ...]) -> MutableMapping[str, Any]:
    """Returns the section that the keys lead to, and makes any that is missing on the way."""
    for key in keys:
        if key not in document:
            document[key] = {}
        document = document[key]
        if not isinstance(document, MutableMapping):
            raise ValueError(f"{key} is not a section")
    return document


def _prune(document: MutableMapping[str, Any], keys: tuple[str, ...]) -> None:
    """Removes a value, and each section that this leaves empty."""
    while len(keys) > 1 and len(value_at(document, *keys[:-1])) == 1:
        keys = keys[:-1]
    del value_at(document, *keys[:-1])[keys[-1]]


def _appended(toml: str, keys: tuple[str, ...], value: Any) -> str:
    import tomlkit

    for key in reversed(keys):
        value = {key: value}
    return _saved_like(toml, f"{toml}\n{tomlkit.dumps(value)}")


class Setting(NamedTuple):
    """Sets one value in a JSON or TOML file."""

    file: str
    keys: tuple[str, ...]
    value: Any
    purpose: str

    def is_in(self, text: str) -> bool:
        return bool(value_at(parse(self.file, text), *self.keys) == self.value)

    def add(self, text: str) -> str:
        document = parse(self.file, text)
        section, key = _section(document, self.keys[:-1]), self.keys[-1]
        if isinstance(self.value, dict) and isinstance(section.get(key), MutableMapping):
            section[key].update(self.value)  # The user may have added to our entry.
        elif section.get(key) != self.value:
            section[key] = self.value
        try:
            return _render(self.file, document, text)
        except ValueError:
            # Among dotted keys, tomlkit puts the new header above keys that are not its own.
            added = _appended(text, self.keys, self.value)
            if self.file.endswith(".toml") and _same(document, parse(self.file, added)):
                return added
            raise

    def remove(self, text: str, original: str) -> str:
        document = parse(self.file, text)
        current = value_at(document, *self.keys)
        if current == self.value or (current is not None and isinstance(self.value, dict)):
            if (earlier := value_at(parse(self.file, original), *self.keys)) is None:
                _prune(document, self.keys)
            else:
                _section(document, self.keys[:-1])[self.keys[-1]] = earlier
        return _render(self.file, document, text)


class Hooks(NamedTuple):
    """Keeps our entries in a `hooks` block, beside the user's own."""

    file: str
    agent: str
    events: Mapping[str, str | None]
    """Each event, and its matcher."""
    hook: dict[str, Any]
    timeouts: Mapping[str, int] = {}
    """For the events on which the agent allows less time."""
    purpose: str = "hooks"
    option: str = ""
    """What follows the agent's name in the command. It tells two sets of our hooks apart."""
    never_fails: bool = False
    """Whether the command is to succeed even where oa is not installed."""

    def for_user(self) -> "Hooks":
        """Returns these hooks as they go in the user's folder, in a file of the same name."""
        file, command = self.file.rpartition("/")[2], f"{self.hook['command']} --user"
        return self._replace(file=file, option="--user", hook=self.hook | {"command": command})

    def is_ours(self, hook: Any) -> bool:
        ours = rf"(^|[ /])(oa|oa_tui)'? hook {re.escape(self.agent)}\s*{self.option}\s*$"
        command = str(value_at(hook, "command")).removesuffix(_OR_TRUE)
        return bool(re.search(ours, command))

    def is_in(self, text: str) -> bool:
        block = parse(self.file, text).get("hooks")
        events = block.values() if isinstance(block, dict) else ()
        return any(isinstance(e, list) and self._without_ours(e) != e for e in events)

    def _without_ours(self, groups: Any) -> list[Any]:
        if not isinstance(groups, list):
            raise ValueError("an event's hooks are not a list")
        kept = []
        for group in groups:
            hooks = value_at(group, "hooks")
            if not isinstance(hooks, list) or not any(map(self.is_ours, hooks)):
                kept.append(group)
            elif others := [hook for hook in hooks if not self.is_ours(hook)]:
                kept.append(group | {"hooks": others})
        return kept

    def add(self, text: str) -> str:
        document = parse(self.file, text)
        block = _section(document, ("hooks",))
        for event, matcher in self.events.items():
            hook = self.hook | {"timeout": self.timeouts.get(event, self.hook["timeout"])}
            if self.never_fails:
                hook["command"] = self.hook["command"] + _OR_TRUE
            ours = ({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}
            others = self._without_ours(block.get(event, []))
            if ours not in block.get(event, []):
                block[event] = [*others, ours]
        return _render(self.file, document, text)

    def remove(self, text: str, original: str) -> str:
        document = parse(self.file, text)
        block = _section(document, ("hooks",)) if "hooks" in document else {}
        for event, groups in list(block.items()):
            if "hooks" in document and isinstance(groups, list) and groups:
                if kept := self._without_ours(groups):
                    document["hooks"][event] = kept
                else:
                    _prune(document, ("hooks", event))
        return _render(self.file, document, text)


class Block(NamedTuple):
    """Keeps our paragraph in a Markdown file."""

    file: str
    body: str
    purpose: str = "instructions"

    @staticmethod
    def without(text: str) -> str:
        return _BLOCK.sub("", text)

    @staticmethod
    def is_in(text: str) -> bool:
        return bool(_BLOCK.search(text))

    def add(self, text: str) -> str:
        ending = "\r\n" if "\r\n" in text else "\n"
        block = f"<!-- oa:begin -->\n{self.body}<!-- oa:end -->\n".replace("\n", ending)
        if found := _BLOCK.search(text):
            return text[: found.start(2)] + block + text[found.end(2) :]
        if not text:
            return block
        if not text.endswith("\n"):
            text += ending
        return text + ending + block

    def remove(self, text: str, original: str) -> str:
        return self.without(text)


_BLOCK = re.compile(
    r"((?<=\n)\r?\n)?(<!-- oa:begin -->(?:(?!<!-- oa:begin).)*?<!-- oa:end -->(?:\r?\n)?)",
    re.DOTALL,
)


class BlockInSetting(NamedTuple):
    """Keeps our paragraph in a text setting at the top of a TOML file, after the user's own."""

    file: str
    key: str
    body: str
    purpose: str = "instructions"

    def add(self, text: str) -> str:
        import tomlkit

        document = parse(self.file, text)
        if not isinstance(current := document.get(self.key, ""), str):
            raise ValueError(f"{self.key} is not text")
        added = Block(self.file, self.body).add(str(current))
        document[self.key] = tomlkit.string(added, multiline=True)
        return _render(self.file, document, text)

    def remove(self, text: str, original: str) -> str:
        document = parse(self.file, text)
        if isinstance(current := document.get(self.key), str) and Block.is_in(current):
            if rest := Block.without(current):
                document[self.key] = rest
            else:
                del document[self.key]
        return _render(self.file, document, text)


class ListItem(NamedTuple):
    """Keeps one item in a list in a JSON file, beside the user's own."""

    file: str
    keys: tuple[str, ...]
    item: str
    purpose: str

    def add(self, text: str) -> str:
        document = parse(self.file, text)
        items = _section(document, self.keys[:-1]).setdefault(self.keys[-1], [])
        if not isinstance(items, list):
            raise ValueError(f"{self.keys[-1]} is not a list")
        if self.item not in items:
            items.append(self.item)
        return _render(self.file, document, text)

    def remove(self, text: str, original: str) -> str:
        document = parse(self.file, text)
        if isinstance(items := value_at(document, *self.keys), list) and self.item in items:
            items.remove(self.item)
            if not items:
                _prune(document, self.keys)
        return _render(self.file, document, text)


class OwnFile(NamedTuple):
    """Writes a file that is ours alone, and recognises it by its first line."""

    file: str
    content: str
    purpose: str

    @classmethod
    def script(cls, file: str, source: Path, program: list[str], purpose: str) -> "OwnFile":
        """Returns a script of ours that runs inside an agent, and starts oa as `program`."""
        content = source.read_text("utf-8").replace('["oa"]', json.dumps(program), 1)
        return cls(file, content, purpose)

    def script_for_user(self, agent: str) -> "OwnFile":
        """Returns such a script as it goes in the user's folder, calling the hook with `--user`."""
        content = self.content.replace(f'"hook", "{agent}"]', f'"hook", "{agent}", "--user"]', 1)
        return self.for_user()._replace(content=content)

    def for_user(self) -> "OwnFile":
        """Returns this file as it goes in the user's folder: `.toy/a/b.js` becomes `a/b.js`."""
        return self._replace(file=self.file.split("/", 1)[-1])

    def is_in(self, text: str) -> bool:
        return text.splitlines()[:1] == self.content.splitlines()[:1]

    def add(self, text: str) -> str:
        if text and not self.is_in(text):
            raise ValueError("it exists, and oa did not write it")
        return self.content

    def remove(self, text: str, original: str) -> str:
        return "" if self.is_in(text) else text
