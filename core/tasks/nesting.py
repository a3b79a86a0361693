"""Works out how deep each task lies among its containers."""

from collections.abc import Mapping
from typing import NamedTuple


class Place(NamedTuple):
    """Says where a contained task stands among the containers."""

    depth: int
    top: str
    """The last of its ancestors."""
    in_loop: bool = False


def places_in(containers: Mapping[str, str]) -> dict[str, Place]:
    """Works out the place of each contained task, passing each link once."""
    places: dict[str, Place] = {}
    for key in containers:
        path: dict[str, None] = {}
        while key in containers and key not in places and key not in path:
            path[key] = None
            key = containers[key]
        climbed = list(path)
        if key in path:
            first = climbed.index(key)
            climbed, loop = climbed[:first], climbed[first:]
            for position, member in enumerate(loop):
                places[member] = Place(len(loop) - 1, loop[position - 1], in_loop=True)
        above = places.get(key, Place(0, key))
        for steps, member in enumerate(reversed(climbed), 1):
            places[member] = Place(above.depth + steps, above.top)
    return places
