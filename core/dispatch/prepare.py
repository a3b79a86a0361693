"""Gets a task ready for an agent: the claim, the worktree and the command that starts it.

The claim comes first, as it is what makes a task one launch's. If oa is killed after that, the
stand-in session ends with it, and the next dispatch of the task carries on in the same worktree.
"""

import os
from contextlib import suppress
from pathlib import Path

from oa_tui.core.agents import catalog
from oa_tui.core.agents.agent import Agent
from oa_tui.core.base import checkouts
from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.base.filenames import real_path
from oa_tui.core.dispatch import claim, failure, launchers, models, prompts, stopping
from oa_tui.core.dispatch import ticket as tickets
from oa_tui.core.dispatch.launchers import Launcher
from oa_tui.core.dispatch.ticket import Ticket
from oa_tui.core.git import checkoutlock, submodules
from oa_tui.core.git.repo import Repo
from oa_tui.core.overview.snapshot import Snapshot, take_snapshot
from oa_tui.core.overview.stale import held_elsewhere
from oa_tui.core.plans import provenance
from oa_tui.core.sessions import launches
from oa_tui.core.sessions.model import LiveSession
from oa_tui.core.store.store import Store
from oa_tui.core.tasks.rules import claims
from oa_tui.core.tasks.task import Task
from oa_tui.core.work import branches, keeping, removing, running, target, trust
from oa_tui.core.work.running import CommandRunner
from oa_tui.core.work.worktree import TaskWorktree


def check(store: Store, snapshot: Snapshot, task_id: str) -> None:
    """Refuses a task that could not be given to an agent. This runs no git."""
    task = store.board().task(task_id)
    former_holder(snapshot, task)
    store.dry_run(claim.for_new_agent, task, "agent", new_launch_id(), None)


def for_agent(
    store: Store,
    task_id: str,
    launcher: Launcher,
    here: Path | None = None,
    base: str | None = None,
) -> Ticket:
    """Prepares a ready task, or one whose agent is gone. A failure leaves nothing behind.

    With `here`, the checkout that holds that folder is used instead of a new worktree.
    `base` is the branch to start from and land on, in place of the default one.
    """
    launchers.require_installed(launcher)
    models.require(launcher, store.project.root)
    project, config = store.project, trust.before_work(store, "hand-out")
    worktree = TaskWorktree(project, task_id, config.default_branch)
    with worktree.locked():
        if base is not None:
            target.require_branch(worktree.home, base)
            check(store, take_snapshot(store.reader), task_id)
            _leave_old_base(worktree, base)
            worktree.target = base
        if trouble := target.fetch(worktree.project, worktree.home, worktree.target):
            store.warn(trouble)
        start = worktree.newest_tip()
        snapshot = take_snapshot(store.reader)
        task = store.board().task(task_id)
        gone = former_holder(snapshot, task)
        inherited = _checkout_off_the_branch(task, gone, worktree)
        is_new = not inherited and worktree.home.tip(worktree.branch) is None
        began_at = start if is_new else _start_of(worktree, start)
        branch = None if inherited else (worktree.branch, began_at)
        ticket = Ticket(new_launch_id(), str(project.root), task.id, task.title, launcher.name)
        store.dry_run(claim.for_new_agent, task, launcher.name, ticket.id, branch)
        if here is None and inherited is None:
            _check_own_worktree(store, snapshot, worktree, task_id)
        if base is None:
            worktree.require_blockers_code(store.board())
        if gone:
            stopping.end_in_server(store, gone)
        before = store.apply(
            claim.for_new_agent, task, launcher.name, ticket.id, branch, launcher.model
        )
        preparation = _Preparation(
            store,
            worktree,
            ticket._replace(before=before, made_branch=is_new, model=launcher.model),
        )
        try:
            if inherited:
                top = inherited
            elif here:
                top = preparation.switch_checkout(snapshot, task, here)
            else:
                top = preparation.open_worktree(launcher, start if is_new else None)
            preparation.note_files(top)
            preparation.write_command(launcher, top)
            if base is not None:
                target.choose(project, task_id, base)
        except BaseException:
            preparation.take_back()
            raise
    if gone and gone.is_silent_launch:
        launches.forget(project, gone.session_id)
    elif gone:
        launches.stop_expecting(project, gone.session_id)
    launchers.remember(launcher)
    models.remember(launcher)
    return preparation.ticket


