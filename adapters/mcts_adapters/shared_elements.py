"""The elements that our two dialects, JDAFS-style and COMBATXXI-style, have in common."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from mcts_server import check_limit, limits
from mcts_server.scenario import Box, Fields, GroundArea, Objective, Projection, Waypoint

_CIRCLE = [(math.cos(n * math.tau / 16), math.sin(n * math.tau / 16)) for n in range(16)]


def read_route(rows: Iterable[Fields], time_unit: float = 1.0) -> tuple[Waypoint, ...]:
    """The route of some `Waypoint` rows, whose speeds are in metres per `time_unit` seconds."""
    route = []
    for row in rows:
        with row:
            speed = row.number("speed", None, 0)
            route.append(Waypoint(row.number("x"), row.number("y"), speed and speed / time_unit))
    return tuple(route)


def read_box(rows: Iterable[Fields]) -> Box | None:
    """The box of an entity's `Box` rows, which may repeat it."""
    found = None
    for row in rows:
        with row:
            box = Box(*map(row.number, ("minX", "minY", "maxX", "maxY")))
        if found not in (None, box):
            raise row.error("the entity already has a different Box")
        found = box
    return found


def centre(box: Box) -> tuple[float, float]:
    """Where an entity stands for the record, when only its box is known."""
    return (box.min_x + box.max_x) / 2, (box.min_y + box.max_y) / 2


def read_posture(row: Fields) -> dict[str, Any]:
    """The fields of an `Entity` that say whom it is under, and how it stands."""
    return {
        "superior": (superior := row.text("superior", None)),
        "group": row.text("group", superior),
        "hold_fire": row.flag("holdFire", False),
        "dug_in": row.flag("dugIn", False),
    }


def read_ground(root: Fields, sides: Mapping[str, str]) -> dict[str, Any]:
    """The areas, objective and projection of a `Scenario`. `sides` are by casefolded name."""
    areas = root.rows("Area")
    check_limit("areas", len(areas), limits.GROUND_AREAS)
    ground: dict[str, Any] = {"areas": tuple(dict.fromkeys(map(_area, areas)))}
    for row in root.rows("Objective"):
        with row:
            circle = row.number("x"), row.number("y"), row.number("radius", low=0)
            found = Objective(row.choice("side", sides), *circle, row.number("weight", 1.0, 0))
        if ground.setdefault("objective", found) != found:
            raise row.error("there is already a different Objective: keep one")
    if "latitude" in root or "longitude" in root:
        with root:
            ground["projection"] = Projection(root.number("latitude"), root.number("longitude"))
    return ground


def _area(row: Fields) -> GroundArea:
    """A polygon of `Corner` rows, or a circle."""
    with row:
        corners = [(corner.number("x"), corner.number("y")) for corner in row.rows("Corner")]
        row.refuse_misspelt()
        if not corners:
            x, y, radius = row.number("x"), row.number("y"), row.number("radius", low=0)
            corners = [(x + radius * east, y + radius * north) for east, north in _CIRCLE]
        return GroundArea(
            row.text("name", ""),
            tuple(corners[:-1] if corners[0] == corners[-1] else corners),
            row.number("cover", 0.0, 0, 1),
            row.number("concealment", 0.0, 0, 1),
            row.number("going", 1.0, 0, 1),
        )
