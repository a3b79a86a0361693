"""Names the host that oa uses. The rest of oa reaches panes through this alone."""

from oa_tui.core.hosts.host import Host
from oa_tui.core.hosts.tmux import Tmux

HOST: Host = Tmux()
