"""Writes docs/keys.md from the table of actions. `make docs` runs it."""

from pathlib import Path

from oa_tui.ui.kit.draw.chrome import key_label
from oa_tui.ui.pages.table import ACTIONS

KEYS = Path(__file__).with_name("keys.md")

_INTRODUCTION = """\
# Keys

<!-- Made by `make docs`. -->

A key acts on what is selected. `?` lists the keys, and `:` opens the palette, which has every
action that fits. To change or add a key, use the action's name in [settings.toml](settings.md).
A click selects and a double click opens, and the header and footer can be clicked too.

In a form, `enter` saves from a one-line field and `ctrl+s` from any. `tab` completes a word or
moves on, `ctrl+o` opens the long field in `$EDITOR`, and `esc` cancels.
"""


def _section(group: str) -> str:
    """Returns a table of the group's actions that have keys, and the names of the others."""
    rows, keyless = [], []
    for action in ACTIONS:
        if action.group != group:
            continue
        if action.keys:
            keys = " ".join(f"`{key_label(key)}`" for key in action.keys)
            rows.append(f"| {keys} | {action.label} | `{action.id}` |\n")
        else:
            keyless.append(f"`{action.id}`")
    palette = f"\nIn the palette: {', '.join(keyless)}.\n" if keyless else ""
    return f"\n## {group}\n\n| Key | Action | Name |\n|---|---|---|\n{''.join(rows)}{palette}"


def keys_page() -> str:
    groups = dict.fromkeys(action.group for action in ACTIONS)
    return _INTRODUCTION + "".join(_section(group) for group in groups)


if __name__ == "__main__":
    KEYS.write_text(keys_page(), encoding="utf-8")
