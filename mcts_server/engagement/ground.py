"""Line of sight over a grid of heights, the areas that a leg crosses, and ways round no going."""

import math
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.engagement.layout import record
from mcts_server.errors import LimitError
from mcts_server.native import Struct, jit
from mcts_server.scenario.ground import GroundArea, Terrain
from mcts_server.scenario.types import Scenario

EYE = 2.0  # m above the ground, of sensors, weapons and targets alike
_ANSWERS = 2**19  # lines of sight that are remembered
_MOST = 2**24 - 1  # a place has this many columns and rows, with the grid at their middle
_BLOCK = 25.0  # m: in `next_cell`, finer cells are taken together to make at least this
_CLEARANCE = 1.0  # m by which a way round passes a corner
_TOUCH = 1e-3  # m: a border this near has been crossed already

_AREA = record("min_x min_y max_x max_y exposure visibility going", "first last")
_EDGE = record("x y dx dy")
_CIRCLE = record("x y radius")


def ground_of(scenario: Scenario) -> Struct:
    """The ground of a scenario, as compiled code reads it."""
    if scenario.terrain is None and not scenario.areas:
        return _open_ground()
    return _ground(scenario.terrain, tuple(scenario.areas))


@cache
def _open_ground() -> Struct:
    return _ground(None, ())


def _ground(terrain: Terrain | None, areas: tuple[GroundArea, ...]) -> Struct:
    edges: list[tuple[float, ...]] = []
    rows, turns = [], [np.zeros((0, 2))]
    for area in areas:
        corners = np.array(area.corners, float)
        sides = np.roll(corners, -1, axis=0) - corners
        factors = 1 - area.cover, 1 - area.concealment, area.going
        span = len(edges), len(edges) + len(corners)
        rows.append((*corners.min(axis=0), *corners.max(axis=0), *factors, *span))
        edges += map(tuple, np.hstack([corners, sides]))
        if area.going == 0:
            turns.append(_turning_points(corners[sides.any(axis=1)]))
    points = np.vstack(turns)
    if len(points) > limits.NO_GOING_CORNERS:
        raise LimitError(
            f"the areas of no going have {len(points):,} outer corners, and the limit is "
            f"{limits.NO_GOING_CORNERS:,}: simplify their outlines"
        )
    ground = Struct.view(
        heights=terrain.heights if terrain else np.zeros((0, 0), np.float32),
        x=float(terrain.x if terrain else 0),
        y=float(terrain.y if terrain else 0),
        cell=float(terrain.cell if terrain else 1),
        block=float(terrain.cell * math.ceil(_BLOCK / terrain.cell) if terrain else 0),
        answers=np.zeros(_ANSWERS if terrain else 0, np.int64),
        areas=np.array(rows, _AREA),
        edges=np.array(edges, _EDGE),
        shelters=np.array(
            [_middle(a) for a in areas if a.going and (a.cover or a.concealment)], _CIRCLE
        ),
        turns=points,
        ways=np.where(np.eye(len(points)), 0, math.inf),  # [turn, turn]: the shortest way's length
    )
    ways = ground.ways
    for (a, (x, y)), (b, (to_x, to_y)) in combinations(enumerate(points.tolist()), 2):
        if next_border(ground, x, y, to_x - x, to_y - y, True) == 1:
            ways[a, b] = ways[b, a] = math.hypot(to_x - x, to_y - y)
    for via in range(len(points)):  # Floyd and Warshall
        np.minimum(ways, ways[:, [via]] + ways[[via]], out=ways)
    return ground


def _middle(area: GroundArea) -> tuple[float, float, float]:
    """A circle inside an area, about the middle of its longest stretch from west to east."""
    start = np.array(area.corners, float) @ (1, 1j)
    end = np.roll(start, -1)
    y = (start.imag.min() + start.imag.max()) / 2
    cut = (start.imag > y) != (end.imag > y)
    side = (end - start)[cut]
    stretches = np.sort(start[cut].real + side.real * (y - start[cut].imag) / side.imag).reshape(
        -1, 2
    )
    centre = complex(max(stretches, key=np.ptp, default=start.real).mean(), y)
    along = ((centre - start) * (end - start).conj()).real / (abs(end - start) ** 2 + 1e-12)
    return centre.real, y, abs(start + along.clip(0, 1) * (end - start) - centre).min()


