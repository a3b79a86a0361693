"""Links tasks: adds and removes dependencies, and moves tasks under a parent."""

from collections.abc import Callable, Iterable
from functools import partial

from oa_tui.core.store.commands import tasks
from oa_tui.core.tasks.queries import filtertext
from oa_tui.ui.kit.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.kit.draw import cards
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.pages.board.tasks import change_these
from oa_tui.ui.shell.context import ActionContext


def task_choices(
    scene: Scene, text: str, choose: Callable[[str], object], without: Iterable[str] = ()
) -> list[Choice]:
    """Returns the first tasks that match the filter text, unfinished ones before the rest."""
    board, columns, skipped = scene.board, scene.columns, set(without)
    ids = (key for key in columns.as_one_list() if key not in skipped)
    query = filtertext.parse(text, board, scene.stale, names_only=True)
    found = [board.tasks[key] for key in query.select(ids, limit=50)]
    exact = board.tasks.get(text.strip())
    if exact and exact.id not in skipped:
        found = [exact, *(task for task in found if task is not exact)]
    return [Choice(t.title, partial(choose, t.id), t.id, (cards.state(scene, t),)) for t in found]


def depend(context: ActionContext) -> None:
    targets, scene = context.nav.targets, context.nav.scene

    def choose(on: str) -> None:
        change_these(context, targets, partial(tasks.add_dependency, on=on), f"Waits on {on}")

    source = partial(task_choices, scene, choose=choose, without=[task.id for task in targets])
    context.show(Picker("Wait on which task?", source, "An id or title"))


def undepend(context: ActionContext) -> None:
    if (task := context.nav.task) is None:
        return
    known = context.nav.scene.board.tasks
    choices = [
        Choice(
            known[dep.id].title if dep.id in known else dep.id,
            partial(
                change_these,
                context,
                [task],
                partial(tasks.remove_dependency, on=dep.id),
                "Unlinked",
            ),
            f"{dep.type} {dep.id}",
        )
        for dep in task.deps
    ]
    context.show(Picker("Remove which dependency?", partial(matching, choices)))


def move(context: ActionContext) -> None:
    targets, scene = context.nav.targets, context.nav.scene

    def choose(parent: str | None) -> None:
        edit = partial(tasks.update, fields={"parentId": parent})
        change_these(
            context, targets, edit, f"Moved into {parent}" if parent else "Moved to the top"
        )

    def source(text: str) -> list[Choice]:
        top = []
        if any(task.id in scene.board.containers for task in targets):
            top = matching([Choice("(no parent)", partial(choose, None))], text)
        return top + task_choices(scene, text, choose, [task.id for task in targets])

    context.show(Picker("Move under which task?", source, "An id or title"))
