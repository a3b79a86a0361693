"""Makes a Python in which oa looks at processes as it does on macOS, through psutil.

    python -m tests.withoutproc FOLDER

FOLDER becomes a venv that borrows this one's packages. Every `oa`, hook and window that a test
starts from it takes that path, whatever variables it is given.
"""

import sys
import sysconfig
import venv
from pathlib import Path

_AT_START = (
    "import site; site.addsitedir({packages!r})\n"
    "import oa_tui.core.base.processes as processes; processes.HAS_PROC = False\n"
)


def create(folder):
    venv.create(folder, clear=True, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    start = _AT_START.format(packages=sysconfig.get_path("purelib"))
    (packages / "withoutproc.pth").write_text(start)
    script = Path(sys.executable).with_name("oa").read_text()
    (folder / "bin/oa").write_text(script.replace(sys.executable, str(folder / "bin/python")))
    (folder / "bin/oa").chmod(0o755)


if __name__ == "__main__":
    create(Path(sys.argv[1]).absolute())
