"""Defines the one error shape that every front end shows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from oa_tui.core.base.text import shorten

ErrorKind = Literal[
    "validation_failed",
    "dependency_unmet",
    "test_failed",
    "timeout",
    "resource_limit_exceeded",
    "not_found",
    "conflict",
    "permission_denied",
    "io_error",
]


class OaError(Exception):
    """Reports a refusal or a failure, with its cause and what to do about it."""

    def __init__(
        self,
        error: ErrorKind,
        reason: str,
        remediation: str,
        *,
        task_id: str | None = None,
        check: str | None = None,
        **details: Any,
    ) -> None:
        super().__init__(reason)
        self.error = error
        self.reason = reason
        self.remediation = remediation
        self.task_id = task_id
        self.check = check
        self.details = details

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.error, self.reason, self.remediation), self.__dict__

    def to_json(self) -> dict[str, Any]:
        shape = {
            "error": self.error,
            "reason": self.reason,
            "remediation": self.remediation,
            "task_id": self.task_id,
            "check": self.check,
            **self.details,
        }
        return {key: value for key, value in shape.items() if value is not None}


class RefusedPathError(OSError):
    """Says that oa will not use a path. It is an OSError, so callers treat it as a failed open."""

    def __init__(self, refusal: OaError) -> None:
        super().__init__(0, refusal.reason)
        self.refusal = refusal

    def __str__(self) -> str:
        return f"{self.refusal.reason}\n{self.refusal.remediation}"


def invalid(reason: str, remediation: str, **details: Any) -> OaError:
    return OaError("validation_failed", reason, remediation, **details)


def conflict(reason: str, remediation: str, **details: Any) -> OaError:
    return OaError("conflict", reason, remediation, **details)


def denied(reason: str, remediation: str, **details: Any) -> OaError:
    return OaError("permission_denied", reason, remediation, **details)


def over_limit(reason: str, remediation: str, limit: str, value: float, actual: float) -> OaError:
    return OaError(
        "resource_limit_exceeded",
        reason,
        remediation,
        limit_type=limit,
        limit_value=value,
        actual_value=actual,
    )


@contextmanager
def io_errors(verb: str, path: Path) -> Iterator[None]:
    """Turns the operating system's failures into our error shape."""
    try:
        yield
    except RefusedPathError as failure:
        raise failure.refusal from None
    except OSError as failure:
        raise OaError(
            "io_error",
            f"Cannot {verb} {failure.filename or path}: {failure.strerror or failure}.",
            "Check the path, its permissions and the free space, then try again.",
        ) from failure


def one_of(
    field: str, value: object, allowed: Sequence[object], task_id: str | None = None
) -> None:
    """Refuses a value that is not among the allowed ones."""
    if value not in allowed:
        raise invalid(
            f"{shorten(repr(value))} is not a valid {field}.",
            f"Use one of: {', '.join(map(str, allowed))}.",
            task_id=task_id,
            check="schema",
            field=field,
        )
