"""What a person can answer, and what any way of reaching a live agent has to offer."""

from typing import Literal, NamedTuple, Protocol

from oa_tui.core.base.errors import OaError
from oa_tui.core.sessions.observation import Observation

UNCONFIRMED = "unconfirmed"
"""The check of the error for an answer that was sent, and may have counted."""


class Decision(NamedTuple):
    """What a person says to an agent's request."""

    verdict: Literal["allow", "refuse", "choose"]
    reason: str = ""
    """Why it is refused, for the agent to read."""
    option: int = 0
    """Which of a question's options is chosen. The first is 0."""
    folder: str = ""
    """Given with a rule: the folder that the agent has to be working in, or nothing is sent."""


class Route(Protocol):
    """A way to reach one live agent.

    Requests are recorded in the project, where an agent could forge them. So a route compares the
    one that the person saw with what the agent itself shows, and sends nothing unless they agree.
    """

    carries_reason: bool
    """Whether a refusal's reason travels with it. If not, it follows as a message."""
    serves_rules: bool
    """Whether it checks `Decision.folder`, and enough else for an answer that no one watches."""

    def can_answer(self, request: Observation) -> bool:
        """Whether this is a kind of request that the route can check and answer."""

    def answer(self, request: Observation, answer: Decision) -> None:
        """Answers that very request, or raises OaError having sent nothing."""

    def wake(self, message: str, notice: str) -> None:
        """Starts a turn of an idle agent, or raises OaError.

        A route that types into the agent's screen uses the notice, which holds no one's text.
        """


def no_longer_asked() -> OaError:
    return OaError(
        "conflict",
        "That request was answered elsewhere, or is no longer asked. Nothing was sent.",
        "See how the agent stands now.",
        check="request_gone",
    )


def unconfirmed(cause: str) -> OaError:
    return OaError("io_error", cause, "Use the agent's own screen.", check=UNCONFIRMED)


def unreachable(cause: str) -> OaError:
    return OaError("io_error", cause, "Use the agent's own screen.", check="no_route")
