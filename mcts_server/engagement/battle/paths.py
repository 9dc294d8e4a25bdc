"""Ways round no going. A short way turns only at the outer corners of obstacles."""

import math
from collections.abc import Sequence

import numpy as np

from mcts_server import limits
from mcts_server.engagement.battle.geometry import (
    Polygons,
    anticlockwise,
    containing,
    first_border,
    length,
    nearest_share,
    polygons_of,
)
from mcts_server.errors import LimitError
from mcts_server.native import TypedStruct, jit
from mcts_server.scenario.ground import GroundArea

UNPLANNED, STRAIGHT, LEAVING = -1, -2, -3
"""In place of a next turn: none is known yet; none is needed; it is on its way out of no going."""

_CLEARANCE = 1.0  # m by which a way passes a corner
_SHORT = 0.005  # m from an obstacle, at which a way into it ends


class Obstacles(TypedStruct, view=True):
    """The areas of no going, and the shortest ways between their corners."""

    polygons: Polygons
    turns: np.ndarray  # [turn, (x, y)] just outside an outer corner
    first_turn: np.ndarray  # [polygon], and then the end
    ways: np.ndarray  # [turn, turn] the length of the shortest
    following: np.ndarray  # [turn, turn] the next turn on it


def obstacles_of(areas: Sequence[GroundArea]) -> Obstacles:
    """Those among a scenario's areas."""
    outlines = [anticlockwise(area.corners) for area in areas if area.going == 0]
    points = [_turning_points(outline) for outline in outlines]
    if (count := sum(map(len, points))) > limits.NO_GOING_CORNERS:
        raise LimitError(
            f"the areas of no going have {count:,} outer corners, and the limit is "
            f"{limits.NO_GOING_CORNERS:,}: simplify their outlines"
        )
    obstacles = Obstacles(
        polygons=polygons_of(outlines),
        turns=np.concatenate([np.zeros(0, complex), *points]).view(float).reshape(-1, 2),
        first_turn=np.cumsum([0, *map(len, points)], dtype=np.int64),
        ways=np.full((count, count), math.inf),
        following=np.tile(np.arange(count), (count, 1)),
    )
    if count:
        _find_ways(obstacles)
    return obstacles


def _turning_points(corners: np.ndarray) -> np.ndarray:
    leaving = np.roll(corners, -1) - corners
    leaving /= abs(leaving)
    arriving = np.roll(leaving, 1)
    convex = (arriving.conj() * leaving).imag > 1e-9
    outward = (arriving - leaving)[convex]
    return corners[convex] + _CLEARANCE * outward / abs(outward)


@jit(inline=True)
def _first_obstacle(obstacles: Obstacles, x: float, y: float, to_x: float, to_y: float) -> int:
    return first_border(obstacles.polygons, x, y, to_x - x, to_y - y, 0.0)[1]


@jit
def _find_ways(obstacles: Obstacles) -> None:
    """By Floyd and Warshall's method."""
    turns, ways, following = obstacles.turns, obstacles.ways, obstacles.following
    for one in range(len(turns)):
        x, y = turns[one, 0], turns[one, 1]
        for other in range(one + 1):
            if _first_obstacle(obstacles, x, y, turns[other, 0], turns[other, 1]) < 0:
                ways[one, other] = length(turns[other, 0] - x, turns[other, 1] - y)
                ways[other, one] = ways[one, other]
    for via in range(len(turns)):
        for one in range(len(turns)):
            for other in range(len(turns)):
                if ways[one, via] + ways[via, other] < ways[one, other]:
                    ways[one, other] = ways[one, via] + ways[via, other]
                    following[one, other] = following[one, via]


@jit
def _turns_in_reach(obstacles: Obstacles, x: float, y: float, obstacle: int) -> np.ndarray:
    """The turns with a clear way from a point, of one obstacle and of any that hides a turn of it.

    If there is a way round at all, one of them begins it.
    """
    count, turns, first_turn = 0, obstacles.turns, obstacles.first_turn
    found = np.empty(len(turns) + len(first_turn), np.int64)
    waiting, met, done = found[len(turns) :], 1, 0
    waiting[0] = obstacle
    while done < met:
        for turn in range(first_turn[waiting[done]], first_turn[waiting[done] + 1]):
            hiding = _first_obstacle(obstacles, x, y, turns[turn, 0], turns[turn, 1])
            if hiding < 0:
                found[count], count = turn, count + 1
            elif hiding not in waiting[:met]:
                waiting[met], met = hiding, met + 1
        done += 1
    return found[:count]


@jit
def _way_round(obstacles: Obstacles, x: float, y: float, to_x: float, to_y: float) -> tuple:
    """The first and last turns between two points outside no going; UNPLANNED if there is none."""
    ahead, turns = _first_obstacle(obstacles, x, y, to_x, to_y), obstacles.turns
    behind = _first_obstacle(obstacles, to_x, to_y, x, y) if ahead >= 0 else -1
    if behind < 0:
        return STRAIGHT, STRAIGHT
    firsts, first, last, least = _turns_in_reach(obstacles, x, y, ahead), -1, -1, math.inf
    for end in _turns_in_reach(obstacles, to_x, to_y, behind):
        rest = length(to_x - turns[end, 0], to_y - turns[end, 1])
        for start in firsts:
            lead = length(turns[start, 0] - x, turns[start, 1] - y)
            if lead + obstacles.ways[start, end] + rest < least and (start != end or lead > _SHORT):
                first, last, least = start, end, lead + obstacles.ways[start, end] + rest
    while first != last:  # the obstacle that comes first may not be the one that matters
        later = obstacles.following[first, last]
        if _first_obstacle(obstacles, x, y, turns[later, 0], turns[later, 1]) >= 0:
            break
        first = later
    return (first, last) if first >= 0 else (UNPLANNED, UNPLANNED)


@jit
def _way_out(obstacles: Obstacles, x: float, y: float) -> tuple[float, float]:
    """The nearest point that is just outside all no going."""
    least, found = math.inf, (x, y)
    for edge in obstacles.polygons.edges:
        dx, dy = edge.to_x - edge.x, edge.to_y - edge.y
        share, out = nearest_share(x - edge.x, y - edge.y, dx, dy), _CLEARANCE / length(dx, dy)
        to_x, to_y = edge.x + share * dx + out * dy, edge.y + share * dy - out * dx
        if length(to_x - x, to_y - y) < least and containing(obstacles.polygons, to_x, to_y) < 0:
            least, found = length(to_x - x, to_y - y), (to_x, to_y)
    return found


@jit
def plan_way(obstacles: Obstacles, x: float, y: float, to_x: float, to_y: float) -> tuple:
    """The first and last turns of a short way to a point, and where the way ends.

    If the point cannot be reached, that is the nearest one on the straight line to it that can.
    """
    polygons = obstacles.polygons
    if containing(polygons, x, y) >= 0:
        out_x, out_y = _way_out(obstacles, x, y)
        return LEAVING if out_x != x or out_y != y else STRAIGHT, STRAIGHT, out_x, out_y
    while length(x - to_x, y - to_y) > _SHORT:
        if containing(polygons, to_x, to_y) < 0:
            first, last = _way_round(obstacles, x, y, to_x, to_y)
            if first != UNPLANNED:
                return first, last, to_x, to_y
        dx, dy = x - to_x, y - to_y
        share = min(
            first_border(polygons, to_x, to_y, dx, dy, -1e-12)[0] + _SHORT / length(dx, dy), 1.0
        )
        to_x, to_y = to_x + share * dx, to_y + share * dy
    return STRAIGHT, STRAIGHT, x, y
