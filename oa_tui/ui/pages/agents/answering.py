"""Answers what an agent asks, and sends it messages."""

from collections.abc import Callable
from functools import partial

from oa_tui.core.answering import always, answers, waking
from oa_tui.core.answering.rules import Rule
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
_KINDS = {"command": "this command", "prefix": "the prefix", "edits": "edits"}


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
        asking, offer = session.status.asking, partial(_offer_rules, context, session, request)
        may_have_a_rule = asking and (asking.is_a_command or asking.is_an_edit)
        return [
            Reply("a", "allow, this once", partial(give, Decision("allow")), needs_reading=True),
            *([Reply("A", "always allow…", offer, needs_reading=True)] if may_have_a_rule else []),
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


def _offer_rules(
    context: ActionContext, session: LiveSession, request: Observation, dialog: RequestDialog
) -> None:
    """Offers each rule that could cover a request. A number always means the same kind."""
    project, board = context.store.project, context.nav.scene.board

    def keep(rule: Rule) -> list[Observation]:
        """Returns the other requests that rules now cover."""
        always.allow_always(context.store, session, request, rule)
        context.feed.rules.look_again()
        return [
            asked
            for other in context.nav.scene.snapshot.sessions.values()
            if (asked := answers.open_request(other))
            and always.covering(project, board, other, asked)
        ]

    def reply(number: int, rule: Rule) -> Reply:
        scope = "for this task" if rule.task else "in this project"
        send = partial(_send, context, request, partial(keep, rule), "Allowed, and from now on")
        return Reply(str(number), f"{_KINDS[rule.kind]}, {scope}", send, needs_reading=True)

    def show(deed: always.Deed) -> None:
        replies = []
        for rule in deed.rules:
            first = 3 if rule.kind == "prefix" else 1
            if deed.task:
                replies.append(reply(first, rule))
            replies.append(reply(first + 1, rule.model_copy(update={"task": ""})))
        notes = [(f"Prefix: {r.command} …", "muted") for r in deed.rules if r.kind == "prefix"]
        if not dialog.closed:
            dialog.offer(replies, [*notes, (_heading_for(deed.rules[0]), "warn")])

    context.fetch(
        partial(always.offer, project, board, session, request),
        show,
        lambda error: dialog.explain(f"{error.reason} {error.remediation}"),
        holding_keys=True,
    )


def _heading_for(rule: Rule) -> str:
    if rule.kind == "edits":
        return "Always allow any agent, inside its task's worktree:"
    where = "" if rule.folder == "." else f", in {rule.folder}/"
    how = ", even outside its sandbox" if rule.unsandboxed else ""
    return f"Always allow any agent{how}{where}:"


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
    give = partial(answers.give, context.store, session, request, answer)
    _send(context, request, give, _DONE[answer.verdict], dialog)


def _send(
    context: ActionContext,
    request: Observation,
    answer: Callable[[], list[Observation] | None],
    said: str,
    dialog: RequestDialog,
) -> None:
    """Answers in the background, and then opens the next request, bar any that `answer` returns."""
    row = context.nav.page.selected

    def done(covered: list[Observation] | None) -> None:
        was_left = dialog.closed
        dialog.close()
        context.move_on(row)
        context.say(said)
        if not was_left and (following := _next_to_ask(context, [request, *(covered or ())])):
            _show(context, following, NEXT_PAUSE)

    def failed(error: OaError) -> None:
        if dialog.closed:
            context.refuse(error)
        else:
            dialog.fail(error)

    dialog.is_sending = True
    context.background(answer, done, failed)


def _next_to_ask(context: ActionContext, answered: list[Observation]) -> LiveSession | None:
    """Returns the most pressing session with another request that can be answered from here."""
    scene = context.nav.scene
    for need in scene.needs:
        session = scene.snapshot.sessions.get(need.subject) if need.kind == "waiting" else None
        if session and (request := answers.open_request(session)) and request not in answered:
            is_ruled = context.feed.rules.may_answer(session)
            if not is_ruled and not answers.obstacle(session, request):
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
