"""Keeps text readable when its colours were chosen by another program, for another background."""

from rich.color import Color
from rich.style import Style
from rich.terminal_theme import TerminalTheme

_LEAST_CONTRAST = 2.5
_LEAST_CONTRAST_IF_DIM = 4.0


def readable(style: Style, palette: TerminalTheme) -> Style:
    """Returns the style, in grey if its text would vanish into its background."""
    if style.color is None or style.bgcolor is None:
        return style
    text = _luminance(style.color, palette)
    background = _luminance(style.bgcolor, palette)
    contrast = (max(text, background) + 0.05) / (min(text, background) + 0.05)
    if contrast < _LEAST_CONTRAST:
        return style + Style(color="#303030" if background > 0.18 else "#d0d0d0", dim=False)
    if style.dim and contrast < _LEAST_CONTRAST_IF_DIM:
        return style + Style(dim=False)
    return style


def _luminance(color: Color, palette: TerminalTheme) -> float:
    red, green, blue = (float(part**2.2) for part in color.get_truecolor(palette).normalized)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
