"""Opens the command palette, which lists the actions that apply and finds tasks and sessions."""

from functools import partial

from oa_tui.ui.kit.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.kit.state.rows import Ref
from oa_tui.ui.pages.board.fields import task_choices
from oa_tui.ui.shell.context import ActionContext


def show(context: ActionContext) -> None:
    scene = context.nav.scene
    applicable = sorted(
        context.keymap.applicable(context.nav), key=lambda action: action.group == "Moving"
    )
    actions = [
        Choice(a.label, partial(context.run, a.id), a.key) for a in applicable if a.id != "palette"
    ]
    sessions = [
        Choice(
            f"{session.name}: {session.title}" if session.title else session.name,
            partial(context.go_to, Ref("session", key)),
            key,
            (("● ", "good"),),
        )
        for key, session in scene.snapshot.sessions.items()
    ]

    def source(text: str) -> list[Choice]:
        if not text.strip():
            return actions
        found = task_choices(scene, text, context.go_to)
        exact = 1 if text.strip() in scene.board.tasks else 0  # A whole id comes before all else.
        others = [*matching(actions, text), *matching(sessions, text)[:10]]
        return [*found[:exact], *others, *found[exact:]]

    context.show(Picker("Commands", source, "An action, task or session"))
