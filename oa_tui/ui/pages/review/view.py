"""Shows an agent's or a worker's work for review: what was said of it, its files, and its diff."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from oa_tui.core.base.text import count, some
from oa_tui.core.project import agreements
from oa_tui.core.review import reading as readings
from oa_tui.core.review import work as works
from oa_tui.core.review.reading import Reading
from oa_tui.core.work.notes import LineComment
from oa_tui.core.work.patch import FileDiff
from oa_tui.ui.kit.draw import doing
from oa_tui.ui.kit.draw.checks import findings_of
from oa_tui.ui.kit.lines import BLANK, Line, Span, paragraph, wrap_indented
from oa_tui.ui.kit.state.page import View, ViewSize
from oa_tui.ui.kit.state.rows import Draw, Key, Lane, Ref, Rows
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.pages.review import diff, summary
from oa_tui.ui.pages.review.lookahead import Lookahead
from oa_tui.ui.pages.review.state import OpenReview, row_of_draft

TOP = Ref("note", "title")
_LONGEST_TEXT = 20_000
_ROOM_FOR_HINTS = 50
"""In a narrower pane the footer has no room for the key that widens it."""
_FOLDED_LINES = 4
"""A longer description, list of criteria or result is folded to this, so that the diff is near."""
_NO_TESTS = "No tests will run. To name some: oa config:set testCommands 'make test'"
_GOOD: Span = ("✓ ", "good")
_BAD: Span = ("✗ ", "bad")
_WARN: Span = ("▲ ", "warn")
_OPEN: Span = ("○ ", "muted")


class KeyNames(NamedTuple):
    """Names the keys that the page speaks of."""

    test: str
    reload: str
    unfold: str
    zoom: str
    """Empty where there is no pane to zoom."""


def review_view(review: OpenReview, keys: KeyNames, redraw: Callable[[], object]) -> View:
    lookahead = Lookahead(review, redraw)
    lanes = partial(_lanes, review, keys, lookahead)
    return View("review", lanes, root=review.work.key, titled=False, after_key=lookahead.start_at)


def _lanes(
    review: OpenReview, keys: KeyNames, lookahead: Lookahead, scene: Scene, view_size: ViewSize
) -> list[Lane]:
    top, work, reading = Rows(), review.work, review.reading
    top.add(TOP, partial(_title, review, keys))
    if reading is None:
        top.say(review.problem or "Reading the diff…", "warn" if review.problem else "muted")
    elif review.part:
        summary.add_part(top, review.part, review.parts)
        names = {review.step_at(TOP), *(step.content for step in review.part.steps)}
        _comments(top, review, [c for c in review.comments if c.step and c.step in names])
    else:
        _entries(top, "status", _status(review, reading, scene, keys))
        summary.add(top, reading.account)
        _drafts(top, review)
        _texts(top, review, keys)
    files, current = Rows(), review.file_at(view_size.selected)
    listing = files if view_size.columns else top
    title = _files_title(review)
    if review.files and not view_size.columns:
        top.heading(title)
    comments = Counter(c.path for c in review.comments if not review.part or review.is_drawn(c))
    for file in review.files.values():
        draw = partial(_listed, review, file, file is current, comments[file.path])
        listing.add(Ref("file", file.path, "list"), draw)
    own = set(top.keys)

    def draw_row(key: Key, width: int) -> list[Line]:
        return top.draw(key, width) if key in own else _diff_row(review, lookahead, key, width)

    name = "Review" if work.is_finished else "Diff"
    main = Lane(f"{name} · {work.title}", [*top.keys, *review.diff_rows], draw_row, 3, home=TOP)
    return [files.lane(title), main] if view_size.columns else [main]


def _title(review: OpenReview, keys: KeyNames, width: int) -> list[Line]:
    work = review.work
    facts = [work.task.id if work.task else "", work.by]
    if work.round > 1:
        facts.append(f"round {work.round}")
    if review.part:
        facts.append(f"step {review.parts.index(review.part) + 1} of {len(review.parts)}")
    elif review.reading and (flags := review.reading.account.flags):
        facts.append(count(len(flags), "flag"))
    if not work.is_finished:
        facts.append("closed" if work.task and work.task.closed else "not handed in")
    if keys.zoom and width < _ROOM_FOR_HINTS:
        facts.append(f"{keys.zoom} zooms")
    lines = wrap_indented((), work.title, "strong", width)
    return [*lines, *wrap_indented((), " · ".join(filter(None, facts)), "faint", width)]


def _files_title(review: OpenReview) -> str:
    read = sum(map(review.is_read, review.files.values()))
    return f"Files {len(review.files):,}" + (f" · {read:,} read" if read else "")


def _listed(
    review: OpenReview, file: FileDiff, is_current: bool, comments: int, width: int
) -> list[Line]:
    is_read = review.is_read(file)
    return [diff.listed(file, width, is_read=is_read, is_current=is_current, comments=comments)]


def _entries(rows: Rows, name: str, entries: Iterable[tuple[Span, str]]) -> None:
    for number, (lead, text) in enumerate(entries):
        draw = partial(wrap_indented, (lead,), text[:_LONGEST_TEXT], "")
        rows.add(Ref("note", name, str(number)), draw)


def _status(
    review: OpenReview, reading: Reading, scene: Scene, keys: KeyNames
) -> Iterable[tuple[Span, str]]:
    """Yields what a person must know before they accept."""
    work, config = review.work, scene.snapshot.config
    now = works.find(scene.snapshot, work.key)
    if (job := scene.jobs.get(work.key)) and job.is_running:
        yield ("● ", "active"), job.words.capitalize()
    elif now is None or (now.round, now.is_finished) != (work.round, work.is_finished):
        yield _WARN, f"It has moved on since this was read. Press {keys.reload} to read it again."
    for agent in review.readers():
        yield ("● ", "active"), f"{agent} is reading it…"
    if reading.is_since_last_round:
        yield _WARN, "This shows only what changed since it was last sent back."
    if reading.change and reading.change.is_merged and work.is_finished:
        yield _GOOD, "It is merged. Accepting it again tidies up and closes the task."
    if reading.conflicts:
        yield _BAD, f"Conflicts with {reading.newest} in {some(reading.conflicts)}"
    elif reading.trial and reading.trial.outcome == "conflict":
        yield _BAD, reading.trial.problem
    elif reading.conflicts is not None and reading.files:
        yield _GOOD, f"Merges cleanly into {reading.target(config)}"
    if work.is_finished and reading.push:
        yield _OPEN, reading.push
    for warning in reading.warnings:
        yield _WARN, warning
    if reading.unseen:
        yield _WARN, f"Not drawn in full: {some(list(reading.unseen))}"
    for commit in reading.commits:
        yield _OPEN, f"Commit {commit}"
    if work.proposal:
        yield from findings_of(work.proposal)
    runs = readings.tests(work, reading)
    for run in runs:
        if run.passed:
            yield _GOOD, f"Tests pass: {run.command}"
        else:
            yield _BAD, "\n".join([f"Tests fail: {run.command}", *run.output.splitlines()[-12:]])
    is_said = agreements.UNTESTED in reading.warnings
    if not runs and not is_said and not (reading.change and reading.change.is_merged):
        has_tests = config.test_commands or scene.snapshot.written_config.test_commands
        if has_tests and not work.proposal:
            yield _OPEN, f"Tests run when you accept, or press {keys.test}"
        elif work.is_finished:
            yield _OPEN, "No tests were run." if work.proposal else _NO_TESTS
    session_id = work.session.session_id if work.session else None
    for overlap in doing.overlaps(scene, work.key, session_id):
        yield _BAD if overlap.conflicts else _WARN, doing.overlap_in_full(overlap)
    if not reading.files:
        yield _WARN, "No file has changed."


def _drafts(rows: Rows, review: OpenReview) -> None:
    if drafts := review.drafts:
        rows.heading(count(len(drafts), "draft"))
    for draft in drafts:
        rows.add(row_of_draft(draft), partial(diff.listed_draft, draft))


def _texts(rows: Rows, review: OpenReview, keys: KeyNames) -> None:
    """Adds what the task asked for, what came of it, and the comments that have no line here."""
    work, task = review.work, review.work.task
    texts = {
        "Asked for": task.description if task else None,
        "Done when": task.acceptance_criteria if task else None,
        "Result": work.result,
    }
    for title, text in texts.items():
        if text and text.strip():
            rows.heading(title)
            whole = partial(paragraph, text[:_LONGEST_TEXT].strip())
            draw = whole if review.is_unfolded else partial(_folded, whole, keys.unfold)
            rows.add(Ref("note", title), draw)
    if work.open_steps and not review.parts:
        rows.heading("Open steps")
        _entries(rows, "Open steps", [(_OPEN, step) for step in work.open_steps])
    if review.reading and (allowed := review.reading.allowed):
        rows.heading("Allowed by your rules")
        whole = partial(paragraph, "\n".join(each.words for each in allowed)[:_LONGEST_TEXT])
        draw = whole if review.is_unfolded else partial(_folded, whole, keys.unfold)
        rows.add(Ref("note", "Allowed"), draw)
    _comments(rows, review, [each for each in review.comments if not review.is_drawn(each)])


def _comments(rows: Rows, review: OpenReview, apart: list[LineComment]) -> None:
    """Lists comments that are under no line or file."""
    if apart:
        noun = "comment" if len(apart) == len(review.comments) else "other comment"
        rows.heading(f"Your {count(len(apart), noun)}")
    for comment in apart:
        text = review.in_the_whole(comment).as_todo if comment.where else comment.text
        if code := comment.code.strip():
            text += f"\n{code}"
        draw = partial(wrap_indented, (("◆ ", "warn"),), text, "warn")
        rows.add(Ref("comment", str(review.comments.index(comment))), draw)


def _folded(whole: Draw, unfold_key: str, width: int) -> list[Line]:
    lines = [line for line in whole(width) if any(text.strip() for text, _ in line)]
    if len(lines) <= _FOLDED_LINES:
        return lines
    shown = lines[: _FOLDED_LINES - 1]
    how = f" · {unfold_key} shows them" if unfold_key else ""
    return [*shown, ((f"… {count(len(lines) - len(shown), 'more line')}{how}", "faint"),)]


def _diff_row(review: OpenReview, lookahead: Lookahead, key: Key, width: int) -> list[Line]:
    if not isinstance(key, Ref) or key.item == "gap":
        return [BLANK]
    file = review.files[key.id]
    if key.kind == "file":
        lines = diff.heading(file, width, is_read=review.is_read(file))
        return [*lines, *diff.comments(review.comments_under(file), 2, width)]
    line, digits = file.lines[int(key.item)], len(str(file.lines[-1].number + 9))
    if line.sign == "@":
        return [diff.gap(line, digits, width)]
    coloured = diff.highlighted(lookahead.coloured(file.path, line), review.sought)
    lines = diff.code(line, coloured, digits, width)
    lines += diff.comments(review.comments_under(file, line), digits + 1, width)
    for draft in review.drafts_under(file, line):
        lines += diff.draft(draft, digits + 1, width)
    return lines
