"""Follows a TODO list from mark to mark, and says which steps each stretch of work belongs to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from oa_tui.core.review.steps.records import Listed
from oa_tui.core.sessions.trail import WITHDRAWN

DROPPED, REPLACED = "dropped", "replaced"
"""The status of a step that its agent took off the list, and of one that a new holder left out."""
_OVER = ("completed", "cancelled", WITHDRAWN, DROPPED, REPLACED)
_ALIKE = 0.6


@dataclass(eq=False)
class Step:
    """Stands for one step through all its rewordings and holders."""

    content: str
    status: str
    is_request: bool
    """Whether a review asked for it."""
    was_ever_open: bool
    first_mark: int
    """The number of the mark at which it was first on the list."""
    was_started: bool = False

    @property
    def is_open(self) -> bool:
        return self.status not in _OVER


class Plan:
    def __init__(self, is_request: Callable[[str], bool]) -> None:
        self.steps: list[Step] = []
        self._is_request = is_request
        self._listed: list[Step] = []
        self._at_work: list[Step] = []
        self._session = ""
        self._is_inherited = False
        self._marks = 0

    @property
    def asked_for(self) -> list[Step]:
        """The open steps that a review asked for."""
        return [step for step in self._listed if step.is_request and step.is_open]

    def advance(self, listed: Sequence[Listed], session: str) -> list[Step]:
        """Takes the list at the next mark. Returns the steps that the work since the last is for.

        Those are the steps that were in progress, and any that is ticked without ever having been.
        """
        matched, is_new_holder = self._match(listed), session != self._session
        new = [step for step in matched if step not in self.steps]
        ticked = [
            step
            for item, step in zip(listed, matched, strict=True)
            if item.status == "completed" and (step.is_open or step in new)
        ]
        owners = [*self._at_work, *(step for step in ticked if not step.was_started)]
        if is_new_holder or any(step.is_request for step in new):
            self._at_work = []  # Whatever still reads as in progress was left that way.
        self._note_what_is_gone(matched, is_new_holder=is_new_holder)
        for item, step in zip(listed, matched, strict=True):
            self._update(step, item, is_taken_up=is_new_holder or step in new)
        self.steps += new
        self._at_work = [step for step in self._at_work if step.status == "in_progress"]
        self._listed, self._session = matched, session
        self._marks += 1
        return owners or ticked

    def _note_what_is_gone(self, matched: list[Step], *, is_new_holder: bool) -> None:
        """A new holder is first shown the last one's steps, and then plans the rest anew."""
        for step in self._listed:
            if step not in matched and step.is_open:
                step.status = REPLACED if is_new_holder or self._is_inherited else DROPPED
        if is_new_holder:
            self._is_inherited = bool(self._listed) and matched == self._listed
        elif matched != self._listed or self._at_work:
            self._is_inherited = False

    def _update(self, step: Step, item: Listed, *, is_taken_up: bool) -> None:
        if item.status == "in_progress" and (step.status != "in_progress" or is_taken_up):
            step.was_started = True
            if step not in self._at_work:
                self._at_work.append(step)
        step.content = item.content
        if not (step.status == WITHDRAWN and item.status == "cancelled"):
            step.status = item.status

    def _match(self, listed: Sequence[Listed]) -> list[Step]:
        """Returns each item's step: one with its words, a reworded one or a new one."""
        free = list(dict.fromkeys([*self._listed, *self.steps]))
        found: dict[int, Step] = {}
        for number, item in enumerate(listed):
            if same := next((step for step in free if step.content == item.content), None):
                found[number] = same
                free.remove(same)
        free = [step for step in free if step.is_open or step.status == REPLACED]
        for number, item in enumerate(listed):
            if number not in found:
                is_request, is_open = self._is_request(item.content), item.status not in _OVER
                alike = next((s for s in free if _is_alike(s.content, item.content)), None)
                if alike and not is_request:  # What a review asks is never a step reworded.
                    free.remove(alike)
                    found[number] = alike
                else:
                    found[number] = Step(
                        item.content, item.status, is_request, is_open, self._marks
                    )
        return [found[number] for number in range(len(listed))]


def _is_alike(one: str, other: str) -> bool:
    words, others = (text[:500].casefold().split() for text in (one, other))
    is_longer = " ".join(others).startswith(" ".join(words))
    return is_longer or SequenceMatcher(None, words, others).ratio() >= _ALIKE
