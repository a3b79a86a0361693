"""Creates and changes tasks. Each command edits a draft, which the store then checks."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from oa_tui.core.base import clock, ids
from oa_tui.core.base.actor import login_name
from oa_tui.core.base.errors import conflict, invalid
from oa_tui.core.base.files.jsontext import ABSENT, compact
from oa_tui.core.base.model import Json
from oa_tui.core.base.text import headline, shorten
from oa_tui.core.git import environment
from oa_tui.core.sessions import items
from oa_tui.core.store.draft import Draft
from oa_tui.core.tasks.inputs import DepFields, check_fields, task_edits
from oa_tui.core.tasks.queries.selection import Filter, pick_next
from oa_tui.core.tasks.rules import claims
from oa_tui.core.tasks.task import BLOCKING, DEFER_UNTIL, MAX_TITLE, WONT_DO, Task

BLANK: Json = {
    "description": "",
    "status": "open",
    "priority": 2,
    "type": "task",
    "labels": [],
    "deps": [],
    "commits": [],
    "comments": [],
}
"""What a new task holds until it is told otherwise."""
_ALWAYS_WRITTEN: Json = {
    "description": "",
    "labels": [],
    "deps": [],
    "commits": [],
    "closedAt": None,
}


def create(draft: Draft, fields: Mapping[str, Any]) -> Task:
    given = {key: value for key, value in check_fields(fields).items() if value is not None}
    status = given.pop("status", "open")
    if parent := given.get("parentId"):
        given["parentId"] = parent = parent if parent in draft else draft.resolve(parent)
        task_id = ids.generate_child_id(parent, draft.used_ids)
    else:
        given.pop("parentId", None)
        task_id = ids.generate_short_id(
            draft.reader.written_config().id_prefix, taken=draft.used_ids
        )
    now = clock.iso(draft.now)
    record = {
        "id": task_id,
        "title": "",
        **BLANK,
        "createdAt": now,
        "updatedAt": now,
        "closedAt": None,
    }
    draft.put(compact(record | given).encode())
    return move(draft, task_id, status, given)


def create_from_quick_entry(draft: Draft, fields: Json) -> Task:
    """Creates a task from what `quick.parse` read. It waits on the tasks that `after` names."""
    deps = [draft.resolve(name) for name in fields.get("after", ())]
    given = {key: value for key, value in fields.items() if key != "after"}
    return create(draft, given | {"deps": deps})


def update(draft: Draft, task_id: str, fields: Mapping[str, Any], seen: Task | None = None) -> Task:
    """Sets fields. Any field, read-only or not, may be given with the value that it has.

    With `seen`, it refuses if one of them has changed since that version was read.
    """
    task = draft.task(task_id)
    given = check_fields(task_edits(task, fields))
    if seen is not None:
        _check_untouched(seen, task, given)
    elif "notes" in given and task.notes and task.notes not in (given["notes"] or ""):
        draft.warnings.append(
            f'This replaced the notes of {task.id}: "{shorten(task.notes, 200)}". '
            "`oa update --append-notes` adds to them, and `oa log --json` has the old text."
        )
    status = given.pop("status", None)
    if status is not None:
        task = move(draft, task_id, status, given)
    if "deps" in given:
        given["deps"] = _keeping_stored(draft, task_id, given["deps"] or [])
    if task.source and given.get("source"):
        given["source"] = task.source | given["source"]
    if "parentId" in given and not given["parentId"]:
        # An empty parentId overrules the container that a dotted id would name.
        given["parentId"] = "" if ids.get_parent_id(task_id) else None
    if given.get("assignee", task.assignee) != task.assignee and status != "in_progress":
        given |= {"session": None, "heldByPerson": None}
    if given.get("commits"):
        given["commits"] = list(dict.fromkeys([*task.commits, *given["commits"]]))
    return draft.set(
        task_id, {k: _ALWAYS_WRITTEN.get(k, ABSENT) if v is None else v for k, v in given.items()}
    )


def append_notes(draft: Draft, task_id: str, text: str) -> Task:
    """Adds a line to a task's notes, so that two writers both keep theirs."""
    if not text.strip():
        raise invalid("There is nothing to add to the notes.", "Write something.", task_id=task_id)
    notes = draft.task(task_id).notes
    return update(draft, task_id, {"notes": f"{notes}\n{text}" if notes else text})


def _check_untouched(seen: Task, task: Task, given: Json) -> None:
    then, now = seen.to_json(), task.to_json()
    if changed := [k for k in given if then.get(k) != now.get(k) and now.get(k) != given[k]]:
        raise conflict(
            f"Someone else changed the {' and '.join(changed)} of {task.id} meanwhile.",
            "Look at their version, or save again to replace it with yours.",
            task_id=task.id,
            check="edited_meanwhile",
            theirs={key: now.get(key) for key in changed},
        )


