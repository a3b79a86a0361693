"""Declares `oa status`, the line for a status bar."""

from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.cli.eachproject import all_option
from oa_tui.cli.eachproject import ask as ask_each_project
from oa_tui.core.overview import statusline

_COUNTS = ("ready", "inProgress", "waiting", "closed", "needsYou")


@command("status", "tmux set -g status-right '#(oa status --dir #{q:pane_current_path})'")
@all_option
def status(call: Call, in_all_projects: bool) -> None:
    """Print one short line for a status bar."""
    if not in_all_projects:
        call.reply(*statusline.work_out(call.session_reader))
        return
    answers = [place | counts for place, counts in ask_each_project(statusline.counts_of)]
    counts = {key: sum(answer[key] for answer in answers) for key in _COUNTS}
    call.reply({**counts, "projects": answers}, statusline.line_of(counts))
