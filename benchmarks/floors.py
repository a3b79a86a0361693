"""The least that a Python program of each kind can take."""

from pathlib import Path

from benchmarks.sandbox import Sandbox

_TEXTUAL = """
from textual.app import App
from textual.widgets import Static

class Bare(App):
    def compose(self):
        yield Static("painted")

Bare().run()
"""
_PYDANTIC = """
from pydantic import BaseModel

class Task(BaseModel):
    id: str
    priority: int = 2

Task(id="a")
"""


def bare_python(box: Sandbox, python: Path) -> float:
    return box.run([python, "-c", "pass"]).seconds


def json_import_cpu(box: Sandbox, python: Path) -> float:
    return box.run_for_cpu([python, "-c", "import json"]).seconds


def one_model_cpu(box: Sandbox, python: Path) -> float:
    return box.run_for_cpu([python, "-c", _PYDANTIC]).seconds


def bare_app(box: Sandbox, python: Path) -> float:
    with box.open([python, "-c", _TEXTUAL]) as terminal:
        return terminal.wait_for(lambda text: text.strip() == "painted") - terminal.started
