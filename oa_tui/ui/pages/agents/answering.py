"""Answers what an agent asks, and sends it messages."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.answering import answers, waking
from oa_tui.core.base.errors import OaError
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.sessions.observation import END_OF_TURN, Observation
from oa_tui.core.sessions.routes.route import Decision
from oa_tui.core.store.commands import messages
from oa_tui.ui.kit.dialogs.form import Field, Form
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.kit.dialogs.request import Reply, RequestDialog, Shown
from oa_tui.ui.pages.agents.actions import go_to_pane
from oa_tui.ui.shell.context import ActionContext

FIRST_PAUSE = 0.25
NEXT_PAUSE = 0.7
"""The wait before the next request takes an answer. It outlasts a held key's delay to repeat."""
_DONE = {"allow": "Allowed", "refuse": "Refused", "choose": "Answered"}


def open_request(context: ActionContext) -> None:
    if session := context.nav.agent:
        _show(context, session, FIRST_PAUSE)


def _show(context: ActionContext, session: LiveSession, pause: float) -> None:
    request = answers.open_request(session)
    if request is None or session.status.asking is None:
        return
    obstacle = answers.obstacle(session, request)
    if context.keymap.read_only:
        obstacle = "This dashboard is read-only."
    replies = [] if obstacle else _replies(context, session, request)
    if session.pane:
        jump = partial(go_to_pane, context, session.session_id)
        replies.append(Reply("o", "go to its pane", _leaving(jump), answers=False))

    def is_open() -> bool:
        now = context.nav.scene.snapshot.sessions.get(session.session_id)
        return now is not None and answers.open_request(now) == request

    child = context.nav.scene.snapshot.sessions.get(request.by)
    who = f"Its subagent {child.name if child else request.by[-8:]}" if request.by else "It"
    shown = Shown(
        _title(context, session),
        f"{who} {session.status.asking.verb}:",
        session.from_its_worktree(request.text) if request.diff else request.text,
        request.options,
        request.meanings,
        request.asks == "permission",
        obstacle,
        request.folders,
        request.diff,
    )
    context.show(RequestDialog(shown, replies, is_open, pause))


def _title(context: ActionContext, session: LiveSession) -> str:
    return " · ".join(filter(None, [session.name, context.nav.scene.snapshot.name_of(session)]))


def _leaving(action: Callable[[], None]) -> Callable[[RequestDialog], None]:
    def run(dialog: RequestDialog) -> None:
        dialog.close()
        action()

    return run


def _replies(context: ActionContext, session: LiveSession, request: Observation) -> list[Reply]:
    give = partial(_give, context, session, request)
    if request.asks == "permission":
        return [
            Reply("a", "allow, this once", partial(give, Decision("allow")), needs_reading=True),
            Reply("r", "refuse", partial(give, Decision("refuse"))),
            Reply("R", "refuse, and say why", partial(_ask_for_a_reason, context, give)),
        ]
    replies = [
        Reply(
            str(index + 1), "", partial(give, Decision("choose", option=index)), needs_reading=True
        )
        for index in range(min(len(request.options), 9))
    ]
    if request.call == END_OF_TURN:
        replies.append(Reply("M", "write an answer", _leaving(partial(_write, context, session))))
    return replies


def _ask_for_a_reason(
    context: ActionContext, give: Callable[[Decision, RequestDialog], None], dialog: RequestDialog
) -> None:
    def save(form: Form, edited: dict[str, str]) -> None:
        form.close()
        give(Decision("refuse", edited.get("reason", "").strip()), dialog)

    field = Field("reason", placeholder="What should it do instead?")
    context.show(Form("Refuse", [field], save, verb="refuse"))


def _give(
    context: ActionContext,
    session: LiveSession,
    request: Observation,
    answer: Decision,
    dialog: RequestDialog,
) -> None:
    row = context.nav.page.selected

    def done(_: object) -> None:
        was_left = dialog.closed
        dialog.close()
        context.move_on(row)
        context.say(_DONE[answer.verdict])
        if not was_left and (following := _next_to_ask(context, request)):
            _show(context, following, NEXT_PAUSE)

    def failed(error: OaError) -> None:
        if dialog.closed:
            context.refuse(error)
        else:
            dialog.fail(error)

    dialog.is_sending = True
    context.background(partial(answers.give, context.store, session, request, answer), done, failed)


def _next_to_ask(context: ActionContext, answered: Observation) -> LiveSession | None:
    """Returns the most pressing session with another request that can be answered from here."""
    scene = context.nav.scene
    for need in scene.needs:
        session = scene.snapshot.sessions.get(need.subject) if need.kind == "waiting" else None
        if session and (request := answers.open_request(session)) and request != answered:
            if not answers.obstacle(session, request):
                return session
    return None


def explain_and_offer_pane(
    context: ActionContext, title: str, obstacle: str, session: LiveSession | None
) -> None:
    """Says why an agent will not hear something by itself, and offers to go to its pane."""
    offers = []
    if session and session.pane and session.state != "ended":
        jump = partial(go_to_pane, context, session.session_id)
        offers.append(Offer("o", "go to its pane", jump))
    context.show(QuestionDialog(title, [(obstacle, "")], offers))


def write_message(context: ActionContext) -> None:
    if session := context.nav.agent:
        _write(context, session)


def _write(context: ActionContext, session: LiveSession) -> None:
    def save(form: Form, edited: dict[str, str]) -> None:
        current = context.nav.scene.snapshot.sessions.get(session.session_id, session)
        obstacle = waking.obstacle(current)

        def done(_: object) -> None:
            form.close()
            if session.status.asking:
                context.move_on(context.nav.page.selected)
            context.say(f"Sent to {session.name}")
            if obstacle:
                explain_and_offer_pane(context, "Not delivered yet", obstacle, current)

        text = edited.get("text", "")
        send = partial(messages.send, session_id=session.session_id, text=text)
        context.write(send, done, form.fail)

    title = f"Message to {_title(context, session)}"
    context.show(Form(title, [Field("text")], save, verb="send"))
