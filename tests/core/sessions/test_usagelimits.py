"""Telling a usage limit, and its end, from an agent's error."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from oa_tui.core.sessions import usagelimits
from oa_tui.core.sessions.usagelimits import UsageLimit
from tests.hooks.driver import Hooked


@pytest.mark.parametrize(
    ("error", "limit"),
    [
        ("The model was not found", None),
        ("429 Too Many Requests", UsageLimit(None)),
        ('429: {"resets_at":5000}', UsageLimit(5000)),
        ("Usage limit met. Try again in ~90 min.", UsageLimit(6400)),
        ("Quota used up; it will reset after 1h2m3s.", UsageLimit(4723)),
        ("Rate limit met. Try again in 20ms", UsageLimit(None)),
        ("Rate limit met. Try again in 99999999999 days", UsageLimit(None)),
    ],
)
def test_only_what_the_error_says_is_known(error, limit):
    assert usagelimits.of_error(error, 1000, 0) == limit


def test_claude_codes_limit_ends_at_the_time_that_it_names(scratch):
    (agent := Hooked(scratch)).prompt()
    said = "You've hit your limit · resets 3:30pm (Asia/Tokyo)"
    agent.send("StopFailure", error="rate_limit", last_assistant_message=said)
    status = agent.session.status
    end = datetime.fromtimestamp(status.limit.until, ZoneInfo("Asia/Tokyo"))
    assert (end.hour, end.minute) == (15, 30) and 0 < status.limit.until - status.since <= 86400
    agent.prompt()
    assert agent.session.status.limit is None
