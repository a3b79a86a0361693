"""Answers the threads that a pushed round has dealt with."""

from oa_tui.core.base.errors import OaError
from oa_tui.core.store.store import Store
from oa_tui.core.work.pulls import (
    github,
    record,
)
from oa_tui.core.work.pulls.record import PullRequest, Reply


def answer_threads(store: Store, pull: PullRequest) -> None:
    """Sends the replies that are owed. Those that fail stay owed, with a warning."""
    try:
        # Another oa may be following this pull request, and would reply too.
        with record.answering(store.project):
            now = record.load(store.project).get(pull.task_id)
            for reply in now.replies if now else ():
                is_resolved = pull.repository is None or github.answer(pull.repository, reply)
                with record.editing(store.project) as pulls:
                    if pull.task_id in pulls:  # Another oa may have closed the task meanwhile.
                        pulls[pull.task_id] = _answered(pulls[pull.task_id], reply, is_resolved)
    except OaError as error:
        store.warn(f"The threads of {pull.name} are not all answered yet. {error.reason}")


def _answered(pull: PullRequest, reply: Reply, is_resolved: bool) -> PullRequest:
    """Drops an answered thread. One that is resolved is a need again if someone reopens it."""
    pull = pull.but(replies=tuple(each for each in pull.replies if each != reply))
    if not is_resolved:
        return pull.but(set_aside=(*pull.set_aside, reply.key))
    left = tuple(each for each in pull.status.objections if each.key != reply.key)
    return pull.but(status=pull.status.but(objections=left, digest=""))
