"""Makes text from files safe to print, and builds small phrases."""

import re

# Controls, bidi overrides and lone surrogates: a terminal would act on them or choke.
# These patterns are compiled when first used, which most hooks never do.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0\ufffc"
_BREAKS = "\r\n?|[\u2028\u2029]"


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def printable(text: str) -> str:
    """Returns text with its line breaks kept, and every control character drawn instead of sent."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, _picture, re.sub(_BREAKS, "\n", text)).expandtabs(4)


def reveal(text: str) -> str:
    """Returns text with each invisible character, but for a plain space, shown as its code."""
    shown = "".join(f"<U+{ord(c):04X}>" if _is_invisible(c) else c for c in text)
    return shown.replace("\n", "↵\n")


def _is_invisible(character: str) -> bool:
    import unicodedata  # Slow to import, and hooks never call this function.

    if character in " \n":
        return False
    # Controls, spaces, marks that sit on a letter, and the letters that are drawn blank.
    return unicodedata.category(character)[0] in "CZM" or character in _BLANK_LETTERS


def one_line(text: str) -> str:
    if text.isprintable():
        return text
    return printable(text.replace("\t", " ")).replace("\n", " ")


def flat(text: str) -> str:
    """Puts text on one line. Breaks stay visible, and padding cannot push words out of view."""
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return one_line(" ↵ ".join(filter(None, lines)))


def quoted(text: str) -> str:
    """Marks each line as someone else's words, so that none can pass for a heading of oa's."""
    return "\n".join(f"> {line}" for line in text.splitlines())


def indented(text: str) -> str:
    """Returns the text of a list's item, with each line after the first marked as quoted."""
    return "\n  > ".join(text.splitlines())


def without_markdown(text: str) -> str:
    """Returns text in which Markdown finds no link, image, HTML or emphasis."""
    return re.sub(r"[\\`*\[\]<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def shell_word(text: str) -> str:
    """Returns text as one word that sh, bash, zsh and fish all read literally."""
    import shlex

    # fish reads a backslash within single quotes as an escape, so each goes outside them.
    return "\\\\".join(shlex.quote(part) if part else "" for part in text.split("\\")) or "''"


def without_passwords(text: str) -> str:
    """Takes the user and password out of each URL in a text."""
    return re.sub(r"://[^/\s]*@", "://", text)


def fold(text: str) -> str:
    """Returns text in the form that searches compare: one case, and one spelling of each letter."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    # Accents come after their letters, so that a word that is half typed already matches.
    return normalize("NFKD", normalize("NFKD", text).casefold())


def shorten(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    """Returns a number with its noun, such as `1 task` or `2 tasks`."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def some(names: list[str] | tuple[str, ...], limit: int = 3) -> str:
    """Joins the first few names, and counts the rest."""
    shown = ", ".join(names[:limit])
    if len(names) > limit:
        shown += f" and {len(names) - limit:,} more"
    return shown


def split_list(text: str) -> list[str]:
    """Returns the distinct parts of a comma-separated list."""
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def headline(text: str) -> str:
    """Returns the start of a text's first line, to stand for the whole."""
    return shorten(text.strip().partition("\n")[0], 120)


def slug(word: str) -> str:
    """Turns `In Progress`, `in-progress` and `inProgress` into `in_progress`."""
    if word.islower() and word.isidentifier():
        return word
    word = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word.strip())
    return re.sub(r"[\s-]+", "_", word).lower()


def how_it_ended(status: int) -> str:
    """Words a program's return code, which is negative if a signal ended it."""
    if status < 0:
        return f"was ended by signal {-status}"
    return f"exited with status {status}"


def last_lines(output: str, limit: int = 12) -> str:
    return "\n".join(output.rstrip().split("\n")[-limit:])