def _turning_points(corners: np.ndarray) -> np.ndarray:
    """A point just outside each convex corner of a polygon. Shortest ways turn only there."""
    at = corners @ (1, 1j)
    leaving = np.roll(at, -1) - at
    leaving /= abs(leaving)
    arriving = np.roll(leaving, 1)
    winding = np.sign((at.conj() * np.roll(at, -1)).imag.sum())
    convex = (arriving.conj() * leaving).imag * winding > 1e-9
    outward = (arriving - leaving)[convex]
    points = at[convex] + _CLEARANCE * outward / abs(outward)
    return np.column_stack([points.real, points.imag])


@jit(inline=True)
def _height(heights: np.ndarray, column: int, row: int) -> float:
    rows, columns = heights.shape
    return heights[
        np.uint64(min(max(row, 0), rows - 1)), np.uint64(min(max(column, 0), columns - 1))
    ]


@jit(inline=True)
def _unpacked(place: int) -> tuple[int, int, int]:
    return (place & _MOST) - _MOST // 2, (place >> 24 & _MOST) - _MOST // 2, place >> 48


@jit
def _is_clear(heights: np.ndarray, one: int, other: int) -> bool:
    """Whether the line between two places is above the ground at each row or column between."""
    (column, row, altitude), (to_column, to_row, to_altitude) = _unpacked(one), _unpacked(other)
    east, north = to_column - column, to_row - row
    level = _height(heights, column, row) + EYE + altitude
    rise = _height(heights, to_column, to_row) + EYE + to_altitude - level
    steps, by_column = max(abs(east), abs(north)), abs(east) > abs(north)
    each = 1 / max(steps, 1)
    for turn in range(1, steps):  # from both ends by turns, since most lines are blocked near one
        step = (turn + 1) >> 1 if turn & 1 else steps - (turn >> 1)
        x, y = column + east * step * each, row + north * step * each
        c, r = math.floor(x + 1e-6), math.floor(y + 1e-6)
        near, far = _height(heights, c, r), _height(heights, c + 1 - by_column, r + by_column)
        if near + (x - c + y - r) * (far - near) > level + rise * step * each + 1e-6:
            return False
    return True


@jit(inline=True)
def place_of(ground: Struct, x: float, y: float, altitude: float) -> int:
    """One end of a line of sight: the nearest point of the grid, and the altitude, in one word."""
    scale, middle = 1 / ground.cell, _MOST // 2 + 0.5
    column = int(min(max((x - ground.x) * scale + middle, 0.0), _MOST))
    row = int(min(max((y - ground.y) * scale + middle, 0.0), _MOST))
    return column + (row << 24) + (int(min(altitude, 32_000.0)) << 48)


@jit(inline=True)
def on_the_map(ground: Struct, x: float, y: float) -> tuple[float, float]:
    """The nearest point that the heights cover, if there are any."""
    rows, columns = ground.heights.shape
    if rows:
        x = min(max(x, ground.x), ground.x + (columns - 1) * ground.cell)
        y = min(max(y, ground.y), ground.y + (rows - 1) * ground.cell)
    return x, y


@jit(inline=True)
def next_cell(ground: Struct, x: float, y: float, dx: float, dy: float) -> float:
    """The share of a step that takes it just into another cell, where other things are in sight."""
    x, y = x - ground.x + ground.cell / 2, y - ground.y + ground.cell / 2
    east = ((math.floor(x / ground.block) + (dx > 0)) * ground.block - x) / dx if dx else math.inf
    north = ((math.floor(y / ground.block) + (dy > 0)) * ground.block - y) / dy if dy else math.inf
    return min(east, north) + 10 * _TOUCH / math.sqrt(dx * dx + dy * dy)


@jit(inline=True)
def in_sight(ground: Struct, one: int, other: int) -> bool:
    """Whether two places on a grid of heights see each other.

    Threads share the remembered answers. Each is one word, and the same whoever works it out.
    """
    first, second = min(one, other), max(one, other)
    key = first * 0x2545F4914F6CDD1D
    key = ((key ^ (key >> 32)) + second) * 0x5851F42D4C957F2D
    at = np.uint64(key >> 40 & (_ANSWERS - 1))
    answer = ground.answers[at]
    if answer >> 1 != ~key >> 1:
        answer = ground.answers[at] = (~key & -2) + _is_clear(ground.heights, first, second)
    return answer & 1 == 1


