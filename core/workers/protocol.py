"""The worker's side of the adapter, for workers written in Python."""

import json
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any, Protocol

from oa_tui.core.errors import OaError, invalid


class Worker(Protocol):
    """Each capability is a method from the request to the result. Add `review` or
    `propose_move` in the same form, and list them in the manifest."""

    def plan(self, request: Mapping[str, Any]) -> Mapping[str, Any]: ...
    def execute(self, request: Mapping[str, Any]) -> Mapping[str, Any]: ...


def run_worker(worker: Worker) -> int:
    """Answer one request on stdin. What the worker prints becomes its progress log."""
    status = 0
    try:
        try:
            request = json.load(sys.stdin)
            method = getattr(worker, request["capability"])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise invalid(
                f"The worker cannot answer this request: {error}.", "Run it with `oa work`."
            ) from None
        with redirect_stdout(sys.stderr):
            answer = dict(method(request))
    except OaError as error:
        answer, status = error.to_json(), 1
    print(json.dumps(answer))
    return status
