"""Asks for a second opinion, and keeps or drops the draft comments that come of it."""

from functools import partial

from oa_tui.core.review.opinion import choosing
from oa_tui.core.work import notes
from oa_tui.core.work.notes import Notes
from oa_tui.ui.kit.dialogs.picker import Choice, Picker
from oa_tui.ui.kit.state.rows import Ref
from oa_tui.ui.pages.review import moving, reviewing
from oa_tui.ui.pages.review.state import row_of_draft
from oa_tui.ui.pages.review.view import TOP
from oa_tui.ui.shell.context import ActionContext


def ask(context: ActionContext) -> None:
    """Offers the agents that can read the work, those that had no hand in it first."""
    review, snapshot = context.nav.review, context.nav.scene.snapshot
    if context.feed.is_demo:
        context.say("The demo starts no real agent.", "muted")
        return
    if review is None or (reading := review.reading) is None:
        context.say("The diff has not been read yet.", "warn")
        return
    work, opinions = review.work, context.feed.opinions

    def find() -> tuple[list[str], set[str]]:
        return choosing.installed(), choosing.authors(snapshot, work, reading)

    def start(agent: str) -> None:
        if agent not in opinions.at_work_on(work.key):
            opinions.ask(work, reading, agent)
        context.display.rebuild()
        context.say(f"Asked {agent}. Its remarks come as drafts.")

    def offer(found: tuple[list[str], set[str]]) -> None:
        installed, authors = found
        choices = [
            Choice(name, partial(start, name), "did the work" if name in authors else "")
            for name in sorted(installed, key=authors.__contains__)
        ]
        if choices:
            context.show(Picker("Ask for a second opinion", choices))
        else:
            context.say("No agent with a headless mode is on PATH.", "warn")

    context.fetch(find, offer, holding_keys=True)


def settle(context: ActionContext, *, keep: bool) -> None:
    """Keeps or drops the selected draft. In the list of drafts, it goes on to the next."""
    review, row = context.nav.review, context.nav.page.current
    if review is None or (draft := review.draft_at(row)) is None:
        return
    place = review.drafts.index(draft)

    def done(kept: Notes) -> None:
        reviewing.show_notes(context, review, kept)
        if context.nav.review is review and row == row_of_draft(draft):
            left = review.drafts
            context.select(row_of_draft(left[min(place, len(left) - 1)]) if left else TOP)
        if not keep:
            review.dropped.append(draft)
        context.say("Kept, as your comment." if keep else "Dropped.")

    project, key = context.store.project, review.work.key
    context.background(partial(notes.settle_draft, project, key, draft, keep=keep), done)


def bring_back(context: ActionContext) -> None:
    """Restores the draft that was dropped last."""
    if (review := context.nav.review) is None or not review.dropped:
        return
    draft = review.dropped[-1]

    def done(kept: Notes) -> None:
        review.dropped.remove(draft)
        reviewing.show_notes(context, review, kept)
        context.say("The draft is back.")

    project, key = context.store.project, review.work.key
    context.background(partial(notes.restore_draft, project, key, draft), done)


def go_to_its_line(context: ActionContext) -> None:
    review = context.nav.review
    if review is None or (draft := review.draft_at(context.nav.page.current)) is None:
        return
    file = review.files.get(draft.comment.path)
    for index, line in enumerate(file.lines if file else ()):
        if file and line.sign != "@" and draft in review.drafts_under(file, line):
            moving.jump(context, Ref("line", file.path, str(index)))
            return
    absent = draft.comment.where if file else draft.comment.path
    context.say(f"{absent} is not in the diff.", "warn")
