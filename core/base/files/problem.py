"""Says what is wrong with one of a project's files."""

from typing import NamedTuple

from oa_tui.core.base.errors import OaError


class Problem(NamedTuple):
    """Describes something wrong with a file. The rest of the project still loads."""

    kind: str
    file: str
    message: str
    line: int | None = None
    task_id: str | None = None

    def __str__(self) -> str:
        where = f"{self.file} line {self.line}" if self.line else self.file
        return f"{where}: {self.message}"

    def to_json(self) -> dict[str, object]:
        shape = {"kind": self.kind, "file": self.file, "line": self.line, "task_id": self.task_id}
        return {key: value for key, value in shape.items() if value} | {"message": self.message}


def as_problem(name: str, error: OaError) -> Problem:
    """Returns the problem of a file that could not be read."""
    if error.check in ("local_link", "local_tracked"):
        return Problem(error.check, "local/", error.reason)
    message = error.reason.removeprefix(f"{name}: ").removeprefix(f"{name} is ")
    return Problem("unagreed_link" if error.check == "link" else "unreadable_file", name, message)
