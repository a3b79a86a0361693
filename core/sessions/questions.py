"""Finds the question that a message ends in, in any script."""

import re
from typing import NamedTuple

_TAIL = 4000
_LINES = 4
"""How many lines of prose from the end a question may stand. Listed options do not count."""
_CHARACTERS = 500
"""How much prose may follow it."""
_MOST_OPTIONS = 12

_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_LITERAL = re.compile(r"`[^`\n]*`|\w+://\S*[^\s?.,)]")
_OPTION = re.compile(r"(?:[-*+•]\s|[(（]?\w{1,2}(?:[.)]\s|[）、．]))\s*(.*)")
# A question mark also means other things in the middle of a word.
_ASCII_MARK = r"(?i)\?(?![\w=.:?])|[(\[]\s*y(?:es)?\s*/\s*no?\s*[)\]]"
_OTHER_MARK = (
    r"(?i)[¿՞؟፧᥅⁇-⁉‽❓❔⳺⳻⸮꘏꛷︖﹖？\u037e\U00011143\U0001e95f]"
    # Greek is typed with a semicolon. Japanese, Chinese, Korean and Thai may use a particle.
    r"|[α-ωά-ώ];\s*$|(?:[すん]か|[吗嗎]|니까|까요|ไหม|หรือไม่)(?:ครับ|คะ)?[。.]?\s*$"
)


class Question(NamedTuple):
    text: str
    options: tuple[str, ...] = ()


def find(message: str) -> Question | None:
    lines = [line.strip() for line in _CODE.sub("", message)[-_TAIL:].splitlines()]
    options: list[str] = []
    prose: list[str] = []
    listed_question = None
    for line in reversed([line for line in lines if line]):
        asks = _asks(_LITERAL.sub("x", line)[-_CHARACTERS:])
        if option := _OPTION.fullmatch(line.replace("**", "")):
            options.insert(0, option[1])
            if asks:
                listed_question = Question(option[1])
        elif asks:
            return Question(line.strip("*_#> "), tuple(options[:_MOST_OPTIONS]))
        else:
            prose.append(line)
            if len(prose) >= _LINES or sum(map(len, prose)) > _CHARACTERS:
                break
    return listed_question


def _asks(line: str) -> bool:
    if re.search(_ASCII_MARK, line):
        return True
    # The other pattern takes a hook a millisecond to compile.
    return not line.isascii() and re.search(_OTHER_MARK, line) is not None
