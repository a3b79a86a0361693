"""Tells a record that format 2 kept in local/ from one that a stranger or an agent put there."""

from pathlib import Path

from oa_tui.core.base import authority
from oa_tui.core.git.repo import Repo


def is_from_format_2(root: Path, path: Path) -> bool:
    """Whether a file is older than the clone's records, and did not come with a commit."""
    if not authority.is_older_than_records(root, path):
        return False
    return not Repo(root).ask("rev-list", "--all", "--max-count=1", "--", f":(literal){path}")
