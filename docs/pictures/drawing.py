"""Draws a terminal's screen as an image, cell by cell."""

import sys
from collections.abc import Sequence
from functools import cache

from PIL import Image, ImageDraw, ImageFont
from pyte import Screen

_SIZE, _CELL_WIDTH, _CELL_HEIGHT = 15, 9, 18
_TEXT, _GROUND, _SURROUND, _KEY = "#d8dae0", "#16181d", "#3a3f4b", "#e5b567"


@cache
def _font(*, bold: bool) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(f"DejaVuSansMono{'-Bold' if bold else ''}.ttf", _SIZE)
    except OSError:
        sys.exit("The pictures need the font DejaVu Sans Mono.")


def _colour(name: str, default: str) -> str:
    return default if name == "default" else f"#{name}"


def of_screen(screen: Screen) -> Image.Image:
    image = Image.new("RGB", (screen.columns * _CELL_WIDTH, screen.lines * _CELL_HEIGHT))
    draw, letters = ImageDraw.Draw(image), []
    for y in range(screen.lines):
        for x in range(screen.columns):
            cell, left, top = screen.buffer[y][x], x * _CELL_WIDTH, y * _CELL_HEIGHT
            ink, ground = _colour(cell.fg, _TEXT), _colour(cell.bg, _GROUND)
            if cell.reverse:
                ink, ground = ground, ink
            draw.rectangle([left, top, left + _CELL_WIDTH, top + _CELL_HEIGHT], fill=ground)
            letters.append(((left, top), cell.data, ink, _font(bold=cell.bold)))
    for letter in letters:  # Afterwards, or a cell's ground would clip its neighbour's letter.
        draw.text(*letter)
    return image


def captioned(image: Image.Image, words: str, keys: str) -> Image.Image:
    """Adds a strip above the screen that names the step, and the key that is pressed next."""
    strip = _CELL_HEIGHT + 14
    whole = Image.new("RGB", (image.width, image.height + strip), _SURROUND)
    whole.paste(image, (0, strip))
    draw, font = ImageDraw.Draw(whole), _font(bold=True)
    draw.text((_CELL_WIDTH, 7), words, "white", font)
    draw.text((image.width - _CELL_WIDTH, 7), keys, _KEY, font, anchor="ra")
    return whole


def side_by_side(images: Sequence[Image.Image]) -> Image.Image:
    gap, left = 2 * _CELL_WIDTH, 0
    width = sum(image.width + gap for image in images) - gap
    whole = Image.new("RGB", (width, max(image.height for image in images)), _SURROUND)
    for image in images:
        whole.paste(image, (left, 0))
        left += image.width + gap
    return whole
