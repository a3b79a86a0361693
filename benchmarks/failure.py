"""A measurement that could not be taken. The report prints the reason in place of a figure."""


class MeasurementError(Exception):
    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}\n{detail}".strip())
        self.reason = reason


def require(condition: object, reason: str) -> None:
    if not condition:
        raise MeasurementError(reason)


def last_line(text: str) -> str:
    return next((line.strip()[:160] for line in reversed(text.splitlines()) if line.strip()), "")
