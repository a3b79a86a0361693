"""Gathers the signs of what each session is doing, and joins them to the stored sessions."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent
from oa_tui.core.agents.usage import Usage
from oa_tui.core.base import checkouts, clock, processes
from oa_tui.core.base.errors import OaError
from oa_tui.core.base.filenames import file_name
from oa_tui.core.base.files import disk
from oa_tui.core.base.files.disk import Cached
from oa_tui.core.git import head
from oa_tui.core.hosts.current import HOST
from oa_tui.core.project.paths import Project
from oa_tui.core.sessions import activity, status
from oa_tui.core.sessions.model import LiveSession, Session
from oa_tui.core.sessions.observation import Observation
from oa_tui.core.sessions.status import Ending, Signs
from oa_tui.core.sessions.summary import Summary

SIGN_LIFE = 1.0
"""Processes and transcripts are looked at no more than once in so many seconds."""
_TITLE_LIFE, _IDLE_TITLE_LIFE = 2.0, 3.5
"""Panes' titles are read this often: while an agent is in a turn, and while none is."""
_SCREEN_LIFE = 8.0
_CHECKOUT_LIFE = 120.0
_MOST_CHECKOUTS = 1000


class _Look(NamedTuple):
    """The signs of one session, and what they were taken for."""

    at: float
    summary: Summary
    signs: Signs
    branch: str | None
    worktree: str | None


class _Checkout(NamedTuple):
    """Where in git a folder is, and the file whose change would make that outdated."""

    at: float
    head: str
    signature: disk.Signature
    branch: str | None = None
    worktree: str | None = None


def _find_checkout(root: Path, folder: str, now: float) -> _Checkout:
    """Finds a session's branch, and its worktree if the project's repository registered that."""
    ours = checkout = None
    # A worktree that has been removed would otherwise pass for the checkout around it.
    if os.path.isdir(folder):
        ours = checkouts.registered(root, Path(folder))
        checkout = ours or checkouts.checkout_of(Path(folder))
    if checkout is None:
        return _Checkout(now, f"{folder}/.git/HEAD", None)
    has_reftable = head.has_reftable(checkout)
    watched = str(head.log_file(checkout) if has_reftable else checkout.private / "HEAD")
    signature = disk.signature(watched)
    # Git is not started in a repository that an agent may have made.
    branch = head.branch(checkout) if ours or not has_reftable else None
    name = branch.removeprefix("refs/heads/") if branch else None
    return _Checkout(now, watched, signature, name, str(ours.top) if ours else None)


class _SharedTitles:
    """Lets the projects in one process share a listing of panes, instead of each running tmux."""

    def __init__(self) -> None:
        self._last: tuple[float, int, dict[str, str]] = (float("-inf"), 0, {})

    def of(self, panes: list[str], asker: object, *, afresh: bool) -> dict[str, str]:
        at, last_asker, titles = self._last
        is_fresh = last_asker != id(asker) and time.monotonic() - at < _TITLE_LIFE
        if panes and (afresh or not is_fresh or not titles.keys() >= set(panes)):
            titles = HOST.titles(panes)
            self._last = time.monotonic(), id(asker), titles
        return titles if panes else {}


_TITLES = _SharedTitles()