def move(draft: Draft, task_id: str, status: str, given: Mapping[str, Any] | None = None) -> Task:
    """Gives a task a status, with the fields that go with it."""
    task, actor, now = draft.task(task_id), draft.actor, clock.iso(draft.now)
    assignee = (given or {}).get("assignee") or actor.name
    actor = actor._replace(session=(given or {}).get("session", actor.session))
    if status == "in_progress":
        draft.asked_to_start.add(task_id)
    if status in ("closed", "commit_pending") and has_unmerged_work(draft, task):
        return _submit_for_review(draft, task)
    if status == task.status:
        if status == "in_progress" and task.holder != (actor.session or assignee):
            if not actor._replace(name=assignee).is_behind(task.assignee, task.session):
                raise claims.already_held(task)
        return task
    fields: Json = {"status": status, "heldByPerson": ABSENT}
    if status in ("open", "closed") and task.is_dispatched:
        fields |= {"dispatch": ABSENT, "review": ABSENT}
    if status == "closed":
        fields["handedBack"] = ABSENT
    elif status == "open" and task.is_dispatched and _is_an_agents_doing(draft):
        fields["handedBack"] = task.assignee or "An agent"
    # These explain the status that it leaves. Another tool's values stay.
    if task.stored_blocked_reason is not None and "blockedReason" not in (given or {}):
        fields["blockedReason"] = ABSENT
    until = draft.file.tasks[task_id].put_off_until if task_id in draft.file.tasks else None
    if until and (until <= draft.now or status == "closed"):
        fields[DEFER_UNTIL] = ABSENT
    if task.stored_resolution == WONT_DO and "resolution" not in (given or {}):
        fields["resolution"] = ABSENT
    if task.closed:
        fields |= {"closedAt": None, "closeReason": ABSENT}
        if task.close_reason:
            comment(draft, task_id, f"Reopened. Its result had been: {task.close_reason}")
    if status == "in_progress":
        fields["assignee"] = assignee or task.assignee or ABSENT
        fields |= {"session": actor.session or ABSENT, "startedAt": now}
        if actor.person and assignee == actor.name:
            fields["heldByPerson"] = True
    elif status == "closed":
        fields["closedAt"] = (given or {}).get("closedAt") or now
    elif status == "open":
        fields |= {"session": ABSENT, "startedAt": ABSENT}
        if task.status == "in_progress" or task.in_review:
            fields["assignee"] = ABSENT
    return draft.set(task_id, fields)


def _is_an_agents_doing(draft: Draft) -> bool:
    """Whether an agent makes this change. One that oa started is known even if it gives no name."""
    is_dispatched = environment.WORKTREE in os.environ and not draft.actor.person
    return is_dispatched or not draft.is_the_persons


def has_unmerged_work(draft: Draft, task: Task) -> bool:
    """Whether a task is dispatched, or was released with the worktree that it had then."""
    if task.closed or task.id in draft.reviewed:
        return False
    is_left = task.bookmark is not None and draft.project.worktree_for(task.id).is_dir()
    return task.is_dispatched or is_left


def _submit_for_review(draft: Draft, task: Task) -> Task:
    """Has dispatched work wait for a person, as it is not done until it is merged."""
    if task.in_review and draft.actor.person:
        raise invalid(
            f"The work on {task.label} is not merged yet.",
            "Accept it on its review page, or close it as won't do.",
            task_id=task.id,
            check="in_review",
        )
    if task.in_review:
        return task
    earlier = task.review.get("round")
    number = earlier + 1 if isinstance(earlier, int) else 1
    review = {"round": number, "submittedAt": clock.iso(draft.now)}
    if task.handed_in:
        review["earlierResults"] = task.handed_in
    fields: Json = {"status": "commit_pending", "review": review}
    return draft.set(task.id, fields if task.is_dispatched else fields | {"dispatch": {}})


def start(draft: Draft, task_id: str) -> Task:
    return move(draft, task_id, "in_progress")


def switch(draft: Draft, task_id: str, put_back: Iterable[str]) -> Task:
    """Releases what the actor holds and starts another task, as one change."""
    for held in map(draft.task, put_back):
        if held.status == "in_progress" and held.holder == draft.actor.holder:
            release(draft, held.id)
    return start(draft, task_id)


def claim_next(draft: Draft, wanted: Filter | None = None) -> Task | None:
    draft.wants_claim = True
    task = pick_next(draft.board, draft.actor, wanted or Filter())
    return task and start(draft, task.id)


