"""Reads GitHub issues, as `gh issue list --json` or the REST API gives them."""

import re
from typing import Any

from oa_tui.core.base.model import Json, reading
from oa_tui.core.base.text import count
from oa_tui.core.plans import values
from oa_tui.core.plans.model import Item, Plan

_ADDRESS = re.compile(r"https?://[^/\s]+/(?:repos/)?([\w.-]+/[\w.-]+)/(issues|pull)/([0-9]+)")
_REFERENCE = rf"{_ADDRESS.pattern}|(?<![\w./-])([\w.-]+/[\w.-]+)?#([0-9]+)\b"
_WAITS = r"(?:depends[ -](?:up)?on|blocked[ -]by|dependencies|prerequisites)"
# The references that come straight after the words, each perhaps with a remark in brackets.
_IN_A_SENTENCE = re.compile(
    rf"(?<!not )(?<!longer )\b{_WAITS}"
    rf"((?:(?:[ \t*_:,&+\[\]]|and\b|issues?\b)*+(?:{_REFERENCE})(?:\]? ?\([^()\n]{{0,200}}\))?)+)",
    re.IGNORECASE,
)
_OVER_A_LIST = re.compile(
    rf"^[#*_ \t]*+{_WAITS}[*_: \t]*+\n\s*+((?:[ \t]*+(?:[-*+] |[0-9]+\. |#[0-9]|http).*+\n?)+)",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_A_BLOCKER = re.compile(r"\W*(blocks|blocking|related|relates|none|enables)\b", re.IGNORECASE)
_PRIORITY_LABEL = re.compile(r"prio(?:rity)?\W*(\w+)|(\w+)\W+prio(?:rity)?|(p[0-9])\b.*")


def recognises(row: Any) -> bool:
    others = ("status", "issue_type", "deps", "dependencies", "dependsOn", "depends_on")
    return isinstance(row, dict) and "number" in row and not any(key in row for key in others)


def read(rows: list[Any]) -> Plan:
    plan = Plan("github", has_lasting_keys=True)
    with reading("The file"):
        rows = values.objects(rows, "it")
    issues = [row for row in rows if not _is_pull_request(row)]
    if pulls := len(rows) - len(issues):
        plan.notes.append(f"{count(pulls, 'pull request')} left out")
    if stateless := sum("state" not in row and "closed" not in row for row in issues):
        plan.notes.append(f"the file gives no state for {count(stateless, 'issue')}, taken as open")
    repositories = set(map(_repository, issues))
    home = repositories.pop() if len(repositories) == 1 else ""
    parents: dict[Item, str] = {}
    for position, row in enumerate(issues, 1):
        with reading(f"Issue {row.get('number') or f'{position} of the file'}"):
            if not (number := values.text(row.get("number"), "number").strip().lstrip("#")):
                raise ValueError("number is missing")
            repository = _repository(row)
            item = Item(_key(repository, number, home), _fields(row, f"#{number}", plan.notes))
            blockers = _blockers(item.fields.get("description", "")) + _linked(row, "blockedBy")
            item.after = [_key(other or repository, n, home) for other, n in blockers]
            for other, n in _linked(row, "parent") + _linked(row, "parent_issue_url"):
                parents[item] = _key(other or repository, n, home)
        plan.items.append(item)
    by_key = {item.key: item for item in plan.items}
    for item, key in parents.items():
        item.parent = by_key.get(key)
    # The listing comes newest first, and work is taken oldest first.
    plan.items.sort(key=lambda item: (len(item.key), item.key))
    return plan


def _key(repository: str, number: str, home: str) -> str:
    return f"#{number}" if repository == home else f"{repository}#{number}"


def _address(row: Json) -> re.Match[str] | None:
    return _ADDRESS.match(str(row.get("html_url") or row.get("url")))


def _repository(row: Json) -> str:
    return address[1].lower() if (address := _address(row)) else ""


def _is_pull_request(row: Json) -> bool:
    address = _address(row)
    marked = row.get("pull_request") is not None or row.get("isPullRequest")
    return bool(marked or (address and address[2] == "pull"))


def _fields(row: Json, place: str, notes: list[str]) -> Json:
    labels = values.names(row.get("labels"), "labels")
    people = values.names(row.get("assignees") or row.get("assignee"), "assignees", "login")
    milestones = values.names(row.get("milestone"), "milestone", "title")
    kinds = values.names(row.get("issueType") or row.get("type"), "type")
    address = _address(row)
    fields: Json = {
        "title": values.title(row.get("title")),
        "description": values.prose(row.get("body"), "body"),
        "labels": list(dict.fromkeys(labels + milestones)),
        "assignee": people[0] if people else None,
        "comments": _comments(row),
        "source": address and {"externalRef": address[0]},
    }
    for name in ("created", "updated", "closed"):
        fields[f"{name}At"] = _time(row, name)
    fields |= values.task_type(re.split("[:/]", label)[-1] for label in kinds + labels)
    for label in labels:
        named = _PRIORITY_LABEL.fullmatch(label.lower())
        if named and (number := values.known_priority(named[named.lastindex or 0])) is not None:
            fields["priority"] = min(number, fields.get("priority", number))
    return values.given(fields | _status(row, labels, place, notes))


def _time(row: Json, name: str) -> str | None:
    return values.time(row.get(f"{name}At") or row.get(f"{name}_at"), f"{name}At")


def _status(row: Json, labels: list[str], place: str, notes: list[str]) -> Json:
    is_closed = row.get("closed") is True or _time(row, "closed")
    status = values.status(row.get("state") or ("closed" if is_closed else ""), place, notes)
    if status == values.DONE:
        reason = values.text(row.get("stateReason") or row.get("state_reason"), "stateReason")
        return values.WONT_DO if values.known_status(reason) == values.WONT_DO else status
    for label in labels:
        labelled = values.known_status(re.split("[:/]", label)[-1]) or {}
        if labelled.get("status") == "blocked" or labelled == values.WONT_DO:
            return values.held(f"Labelled {label}")
        if labelled == values.STARTED:
            status = labelled
    return status


def _comments(row: Json) -> list[Json]:
    """Returns an issue's comments. The REST API gives only their number."""
    if not isinstance(row.get("comments"), list):
        return []
    return [
        {
            "text": values.prose(comment.get("body"), "body"),
            "author": "".join(values.names(comment.get("author"), "author", "login")) or "github",
            "createdAt": _time(comment, "created"),
        }
        for comment in values.objects(row["comments"], "comments")
    ]


def _blockers(body: str) -> list[tuple[str, str]]:
    """Returns the repository, if named, and the number of each issue that a text waits on."""
    if "#" not in body and "/issues/" not in body:
        return []
    body = re.sub(r"(?s)<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)", "", body)
    passages = [match[1] for match in _IN_A_SENTENCE.finditer(body)]
    for match in _OVER_A_LIST.finditer(body):
        passages += [line for line in match[1].split("\n") if not _NOT_A_BLOCKER.match(line)]
    return [reference for passage in passages for reference in _references(passage)]


def _references(text: str) -> list[tuple[str, str]]:
    found = re.finditer(_REFERENCE, text)
    return [((match[1] or match[4] or "").lower(), match[3] or match[5]) for match in found]


def _linked(row: Json, name: str) -> list[tuple[str, str]]:
    """Returns the issues that one of GitHub's own links names."""
    value = row.get(name)
    if isinstance(value, str):
        return _references(value)
    if isinstance(value, dict):
        value = value.get("nodes", [value])
    linked = values.objects(value, name)
    return [(_repository(each), values.text(each.get("number"), name)) for each in linked]