class SessionWatch:
    """Keeps what it has read, so that a session that has not changed costs a `stat`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._logs: dict[str, Cached[activity.Log]] = {}
        self._looks: dict[str, _Look] = {}
        self._endings: dict[str, tuple[disk.Signature, Ending | None]] = {}
        self._limits: dict[str, tuple[float, Ending | None]] = {}
        self._checkouts: dict[str, _Checkout] = {}
        self._titles: dict[str, str] = {}
        self._panes: list[str] = []
        self._titles_at = float("-inf")
        self._made: dict[str, tuple[object, LiveSession]] = {}
        self._living: list[Session] = []

    def join(self, sessions: Iterable[Session], proposing: set[str | None]) -> list[LiveSession]:
        """Returns each session with its status. `proposing` names those with a pending proposal."""
        stored = {session.session_id: session for session in sessions}
        for cache in (self._logs, self._looks, self._endings, self._limits, self._made):
            for key in cache.keys() - stored.keys():
                del cache[key]
        logged = set(disk.listing(self._project.sessions, activity.SUFFIX))
        summaries = {key: self._summary(key, logged) for key in stored}
        self._read_titles([(session, summaries[key]) for key, session in stored.items()])
        joined = [self._joined(s, summaries[key], key in proposing) for key, s in stored.items()]
        self._living = [stored[s.session_id] for s in joined if self._may_change(s)]
        return joined

    def pulse(self) -> list[object]:
        """Returns something that differs whenever a sign does, of which no file gives notice."""
        living = [(session, self._looks[session.session_id].summary) for session in self._living]
        self._read_titles(living)
        looks = [self._look(session, summary) for session, summary in living]
        now = time.time()
        return [(status.derive(x.summary, x.signs, now), x.signs, x.branch) for x in looks]

    def _may_change(self, session: LiveSession) -> bool:
        look = self._looks.get(session.session_id)
        return (
            look is not None and look.summary.turn != "ended" and look.signs.is_alive is not False
        )

    def _summary(self, session_id: str, logged: set[str]) -> Summary:
        if session_id not in self._logs:
            if not logged or file_name(session_id, activity.SUFFIX) not in logged:
                return Summary()
            path = activity.path_of(self._project, session_id)
            self._logs[session_id] = Cached(path, activity.read)
        return self._logs[session_id].get().summary

    def _joined(self, session: Session, summary: Summary, proposing: bool) -> LiveSession:
        now, stored_at = time.time(), max(0.0, clock.seconds(session.updated_at))
        look = _Look(0, summary, Signs(), None, None)
        if summary.at or session.process:
            look = self._look(session, summary)
        if summary.at:
            dismissed_at = max(0.0, clock.seconds(session.dismissed_at))
            signs = look.signs._replace(awaits_approval=proposing, dismissed_at=dismissed_at)
            found = status.derive(
                summary, signs._replace(tools=catalog.tools_of(session.source)), now
            )
        else:
            found = status.without_hooks(session.stored_state, stored_at, look.signs)
        inputs = (session, summary, found, look.branch, look.worktree)
        last = self._made.get(session.session_id)
        if last and last[0] == inputs:
            return last[1]
        fields: dict[str, Any] = dict(session) | {"state": found.state or session.state}
        if summary.at and not summary.at < stored_at < now:
            fields["updated_at"] = clock.at(summary.at)
        fields |= {"status": found, "summary": summary}
        fields |= {"branch": look.branch or session.branch, "worktree": look.worktree}
        live = LiveSession.model_construct(**fields)
        self._made[session.session_id] = inputs, live
        return live

    def _look(self, session: Session, summary: Summary) -> _Look:
        key, now = session.session_id, time.monotonic()
        last = self._looks.get(key)
        if last and last.summary == summary:
            is_over = summary.turn == "ended" or (summary.at and last.signs.is_alive is False)
            if is_over or now - last.at < SIGN_LIFE:
                return last
        branch, worktree = self._whereabouts(summary.place.cwd)
        self._looks[key] = _Look(now, summary, self._signs(session, summary), branch, worktree)
        return self._looks[key]

    def _whereabouts(self, folder: str) -> tuple[str | None, str | None]:
        """Returns a folder's branch and worktree. While HEAD is the same it costs a `stat`."""
        if not folder:
            return None, None
        last, now = self._checkouts.get(folder), time.monotonic()
        if (
            not last
            or now - last.at > _CHECKOUT_LIFE
            or disk.signature(last.head) != last.signature
        ):
            if len(self._checkouts) > _MOST_CHECKOUTS:
                self._checkouts.clear()
            last = self._checkouts[folder] = _find_checkout(self._project.root, folder, now)
        return last.branch, last.worktree

    def _signs(self, session: Session, summary: Summary) -> Signs:
        place = summary.place
        answers = set(map(processes.is_alive, _tokens_of(session, summary)))
        is_alive = False if False in answers else None if None in answers else True
        agent = _agent_of(session)
        if agent is None or not summary.at or session.parent_id:
            return Signs(is_alive)
        if is_alive is False or summary.turn == "ended":
            return Signs(is_alive, self._ending(agent, session, place.transcript))
        title = self._titles.get(place.pane) if is_alive else None
        return Signs(
            is_alive,
            self._limit_on_screen(agent, session, summary)
            or self._ending(agent, session, place.transcript),
            tuple(r for r in summary.requests if _is_settled(agent, summary, r)),
            catalog.ask(agent, lambda a: a.read_title(title, session)) if title else None,
        )

    def _ending(self, agent: Agent, session: Session, transcript: str) -> Ending | None:
        signature, last = disk.signature(transcript), self._endings.get(session.session_id)
        if last is None or last[0] != signature:
            ending = catalog.ask(agent, lambda a: a.last_ending(transcript)) if signature else None
            last = signature, ending
            self._endings[session.session_id] = last
        return last[1]

    def _limit_on_screen(self, agent: Agent, session: Session, summary: Summary) -> Ending | None:
        """Looks now and then at the screen of an agent whose model has been slow to reply."""
        if not agent.tells_limits_only_on_screen or summary.turn != "working" or summary.running:
            return None
        now, pane = time.time(), HOST.pane_at(summary.place.pane)
        looked_at, limit = self._limits.get(session.session_id, (0.0, None))
        if looked_at < summary.at:
            looked_at, limit = summary.at, None
        if pane and now - looked_at > _SCREEN_LIFE:
            with suppress(OaError):
                picture = pane.look()
                limit = catalog.ask(agent, lambda a: a.limit_on_screen(picture, summary.at))
            self._limits[session.session_id] = now, limit
        return limit

    def _read_titles(self, sessions: list[tuple[Session, Summary]]) -> None:
        """Asks each tmux server once for all of its panes."""
        is_busy = any(summary.turn == "working" for _, summary in sessions)
        if time.monotonic() - self._titles_at < (_TITLE_LIFE if is_busy else _IDLE_TITLE_LIFE):
            return
        panes = []
        for session, summary in sessions:
            agent, place = _agent_of(session), summary.place
            if agent and agent.has_telling_title and place.pane and summary.turn != "ended":
                if place.processes and processes.is_alive(place.processes[0]):
                    panes.append(place.pane)
        # A first look may be a command's only one, so it never makes do with another's listing.
        self._titles = _TITLES.of(panes, self, afresh=self._titles_at == float("-inf"))
        self._panes, self._titles_at = panes, time.monotonic()


