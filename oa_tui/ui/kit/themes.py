"""Defines the colours. The greys are nearly neutral, so they survive a 256-colour terminal."""

import os
from pathlib import Path

from textual.theme import Theme

from oa_tui import styles

DARK = Theme(
    name="dark",
    primary="#7fb0ff",
    accent="#7fb0ff",
    secondary="#c9a2ff",
    success="#87cf8f",
    warning="#e5b567",
    error="#ff8085",
    foreground="#d9dbe0",
    background="#16171a",
    surface="#212227",
    panel="#2d3037",
    variables={
        "wait": "#6fb7bd",
        "muted": "#9a9fab",
        "faint": "#7b808b",
        "rule": "#3a3d44",
        "chosen": "#2d3037",
        "fresh": "#222824",
        "added": "#17291d",
        "removed": "#321c20",
    },
)
LIGHT = Theme(
    name="light",
    dark=False,
    primary="#1a5fd0",
    accent="#1a5fd0",
    secondary="#7a3fc4",
    success="#1c7a38",
    warning="#955c00",
    error="#c4262e",
    foreground="#22252b",
    background="#fafafa",
    surface="#efefef",
    panel="#e1e3e6",
    variables={
        "wait": "#0f6f78",
        "muted": "#575c66",
        "faint": "#70757f",
        "rule": "#c6c8cd",
        "chosen": "#e1e3e6",
        "fresh": "#e2f4e4",
        "added": "#e6f7e8",
        "removed": "#fdebec",
    },
)
THEMES = (DARK, LIGHT)


def choose(setting: str) -> str:
    """Returns the theme's name. `auto` is light if the terminal reports a light background."""
    if setting != "auto":
        return setting
    return "light" if os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15") else "dark"


def stylesheet(name: str) -> str:
    return str(Path(styles.__file__).with_name(f"{name}.tcss"))
