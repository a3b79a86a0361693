"""Declares the commands that register workers and run them."""

import gc
from pathlib import Path

import click

from oa_tui.cli import output, tables
from oa_tui.cli.agentchoice import AgentChoice
from oa_tui.cli.arguments import listed, task_ids
from oa_tui.cli.call import Call
from oa_tui.cli.consent import with_consent, yes_option
from oa_tui.cli.declare import Group, command, examples, shared_options
from oa_tui.core.base import clock
from oa_tui.core.base.errors import invalid
from oa_tui.core.base.text import count
from oa_tui.core.store.commands import tasks
from oa_tui.core.work.manifests import registry
from oa_tui.core.work.manifests.model import WORKER_TYPES
from oa_tui.core.workers import package, presets, protocol
from oa_tui.core.workers.proposals import validation


@command("list", "oa workers list --json")
def list_workers(call: Call) -> None:
    """List the registered workers."""
    known = registry.load(call.store.project)
    for problem in known.problems.values():
        output.warn(str(problem))
    found = known.workers.values()
    rows = (
        (w.worker_id, w.worker_type, w.status, ",".join(w.task_types), ", ".join(w.capabilities))
        for w in found
    )
    columns = ("WORKER", "TYPE", "STATUS", "TASKS", "CAPABILITIES")
    call.reply(
        [worker.model_dump(mode="json") for worker in found],
        lambda: tables.table(
            columns, rows, wraps="CAPABILITIES", empty="No workers.", optional=["TYPE", "TASKS"]
        ),
    )


@command(
    "add",
    "oa workers add coder --preset codex",
    "oa workers add scribe --sandbox -- python3 worker.py",
)
@click.argument("name")
@click.argument("arguments", nargs=-1, metavar="[-- COMMAND...]")
@click.option(
    "--preset",
    type=AgentChoice(presets.can_wrap),
    help="Wrap this agent; COMMAND is then extra arguments.",
)
@click.option(
    "--type",
    "kind",
    type=click.Choice(list(WORKER_TYPES)),
    default="execution_worker",
    metavar="TYPE",
    help=f"{', '.join(WORKER_TYPES)}.",
)
@click.option("--capabilities", multiple=True, metavar="A,B", help="By default, those of its type.")
@click.option(
    "--task-types",
    multiple=True,
    metavar="A,B",
    help="Take only these: implementation, bugfix, refactor.",
)
@click.option("--labels", multiple=True, metavar="A,B", help="Take only tasks with one of these.")
@click.option("--sandbox", is_flag=True, help="Confine it with bubblewrap.")
@click.option("--network", is_flag=True, help="Let it use the network from the sandbox.")
def add(
    call: Call,
    name: str,
    arguments: tuple[str, ...],
    preset: str | None,
    kind: str,
    sandbox: bool,
    network: bool,
    **lists: tuple[str, ...],
) -> None:
    """Register a worker by writing its manifest."""
    usual = presets.CAPABILITIES if kind == "execution_worker" else WORKER_TYPES[kind]
    fields = {key: listed(values) for key, values in lists.items()}
    words = list(arguments)
    if preset:
        words = ["oa", "adapter", preset]
        if arguments:
            words += ["--", *arguments]
    manifest = call.store.apply(
        registry.add,
        fields
        | {
            "worker_id": name,
            "worker_type": kind,
            "registered": clock.iso(clock.now()),
            "capabilities": fields["capabilities"] or usual,
            "limits": {"sandbox": sandbox, "network": network},
            "command": words,
        },
    )
    call.reply(
        manifest.model_dump(mode="json"), f"Registered {name} in {call.project.manifests()[name]}"
    )


@command("check", "oa workers check")
def check(call: Call) -> None:
    """Check every manifest. Exits 1, naming the file and field, if one is bad."""
    known = registry.load(call.store.project)
    if problems := list(known.problems.values()):
        reason = "\n".join(f"{problem}." for problem in problems)
        raise invalid(
            reason,
            "Correct the manifest.",
            check="manifest",
            problems=[p.to_json() for p in problems],
        )
    call.reply(
        {"ok": True, "workers": list(known.workers)},
        f"{count(len(known.workers), 'good manifest')}.",
    )


