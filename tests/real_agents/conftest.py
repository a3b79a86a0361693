"""These tests download and run real agents, so only `make test-agents` collects them."""

import os

collect_ignore_glob = [] if os.environ.get("REAL_AGENTS") else ["test_*.py"]
