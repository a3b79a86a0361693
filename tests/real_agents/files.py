"""Steps of a script in which an agent reads or changes a file with its own tools."""

from tests.real_agents.model import shell, tool


def read(agent, path):
    path = str(path)
    return {
        "codex": shell(f"cat {path}"),
        "copilot": tool("view", path=path),
        "gemini": tool("read_file", file_path=path),
        "opencode1": tool("read", filePath=path),
        "opencode2": tool("read", path=path),
        "pi": tool("read", path=path),
    }[agent.variant]


def create(agent, path, line):
    path, text = str(path), f"{line}\n"
    return {
        "codex": _patch(f"*** Add File: {path}\n+{line}"),
        "copilot": tool("create", path=path, file_text=text),
        "gemini": tool("write_file", file_path=path, content=text),
        "opencode1": tool("write", filePath=path, content=text),
        "opencode2": tool("write", path=path, content=text),
        "pi": tool("write", path=path, content=text),
    }[agent.variant]


def replace(agent, path, old, new):
    """`old` is a whole line."""
    path, added = str(path), "\n".join(f"+{line}" for line in new.split("\n"))
    strings = {"old_string": old, "new_string": new}
    return {
        "codex": _patch(f"*** Update File: {path}\n@@\n-{old}\n{added}"),
        "copilot": tool("edit", path=path, old_str=old, new_str=new),
        "gemini": tool("replace", file_path=path, instruction="Change it", **strings),
        "opencode1": tool("edit", filePath=path, oldString=old, newString=new),
        "opencode2": tool("edit", path=path, oldString=old, newString=new),
        "pi": tool("edit", path=path, edits=[{"oldText": old, "newText": new}]),
    }[agent.variant]


def _patch(body):
    """Codex takes this command for a call of its edit tool."""
    return shell(f"apply_patch <<'END'\n*** Begin Patch\n{body}\n*** End Patch\nEND")
