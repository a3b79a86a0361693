"""Declares `oa todo`, which reads and edits a session's TODO list."""

import click

from oa_tui.cli import tables
from oa_tui.cli.arguments import either, read_json
from oa_tui.cli.call import Call
from oa_tui.cli.declare import Group, command, examples, shared_options
from oa_tui.core.base.errors import invalid
from oa_tui.core.sessions.guard import reminder
from oa_tui.core.sessions.model import Session
from oa_tui.core.store.commands import todos
from oa_tui.core.tasks.inputs import check_keys


def _session_id(call: Call) -> str:
    if call.actor.session is None:
        raise click.UsageError("Say whose list this is, with --session ID or OA_SESSION.")
    return call.actor.session


def _read(call: Call) -> Session | None:
    return todos.read(call.store.reader, call.actor, _session_id(call))


def _reply(call: Call, session: Session | None) -> None:
    items = session.todos if session else ()
    rows = ((todo.id, todo.status, todo.priority, todo.content) for todo in items)
    columns = ("ID", "STATUS", "PRIORITY", "TODO")
    call.reply(
        [todo.to_json() for todo in items],
        lambda: tables.table(columns, rows, wraps="TODO", empty="No TODOs.", optional=["PRIORITY"]),
    )


@command("read", "oa todo read --session s1 --json")
def read(call: Call) -> None:
    """Print the list."""
    _reply(call, _read(call))


@command("write", """echo '{"todos": [{"content": "Add tests"}]}' | oa todo write --session s1""")
@click.option("--json-input", is_flag=True, expose_value=False, help="The same as --json.")
def write(call: Call) -> None:
    """Replace the list with the one on stdin. Warns of unfinished items that this drops."""
    session_id, given = _session_id(call), read_json()
    about = given if isinstance(given, dict) else {"todos": given}
    check_keys(about, ["todos", "title", "taskId"])
    _reply(call, call.store.apply(todos.write, session_id, about.get("todos"), about))


@command("add", 'oa todo add "Add tests" --priority high')
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--priority", default="medium", metavar="LEVEL", help="high, medium or low.")
def add(call: Call, words: tuple[str, ...], priority: str) -> None:
    """Add a pending item."""
    _reply(call, call.store.apply(todos.add, _session_id(call), " ".join(words), priority))


def _mover(name: str, status: str, summary: str) -> click.Command:
    def move(call: Call, item: str | None, flagged: str | None) -> None:
        todo_id = either(item, flagged, "id")
        _reply(call, call.store.apply(todos.move, _session_id(call), todo_id, status))

    move.__doc__ = summary
    item = click.argument("item", required=False, metavar="ID")
    flag = click.option("--id", "flagged", metavar="ID", help="The item.")
    return command(name, f"oa todo {name} 2")(item(flag(move)))


@command("check", "oa todo check || echo not done")
def check(call: Call) -> int:
    """Exit 1, with a reminder, while any item is unfinished."""
    session = _read(call)
    if session is None or not session.unfinished:
        call.reply({"ok": True, "unfinished": []}, "Nothing is unfinished.")
        return 0
    unfinished = [todo.to_json() for todo in session.unfinished]
    error = invalid(reminder(unfinished), "Finish or cancel them.", check="todos_finished")
    call.reply({"ok": False, "unfinished": unfinished} | error.to_json(), error.reason)
    return 1


todo = Group(
    "todo",
    [
        read,
        write,
        add,
        _mover("start", "in_progress", "Start an item. One is in progress at a time."),
        _mover("done", "completed", "Complete the item, which must be in progress."),
        _mover("cancel", "cancelled", "Cancel an unfinished item."),
        check,
    ],
    params=shared_options(),
    no_args_is_help=False,
    help="Read and change a session's TODO list.",
    epilog=examples('oa todo add "Write the handler" --session s1', "oa todo start 1 --session s1"),
)
