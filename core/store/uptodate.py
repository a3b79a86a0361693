"""Gives a step that judges a task before it claims it a second try on an up-to-date board."""

from collections.abc import Callable
from typing import TypeVar

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.draft import Draft
from oa_tui.core.store.store import Store

T = TypeVar("T")

_MAY_BE_OLD_NEWS = ("already_claimed", "start_from_open", "dependencies_ready", "pending_children")


def retrying(store: Store, step: Callable[[], T]) -> T:
    """Runs a step, and again if it was refused by a synced board that turns out to be behind."""
    judged = store.reader.tasks()
    try:
        return step()
    except OaError as error:
        may_be_behind = error.error == "not_found" or error.check in _MAY_BE_OLD_NEWS
        if not may_be_behind or judged.failure or not Draft(store.reader, store.actor).is_synced:
            raise
        store.try_to_sync()
        # The step's own claim may have fetched the news, so the round's outcome does not tell.
        if store.reader.tasks().data == judged.data:
            raise
    return step()
