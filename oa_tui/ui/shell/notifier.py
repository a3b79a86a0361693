"""Tells the person what they missed and what newly needs them, and saves their place."""

from dataclasses import asdict
from datetime import datetime

from oa_tui.core.base import clock
from oa_tui.core.base.text import count, some
from oa_tui.core.overview.activity import Act
from oa_tui.core.overview.needs import Need
from oa_tui.ui.kit.state.scene import Scene
from oa_tui.ui.live import background
from oa_tui.ui.live.opinions import OpinionNews
from oa_tui.ui.live.pullfollower import PullNews
from oa_tui.ui.shell.context import ActionContext
from oa_tui.ui.shell.preferences import StateStore
from oa_tui.ui.shell.recent import MISSED_SECONDS


def _by_occasion(scene: Scene) -> dict[tuple[str, float | None], Need]:
    """Keys each need so that an agent's next request is a new one, even with no pause between."""
    found = {}
    for need in scene.needs:
        session = scene.snapshot.sessions.get(need.subject)
        is_request = session is not None and session.status.asking is not None
        found[need.key, need.since if is_request else None] = need
    return found


class Notifier:
    def __init__(self, context: ActionContext, state_store: StateStore) -> None:
        self._context, self._state_store = context, state_store
        self._announced = set(_by_occasion(context.nav.scene))
        self._opened_at = context.nav.scene.now
        self._sessions = set(context.nav.scene.snapshot.sessions)
        self._kept = asdict(context.nav.preferences)

    def report_missed_while_closed(self) -> None:
        """Says what happened while the dashboard was closed. Runs after the first paint."""
        nav = self._context.nav
        snapshot = nav.scene.snapshot

        def done(found: tuple[datetime, list[Act]] | None) -> None:
            if found:
                last_looked, edits = found
                nav.recent.outside[:0] = edits
                self._tell(nav.recent.missed(snapshot, last_looked))

        self._context.fetch(lambda: nav.recent.catch_up(snapshot), done)

    def report_missed_while_away(self) -> None:
        """Says what happened while the terminal did not have the focus."""
        nav = self._context.nav
        self._tell(nav.recent.come_back(nav.scene.snapshot))

    def _tell(self, missed: int) -> None:
        if missed:
            context, key = self._context, self._context.keymap.actions["activity"].key
            context.display.rebuild()
            how = f" · {key} shows" if key else ""
            context.say(f"{count(missed, 'change')} while away{how}", "accent")
            context.display.repaint_in(MISSED_SECONDS)

    def tell_of_pull_requests(self, news: PullNews) -> None:
        if news.merged:
            self._context.say(f"Merged: {some(news.merged)}")
        if news.warnings:
            from oa_tui.ui.kit.dialogs.question import QuestionDialog

            texts = [(warning, "") for warning in news.warnings]
            self._context.tell_later(QuestionDialog("Pull requests", texts, (), leave="ok"))

    def tell_of_an_opinion(self, news: OpinionNews) -> None:
        from oa_tui.core.work import notes
        from oa_tui.ui.kit.dialogs.question import QuestionDialog

        context, title = self._context, news.work.title

        def show(kept: notes.Notes) -> None:
            if (review := context.nav.last_review) and review.work.key == news.work.key:
                review.take_drafts(kept)
            context.display.rebuild()
            remarks = count(news.drafts, "draft") if news.drafts else "no remarks"
            context.say(f"{news.agent} has {remarks}: {title}", "accent")

        context.display.rebuild()
        if news.error:
            texts = [(title, "strong"), (news.error.reason, ""), (news.error.remediation, "muted")]
            context.tell_later(QuestionDialog("No second opinion", texts, (), leave="ok"))
        elif news.drafts is not None:
            context.fetch(lambda: notes.load(context.store.project, news.work.key), show)

    def announce(self) -> None:
        """Rings or notifies, as the settings ask, once for each new need."""
        scene, settings = self._context.nav.scene, self._context.feed.settings
        rules = self._context.feed.rules
        ruled = {key for key, each in scene.snapshot.sessions.items() if rules.may_answer(each)}
        current = {
            occasion: need
            for occasion, need in _by_occasion(scene).items()
            if need.kind != "waiting" or need.subject not in ruled or occasion in self._announced
        }
        new = [need for occasion, need in current.items() if occasion not in self._announced]
        # The first picture has only the newest sessions. What the others need is no news.
        sessions = scene.snapshot.sessions
        arrived = sessions.keys() - self._sessions
        old = {
            key
            for key in arrived
            if clock.seconds(sessions[key].updated_at) < self._opened_at.timestamp()
        }
        new = [need for need in new if need.session not in old]
        self._announced, self._sessions = set(current), set(sessions)
        if new and settings.notify_bell:
            self._context.app.bell()
        if new and (settings.notify_terminal or settings.notify_command):
            from oa_tui.ui.kit import terminal

            name, others = scene.snapshot.name, len(new) - 1
            background.start("notify", lambda: terminal.announce(settings, name, new[0], others))

    def remember(self) -> None:
        """Saves the preferences in the background, if they have changed."""
        if (preferences := asdict(self._context.nav.preferences)) != self._kept:
            self._kept = preferences
            self._context.feed.queue(lambda: self._state_store.write("view", preferences))

    def save_on_exit(self) -> None:
        """Saves the preferences and what the person has seen. It waits for the files."""
        nav = self._context.nav
        if (preferences := asdict(nav.preferences)) != self._kept:
            self._state_store.write("view", preferences)
        nav.recent.save_seen(nav.scene.snapshot)
