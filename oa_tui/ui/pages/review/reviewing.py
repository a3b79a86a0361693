"""Opens a diff, moves through its files, and keeps the reader's marks and comments."""

from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.hosts.current import HOST
from oa_tui.core.overview.snapshot import Snapshot
from oa_tui.core.review import reading
from oa_tui.core.review import work as works
from oa_tui.core.review.reading import Reading
from oa_tui.core.review.work import Work
from oa_tui.core.sessions.checklist import StepName
from oa_tui.core.work import anchors, changes, notes
from oa_tui.core.work.notes import LineComment, Notes
from oa_tui.core.work.patch import FileDiff
from oa_tui.core.workers.proposals import seals
from oa_tui.core.workers.proposals.model import Proposal
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.kit.state.rows import Key, Ref
from oa_tui.ui.kit.state.viewport import Viewport
from oa_tui.ui.pages.review import steps, syntax
from oa_tui.ui.pages.review.state import OpenReview, first_files, heading_of, rows_of
from oa_tui.ui.pages.review.view import TOP, KeyNames, review_view
from oa_tui.ui.shell.context import ActionContext


def open_selected(context: ActionContext) -> None:
    """Opens the diff of the selected task, need or agent. On a review page, reads it again."""
    nav, snapshot = context.nav, context.nav.scene.snapshot
    if nav.review:
        load(context, nav.review)
    elif task := nav.task_in_view:
        open_work(context, works.of_task(snapshot, task))
    elif session := nav.agent:
        open_work(context, works.of_session(snapshot, session))


def open_task(context: ActionContext, task_id: str, proposal: Proposal | None = None) -> None:
    snapshot = context.nav.scene.snapshot
    open_work(context, works.of_task(snapshot, snapshot.board.task(task_id), proposal))


def open_step(context: ActionContext) -> None:
    """Opens the diff of the selected TODO."""
    nav, snapshot = context.nav, context.nav.scene.snapshot
    if nav.todo and nav.session:
        open_work(context, works.of_session(snapshot, nav.session), nav.session.name_of(nav.todo))


def open_work(context: ActionContext, work: Work, step: StepName | None = None) -> None:
    nav, actions = context.nav, context.keymap.actions
    if nav.main.view.name == "proposal":
        nav.back()
    nav.close_review()
    if nav.last_review and nav.last_review.zoom.is_ours:
        context.save(nav.last_review.zoom.end)
    readers = partial(context.feed.opinions.at_work_on, work.key)
    review = nav.last_review = OpenReview(work, readers, is_from_one_list=nav.shows_one_list)
    context.fetch(syntax.warm_up)
    load(context, review, step=step)
    keys = KeyNames(
        test=actions["review.test"].key,
        reload=actions["diff"].key,
        unfold=actions["review.unfold"].key,
        zoom=actions["review.zoom"].key if HOST.is_available() else "",
    )
    context.open(review_view(review, keys, context.display.rebuild))


def load(
    context: ActionContext,
    review: OpenReview,
    *,
    since_last_round: bool = False,
    step: StepName | None = None,
) -> None:
    """Reads the work. With a `step`, it then shows that one's diff."""
    snapshot = context.nav.scene.snapshot
    work = review.work
    if not (work.proposal and work.proposal.id in snapshot.inbox):
        work = works.find(snapshot, work.key) or work

    is_reread = review.reading is not None

    def read() -> tuple[Reading, list[FileDiff], list[Key]]:
        found = reading.read(snapshot, work, since_last_round=since_last_round)
        if work.proposal:
            seals.note_shown(snapshot.project, work.proposal)
        if found.change:
            whole = changes.with_contents(snapshot.project, found.change, found.files)
            found = found._replace(files=whole)
        files = [file.with_more_context(review.more_context) for file in found.files]
        first = first_files(files)
        for file in first:
            syntax.lexer_for(file.path)
        # A page that is read again needs every row at once, to keep its place.
        return found, files, rows_of(files if is_reread else first)

    def show(result: tuple[Reading, list[FileDiff], list[Key]]) -> None:
        review.show(work, *result)
        context.display.rebuild()
        if context.nav.review is review and not context.nav.page.present:
            context.select(TOP)
        found = result[0]
        story = found.account.story
        if step and story and (wanted := story.by_name().get(step)):
            if part := next((each for each in story.parts_of(wanted) if each.files), None):
                steps.show(context, review, part)
        if is_reread:
            look_further(found)
        else:
            every_row = partial(rows_of, found.files)
            context.fetch(every_row, partial(add_rows, found), holding_keys=True)

    def add_rows(found: Reading, rows: list[Key]) -> None:
        if review.reading and review.reading.files is found.files:
            # Asking for more context, or for a step, has made its rows already.
            if not review.more_context and review.diff is found.files:
                review.diff_rows = rows
            context.display.rebuild()
            look_further(found)

    def look_further(found: Reading) -> None:
        context.fetch(partial(_look_further, snapshot, work, found), add_the_rest, lambda _: None)

    def add_the_rest(found: Reading) -> None:
        if review.reading and review.reading.version == found.version:
            review.reading = review.reading._replace(
                conflicts=found.conflicts,
                newest=found.newest,
                warnings=found.warnings,
                unseen=found.unseen,
                commits=found.commits,
                allowed=found.allowed,
            )
            context.display.rebuild()

    def fail(error: OaError) -> None:
        if review.reading:
            context.refuse(error)
        review.problem = f"{error.reason} {error.remediation}"
        context.display.rebuild()

    context.fetch(read, show, fail, holding_keys=True)


