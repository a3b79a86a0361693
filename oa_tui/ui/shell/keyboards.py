"""Finds the Latin key in the same place as a key of another keyboard layout."""

import unicodedata

_CYRILLIC = dict(
    zip(
        "йцукенгшщзхъфывапролджэячсмитьбюЙЦУКЕНГШЩЗХЪФЫВАПРОЛДЖЭЯЧСМИТЬБЮіїєўІЇЄЎ№",
        "qwertyuiop[]asdfghjkl;'zxcvbnm,.QWERTYUIOP{}ASDFGHJKL:\"ZXCVBNM<>s]'oS}\"O#",
        strict=True,
    )
)
_CYRILLIC_PUNCTUATION = {".": "/", ",": "?", '"': "@"}
"""These are Latin keys too, so they count only after a Cyrillic letter."""
_OTHERS = {
    letter: latin
    for letters, latins in (
        ("ςερτυθιοπασδφγηξκλζχψωβνμ", "wertyuiopasdfghjklzxcvbnm"),
        ("ΕΡΤΥΘΙΟΠΑΣΔΦΓΗΞΚΛΖΧΨΩΒΝΜ", "ERTYUIOPASDFGHJKLZXCVBNM"),
        ("קראטוןםפשדגכעיחלךזסבהנמצ", "ertyuiopasdfghjklzxcvbnm"),
        ("ضصثقفغعهخحشسيبلاتنمئءؤرىة", "qwertyuiopasdfghjklzxcvnm"),
        ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ", "qwertyuiopasdfghjklzxcvbnm"),
    )
    for letter, latin in zip(letters, latins, strict=True)
}


class Keyboard:
    """Follows which layout is in use, as far as the keys tell."""

    def __init__(self) -> None:
        self._is_cyrillic = False

    def latin(self, key: str) -> str:
        """Returns the Latin key at the same place on the keyboard, or the key itself if none is."""
        modifiers, plus, last = key.rpartition("+")
        if len(last) != 1:
            return key
        if last.isalpha():
            self._is_cyrillic = last in _CYRILLIC
        latin = _CYRILLIC.get(last) or _OTHERS.get(last)
        if self._is_cyrillic and last in _CYRILLIC_PUNCTUATION:
            latin = _CYRILLIC_PUNCTUATION[last]
        elif last.isspace():
            latin = "space"
        elif unicodedata.east_asian_width(last) == "F":  # As an input method types `j`.
            latin = unicodedata.normalize("NFKC", last)
        return modifiers + plus + (latin or last)
