"""Hosts agents in tmux. A place there is `%3 SOCKET,PID`: a pane, and the server that it is in."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from oa_tui.core.base import authority
from oa_tui.core.base.errors import OaError, conflict, invalid
from oa_tui.core.hosts.host import Host, HostPane, Picture
from oa_tui.core.hosts.tmuxcommands import (
    AGENTS_WINDOW,
    PANE_VARIABLES,
    background_socket,
    literal,
    own_server,
    own_socket,
    run,
    run_on,
)

if TYPE_CHECKING:
    import threading

_TAG = "@oa-tag"
_FACTS = (
    "#{pane_in_mode}#{pane_synchronized} #{pane_width} "
    "#{cursor_flag} #{cursor_x} #{cursor_y} #{pane_title}\n#{pane_current_path}"
)


class TmuxPane(HostPane):
    def __init__(self, pane_id: str, socket: str, server: str) -> None:
        """`server` is a pid. A later server on one socket gives the same ids to other panes."""
        self.id, self.socket, self._server = pane_id, socket, server

    def _ask(self, *arguments: str) -> str:
        """Runs commands that change nothing, and refuses the answer of a later server."""
        output = run_on(self.socket, "display-message", "-p", "#{pid}", ";", *arguments, timeout=5)
        answered_by, _, answer = output.partition("\n")
        if answered_by != self._server:
            raise OaError("not_found", "Its tmux server has ended.", "Use the agent's own screen.")
        return answer

    def look(self) -> Picture:
        target = ("-p", "-t", self.id)
        output = self._ask("display-message", *target, _FACTS, ";", "capture-pane", *target)
        facts, folder, *lines = output.split("\n")
        modes, width, has_cursor, column, row, title = facts.split(" ", 5)
        if modes != "00":
            reason = "Its pane is in copy mode, or passes keys on to other panes."
            raise conflict(reason, "Use the agent's own screen.")
        cursor = (int(column), int(row)) if has_cursor == "1" else None
        return Picture(lines, int(width), title, cursor, folder)

    def coloured_rows(self) -> str:
        return self._ask("capture-pane", "-e", "-p", "-t", self.id)

    def text(self) -> str:
        return self._ask("capture-pane", "-pJ", "-t", self.id)

    def press(self, key: str) -> None:
        run_on(self.socket, "send-keys", "-t", self.id, key, timeout=5)

    def paste(self, text: str) -> None:
        buffer = f"oa-{os.getpid()}"
        run_on(self.socket, "set-buffer", "-b", buffer, "--", text, timeout=5)
        run_on(self.socket, "paste-buffer", "-d", "-p", "-b", buffer, "-t", self.id, timeout=5)

    @property
    def needs_this_terminal(self) -> bool:
        return self.socket == background_socket() and self.socket != own_socket()

    @property
    def way_back(self) -> str:
        from oa_tui.core.hosts import tmuxserver

        is_in_the_background = self.socket == background_socket()
        return tmuxserver.WAY_BACK if is_in_the_background else "tmux's prefix, then o"

    def attach(self, stop: "threading.Event") -> None:
        from oa_tui.core.hosts import tmuxserver

        self._ask("has-session", "-t", self.id)
        own = Tmux().pane_at(Tmux().place_of())
        with ExitStack() as afterwards:
            with suppress(OaError):  # The variables may be of a tmux that has ended.
                if own and own.zoom():  # A side pane is too narrow for an agent.
                    afterwards.callback(own.unzoom)
            tmuxserver.attach(self.id, stop)

    def show(self) -> None:
        if own_server() not in ("", f"{self.socket},{self._server}"):
            reason = "That agent runs in another tmux server."
            raise invalid(reason, "Attach to that one to see it.", check="tmux")
        if own := os.environ.get("TMUX_PANE"):
            from oa_tui.core.hosts import tmuxsidepane

            is_another_session = _session_of(own) != _session_of(self.id)
            with suppress(OaError):  # There may be no room for it.
                tmuxsidepane.follow(own, self.id)
        run("select-window", "-t", self.id, ";", "select-pane", "-t", self.id)
        if own:
            if is_another_session:
                run("switch-client", "-t", self.id)
        elif run("list-clients"):
            # A popup is no pane, and would go on covering the agent.
            run("switch-client", "-t", self.id, ";", "display-popup", "-C")

    def zoom(self) -> bool:
        is_zoomed, panes = self._facts("#{window_zoomed_flag} #{window_panes}")
        if is_zoomed == "1" or panes == "1":
            return False
        run_on(self.socket, "resize-pane", "-Z", "-t", self.id, timeout=5)
        return True

    def unzoom(self) -> None:
        if self._facts("#{window_zoomed_flag} #{pane_active}") == ["1", "1"]:
            run_on(self.socket, "resize-pane", "-Z", "-t", self.id, timeout=5)

    def _facts(self, formats: str) -> list[str]:
        return self._ask("display-message", "-p", "-t", self.id, formats).split()

    def close_if_running(self, pid: int) -> None:
        if self._ask("display-message", "-p", "-t", self.id, "#{pane_pid}").strip() == str(pid):
            run_on(self.socket, "kill-pane", "-t", self.id, timeout=2)

    def remember(self) -> None:
        authority.note_tmux_server(self.socket)


class Tmux(Host):
    own_variables = PANE_VARIABLES

    def is_available(self) -> bool:
        return bool(own_server())

    def require(self) -> None:
        import shutil

        if shutil.which("tmux") is None:
            raise invalid(
                "oa opens its windows with tmux, which is not on PATH.",
                "Install tmux. Without it, `oa dispatch ID --print` gives a command to run.",
                check="tmux",
            )

    def place_of(self, environment: Mapping[str, str] = os.environ) -> str | None:
        server, pane = own_server(environment), environment.get("TMUX_PANE")
        return f"{pane} {server}" if server and pane else None

    def pane_at(self, place: str | None) -> TmuxPane | None:
        named = re.fullmatch(r"(%[0-9]+) (/.+),([0-9]+)", place or "")
        return TmuxPane(*named.groups()) if named else None

    def titles(self, places: Iterable[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        listing = ["list-panes", "-a", "-F", "#{pid} #{pane_id} #{pane_title}"]
        for socket in {pane.socket for pane in map(self.pane_at, places) if pane}:
            with suppress(OaError, ValueError):
                for line in run_on(socket, *listing, timeout=1).split("\n")[:-1]:
                    pid, pane_id, title = line.split(" ", 2)
                    found[f"{pane_id} {socket},{pid}"] = title
        return found

    def open_window(self, name: str, command: list[str], *, background: bool = False) -> int:
        return self._open(name, command, background=background)[1]

    def open_tagged(self, tag: str, name: str, command: list[str]) -> TmuxPane:
        pane, _ = self._open(name, command, background=False)
        run_on(pane.socket, "set-option", "-p", "-t", pane.id, _TAG, tag, timeout=5)
        return pane

    def find_tagged(self, tag: str) -> TmuxPane | None:
        listing = ["list-panes", "-a", "-F", f"#{{pid}} #{{pane_id}} #{{pane_dead}} #{{{_TAG}}}"]
        for socket in filter(None, (own_socket(), background_socket())):
            with suppress(OaError):  # No server may be running.
                for line in run_on(socket, *listing, timeout=5).splitlines():
                    if line.endswith(f" 0 {tag}"):
                        server, pane_id, *_ = line.split()
                        return TmuxPane(pane_id, socket, server)
        return None

    def _open(self, name: str, command: list[str], *, background: bool) -> tuple[TmuxPane, int]:
        """Returns a new window's pane, and the pid of its command."""
        from oa_tui.core.hosts import tmuxserver

        self.require()
        # tmux expands formats in a window's name, so only plain characters are kept.
        plain = " ".join(re.findall(r"\w+", name))[:20].strip() or "agent"
        options = ["-d", "-P", "-F", "#{pane_pid} #{pane_id} #{pid}", "-n", plain]
        words, socket = [*options, "--", *literal(command)], own_socket()
        if background or socket in ("", background_socket()):
            socket = background_socket()
            pid, pane_id, server = tmuxserver.new_window(words).split()
        else:
            own = os.environ.get("TMUX_PANE")
            target = ["-t", f"{_session_of(own)}:"] if own else []
            pid, pane_id, server = run("new-window", *target, *words).split()
            with suppress(OaError):  # It may have closed already.
                run("set-option", "-w", "-t", pane_id, AGENTS_WINDOW, "1")
        return TmuxPane(pane_id, socket, server), int(pid)

    def toggle_side_pane(
        self, folder: Path, width: int, options: list[str], variables: list[str]
    ) -> tuple[str, str]:
        from oa_tui.core.hosts import tmuxsidepane

        return tmuxsidepane.toggle(folder, width, options, variables)

    def fit_side_pane(self) -> None:
        if own_server() and (own := os.environ.get("TMUX_PANE")):
            from oa_tui.core.hosts import tmuxsidepane

            with suppress(OaError, ValueError):
                tmuxsidepane.fit(own)


def _session_of(pane_id: str) -> str:
    return run("display-message", "-p", "-t", pane_id, "#{session_id}")