def _look_further(snapshot: Snapshot, work: Work, found: Reading) -> Reading:
    """Reads the rest of a review, which its first paint does without."""
    whole = reading.in_full(snapshot, work, found)
    for file in found.files:
        syntax.lexer_for(file.path)
    return whole


def switch_round(context: ActionContext) -> None:
    if (review := context.nav.review) and review.reading:
        load(context, review, since_last_round=not review.reading.is_since_last_round)


def go_to_file(context: ActionContext) -> None:
    if (review := context.nav.review) and (file := review.file_at(context.nav.page.current)):
        _show_file(context, file)


def step_file(context: ActionContext, by: int) -> None:
    """Goes to the next or previous file. Going on from a file's diff marks it as read."""
    review, key = context.nav.review, context.nav.page.current
    if review is None or not (review.files or review.part):
        return
    files = list(review.files.values())
    current = None if isinstance(key, Ref) and key.item == "list" else review.file_at(key)
    if current and by > 0 and not review.is_read(current) and not review.part:
        _set_read(context, review, current, is_read=True)
    target = by + (list(review.files).index(current.path) if current else -1)
    if 0 <= target < len(files):
        _show_file(context, files[target])
    elif review.part:
        steps.show_neighbour(context, review, by)
    else:
        context.select(TOP)
        if by > 0:
            context.say("That was the last file.", "muted")


def _show_file(context: ActionContext, file: FileDiff) -> None:
    page = context.nav.page
    page.select(heading_of(file.path))
    page.viewport.top, page.viewport.skip = page.viewport.cursor, 0
    context.display.rebuild()


def toggle_read(context: ActionContext) -> None:
    if (review := context.nav.review) and (file := review.file_at(context.nav.page.current)):
        _set_read(context, review, file, is_read=not review.is_read(file))
        context.display.rebuild()


def _set_read(context: ActionContext, review: OpenReview, file: FileDiff, *, is_read: bool) -> None:
    def edit(kept: Notes) -> dict[str, object]:
        others = {path: blob for path, blob in kept.read.items() if path != file.path}
        return {"read": others | {file.path: file.blob} if is_read else others}

    if review.reading:
        kept = review.reading.notes
        review.reading = review.reading._replace(notes=kept.model_copy(update=edit(kept)))
    if not context.keymap.read_only:
        context.save(partial(notes.change, context.store.project, review.work.key, edit))


def comment(context: ActionContext) -> None:
    """Comments on the selected line, file or step, or on the whole. Emptying one removes it."""
    if (review := context.nav.review) is None:
        return
    earlier = _comment_for(review, context.nav.page.current)

    def save(form: Form, edited: dict[str, str]) -> None:
        text = edited.get("text", earlier.text).strip()
        written = earlier.model_copy(update={"text": text})
        job = partial(notes.set_comment, context.store.project, review.work.key, written)
        context.background(job, partial(show_notes, context, review), form=form)

    title = f"Comment on {review.in_the_whole(earlier).where or 'the whole change'}"
    field = Field("text", value=earlier.text, placeholder="What should change?")
    form = Form(title, [field], save, lambda _: earlier.code.strip(), verb="keep")
    context.moved()  # The wheel may have taken the line out of view.
    form.add_class("high" if _is_in_the_lower_half(context.nav.page.viewport) else "low")
    context.show(form)


def _is_in_the_lower_half(viewport: Viewport) -> bool:
    upper_half = viewport.visible()[: viewport.height // 2]
    return all(line.row != viewport.cursor for line in upper_half)


def _comment_for(review: OpenReview, key: Key | None) -> LineComment:
    """Returns the comment that a row has, or else an empty one on it."""
    if isinstance(key, Ref) and key.kind == "comment":
        return review.comments[int(key.id)]
    if (file := review.file_at(key)) is None:
        blank = LineComment(path="", step=review.step_at(key), text="")
        return next((each for each in review.comments if each.place == blank.place), blank)
    line = review.line_at(key)
    if earlier := review.comments_under(file, line):
        return earlier[0]
    on_the_line = line and anchors.comment_on(file, line.number, is_removed=line.sign == "-")
    return on_the_line or LineComment(path=file.path, text="")


def show_notes(context: ActionContext, review: OpenReview, kept: Notes) -> None:
    if review.reading:
        review.reading = review.reading._replace(notes=kept)
    context.display.rebuild()