def release(draft: Draft, task_id: str, seen: Task | None = None) -> Task:
    """Ends a task's claim. With `seen`, refuses if it has passed to another holder since then."""
    task = draft.task(task_id)
    if seen and task.status == "in_progress" and task.holder != seen.holder:
        raise claims.already_held(task)
    if task.status not in ("in_progress", "open"):
        raise invalid(
            f"{task.label} is {task.status}, so there is no claim to release.",
            "Reopen it instead.",
            task_id=task_id,
            check="not_claimed",
        )
    draft.released.add(task_id)
    move(draft, task_id, "open")
    return draft.set(task_id, {"assignee": ABSENT, "session": ABSENT})


def close(
    draft: Draft, task_id: str, reason: str | None = None, commits: Sequence[str] = ()
) -> Task:
    task = move(draft, task_id, "closed")
    if task.in_review and reason and task.review.get("result") not in (None, reason):
        return comment(draft, task_id, reason)  # It is handed in already, with its result.
    if task.in_review:
        # The commit that counts is the one that gets merged.
        return draft.set(task_id, {"review": task.review | {"result": reason}}) if reason else task
    fields: Json = {"commits": commits} if commits else {}
    return update(draft, task_id, fields | ({"closeReason": reason} if reason else {}))


def reopen(draft: Draft, task_id: str) -> Task:
    """Makes a task open again, with any closed container above it."""
    if (task := draft.task(task_id)).status == "in_progress":
        raise claims.already_held(task)
    for container in draft.before.ancestors(task_id):
        if container.closed:
            move(draft, container.id, "open")
    return move(draft, task_id, "open")


def relabel(
    draft: Draft, task_id: str, add: Iterable[str] = (), remove: Iterable[str] = ()
) -> Task:
    dropped = set(remove)
    labels = [label for label in (*draft.task(task_id).labels, *add) if label not in dropped]
    return update(draft, task_id, {"labels": labels})


def add_dependency(draft: Draft, task_id: str, on: str, kind: str = "blocks") -> Task:
    return update(
        draft, task_id, {"deps": [*_links(draft.task(task_id)), {"id": on, "type": kind}]}
    )


def remove_dependency(draft: Draft, task_id: str, on: str, *, blocking_only: bool = False) -> Task:
    kept = [
        link
        for link in _links(draft.task(task_id))
        if link["id"] != on or (blocking_only and link["type"] not in BLOCKING)
    ]
    return update(draft, task_id, {"deps": kept})


def _links(task: Task) -> list[DepFields]:
    return [{"id": dep.id, "type": dep.type} for dep in task.deps]


def _keeping_stored(draft: Draft, task_id: str, links: list[DepFields]) -> list[Any]:
    """Returns links to store. One that the task already has keeps its form and unknown fields."""
    pairs = zip(draft.task(task_id).deps, stored_list(draft, task_id, "deps"), strict=True)
    stored = {(dep.id, dep.type): raw for dep, raw in pairs}
    return [stored.get((link["id"], link["type"]), link) for link in links]


def stored_list(draft: Draft, task_id: str, key: str) -> list[Any]:
    return list(draft.record(task_id).get(key) or ())


def comment(draft: Draft, task_id: str, text: str, author: str | None = None) -> Task:
    if not text.strip():
        raise invalid("A comment needs some text.", "Write something.", task_id=task_id)
    author = author or draft.actor.signature
    if author == login_name() and not draft.is_the_persons:
        author = f"an agent of {author}"
    comment_id, now = f"c-{os.urandom(4).hex()}", clock.iso(draft.now)
    entry = {"id": comment_id, "text": text, "author": author, "createdAt": now}
    return draft.set(task_id, {"comments": [*stored_list(draft, task_id, "comments"), entry]})


def follow_up_steps(draft: Draft, task_id: str, contents: Sequence[str]) -> list[Task]:
    """Makes a task of each of these steps, which were still open when their task closed."""
    task, made = draft.task(task_id), []
    for step in items.unfinished(task.steps):
        if step["content"] in contents and step["content"].strip():
            title = shorten(headline(step["content"]), MAX_TITLE // 2)
            fields = {"title": title, "priority": min(max(task.priority, 0), 4)}
            if title != step["content"]:
                fields["description"] = step["content"]
            link = {"id": task.id, "type": "discovered-from"}
            made.append(create(draft, fields | {"deps": [link]}))
    drop_steps(draft, task_id)
    return made


def drop_steps(draft: Draft, task_id: str) -> Task:
    """Cancels a task's open steps."""
    steps = draft.task(task_id).steps
    still_open = items.unfinished(steps)
    cancelled = [step | {"status": "cancelled"} if step in still_open else step for step in steps]
    return draft.set(task_id, {"steps": cancelled})
