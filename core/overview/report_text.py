"""Writes a report as Markdown, short enough to read out."""

from collections.abc import Iterator
from typing import NamedTuple

from oa_tui.core.base.text import count, one_line, shorten, without_markdown
from oa_tui.core.overview.report import TITLES, Entry, Report, SectionName

ALLOWED, BY_AGENT = "Allowed by rules", "Tokens by agent"
WHOLE_TOTALS = "These count all of each task that was worked on, even from before this period."
_LONGEST_TEXT = 300
_MOST_BLOCKED, _MOST_ENTRIES, _MOST_STEPS = 10, 50, 12


def heading(report: Report) -> str:
    try:
        since = report.since.astimezone()
    except (OverflowError, ValueError):  # The first or last day of the calendar.
        since = report.since
    return f"{report.project} since {since:%a %Y-%m-%d %H:%M %Z}"


def shown(report: Report) -> Iterator[tuple[str, list[Entry], int]]:
    """Yields the title of each section that has entries, its first few, and how many more."""
    for name, entries in report.to_read.items():
        if entries:
            kept = _kept(name, entries)
            yield f"{TITLES[name]} ({len(entries):,})", kept, len(entries) - len(kept)


def _kept(name: SectionName, entries: list[Entry]) -> list[Entry]:
    if name in ("done", "comments"):
        return entries[-_MOST_ENTRIES:]
    return entries[: _MOST_BLOCKED if name == "blocked" else _MOST_ENTRIES]


class Fact(NamedTuple):
    """One line about the agents' work."""

    subject: str
    text: str
    task: str | None = None


def of_agents(report: Report) -> Iterator[tuple[str, list[Fact], int]]:
    """Like `shown`, for the sections about the agents' work."""
    work, title = report.work, report.title_of
    incidents = [
        Fact(title(each.task), f"{each.at.astimezone():%H:%M} {brief(each.text)}", each.task)
        for each in reversed(work.incidents)
    ]
    allowed = [Fact(title(key), count(size, "request"), key) for key, size in work.allowed.items()]
    sections = {
        f"Along the way ({len(incidents):,})": incidents,
        f"{ALLOWED} ({sum(work.allowed.values()):,})": allowed,
        f"{BY_AGENT} ({work.total})": [Fact(k, str(n)) for k, n in work.by_agent.items()],
        "Tokens by task": [Fact(title(key), str(n), key) for key, n in work.by_task.items()],
    }
    for name, facts in sections.items():
        if facts:
            yield name, facts[:_MOST_ENTRIES], max(0, len(facts) - _MOST_ENTRIES)


def brief(text: str) -> str:
    """Returns a text on one line. Its paragraphs, such as each round's result, stay apart."""
    paragraphs = (" ".join(each.split()) for each in text[: _LONGEST_TEXT * 10].split("\n\n"))
    return shorten(one_line(" · ".join(filter(None, paragraphs))), _LONGEST_TEXT)


def steps(entry: Entry) -> list[tuple[str, str]]:
    """Returns the status and text of each step. Of a long list, the early finished ones go."""
    live = [(s["status"], brief(s["content"])) for s in entry.steps if s["status"] != "cancelled"]
    current = next((n for n, (status, _) in enumerate(live) if status != "completed"), len(live))
    start = max(0, min(current - 2, len(live) - _MOST_STEPS))
    return live[start : start + _MOST_STEPS]


def progress(entry: Entry) -> str:
    statuses = [step["status"] for step in entry.steps if step["status"] != "cancelled"]
    return f"{statuses.count('completed')}/{len(statuses)} steps" if statuses else ""


def markdown(report: Report) -> str:
    lines = [f"# {_literal(heading(report))}"]
    for title, entries, more in shown(report):
        lines += ["", f"## {title}", ""]
        for entry in entries:
            facts = ", ".join(filter(None, [entry.task.id, entry.who, progress(entry)]))
            said = f": {_literal(entry.text)}" if entry.text else ""
            facts = ", ".join(filter(None, [_literal(facts), _link(entry)]))
            lines.append(f"- **{_literal(entry.task.title)}** ({facts}){said}")
            for status, content in steps(entry):
                box = "x" if status == "completed" else " "
                now = " (in progress)" if status == "in_progress" else ""
                lines.append(f"  - [{box}] {_literal(content)}{now}")
        if more:
            lines.append(f"- and {more:,} more")
    for title, facts_listed, more in of_agents(report):
        lines += ["", f"## {title}", ""]
        if title.startswith(BY_AGENT):
            lines += [WHOLE_TOTALS, ""]
        lines += [f"- **{_literal(f.subject)}**: {_literal(f.text)}" for f in facts_listed]
        if more:
            lines.append(f"- and {more:,} more")
    if len(lines) == 1:
        lines += ["", "Nothing to report."]
    return "\n".join(lines) + "\n"


def _link(entry: Entry) -> str:
    url = entry.task.pull_request_url
    return f"[{entry.task.pull_request_name}](<{url}>)" if url else ""


def _literal(text: str) -> str:
    """Returns people's text on one line, in which Markdown finds no markup."""
    return without_markdown(brief(text))
