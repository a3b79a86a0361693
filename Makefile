PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
LOWEST := .venv-lowest
WITHOUT_PROC := .venv-without-proc
PROCESS_TESTS := tests/hooks/test_lives.py tests/hooks/test_requests.py tests/hooks/test_states.py \
	tests/core/agents/test_shells.py tests/core/answering tests/core/sessions/routes \
	tests/ui/pages/agents/test_answering.py tests/core/dispatch \
	tests/core/work/test_keeping.py tests/core/work/test_landing.py \
	tests/core/workers/test_control.py

.PHONY: run test test-agents test-lowest test-without-proc stress lint snapshots bench docs pictures clean

# The dashboard, on the project in DIR or else on the demo.
run: $(READY)
	@if [ -n "$$DIR" ]; then exec $(BIN)/oa --dir "$$DIR"; else exec $(BIN)/oa demo; fi

test: $(READY)
	$(BIN)/pytest -n auto -q

# The real coding agents, from npm (pi also needs micromamba), against a scripted model: headless,
# and their interactive screens in tmux. The official TypeScript MCP client too.
test-agents: $(READY)
	REAL_AGENTS=1 $(BIN)/pytest -q tests/real_agents

# The tests on the lowest versions that pyproject.toml allows. The snapshots need later ones.
test-lowest: export NO_SHORTCUTS ?= 1
test-lowest: $(LOWEST)/.ready
	$(LOWEST)/bin/pytest -q --ignore tests/ui/test_snapshots.py $(or $(ARGS),-n auto)

# The tests of state, answering, dispatch and landing, with processes seen as on macOS.
test-without-proc: $(READY)
	$(BIN)/python -m tests.withoutproc $(WITHOUT_PROC)
	$(WITHOUT_PROC)/bin/python -c 'from oa_tui.core.base import processes; assert not processes.HAS_PROC'
	$(WITHOUT_PROC)/bin/python -m pytest -q $(or $(ARGS),-n auto $(PROCESS_TESTS))

# The same tests, with many more seeds and faults, and with other gits. Those need micromamba.
build/gits/lowest:
	micromamba create -q -y -p "$(CURDIR)/$@" -c conda-forge git=2.31.0

build/gits/newest:
	micromamba create -q -y -p "$(CURDIR)/$@" -c conda-forge git

stress: $(READY) build/gits/lowest build/gits/newest
	STRESS=1 $(BIN)/pytest -n auto -q

# The two checkers cannot follow the mapping of core/ and styles/ into oa_tui, so they read
# a copy in the installed layout.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/layout && mkdir -p build/layout
	cp -R oa_tui build/layout/ && cp -R core styles build/layout/oa_tui/
	cd build/layout && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p oa_tui
	MYPYPATH=build/layout $(BIN)/mypy benchmarks examples
	cd build/layout && $(abspath $(BIN))/lint-imports ../../pyproject.toml --no-cache

snapshots: $(READY)
	$(BIN)/pytest -q tests/ui/test_snapshots.py --snapshot-update

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

# The generated parts of docs/.
docs: $(READY)
	$(BIN)/python -m docs.generate
	$(BIN)/python -m docs.reference

# The README's animation and picture. Only this needs Pillow.
pictures: $(READY)
	$(BIN)/python -m pip install --quiet 'pillow>=10.1'
	$(BIN)/python -m docs.pictures

clean:
	rm -rf $(VENV) $(LOWEST) $(WITHOUT_PROC) build dist *.egg-info

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "oa needs Python 3.11 or newer: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

$(LOWEST)/.ready: pyproject.toml tests/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python tests/lowest.py > $(LOWEST)/pins.txt
	$(LOWEST)/bin/python -m pip install --quiet --requirement $(LOWEST)/pins.txt --editable .
	touch $@
