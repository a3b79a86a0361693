"""A line for a status bar."""

from oa_tui.cli.call import Call
from oa_tui.cli.declare import command
from oa_tui.cli.everywhere import all_option
from oa_tui.cli.everywhere import ask as ask_everywhere
from oa_tui.core.overview import statusline

_COUNTS = ("ready", "inProgress", "waiting", "closed", "needsYou")


@command("status", "tmux set -g status-right '#(oa status --dir #{q:pane_current_path})'")
@all_option
def status(call: Call, everywhere: bool) -> None:
    """Print one short line for a status bar."""
    if not everywhere:
        call.reply(*statusline.work_out(call.session_reader))
        return
    answers = [place | counts for place, counts in ask_everywhere(statusline.counts_of)]
    counts = {key: sum(answer[key] for answer in answers) for key in _COUNTS}
    call.reply({**counts, "projects": answers}, statusline.line_of(counts))
