"""Writes docs/keys.md from the table of actions. `make docs` runs it."""

from collections import defaultdict
from pathlib import Path

from oa_tui.ui.kit.draw.chrome import key_label
from oa_tui.ui.pages.table import ACTIONS

KEYS = Path(__file__).with_name("keys.md")

_INTRODUCTION = """\
# Keys

<!-- Made by `make docs` from the keys.py of each page in oa_tui/ui/pages/. -->

A key has one sense, and acts on what is selected: `a` says yes, `r` says no, `s` starts, `x`
finishes, `-` puts back, `X` drops and `]` goes to the next. `:` opens the palette, which has every
action that fits the selection, and `?` lists the keys. To change a key, or give one to an action in
the palette, use the action's name in [settings.toml](settings.md).

The mouse selects with a click, opens with a double click, and scrolls the column under it. The
header, the warning and the hints in the footer can be clicked too.

In a form, `enter` saves from a one-line field and `ctrl+s` from any. `tab` completes a word or
moves on, `ctrl+o` opens the long field in `$EDITOR`, and `esc` cancels.
"""


def keys_page() -> str:
    groups = defaultdict(list)
    for action in ACTIONS:
        keys = " ".join(f"`{key_label(key)}`" for key in action.keys) or "palette"
        groups[action.group].append(f"| {keys} | {action.label} | `{action.id}` |\n")
    head = "| Key | Action | Name |\n|---|---|---|\n"
    return _INTRODUCTION + "".join(f"\n## {g}\n\n{head}{''.join(r)}" for g, r in groups.items())


if __name__ == "__main__":
    KEYS.write_text(keys_page(), encoding="utf-8")
