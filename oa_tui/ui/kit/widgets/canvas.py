"""Defines the widget that puts lines on the screen, and repaints only those that changed."""

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from oa_tui.ui.kit.lines import Line, Role, width_of

_ROLES = """
    strong struck muted faint rule accent active wait good warn bad key badge
    p0 p1 p2 p3 p4 added removed selected resting fresh
"""


ROLE_CLASSES = {f"role-{role}" for role in _ROLES.split()}
"""Only the main screen declares these, because styling them for each canvas slows the launch."""

_MOST_STYLES = 2000
"""The bound on a canvas's cache of styles. An agent's screen can bring any number of colours."""

_ASCII = str.maketrans(
    "⇅≠✓✗▶○◌●▲▸▾◆◇•·…→↓↑←↵▌▕┃│─━╭╮╰╯┬┴├■▁▂▃▄▅▆▇█",
    "~!vx>o.*!+-#+*-~>v^<$>|#|-=++++++|#_.:-=+*#",
)
_LEAST_CONTRAST = 2.5
_LEAST_CONTRAST_IF_DIM = 4.0


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.lines: list[Line] = []
        self._role_styles: dict[Role, Style] = {}

    def paint(self, lines: list[Line]) -> None:
        old, self.lines = self.lines, lines
        changed = [
            y for y in range(max(len(old), len(lines))) if old[y : y + 1] != lines[y : y + 1]
        ]
        if changed:
            width = self.size.width  # Textual looks the size up each time.
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def paint_fitted(self, lines: list[Line]) -> None:
        """Paints the lines and takes exactly their height."""
        if len(lines) != len(self.lines) or self.display != bool(lines):
            self.display, self.styles.height = bool(lines), len(lines)
        self.paint(lines)

    def render_line(self, y: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else ()
        if self.app.has_class("ascii"):
            line = tuple((text.translate(_ASCII), role) for text, role in line)
        segments = [Segment(text, self._style(role)) for text, role in line if text]
        strip = Strip(segments, width_of(line))
        return strip.adjust_cell_length(self.size.width, self._style("")).simplify()

    def _style(self, role: Role) -> Style:
        if (style := self._role_styles.get(role)) is None:
            style, roles = self.rich_style, self.app.screen_stack[0]
            if isinstance(role, Style):
                style = _readable(style + role, self.app.ansi_theme)
            else:
                for name in role.split():
                    style += roles.get_component_rich_style(f"role-{name}", partial=True)
            if len(self._role_styles) > _MOST_STYLES:
                self._role_styles.clear()
            self._role_styles[role] = style
        return style

    def notify_style_update(self) -> None:
        self._role_styles.clear()
        super().notify_style_update()


def _readable(style: Style, palette: TerminalTheme) -> Style:
    """Returns a style that another program chose, in grey if its text would vanish here."""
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
