"""Every command, and the module in commands/ that holds it. The help lists them in this order."""

SECTIONS: dict[str, dict[str, str]] = {
    "Getting started": {
        "init": "project:init",
        "demo": "project:demo",
        "setup": "agents:setup",
        "tmux": "agents:tmux",
        "completion": "project:completion",
    },
    "Finding work": {
        "ready": "reading:ready",
        "list": "reading:list_tasks",
        "show": "reading:show",
        "search": "reading:search",
        "stale": "reading:stale",
        "stats": "reading:stats",
        "comment:list": "reading:comments",
    },
    "Doing it": {
        "next": "claims:next_task",
        "create": "writing:create",
        "update": "writing:update",
        "close": "claims:close",
        "release": "claims:release",
        "reopen": "claims:reopen",
        "comment:add": "writing:comment",
    },
    "Handing out and reviewing": {
        "dispatch": "dispatching:dispatch",
        "review": "reviewing:review",
    },
    "Milestones and git": {
        "start": "hierarchy:start",
        "complete": "hierarchy:complete",
        "tree": "hierarchy:tree",
        "progress": "hierarchy:progress",
        "mcp": "hierarchy:mcp",
    },
    "Workers": {
        "workers": "workers:workers",
        "work": "workers:work",
        "package": "workers:package_task",
        "adapter": "workers:adapter",
        "propose": "proposals:propose",
        "proposals": "proposals:listing",
        "approve": "proposals:approve",
        "reject": "proposals:reject",
        "log": "proposals:log",
    },
    "Sessions": {
        "todo": "todo:todo",
        "sessions": "live:sessions",
        "needs": "live:list_needs",
        "send": "sending:send",
        "watch": "live:watch",
        "status": "live:status",
        "hook": "agents:hook",
    },
    "Upkeep": {
        "doctor": "health:doctor",
        "validate": "health:validate",
        "archive": "removal:archive",
        "delete": "removal:delete",
        "config:list": "config:list_settings",
        "config:get": "config:get",
        "config:set": "config:set_setting",
        "export": "exchange:export",
        "import": "exchange:import_file",
        "merge": "exchange:merge",
    },
}

ALIASES = {f"tasks:{name}": name for name in ("init", "list", "ready", "next", "create", "update")}
