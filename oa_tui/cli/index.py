"""Every command, and the module in commands/ that holds it. The help lists them in this order."""

SECTIONS: dict[str, dict[str, str]] = {
    "Getting started": {
        "init": "project:init",
        "demo": "project:demo",
    },
}

ALIASES: dict[str, str] = {}