def usage_of(session: LiveSession) -> Usage | None:
    """Returns a session's tokens, if its agent records them. This may read a whole transcript."""
    from oa_tui.core.agents import tokens

    return tokens.Counter().of_session(session, session.summary)


def _tokens_of(session: Session, summary: Summary) -> Sequence[str]:
    """Returns the processes without any of which a session has ended."""
    known = summary.place.processes if summary.place.is_certain else ()
    return known or [session.process or ""]


def _agent_of(session: Session) -> Agent | None:
    return catalog.find(session.source)


def _is_settled(agent: Agent, summary: Summary, request: Observation) -> bool:
    """Whether a request has been answered, although no hook has said so."""
    if request.call and request.tool:
        if catalog.ask(agent, lambda a: a.has_result(summary.place.transcript, request.call)):
            return True
    # An edit's path may be on the command line of anything, such as a linter.
    is_a_command = request.asks == "permission" and request.tool.lower() in agent.tools.shell
    return is_a_command and _is_running(summary, request)


def _is_running(summary: Summary, request: Observation) -> bool:
    """Whether the agent has started the command that it asked about."""
    # A shell's own command line has the command with its quotation marks escaped.
    start = re.split(r"""['"\\\n]""", request.text)[0].strip()
    runner = processes.of_token(summary.place.runner)
    if len(start) < 3 or runner is None:
        return False
    for child in processes.descendants(runner):
        if child.age < time.time() - request.at and start in " ".join(child.words):
            # An agent's daemon may run every session's commands.
            if summary.place.runner in summary.place.processes or child.folder == summary.place.cwd:
                return True
    return False
