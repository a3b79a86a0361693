"""The command line, in this process."""

import json
from unittest import mock

from oa_tui.cli import output, root
from oa_tui.main import FrontEnds


def text(folder, *arguments, status=0):
    with mock.patch.object(output, "write") as write:
        assert root.run([*arguments, "--dir", str(folder)], FrontEnds()) == status
    return "".join(call.args[0] for call in write.call_args_list if call.args[1:] != (2,))


def oa(folder, *arguments, status=0):
    return json.loads(text(folder, *arguments, "--json", status=status))
