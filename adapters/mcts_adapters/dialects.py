"""The elements that our two dialects, JDAFS-style and COMBATXXI-style, have in common."""

from collections.abc import Iterable

from mcts_server.scenario import Box, Fields, Waypoint, listed


def read_route(rows: Iterable[Fields]) -> tuple[Waypoint, ...]:
    """The route of some `Waypoint` rows."""
    route = []
    for row in rows:
        with row:
            route.append(Waypoint(row.number("x"), row.number("y"), row.number("speed", None, 0)))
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


def left_out(names: Iterable[str]) -> list[str]:
    """The note on tables and fields that were not read, if there are any."""
    names = sorted(names)
    return [f"Left out, since the model has no use for them: {listed(names)}."] if names else []
