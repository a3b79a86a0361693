"""The paragraph that tells an agent about the board, and the file that it goes in.

An agent may read only the first of several files that exists, so a new one, such as AGENTS.md,
can hide the project's own instructions. Set-up creates no such file. It adds to one that the
project has, or else uses a place that the agent reads in addition to those.
"""

import shlex
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import PROSE, Agent
from oa_tui.core.agents.wiring import Block, Part
from oa_tui.core.base.files import disk

_PARAGRAPH = """\
## Tasks

This project's tasks are on a shared board. Use `oa`; never edit `.openagents/` yourself.

- `oa next --json` claims the next ready task, or prints `null`. Hold one task at a time.
- Commit your work first, then finish the task with `oa close ID --reason "what was done"`.
- `oa release ID` gives a task back, and `oa show ID` explains one.
- `oa create "Title" --description "…"` records new work.
- Pass `--as YOUR_NAME`, and `--session ID` if you were told one, on every call.
- Keep a TODO list as you work: with your own TODO tool, or else with `oa todo --help`.
"""


def _paragraph(program: list[str]) -> str:
    if program == ["oa"]:
        return _PARAGRAPH
    return f"{_PARAGRAPH}\nHere `oa` is `{shlex.join(program)}`.\n"


def _text(path: Path) -> str:
    return (disk.read(path) or b"").decode(errors="replace") if path.is_file() else ""


def may_add_to(root: Path, name: str) -> bool:
    """Whether a name leads to prose in the project. A repository's settings can name any file."""
    path, top = (root / name).resolve(), root.resolve()
    if not path.is_relative_to(top) or ".git" in map(str.lower, path.relative_to(top).parts):
        return False
    return path.name.lower().endswith(PROSE)


def hiding_files() -> set[str]:
    """Names the files that, by existing, make some agent leave another instructions file unread."""
    return {"AGENTS.md"}.union(*catalog.ask_each(lambda agent: agent.hiding_files).values())


def is_block_alone(path: Path) -> bool:
    """Whether a file holds our paragraph and nothing of the project's."""
    text = _text(path)
    return Block.is_in(text) and not Block.without(text).strip()


def _projects_file(root: Path, agent: Agent) -> str | None:
    """Returns the project's own file that the agent reads, if set-up may add to it."""
    for name in agent.instruction_files(root):
        if (root / name).is_file() and not is_block_alone(root / name):
            return name if may_add_to(root, name) and _text(root / name).strip() else None
    return None


def parts(root: Path, agent: Agent, program: list[str]) -> list[Part]:
    """Returns what gets the paragraph to an agent."""
    if name := _projects_file(root, agent):
        return [Block(name, _paragraph(program))]
    return agent.extra_instructions(root, _paragraph(program))


def possible_parts(root: Path, agent: Agent) -> list[Part]:
    """Returns every place where set-up may have put an agent's paragraph."""
    blocks = [Block(name, "") for name in agent.instruction_files(root) if may_add_to(root, name)]
    return [*blocks, *agent.extra_instructions(root, "")]


def file_in_use(root: Path, agent: Agent) -> Path | None:
    """Returns the file from which an agent gets the paragraph now."""
    for part in [*parts(root, agent, ["oa"]), *possible_parts(root, agent)]:
        if Block.is_in(_text(root / part.file)):
            return (root / part.file).resolve()
    return None
