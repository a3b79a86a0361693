"""Reads a list that was pasted. Its lines need no bullets, and take quick entry's markers."""

import re

from oa_tui.core.base.errors import OaError
from oa_tui.core.plans import formats
from oa_tui.core.plans.model import Plan, Records
from oa_tui.core.tasks import quick


def could_be_a_list(text: str) -> bool:
    """Tells a list from a stray word or sentence: it has several lines, a bullet or a bracket."""
    return bool(re.search(r"[\r\n]|^(?:[-*+] |[0-9]+[.)] |[\[{])", text.strip()))


def read(text: str) -> Plan | Records:
    text = re.sub(r"\r\n?", "\n", text)  # A terminal sends each line break as a CR.
    try:
        found = formats.read(text.encode(errors="replace"))
    except OaError as error:
        if error.check == "no_list":
            text = re.sub(r"(?m)^([ \t]*+)(?=\S)(?!#+ |```)", r"\1- ", text)
        elif error.check != "not_a_plan":  # Pasting says that it is one, and a preview follows.
            raise
        found = formats.read(text.encode(errors="replace"), "markdown")
    for item in found.items if isinstance(found, Plan) and found.format == "markdown" else ():
        fields = quick.parse(item.title)
        if fields["title"] and not item.is_section:
            item.on_board = fields.pop("after", [])
            if "priority" in fields:
                fields["priority"] = int(fields["priority"])
            if "labels" in fields:
                labels = [*item.fields.get("labels", ()), *fields["labels"]]
                fields["labels"] = list(dict.fromkeys(labels))
            item.fields |= fields
    return found
