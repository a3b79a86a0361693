"""Accepts, tests or sends back the work on the review page. Only what is on it is ever accepted."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import count, some
from oa_tui.core.review import accepting, sendback
from oa_tui.core.review.accepting import Accepted
from oa_tui.core.review.reading import Reading
from oa_tui.core.work import notes
from oa_tui.core.work.branches import commit_message
from oa_tui.core.work.notes import Trial
from oa_tui.core.work.pulls import standing
from oa_tui.core.work.pulls.opening import Wish
from oa_tui.core.work.pulls.record import PullRequest
from oa_tui.core.workers.proposals import decisions
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.kit.state.scene import JobStatus
from oa_tui.ui.pages.agents.answering import explain_and_offer_pane
from oa_tui.ui.pages.review import reviewing
from oa_tui.ui.pages.review.state import OpenReview
from oa_tui.ui.pages.review.view import TOP
from oa_tui.ui.shell import clipboard, consent
from oa_tui.ui.shell.context import ActionContext

_NOT_MERGED = {
    "merge": "conflicts",
    "tests": "tests fail",
    "hooks": "hooks refuse it",
    "board_would_change": "it changes the board",
}


def _on_show(context: ActionContext) -> tuple[OpenReview, Reading] | None:
    """Returns the review and what it shows, or says why nothing can be done with it now."""
    review = context.nav.review
    if review is None or review.reading is None:
        context.say("The diff has not been read yet.", "warn")
    elif (job := context.nav.jobs.get(review.work.key)) and job.is_running:
        context.say(f"It is {job.words}", "muted")
    else:
        return review, review.reading
    return None


def accept_as_a_pull_request(context: ActionContext, *, as_draft: bool) -> None:
    accept(context, wish=Wish(as_pull_request=True, as_draft=as_draft))


def accept_with_a_message(context: ActionContext) -> None:
    """Lets the person word the commit, and then accepts."""
    review = context.nav.review
    if review is None or review.work.task is None:
        return
    proposed = commit_message(review.work.task, review.work.result)

    def save(form: Form, edited: dict[str, str]) -> None:
        form.close()
        accept(context, edited.get("message", proposed).strip())

    field = Field("message", value=proposed, lines=6)
    context.show(Form("Commit message", [field], save, verb="accept"))


def accept(context: ActionContext, message: str | None = None, wish: Wish | None = None) -> None:
    if (shown := _on_show(context)) is None:
        return
    review, reading = shown
    if not review.work.is_finished:
        context.say(f"{review.work.by or 'Its holder'} has not handed this in.", "warn")
        return
    unseen = list(reading.unseen) or [f.path for f in reading.files if not f.is_drawn_whole]
    merge = partial(_merge, context, review, reading.version, message, wish, unseen=bool(unseen))
    if proposal := review.work.proposal:
        check = partial(decisions.require_consent, context.store, proposal)
        merge = partial(consent.after, context, check, merge)
    else:
        merge = partial(consent.then, context, "accept", merge)
    doubts = [f"The page does not draw all of {some(unseen)}."] if unseen else []
    if unsent := len(review.comments):
        doubts.append(f"{count(unsent, 'comment')} of yours would never be sent.")
    if doubts:
        offers = [
            Offer("y", "accept, and drop them" if unsent else "accept it unseen", merge),
            Offer("r", "send it back instead", partial(send_back, context)),
        ]
        context.show(QuestionDialog("Accept?", [(" ".join(doubts), "")], offers))
    else:
        merge()


def _merge(
    context: ActionContext,
    review: OpenReview,
    version: str,
    message: str | None,
    wish: Wish | None,
    *,
    unseen: bool,
) -> None:
    work = review.work

    def done(accepted: Accepted) -> None:
        _leave(context, review)
        if accepted.pull:
            _tell_of(context, accepted.pull, work.title)
        else:
            context.say(f"{'Merged' if accepted.task.closed else 'Approved'}: {work.title}")
        if accepted.kept:
            context.tell_later(QuestionDialog("Merged", [(accepted.kept, "")], []))

    def failed(error: OaError) -> None:
        if error.check == "outdated" and not work.proposal:
            reviewing.load(context, review)
        if error.check in _NOT_MERGED and not work.proposal:
            _note_failure(context, review, _NOT_MERGED[error.check])
        elif error.details.get("offers_a_pull_request"):
            instead = partial(_merge, context, review, version, message, Wish(True), unseen=unseen)
            offer = Offer("y", "open a pull request instead", instead)
            context.tell_later(QuestionDialog("Not merged", [(error.reason, "")], [offer]))
        else:
            context.refuse_later(error)

    job = partial(
        accepting.accept,
        context.store,
        work.key,
        version,
        unseen=unseen,
        message=message,
        wish=wish,
    )
    snapshot = context.nav.scene.snapshot
    is_pushed = wish or snapshot.config.lands_by_pull_request or work.key in snapshot.pulls
    words = "being pushed…" if is_pushed else "merging…"
    context.slowly("merges", job, done, failed, about=(work.key, words))


def _tell_of(context: ActionContext, pull: PullRequest, title: str) -> None:
    """Says where accepted work went. If the person has to open it themselves, offers the link."""
    context.say(f"Pushed to {pull.name}: {title}")
    if not pull.id and pull.pushed and pull.pushed.replaced is None:
        copy = partial(clipboard.copy, context, pull.url or "", "Copied its link")
        offers = [Offer("y", "copy the link", copy)] if pull.url else []
        context.tell_later(QuestionDialog("Pushed", [(standing.whereabouts(pull), "")], offers))


def test(context: ActionContext) -> None:
    if (shown := _on_show(context)) is None:
        return
    review, _ = shown

    def done(trial: Trial) -> None:
        if review.reading and review.reading.version != trial.version:
            reviewing.load(context, review)
        if trial.outcome == "passed":
            _reload_notes(context, review)
            context.say(f"Tests pass: {review.work.title}")
        else:
            _note_failure(context, review, "tests fail" if trial.tests else "conflicts")

    job = partial(accepting.try_out, context.store, review.work)
    about = review.work.key, "being tested…"
    consent.then(context, "tests", partial(context.slowly, "merges", job, done, about=about))


def _note_failure(context: ActionContext, review: OpenReview, words: str) -> None:
    """Shows a failure on the page and the card. A dialog could take a key meant for another."""
    context.nav.jobs[review.work.key] = JobStatus(words, is_running=False)
    if (latest := context.nav.last_review) and latest.work.key == review.work.key:
        review = latest  # The person has opened it again meanwhile.
    key = context.keymap.actions["review.send_back"].key
    how = f"{key} sends it back" if context.nav.review is review else review.work.title
    _reload_notes(context, review, lambda: context.say(f"Not merged: {words} · {how}", "bad"))
    if context.nav.review is review:
        context.select(TOP)


def _reload_notes(
    context: ActionContext, review: OpenReview, then: Callable[[], object] = lambda: None
) -> None:
    def done(kept: notes.Notes) -> None:
        reviewing.show_notes(context, review, kept)
        then()

    context.fetch(partial(notes.load, context.store.project, review.work.key), done)


def send_back(context: ActionContext) -> None:
    """Sends the comments and any failure at once. With neither, it asks what should change."""
    review = context.nav.review
    if review is None or (not review.problem and _on_show(context) is None):
        return
    work, reading = review.work, review.reading
    send = partial(sendback.send, context.store, work, reading)

    # Asked first: once it is sent, the agent is woken, and its route closes for a moment.
    obstacle = sendback.why_unheard(work, context.nav.scene.snapshot)

    def done(sent: int) -> None:
        context.nav.jobs.pop(work.key, None)
        _leave(context, review)
        if obstacle:
            explain_and_offer_pane(context, "Sent back", obstacle, work.session)
        context.say(f"Sent {count(sent, 'comment')} to {work.by}")

    def save(form: Form, edited: dict[str, str]) -> None:
        context.background(partial(send, edited.get("text", "")), done, form=form)

    branch = context.nav.scene.snapshot.config.default_branch
    if reading and sendback.requests(reading.notes, reading, branch):
        context.background(partial(send, ""), done)
    else:
        field = Field("text", placeholder="What should change?")
        context.show(Form(f"Send back to {work.by}", [field], save, verb="send"))


def _leave(context: ActionContext, review: OpenReview) -> None:
    """Closes the page. It opens no other, which a key pressed twice would accept unread."""
    nav = context.nav
    is_being_read = nav.review is not None and nav.review.work.key == review.work.key
    if nav.last_review and nav.last_review.work.key == review.work.key:
        nav.close_review()
    context.display.rebuild()
    if is_being_read:  # Else the person has gone on to something of their own.
        context.move_on(nav.page.selected, as_one_list=review.is_from_one_list)
