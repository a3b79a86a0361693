"""pyproject.toml names all that the program imports, each with a bound that can be tested."""

import ast
import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from tests.lowest import PROJECT, pins

ROOT = Path(__file__).parents[1]


def imported_packages():
    for path in [*ROOT.glob("core/**/*.py"), *ROOT.glob("oa_tui/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def name_in(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_every_library_that_is_imported_is_declared():
    libraries = set(imported_packages()) - sys.stdlib_module_names - {"oa_tui"}
    libraries.discard("pydantic_core")  # pydantic pins it to one version.
    installed_by = packages_distributions()
    needed = {name_in(installed_by[name][0]) for name in libraries if name in installed_by}
    assert "textual" in needed
    assert needed - set(map(name_in, PROJECT["dependencies"])) == set()


def test_every_dependency_has_a_lowest_version_to_test():
    pinned = {name_in(pin) for pin in pins() if re.match(r"[\w.-]+==[\d.]+(;|$)", pin)}
    assert set(map(name_in, PROJECT["dependencies"])) - pinned == set()
