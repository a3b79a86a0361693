"""Declares the keys for reviewing finished work."""

from oa_tui.core.hosts.current import HOST
from oa_tui.ui.pages import when
from oa_tui.ui.pages.declare import AGENTS, Group, Lazy
from oa_tui.ui.shell.navigator import Navigator


def _on_a_file(nav: Navigator) -> object:
    return nav.review and not nav.review.part and nav.review.file_at(nav.page.current)


def _on_a_step_with_changes(nav: Navigator) -> object:
    if nav.todo is None or nav.session is None or not nav.todo.finished:
        return False
    return nav.session.name_of(nav.todo) in nav.readings.steps.get(nav.session.session_id, ())


def _on_a_draft(nav: Navigator) -> object:
    return nav.review and nav.review.draft_at(nav.page.current)


def _is_cramped_or_zoomed(nav: Navigator) -> object:
    return len(nav.main.viewports) == 1 or (nav.review and nav.review.zoom.is_ours)


def _was_sent_back(nav: Navigator) -> object:
    reading = nav.review.reading if nav.review else None
    return reading and reading.change and reading.notes.last_round


def _has_a_diff(nav: Navigator) -> object:
    task = nav.task_in_view
    has_work = task and (task.bookmark or task.commits or task.status == "in_progress")
    return nav.review or has_work or (nav.agent and nav.agent.worktree)


_REVIEW = Group("Review", lambda nav: nav.review, writes=True, needs="an open review")

ACTIONS = (
    _REVIEW(2, "review.keep_draft", "a", "Keep the draft, as your comment", Lazy("pages.review.drafts.settle", keep=True), "keep", _on_a_draft, needs="a draft comment"),
    _REVIEW(3, "review.drop_draft", "X", "Drop the draft", Lazy("pages.review.drafts.settle", keep=False), "drop", _on_a_draft, needs="a draft comment"),
    _REVIEW(4, "review.draft_line", "enter", "Go to the draft's line", Lazy("pages.review.drafts.go_to_its_line"), "its line", lambda nav: nav.review and nav.ref("draft"), writes=False, needs="a draft comment"),
    _REVIEW(5, "review.restore_draft", "u", "Undo: bring the dropped draft back", Lazy("pages.review.drafts.bring_back"), "undo", lambda nav: nav.review and nav.review.dropped, needs="a dropped draft"),
    _REVIEW(6, "review.step", "enter", "Show the step's diff", Lazy("pages.review.steps.open_selected"), "its diff", lambda nav: nav.review and nav.ref("step"), writes=False, needs="a step of the review"),
    _REVIEW(8, "review.summary", "escape", "From a step, back to all of the work", Lazy("pages.review.steps.back_to_the_summary"), "all steps", lambda nav: nav.review and nav.review.part, writes=False),
    _REVIEW(10, "review.accept", "a", "Accept: test, and merge or push", Lazy("pages.review.accepting.accept"), "accept", hinted=lambda nav: nav.review and nav.review.work.is_finished),
    _REVIEW(20, "review.accept_with_message", "", "Accept, with a commit message of your own", Lazy("pages.review.accepting.accept_with_a_message")),
    _REVIEW(22, "review.accept_as_pull_request", "", "Accept as a pull request", Lazy("pages.review.accepting.accept_as_a_pull_request", as_draft=False)),
    _REVIEW(24, "review.accept_as_draft", "", "Accept as a draft pull request", Lazy("pages.review.accepting.accept_as_a_pull_request", as_draft=True)),
    _REVIEW(30, "review.send_back", "r", "Send back, with the comments", Lazy("pages.review.accepting.send_back"), "send back"),
    _REVIEW(40, "review.comment", "c", "Comment on the line, file or step", Lazy("pages.review.reviewing.comment"), "comment"),
    _REVIEW(42, "review.zoom", "z", "Full width, or back to the side pane", Lazy("pages.review.moving.toggle_zoom"), "zoom", lambda nav: nav.review and HOST.is_available(), _is_cramped_or_zoomed, writes=False, needs="a review in tmux"),
    _REVIEW(44, "review.next_hunk", "l right", "Next hunk", Lazy("pages.review.moving.step_hunk", 1), "next hunk", writes=False),
    _REVIEW(46, "review.previous_hunk", "h left", "Previous hunk", Lazy("pages.review.moving.step_hunk", -1), writes=False),
    _REVIEW(50, "review.next", "]", "Next file, marking this one read", Lazy("pages.review.reviewing.step_file", 1), "next file", writes=False),
    _REVIEW(60, "review.previous", "[", "Previous file", Lazy("pages.review.reviewing.step_file", -1), writes=False),
    _REVIEW(70, "review.file", "enter", "Go to the file", Lazy("pages.review.reviewing.go_to_file"), applies=lambda nav: nav.review and nav.ref("file"), writes=False),
    _REVIEW(72, "review.unfold", "enter", "Above the diff: unfold long texts, or fold them", Lazy("pages.review.moving.unfold"), applies=lambda nav: nav.review and nav.ref("note"), writes=False),
    _REVIEW(74, "review.search", "/", "Search the diff", Lazy("pages.review.moving.search"), "search", writes=False),
    _REVIEW(76, "review.next_match", ";", "Next match", Lazy("pages.review.moving.next_match"), "next match", lambda nav: nav.review and nav.review.sought, writes=False, needs="a search of the diff"),
    _REVIEW(78, "review.context", "+", "More context", Lazy("pages.review.moving.more_context"), "context", writes=False),
    _REVIEW(80, "review.read", "space", "Mark the file read, or unread", Lazy("pages.review.reviewing.toggle_read"), "read", _on_a_file, writes=False, needs="a file of the review"),
    _REVIEW(90, "review.test", "T", "Test the merged result", Lazy("pages.review.accepting.test"), "test", hinted=lambda nav: nav.scene.snapshot.written_config.test_commands),
    _REVIEW(95, "review.ask", "V", "Ask an agent for a second opinion", Lazy("pages.review.drafts.ask"), "opinion"),
    _REVIEW(100, "review.round", "R", "Show only what is new this round, or all", Lazy("pages.review.reviewing.switch_round"), "new/all", _was_sent_back, writes=False, needs="work that was sent back"),
    AGENTS(120, "review", "enter r", "Review its finished work", Lazy("pages.review.reviewing.open_selected"), "review", when.on_finished_work, writes=False),
    AGENTS(265, "step.diff", "f enter", "Open a finished step's diff", Lazy("pages.review.reviewing.open_step"), "diff", _on_a_step_with_changes, writes=False),
    AGENTS(270, "diff", "f", "Open its diff, or read that again", Lazy("pages.review.reviewing.open_selected"), "diff", _has_a_diff, lambda nav: not nav.todo and (when.in_review(nav) or (nav.agent and nav.agent.worktree and not nav.review)), writes=False, needs="a task that has been worked on"),
)

BRIEF = {
    "review.comment review.send_back": "Comment; send back",
    "review.next_hunk review.previous_hunk review.next review.previous": "Next, previous hunk; file",
    "review.step review.file review.unfold review.draft_line": "Open a step or file; unfold",
    "review.summary": "From a step, back to all",
    "review.search review.next_match": "Search; next match",
    "review.context review.zoom": "More context; full width",
    "review.ask": "Ask for a second opinion",
    "review.keep_draft review.drop_draft review.restore_draft": "Keep its draft; drop; undo",
    "review.read": "Mark the file read, or not",
    "review.test review.round": "Test; this round or all",
}
