"""Draws what a person can do about a need, each thing with its key."""

from oa_tui.core.overview.kinds import KINDS
from oa_tui.core.overview.needs import Need
from oa_tui.ui.kit.lines import Line, span, wrap_indented
from oa_tui.ui.kit.state.scene import Scene

_INDENT = ("  ", "")
_WAIT = "If a stash pop or a switch back is coming, just wait."


def of(scene: Scene, need: Need) -> list[tuple[str, str]]:
    """Returns the id of each action that deals with a need, and the words for it."""
    kind, session = KINDS[need.kind], scene.snapshot.sessions.get(need.session or "")
    if kind.remedy == "review":
        return [("review", kind.offer)]
    if need.kind == "pull_objections":
        return [("pull.send", "send it to the agent"), ("pull", kind.offer)]
    if need.kind in ("pull_ready", "pull_behind"):
        return [("pull.go_on", kind.offer)]
    if need.kind == "proposal":
        return [("enter", kind.offer)]
    if need.kind == "waiting" and session and session.status.asking:
        return [("answer", "answer")]
    offers = []
    if need.kind == "stale_claim" and session and session.state == "ended":
        offers.append(("dispatch", "resume it, or give it to another"))
    if need.kind == "launch_failed":
        offers.append(("dispatch", "try again"))
    if need.kind == "handed_back":
        offers.append(("dispatch", "give it to an agent"))
    if session and session.status.limit and need.task:
        offers.append(("dispatch", "give it to another"))
    if kind.remedy != "go to the agent":
        offers.append(("need.dismiss" if kind.offer == "dismiss" else "need.remedy", kind.offer))
    elif session and session.pane:
        offers.append(("session.pane", kind.offer))
    if kind.dismissal:
        offers.append(("need.dismiss", kind.dismissal))
    if need.kind == "board_behind":
        offers.append(("accept_file", "drop them: I meant to go back"))
    return offers


def draw(scene: Scene, need: Need, width: int) -> list[Line]:
    lines = wrap_indented((_INDENT,), _WAIT, "muted", width) if need.kind == "board_behind" else []
    for action_id, words in of(scene, need):
        if key := scene.keys.get(action_id):
            lines += wrap_indented((_INDENT, span(key, "key"), (" ", "")), words, "muted", width)
    return lines