class _Preparation:
    """Takes the steps that follow the claim, and notes on the ticket how to undo each."""

    def __init__(self, store: Store, worktree: TaskWorktree, ticket: Ticket) -> None:
        self.ticket = ticket
        self._store, self._worktree = store, worktree
        self._is_making_worktree = False

    def open_worktree(self, launcher: Launcher, new_branch_at: str | None) -> Path:
        worktree = self._worktree
        self._is_making_worktree = worktree.find() is None
        top = worktree.open(new_branch_at)
        is_blank = self._is_making_worktree and self.ticket.made_branch
        make_ready(self._store, worktree, launcher, top, has_work=not is_blank)
        # Only set-up commands and git's filters make a new worktree's files differ from its commit.
        may_differ = self._store.reader.config().setup_commands or (top / ".gitattributes").exists()
        if is_blank and not may_differ:
            tree = worktree.home.run("rev-parse", f"{new_branch_at}^{{tree}}")
            self.ticket = self.ticket._replace(fresh_tree=tree)
        elif self._is_making_worktree:
            self.ticket = self.ticket._replace(fresh_tree=worktree.state(top).tree)
        return top

    def switch_checkout(self, snapshot: Snapshot, task: Task, folder: Path) -> Path:
        repo = Repo(Path(real_path(folder))).require()
        if repo.branch() != self._worktree.branch:
            earlier = str(repo.top()), repo.branch(), repo.head()
            self.ticket = self.ticket._replace(switched_from=earlier)
        switch(self._store, snapshot, task, self._worktree, repo)
        return repo.top()

    def note_files(self, top: Path) -> None:
        """Records the files as the agent finds them, to tell later whether it did any work."""
        with suppress(OaError):  # An agent can still work where git cannot read every file.
            tree = self.ticket.fresh_tree or self._worktree.state(top).tree
            self.ticket = self.ticket._replace(found_files=(str(top), tree))

    def write_command(self, launcher: Launcher, top: Path) -> None:
        store, stand_in = self._store, self.ticket.id
        task, folder = store.board().task(self.ticket.task_id), running.root_in(store.project, top)
        is_greeted = not launcher.template and _has_hooks(catalog.load(launcher.name), folder)
        if not launcher.template and not is_greeted:
            store.warn(
                f"{launcher.name} is not set up here, so its TODO list and requests will not "
                f"show. Run `oa setup {launcher.name}`."
            )
        was_begun = task.is_dispatched and not self.ticket.made_branch
        prompt = prompts.for_task(
            store,
            task,
            stand_in=None if is_greeted else stand_in,
            is_behind=was_begun and self._worktree.is_behind(),
        )
        command = launcher.command(prompt, store.project.folder, task.id, stand_in)
        self.ticket = self.ticket._replace(folder=str(folder), command=tuple(command))
        launches.expect(store.project, stand_in, top, None if launcher.template else launcher.name)

    def take_back(self) -> None:
        if self._is_making_worktree and not self.ticket.fresh_tree:
            with suppress(OaError):  # Whatever is in it, a set-up command put there.
                fresh = self._worktree.state(self._worktree.own).tree
                self.ticket = self.ticket._replace(fresh_tree=fresh)
        failure.take_back(self._store, self.ticket, self._worktree)


def make_ready(
    store: Store, worktree: TaskWorktree, launcher: Launcher, top: Path, *, has_work: bool = True
) -> None:
    """Lends our own worktree what the agent needs, and sets it up if that is yet to be done."""
    if top == worktree.own.resolve():
        worktree.lend_hooks(_reporting_agents(store, launcher), has_work=has_work)
        files = catalog.ask_each(lambda agent: agent.local_files)
        names = list(files) if launcher.template else [launcher.name]
        settings = [file for name in names for file in files.get(name, ())]
        source = provenance.of(store.board().task(worktree.task_id))
        worktree.lend_untracked(settings, source.plan if source else None)
        if worktree.needs_set_up():
            worktree.set_up(CommandRunner(store.project, trust.require(store, "set-up"), top))


def has_no_agent(snapshot: Snapshot, task: Task) -> bool:
    """Whether a task is in progress, but its agent has ended or was never started."""
    session = snapshot.sessions.get(task.session or "")
    if task.status != "in_progress" or held_elsewhere(snapshot, task):
        return False
    if session is None:
        return task.is_dispatched
    return session.state == "ended" or (session.is_silent_launch and not session.process)


def former_holder(snapshot: Snapshot, task: Task) -> LiveSession | None:
    """Refuses a task that someone is at work on. Returns the holder's session, if it is gone."""
    if task.status != "in_progress":
        return None
    if not has_no_agent(snapshot, task) or tickets.is_running(snapshot.project, task.id):
        raise claims.already_held(task)
    return snapshot.sessions.get(task.session or "")


