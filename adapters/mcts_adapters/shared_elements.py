"""The elements that our two dialects, JDAFS-style and COMBATXXI-style, have in common."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from mcts_server import check_limit, limits
from mcts_server.scenario import (
    CONTROLS,
    Box,
    Fields,
    GroundArea,
    Objective,
    Projection,
    Smoke,
    Waypoint,
)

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


def read_posture(row: Fields, radius: float = 0.0) -> dict[str, Any]:
    """The fields of an `Entity` that say whom it is under, and how it stands."""
    return {
        "superior": (superior := row.text("superior", None)),
        "group": row.text("group", superior),
        "hold_fire": row.flag("holdFire", False),
        "dug_in": row.flag("dugIn", False),
        "radius": row.number("radius", radius, 0),
    }


def read_command(row: Fields) -> dict[str, Any]:
    """The fields of a `Side` that a row gives. Delays are in seconds, whatever the clock."""
    found = {
        "breakpoint": row.number("breakpoint", None, 0, 1),
        "report_delay": row.number("reportDelay", None, 0, limits.MAGNITUDE),
        "report_loss": row.number("reportLoss", None, 0, 1),
        "order_delay": row.number("orderDelay", None, 0, limits.MAGNITUDE),
        "review_period": row.number("reviewPeriod", None, 0, limits.MAGNITUDE),
        "control": row.choice("control", {name: name for name in CONTROLS}, None),
    }
    return {name: value for name, value in found.items() if value is not None}


def read_ground(root: Fields, sides: Mapping[str, str], time_unit: float = 1.0) -> dict[str, Any]:
    """The areas, smoke, objective and projection of a `Scenario`.

    `sides` are by casefolded name. A unit of the clock is `time_unit` seconds.
    """
    areas = root.rows("Area")
    check_limit("areas", len(areas), limits.GROUND_AREAS)
    ground: dict[str, Any] = {"areas": tuple(dict.fromkeys(map(_area, areas)))}
    ground["smoke"] = tuple(dict.fromkeys(_smoke(row, time_unit) for row in root.rows("Smoke")))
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


def read_rules(root: Fields) -> dict[str, dict[str, float]]:
    """The parameters of each `Rule` row, by name. The battle checks the names."""
    rules: dict[str, dict[str, float]] = {}
    for rule in root.rows("Rule"):
        parameters = rules.setdefault(rule.text("name"), {})
        for row in rule.rows("Parameter"):
            value = row.number("value", low=-limits.MAGNITUDE, high=limits.MAGNITUDE)
            if parameters.setdefault(row.text("name"), value) != value:
                raise row.error("it already has a different value: keep one")
    return rules


def _smoke(row: Fields, time_unit: float) -> Smoke:
    with row:
        circle = row.number("x"), row.number("y"), row.number("radius", low=0)
        at, duration = row.number("at", 0.0, 0), row.number("duration", low=0)
        return Smoke(*circle, at * time_unit, duration * time_unit)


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
