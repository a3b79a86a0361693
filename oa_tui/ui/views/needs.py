"""What is wrong with the project."""

from functools import partial

from oa_tui.ui.draw.lines import hanging
from oa_tui.ui.page import Room, View
from oa_tui.ui.rows import Lane, Ref, Rows
from oa_tui.ui.scene import Scene
from oa_tui.ui.views.board import notice


def _lanes(scene: Scene, _room: Room) -> list[Lane]:
    if not scene.needs:
        return [
            notice("Needs you", "Nothing needs you.", "Damaged files and broken rules show here.")
        ]
    rows = Rows()
    for need in scene.needs:
        key = Ref("task", need.task_id, str(need)) if need.task_id else Ref("need", str(need))
        rows.add(key, partial(hanging, (("▲ ", "warn"),), str(need), ""))
    return [rows.lane(f"Needs you {len(scene.needs)}", gap=1)]


NEEDS = View("needs", _lanes)
