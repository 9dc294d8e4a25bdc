"""What can be seen from where, at a scenario's own moment."""

from functools import cache

import numpy as np

from mcts_server.engagement.battle.areas import Areas, areas_of, conditions
from mcts_server.engagement.battle.geometry import length
from mcts_server.engagement.battle.relief import Relief, ground_level, is_open, relief_of
from mcts_server.native import StructArray, StructRow, TypedStruct, jit
from mcts_server.scenario.types import Entity, Scenario

DUG_IN = 0.5  # the factor on the exposure and the visibility of an entity that is dug in


class Cloud(StructRow):
    """A dome of smoke, as high as its radius. Its times are from the scenario's own."""

    x: float
    y: float
    radius: float
    start: float
    end: float


class Ground(TypedStruct, view=True):
    """All that hides or shelters."""

    relief: Relief
    areas: Areas
    clouds: StructArray[Cloud]


def ground_of(scenario: Scenario) -> Ground:
    """That of a scenario."""
    if not (scenario.terrain or scenario.areas or scenario.smoke):
        return _open_ground()
    relief, areas = relief_of(scenario.terrain), areas_of(scenario.areas)
    return Ground(relief=relief, areas=areas, clouds=clouds_of(scenario))


@cache
def _open_ground() -> Ground:
    return Ground(relief=relief_of(None), areas=areas_of(()), clouds=Cloud.zeros(0))


def clouds_of(scenario: Scenario) -> StructArray[Cloud]:
    """A scenario's smoke."""
    now = scenario.time
    return Cloud.array(
        Cloud(x=s.x, y=s.y, radius=s.radius, start=s.at - now, end=s.at + s.duration - now)
        for s in scenario.smoke
    )


def exposure(ground: Ground, entity: Entity) -> float:
    """The factor on the chance of killing an entity where it stands."""
    sheltered = len(ground.areas.factors) and not entity.altitude
    cover = conditions(ground.areas, float(entity.x), float(entity.y))[0] if sheltered else 1.0
    return cover * (DUG_IN if entity.dug_in else 1.0)


@jit
def is_obscured(
    relief: Relief, clouds: StructArray[Cloud], time: float, one: tuple, other: tuple
) -> bool:
    """Whether the line between two points (x, y, altitude) passes through smoke."""
    level = ground_level(relief, one[0], one[1]) + one[2]
    dx, dy = other[0] - one[0], other[1] - one[1]
    dz = ground_level(relief, other[0], other[1]) + other[2] - level
    for cloud in clouds:
        if cloud.start <= time < cloud.end:
            x, y = one[0] - cloud.x, one[1] - cloud.y
            z = level - ground_level(relief, cloud.x, cloud.y)
            share = -(x * dx + y * dy + z * dz) / (dx * dx + dy * dy + dz * dz + 1e-300)
            share = min(max(share, 0.0), 1.0)
            if length(length(x + share * dx, y + share * dy), z + share * dz) < cloud.radius:
                return True
    return False


@jit
def watched_points(ground: Ground, sensors: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether any sensor (x, y, altitude, range) sees each point (x, y, altitude, visibility)."""
    seen = np.zeros(len(points), np.bool_)
    for at in range(len(points)):
        x, y, altitude = points[at, 0], points[at, 1], points[at, 2]
        visibility = points[at, 3] * (conditions(ground.areas, x, y)[1] if altitude == 0 else 1.0)
        for by in range(len(sensors)):
            eye, reach = (sensors[by, 0], sensors[by, 1], sensors[by, 2]), sensors[by, 3]
            near = reach == np.inf or 0 < reach * visibility >= length(eye[0] - x, eye[1] - y)
            if near and is_open(ground.relief, eye, (x, y, altitude)):
                seen[at] = not is_obscured(ground.relief, ground.clouds, 0.0, eye, (x, y, altitude))
                if seen[at]:
                    break
    return seen
