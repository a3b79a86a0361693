"""Creates tasks from a pasted list, or from a plan in the repository, after a preview."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from oa_tui.core.base.errors import OaError
from oa_tui.core.base.text import count
from oa_tui.core.plans import discovery, formats, provenance
from oa_tui.core.plans.model import Plan, Records
from oa_tui.core.store.commands import importing
from oa_tui.core.store.commands.importresult import ImportResult
from oa_tui.ui.kit.dialogs.importpreview import ImportPreview
from oa_tui.ui.kit.dialogs.offer import Offer
from oa_tui.ui.kit.dialogs.picker import Choice, Picker, matching
from oa_tui.ui.kit.dialogs.question import QuestionDialog
from oa_tui.ui.shell.context import ActionContext


def paste(context: ActionContext, text: str) -> None:
    """Offers to create the tasks of a list that was pasted while no field had the focus."""
    if context.keymap.read_only:
        context.say("This dashboard is read-only.", "warn")
    elif context.nav.page.view.only is not None:
        context.say("Open a project first.", "muted")
    elif not formats.could_be_a_list(text):
        context.say("Paste a list to create its tasks.", "muted")
    else:
        _preview(context, partial(formats.read_pasted, text), "")


def choose_plan(context: ActionContext) -> None:
    """Offers the plans in the repository. Enter on an empty board's row previews that one."""
    root = context.store.project.root
    choices = [
        Choice(path.relative_to(root).as_posix(), partial(_preview_file, context, path))
        for path in discovery.find(root)
    ]
    selected = context.nav.ref("action")
    if chosen := [choice for choice in choices if selected and choice.label == selected.item]:
        chosen[0].choose()
        return

    def source(typed: str) -> list[Choice]:
        found = matching(choices, typed)
        if (name := typed.strip()) and all(choice.label != name for choice in found):
            found.append(Choice(name, partial(_preview_file, context, root / name), "this path"))
        return found

    context.show(Picker("Import a plan", source, "A plan, or a file's path"))


def _preview_file(context: ActionContext, path: Path) -> None:
    name = provenance.name_of(path, context.store.project.root)

    def refused(error: OaError) -> None:
        if error.check != "not_a_plan":
            context.refuse(error)
            return
        anyway = partial(_preview, context, partial(formats.read_path, path, "markdown"), name)
        offers = [Offer("y", "preview it as one anyway", anyway)]
        context.show(QuestionDialog(name, [(error.reason, "")], offers))

    _preview(context, partial(formats.read_path, path), name, refused)


def _preview(
    context: ActionContext,
    read: Callable[[], Plan | Records],
    name: str,
    refused: Callable[[OaError], None] | None = None,
) -> None:
    def rehearse() -> tuple[Plan | Records, ImportResult]:
        found = read()
        return found, context.store.dry_run(importing.add, found, name)

    def show(result: tuple[Plan | Records, ImportResult]) -> None:
        found, outcome = result
        if outcome.tasks or outcome.updated or outcome.clashes:
            context.say("")
            create = partial(_create, context, found, name)
            context.show(ImportPreview(name or "Pasted list", outcome, create))
        else:
            context.say(
                f"Nothing new: {count(len(outcome.skipped), 'task')} already here.", "muted"
            )

    context.background(rehearse, show, refused)


def _create(context: ActionContext, found: Plan | Records, name: str) -> None:
    def done(outcome: ImportResult) -> None:
        unfinished = [task.id for task in outcome.tasks if not task.closed]
        if unfinished:
            context.go_to(unfinished[0])
        updated = f", updated {len(outcome.updated):,}" if outcome.updated else ""
        context.say(f"Created {count(len(outcome.tasks), 'task')}{updated}")

    context.write(partial(importing.add, source=found, name=name), done)
