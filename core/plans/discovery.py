"""Finds the plans that a repository holds, in the places where their tools keep them."""

from pathlib import Path

_PLACES = (
    ".beads/issues.jsonl",
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    "backlog/tasks",
    ".backlog/tasks",
    "specs/*/tasks.md",
    ".kiro/specs/*/tasks.md",
    "openspec/changes/*/tasks.md",
    ".claude/plans/*.md",
    ".cursor/plans/*.md",
    "docs/plans/*.md",
    "docs/superpowers/plans/*.md",
    ".planning/ROADMAP.md",
    "_bmad-output/planning-artifacts/epics.md",
    "scripts/ralph/prd.json",
)
_NAMES = (
    *("todo.md", "todos.md", "tasks.md", "plan.md", "roadmap.md", "backlog.md", "epics.md"),
    *("issues.json", "prd.json"),
)
_MOST = 50


def find(root: Path) -> list[Path]:
    """Returns the likely plans, trackers first. It opens none, and follows no link out."""
    try:
        found = [path for place in _PLACES for path in sorted(root.glob(place))]
        for folder in (root, root / "docs"):
            found += sorted(path for path in folder.glob("*.*") if path.name.lower() in _NAMES)
        inside = [path for path in found if path.resolve().is_relative_to(root.resolve())]
    except (OSError, RuntimeError):  # A folder that cannot be read, or a loop of links.
        return []
    return [path.parent if path.name == "tasks" else path for path in inside[:_MOST]]
