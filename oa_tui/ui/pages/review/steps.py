"""Goes from a review's summary into one step's diff, and back."""

from oa_tui.core.review.steps.story import Part
from oa_tui.core.work import changes
from oa_tui.core.work.patch import FileDiff
from oa_tui.ui.kit.state.rows import Key
from oa_tui.ui.pages.review.state import OpenReview, rows_of
from oa_tui.ui.pages.review.summary import row_of
from oa_tui.ui.pages.review.view import TOP
from oa_tui.ui.shell.context import ActionContext


def open_selected(context: ActionContext) -> None:
    if (review := context.nav.review) and (row := context.nav.ref("step")):
        show(context, review, review.parts[int(row.id)])


def back_to_the_summary(context: ActionContext) -> None:
    if (review := context.nav.review) and review.part:
        show(context, review, None, row_of(review.parts.index(review.part)))


def show_neighbour(context: ActionContext, review: OpenReview, by: int) -> None:
    """Shows the next or previous step that changed anything, or else the summary."""
    here = review.parts.index(review.part) if review.part else 0
    beyond = review.parts[here + 1 :] if by > 0 else review.parts[:here][::-1]
    if part := next((each for each in beyond if each.files), None):
        show(context, review, part)
    else:
        back_to_the_summary(context)


def show(context: ActionContext, review: OpenReview, part: Part | None, row: Key = TOP) -> None:
    """Shows one part's diff, or with None the summary and the whole diff, and selects a row."""
    reading, project = review.reading, context.store.project
    if reading is None or (change := reading.change) is None:
        return

    def read() -> tuple[list[FileDiff], list[FileDiff], list[Key]]:
        diff = list(reading.files)
        if part:
            diff = changes.files_between(project, change, part.start, part.end)
            diff = changes.with_contents(project, change, diff)
        files = [file.with_more_context(review.more_context) for file in diff]
        return diff, files, rows_of(files)

    def done(result: tuple[list[FileDiff], list[FileDiff], list[Key]]) -> None:
        if review.reading and review.reading.account is reading.account:
            review.show_part(part, *result)
            if context.nav.review is review:
                context.select(row)

    context.fetch(read, done, holding_keys=True)
