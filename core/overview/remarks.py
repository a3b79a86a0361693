"""Finds what someone said in a change to a task: a comment, a result or a reason."""

from oa_tui.core.base.model import Json
from oa_tui.core.base.text import shorten

_LONGEST = 500


def said_in(before: Json | None, after: Json | None) -> str:
    """Returns the words that an edit added, on one line. The sides hold the fields that changed."""
    if before is None or after is None:
        return ""
    review = after.get("review")
    texts = [after.get("closeReason"), after.get("blockedReason")]
    if isinstance(review, dict) and "status" in after:
        texts.append(review.get("result"))
    old, new = before.get("comments"), after.get("comments")
    if isinstance(new, list):
        # A comment is added at the end, and a long list is recorded from where it differs.
        added = new[len(old) :] if isinstance(old, list) else new
        texts += [
            comment.get("text") if isinstance(comment, dict) else comment for comment in added
        ]
    said = " · ".join(dict.fromkeys(t[: _LONGEST * 2] for t in texts if t and isinstance(t, str)))
    return shorten(" ".join(said.split()), _LONGEST)
