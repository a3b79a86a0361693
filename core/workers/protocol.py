"""Implements the worker's side of the adapter, for workers written in Python."""

import json
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from itertools import chain
from typing import Any, Protocol

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.files import jsontext
from oa_tui.core.base.model import reading
from oa_tui.core.work.manifests.model import PARTS, part_of

_CALLED = ("propose_move", *chain(*PARTS.values()))


class Worker(Protocol):
    """Has a method for each capability, which takes the request and returns the result.

    Add `review`, `merge` or any other in the same form, and list it in the manifest.
    """

    def plan(self, request: Mapping[str, Any]) -> Mapping[str, Any]: ...
    def execute(self, request: Mapping[str, Any]) -> Mapping[str, Any]: ...


def run_worker(worker: object) -> int:
    """Answers one request on stdin. What the worker prints becomes its progress log.

    The worker is a `Worker`, or any object with a method for each capability that it declares.
    """
    status = 0
    try:
        with reading("The request", "Run the worker with `oa work`."):
            request = jsontext.loads(sys.stdin.buffer.read())
            if not isinstance(request, dict) or not isinstance(request.get("package"), dict):
                raise ValueError("it holds no package")
            name = str(request.get("capability"))
            method = getattr(worker, name, None) or getattr(worker, part_of(name), None)
            if name not in _CALLED or method is None:
                raise ValueError(f"this worker cannot {name}")
        with redirect_stdout(sys.stderr):
            answer = dict(method(request))
    except OaError as error:
        answer, status = error.to_json(), 1
    print(json.dumps(answer))
    return status
