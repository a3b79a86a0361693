"""Every command, the module in commands/ that holds it, and its place in the help."""

LEADING: dict[str, dict[str, str]] = {
    "From a plan to merged code": {
        "demo": "project:demo",
        "setup": "agents:setup",
        "import": "exchange:import_file",
        "tmux": "agents:tmux",
        "dispatch": "dispatching:dispatch",
        "needs": "live:list_needs",
        "review": "reviewing:review",
        "report": "history:report",
    },
    "Tasks": {
        "create": "writing:create",
        "ready": "reading:ready",
        "show": "reading:show",
        "next": "claims:next_task",
        "close": "claims:close",
    },
}
"""The help describes these."""

FURTHER: dict[str, dict[str, str]] = {
    "Finding": {
        "list": "reading:list_tasks",
        "search": "reading:search",
        "stale": "reading:stale",
        "stats": "reading:stats",
        "log": "history:log",
        "comment:list": "reading:comments",
    },
    "Changing": {
        "update": "writing:update",
        "comment:add": "writing:comment",
        "release": "claims:release",
        "reopen": "claims:reopen",
        "archive": "writing:archive",
        "delete": "writing:delete",
    },
    "Milestones": {
        "start": "milestones:start",
        "complete": "milestones:complete",
        "tree": "milestones:tree",
        "progress": "milestones:progress",
    },
    "Work": {
        "shell": "trying:shell",
        "run": "trying:run",
        "pr": "pulls:pull_request",
    },
    "Agents": {
        "sessions": "live:sessions",
        "send": "sending:send",
        "allowed": "allowed:allowed",
        "stop": "dispatching:stop",
        "todo": "todo:todo",
        "status": "live:status",
        "watch": "live:watch",
        "mcp": "project:mcp",
    },
    "Workers": {
        "workers": "workers:workers",
        "work": "workers:work",
        "package": "workers:package_task",
        "propose": "proposals:propose",
        "proposals": "proposals:listing",
        "approve": "proposals:approve",
        "reject": "proposals:reject",
    },
    "Projects": {
        "init": "project:init",
        "config:list": "config:list_settings",
        "config:set": "config:set_setting",
        "trust": "trusting:show_or_answer",
        "projects": "projects:projects",
        "sync": "exchange:sync",
        "export": "exchange:export",
    },
    "Upkeep": {
        "doctor": "health:doctor",
        "completion": "project:completion",
    },
}
"""The help only names these."""

UNLISTED = {
    # Only other programs run these: an agent, git and `oa work`.
    "hook": "agents:hook",
    "merge": "exchange:merge",
    "adapter": "workers:adapter",
    # `doctor` and `config:list` tell the same, and more.
    "validate": "health:validate",
    "config:get": "config:get",
}

SECTIONS = {**LEADING, **FURTHER, "Unlisted": UNLISTED}

ALIASES = {f"tasks:{name}": name for name in ("init", "list", "ready", "next", "create", "update")}

GUESSES = {
    "help": "oa --help",
    "add": "oa create",
    "new": "oa create",
    "edit": "oa update",
    "done": "oa close",
    "ls": "oa list",
    "rm": "oa delete",
    "plan": "oa import",
    "answer": "oa",
    "diff": "oa review ID",
    "accept": "oa review ID --accept",
    "comment": "oa comment:add",
    "config": "oa config:list",
    "version": "oa --version",
}
"""Words that people try as commands, and what does that job."""
