"""Moves through a review by hunk and by search, and shows more of it."""

from collections.abc import Iterator, Sequence
from functools import partial

from oa_tui.core.base.text import shorten
from oa_tui.core.work.patch import FileDiff
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.pages.review import diff
from oa_tui.ui.pages.review.state import OpenReview, heading_of, rows_of
from oa_tui.ui.pages.review.syntax import shown
from oa_tui.ui.pages.review.view import TOP
from oa_tui.ui.shell.context import ActionContext

_CONTEXT_STEP = 10
_WITHIN_A_HUNK = 6
"""Changes that have at most so many unchanged lines between them are one hunk, as in git."""
_LINES_ABOVE = 5
"""How many lines stay in view above the row that a jump lands on."""

_Position = tuple[int, int]
"""A file's place in the diff, and a line's in that file. Its heading is line -1."""


def step_hunk(context: ActionContext, by: int) -> None:
    """Goes to the next or previous hunk. Before the first is the top, and then the files' lane."""
    review, page = context.nav.review, context.nav.page
    if review is None:
        return
    here, files = _position(review, page.current), list(review.files.values())
    numbers = range(max(here[0], 0), len(files)) if by > 0 else range(here[0], -1, -1)
    for number in numbers:
        for index in _hunk_starts(files[number])[::by]:
            if (number, index) > here if by > 0 else (number, index) < here:
                jump(context, _row(files[number], index))
                return
    if by > 0:
        context.say("That was the last hunk.", "muted")
    elif page.current != TOP:
        context.select(TOP)
    elif len(page.viewports) > 1 and page.move_across(-1):
        context.moved()


def _hunk_starts(file: FileDiff) -> list[int]:
    """Returns the index of each hunk's first changed line, or the heading's if there is none."""
    starts, unchanged = [], _WITHIN_A_HUNK + 1
    for index, line in enumerate(file.lines):
        if line.sign == "@":
            unchanged = _WITHIN_A_HUNK + 1
        elif line.sign == " ":
            unchanged += 1
        else:
            if unchanged > _WITHIN_A_HUNK:
                starts.append(index)
            unchanged = 0
    return starts or [-1]


def _position(review: OpenReview, key: Key | None) -> _Position:
    """Returns where a row is. A file in the list is just before that file's heading."""
    if (file := review.file_at(key)) is None or not isinstance(key, Ref):
        return -1, 0
    number = list(review.files).index(file.path)
    if key.kind == "line":
        return number, int(key.item)
    return number, -2 if key.item == "list" else -1


def _row(file: FileDiff, index: int) -> Ref:
    return heading_of(file.path) if index < 0 else Ref("line", file.path, str(index))


def jump(context: ActionContext, row: Ref, lines_above: int = _LINES_ABOVE) -> None:
    """Selects a row, and puts it near the top, so that what follows it is in view."""
    page = context.nav.page
    if page.select(row):
        page.viewport.top, page.viewport.skip = page.viewport.cursor, 0
        page.viewport.scroll(-lines_above)
        page.reveal()
    context.display.rebuild()


def search(context: ActionContext) -> None:
    """Asks what to find in the code and the files' names. An empty text ends the search."""
    if (review := context.nav.review) is None:
        return

    def find(form: Form, edited: dict[str, str]) -> None:
        form.close()
        review.sought = edited.get("text", "")
        context.display.rebuild()
        if review.sought:
            next_match(context)

    field = Field("text", placeholder="Code, or a file's name")
    context.show(Form("Search the diff", [field], find, verb="find"))


def next_match(context: ActionContext) -> None:
    """Goes to the next row that has what was searched for, and from the last to the first."""
    if (review := context.nav.review) is None:
        return
    files = list(review.files.values())
    if not (matches := list(_matches(files, review.sought))):
        context.say(f'"{shorten(review.sought)}" is not in the diff.', "warn")
        return
    here = _position(review, context.nav.page.current)
    place = next((n for n, match in enumerate(matches) if match > here), 0)
    number, index = matches[place]
    jump(context, _row(files[number], index))
    key = context.keymap.actions["review.next_match"].key
    how = f" · {key} goes to the next" if key and len(matches) > 1 else ""
    context.say(f"Match {place + 1:,} of {len(matches):,}{how}", "muted")


def _matches(files: Sequence[FileDiff], sought: str) -> Iterator[_Position]:
    pattern = diff.pattern_for(sought)
    for number, file in enumerate(files):
        if pattern.search(file.path):
            yield number, -1
        for index, line in enumerate(file.lines):
            if line.sign != "@" and pattern.search(shown(line)):
                yield number, index


def more_context(context: ActionContext) -> None:
    """Shows more unchanged lines around every hunk. The selected line keeps its place."""
    review = context.nav.review
    if review is None or review.reading is None:
        return
    read, more = review.diff, review.more_context + _CONTEXT_STEP

    def widen() -> tuple[list[FileDiff], list[Key]]:
        files = [file.with_more_context(more) for file in read]
        return files, rows_of(files)

    def show(result: tuple[list[FileDiff], list[Key]]) -> None:
        files, rows = result
        if context.nav.review is not review or review.diff is not read:
            return
        if rows == review.diff_rows:
            context.say("There is no more to show.", "muted")
            return
        page = context.nav.page
        file, line = review.file_at(page.current), review.line_at(page.current)
        in_view = [each.row for each in page.viewport.visible()]
        cursor = page.viewport.cursor
        lines_above = in_view.index(cursor) if cursor in in_view else _LINES_ABOVE
        review.more_context = more
        review.show_files(files, rows)
        context.display.rebuild()
        if file and line:
            wider = review.files[file.path]
            jump(context, _row(wider, wider.lines.index(line)), lines_above)
        else:
            context.moved()

    context.fetch(widen, show, holding_keys=True)


def unfold(context: ActionContext) -> None:
    """Shows the long texts above the diff whole, or only their starts again."""
    if review := context.nav.review:
        review.is_unfolded = not review.is_unfolded
        context.display.rebuild()
        context.moved()


def toggle_zoom(context: ActionContext) -> None:
    if (review := context.nav.review) is None:
        return

    def done(is_zoomed: bool) -> None:
        if not is_zoomed:
            context.say("This pane has the whole window already.", "muted")
        context.display.rebuild()

    if review.zoom.is_ours:
        context.background(review.zoom.end)
    else:
        context.feed.on_stop.append(review.zoom.end)
        context.background(partial(review.zoom.begin, context.app.size), done)