@command("assign", "oa workers assign 91f147", "oa workers assign 91f147 --worker coder")
@task_ids()
@click.option(
    "--worker", metavar="NAME", help="By default, the best match by capability, type and label."
)
def assign(call: Call, task_id: str, worker: str | None) -> None:
    """Give a task to a worker. A P0 task always goes to a person."""
    board, known = call.store.board(), registry.load(call.project)
    task = board.task(call.store.resolve(task_id))
    assignee = known.get(worker).worker_id if worker else None
    wanted = task.model_copy(update={"assignee": assignee})
    if not (best := registry.best_for(known.workers.values(), wanted)):
        cause = "it is P0" if task.priority == 0 else "no active worker fits it"
        raise invalid(
            f"{task.label} goes to a person: {cause}.",
            "See `oa workers`.",
            task_id=task.id,
            check="assignment",
        )
    task = call.store.apply(tasks.update, task.id, {"assignee": best[0].worker_id})
    call.reply(task.to_json(), f"Assigned {task.label} to {task.assignee}")


@command("validate", "oa workers validate 91f147 --to closed")
@task_ids()
@click.option(
    "--to", "stage", default="current", metavar="STAGE", help="A status, current or integration."
)
def validate(call: Call, task_id: str, stage: str) -> int:
    """Try each rule on a move, and change nothing. Exits 1 if one fails."""
    report = validation.run(call.store, call.store.resolve(task_id), stage)
    failed = [check for check in report["checks"] if check["status"] == "fail"]
    lines = [
        " ".join(filter(None, map(check.get, ("status", "check", "reason", "remediation"))))
        for check in report["checks"]
    ]
    if failed:
        first = failed[0]
        report |= invalid(first["reason"], first["remediation"], check=first["check"]).to_json()
    call.reply(report, "\n".join(lines))
    return 1 if failed else 0


@command("stop", "oa workers stop coder")
@click.argument("name")
def stop(call: Call, name: str) -> None:
    """End a worker's `oa work`. Its claim stays, and the next run resumes."""
    from oa_tui.core.workers import control

    if name not in call.store.project.manifests():
        registry.load(call.project).get(name)  # Raises.
    stopped = control.stop(call.project, name)
    call.reply({"stopped": stopped}, f"Stopped {name}." if stopped else f"{name} was not running.")


@click.group(
    "workers",
    cls=Group,
    commands=[list_workers, add, check, assign, validate, stop],
    invoke_without_command=True,
    params=shared_options(),
    epilog=examples("oa workers", "oa workers add coder --preset codex"),
)
@click.pass_context
def workers(context: click.Context) -> None:
    """List, add and check the workers that propose instead of acting."""
    if context.invoked_subcommand is None:
        context.invoke(list_workers)


@command("package", "oa package 91f147 --json", "oa package 91f147 -o /tmp/package")
@task_ids()
@click.option(
    "--output",
    "-o",
    "folder",
    type=click.Path(path_type=Path, file_okay=False),
    help="Write the three files here.",
)
def package_task(call: Call, task_id: str, folder: Path | None) -> None:
    """Print a task's card, context and ledger, for a worker."""
    whole = package.build(call.store, call.store.resolve(task_id))
    if folder is None:
        call.reply(whole, package.card_text(whole) + package.context_text(whole).rstrip())
        return
    paths = [str(path) for path in package.write_files(call.project, whole, folder)]
    call.reply({"files": paths}, "\n".join(paths))


@command("work", "oa work coder", "oa work coder --once --task 91f147")
@click.argument("name", required=False, metavar="[WORKER]")
@click.option("--worker", "flagged", metavar="NAME", help="The same as WORKER.")
@click.option("--once", is_flag=True, help="Go as far as needs no person, then exit.")
@click.option("--task", "only", metavar="ID", help="Only this task.")
@yes_option
def work(
    call: Call, name: str | None, flagged: str | None, once: bool, only: str | None, yes: bool
) -> int:
    """Drive a worker, with its team, through plan, execution, review and integration."""
    from oa_tui.core.workers.runner import Runner

    gc.enable()
    runner = Runner(call.store, name or flagged, output.tell)
    with_consent(call, yes, runner.require_consent)
    if only:
        only = call.store.resolve(only, to_change=True)
    report = runner.run(once=once, only=only)
    call.reply(
        report.to_json(),
        f"Finished {count(len(report.finished), 'task')}. Stopped: {report.stopped}.",
    )
    return 1 if report.failures else 0


@command("adapter", "oa workers add coder --preset codex  # which has `oa work` call this")
@click.argument("agent", type=AgentChoice(presets.can_wrap))
@click.argument("extra", nargs=-1, metavar="[-- ARGUMENTS...]")
def adapter(call: Call, agent: str, extra: tuple[str, ...]) -> int:
    """Answer one worker request on stdin with a coding agent's headless mode."""
    return protocol.run_worker(presets.Preset(agent, extra))