@jit
def conditions(ground: Struct, x: float, y: float) -> tuple[float, float, float]:
    """The factors at a point: on the chance of being killed, the range of being seen, and speed."""
    exposure = visibility = going = 1.0
    for number in range(len(ground.areas)):
        area, inside = ground.areas[number], False
        if area.min_x <= x <= area.max_x and area.min_y <= y <= area.max_y:
            for at in range(area.first, area.last):
                edge = ground.edges[at]
                if (edge.y > y) != (
                    ground.edges[at + 1 if at + 1 < area.last else area.first].y > y
                ):
                    inside ^= x < edge.x + edge.dx * (y - edge.y) / edge.dy
        if inside:
            exposure, going = min(exposure, area.exposure), min(going, area.going)
            visibility = min(visibility, area.visibility)
    return exposure, visibility, going


@jit
def next_border(ground: Struct, x: float, y: float, dx: float, dy: float, barred: bool) -> float:
    """The share of a step before it crosses the border of an area, or of one that is `barred`."""
    share, least = 1.0, _TOUCH / math.sqrt(dx * dx + dy * dy)
    west, east, south, north = (
        x + min(dx, 0.0),
        x + max(dx, 0.0),
        y + min(dy, 0.0),
        y + max(dy, 0.0),
    )
    for number in range(len(ground.areas)):
        area = ground.areas[number]
        apart = east < area.min_x or west > area.max_x or north < area.min_y or south > area.max_y
        if not (apart or (barred and area.going > 0)):
            for at in range(area.first, area.last):
                edge = ground.edges[at]
                cross = dx * edge.dy - dy * edge.dx
                along = ((edge.x - x) * edge.dy - (edge.y - y) * edge.dx) / cross
                across = ((edge.x - x) * dy - (edge.y - y) * dx) / cross
                if least < along < share and -1e-9 <= across <= 1 + 1e-9:
                    share = along
    return share


@jit
def way_round(ground: Struct, x: float, y: float, to_x: float, to_y: float) -> tuple[float, float]:
    """The next point on the shortest way that avoids no going; the end itself if there is none."""
    next_x, next_y, shortest, turns = to_x, to_y, math.inf, ground.turns
    if next_border(ground, x, y, to_x - x, to_y - y, True) < 1:
        for last in range(len(turns)):
            dx, dy = to_x - turns[last, 0], to_y - turns[last, 1]
            if next_border(ground, turns[last, 0], turns[last, 1], dx, dy, True) == 1:
                rest = math.sqrt(dx * dx + dy * dy)
                for first in range(len(turns)):
                    dx, dy = turns[first, 0] - x, turns[first, 1] - y
                    lead = math.sqrt(dx * dx + dy * dy)
                    length = lead + ground.ways[first, last] + rest
                    shorter = lead > _CLEARANCE / 2 and length < shortest
                    if shorter and next_border(ground, x, y, dx, dy, True) == 1:
                        next_x, next_y, shortest = turns[first, 0], turns[first, 1], length
    return next_x, next_y


@jit
def watched_points(ground: Struct, sensors: np.ndarray, points: np.ndarray, out: Any) -> None:
    """Mark each point (x, y, altitude, visibility) that a sensor (x, y, altitude, range) sees."""
    for at in range(len(points)):
        x, y, altitude = points[at, 0], points[at, 1], points[at, 2]
        visibility = points[at, 3] * (conditions(ground, x, y)[1] if altitude == 0 else 1.0)
        for by in range(len(sensors)):
            sensor_x, sensor_y, reach = sensors[by, 0], sensors[by, 1], sensors[by, 3] * visibility
            if reach > 0 and (sensor_x - x) ** 2 + (sensor_y - y) ** 2 <= reach * reach:
                eye = place_of(ground, sensor_x, sensor_y, sensors[by, 2])
                flat = len(ground.heights) == 0
                if flat or in_sight(ground, eye, place_of(ground, x, y, altitude)):
                    out[at] = True
                    break