def _checkout_off_the_branch(
    task: Task, gone: LiveSession | None, worktree: TaskWorktree
) -> Path | None:
    """Returns where an agent started by hand left its work, if not on the task's branch."""
    if gone is None or task.is_dispatched or not gone.worktree or gone.branch == worktree.branch:
        return None
    # Any agent can write a session's file, so it never outranks a task's own worktree.
    is_a_tasks = checkouts.TASK_WORKTREES in Path(gone.worktree).parts
    return None if worktree.own.is_dir() or is_a_tasks else Path(gone.worktree)


def _leave_old_base(worktree: TaskWorktree, base: str) -> None:
    """Refuses a new base if the task's branch would bring the old one's commits along."""
    home = worktree.home
    if base == worktree.target or (tip := home.tip(worktree.branch)) is None:
        return
    began = target.fork_point(home, worktree.target, tip)
    if home.is_ancestor(began, f"refs/heads/{base}"):
        return
    if tip != began or removing.remove(worktree, home.run("rev-parse", f"{tip}^{{tree}}")):
        reason = f"The task has work that began on {worktree.target}, which {base} lacks part of."
        remedy = f"Dispatch it without --base, or rebase {worktree.branch} onto {base} first."
        raise conflict(reason, remedy, task_id=worktree.task_id, check="other_base")


def _start_of(worktree: TaskWorktree, default_tip: str) -> str:
    """Returns the commit where the task's branch leaves the default one."""
    return (
        worktree.home.ask("merge-base", default_tip, f"refs/heads/{worktree.branch}") or default_tip
    )


def _check_own_worktree(
    store: Store, snapshot: Snapshot, worktree: TaskWorktree, task_id: str
) -> None:
    config = store.reader.config()
    if not config.share_worktrees:
        reason = "shareWorktrees is off, so an agent in a new worktree would not see this board."
        raise invalid(reason, "Turn it on in project.json, or use --here.")
    if top := worktree.find():
        check_no_agent_in(snapshot, top)
        if tickets.is_running(store.project, task_id):
            reason = f"The agent that was given {task_id} before is still running in {top}."
            raise conflict(reason, "Close its window first.", check="checkout_in_use")
    if worktree.needs_set_up():
        trust.require(store, "set-up")
    if worktree.is_a_workers:  # The agent gets a new one, with the worker's commits.
        if cause := removing.remove_a_workers(worktree):
            reason = f"A worker has {worktree.own}, and {cause}."
            remedy = "Wait for it, or run `oa workers stop`."
            raise conflict(reason, remedy, check="checkout_in_use")
        if kept := keeping.where_files_are(worktree.home, task_id):
            store.warn(kept)


def check_no_agent_in(snapshot: Snapshot, top: Path, but: str | None = None) -> None:
    for session in snapshot.sessions.values():
        is_alive = session.state != "ended" and session.summary.place.is_certain
        if is_alive and session.worktree == str(top) and not session.parent_id:
            if session.session_id != but:
                raise conflict(
                    f"{session.name} (session {session.session_id}) is running in {top}.",
                    "Close that agent first, or give the task to it.",
                    check="checkout_in_use",
                )


def switch(
    store: Store,
    snapshot: Snapshot,
    task: Task,
    worktree: TaskWorktree,
    repo: Repo,
    session: str | None = None,
) -> None:
    """Puts a clean checkout that no other agent is using on the task's branch."""
    if repo.common_folder() != worktree.home.common_folder():
        raise invalid(f"{repo.top()} is another repository.", "Dispatch to a new agent instead.")
    check_no_agent_in(snapshot, repo.top(), but=session)
    with checkoutlock.held(repo) as checkout:
        if (previous := checkout.branch()) == worktree.branch:
            return
        branches.check_not_anothers(store, checkout, task, "Dispatch to a new worktree instead.")
        checkout.require_clean()
        submodules.require_committed(checkout)
        worktree.make_branch()
        branches.check_switch(checkout, worktree.branch, detached=previous is None)
        checkout.run("switch", "--quiet", "--no-overwrite-ignore", "--no-guess", worktree.branch)


def _has_hooks(agent: Agent, folder: Path) -> bool:
    return agent.is_wired(folder) or agent.is_wired_for_user()


def _reporting_agents(store: Store, launcher: Launcher) -> list[str]:
    """Names the agents whose hooks a worktree needs. The user's own command may start any."""
    wired = catalog.wired(store.project.root)
    return wired if launcher.template else [name for name in wired if name == launcher.name]


def new_launch_id() -> str:
    return f"launch-{os.urandom(4).hex()}"
