"""Lines of sight over a grid of heights, on a round earth."""

import math

import numpy as np

from mcts_server.native import TypedStruct, jit
from mcts_server.scenario.ground import Terrain

EYE = 2.0  # m above the ground, of sensors, weapons and targets alike
EARTH = 6_371_000 * 7 / 6  # m: its radius, with the usual allowance for refraction
_ANSWERS = 2**19  # lines of sight that are remembered
_MOST = 2**24 - 1  # a place has this many columns and rows, with the grid at their middle


class Relief(TypedStruct, view=True):
    """The shape of the ground."""

    heights: np.ndarray  # [row, column]; empty where the ground is level
    x: float  # of the first of them
    y: float
    cell: float
    answers: np.ndarray  # lines of sight that have been worked out


def relief_of(terrain: Terrain | None) -> Relief:
    """That of a scenario's heights, if it has any."""
    return Relief(
        heights=terrain.heights if terrain else np.zeros((0, 0), np.float32),
        x=float(terrain.x if terrain else 0),
        y=float(terrain.y if terrain else 0),
        cell=float(terrain.cell if terrain else 0),
        answers=np.zeros(_ANSWERS if terrain else 0, np.int64),
    )


@jit(inline=True)
def horizon(altitude: float) -> float:
    """How far off it is over level ground. Two eyes see each other to the sum of theirs."""
    return math.sqrt(2 * EARTH * (EYE + altitude))


@jit(inline=True)
def _height(heights: np.ndarray, column: int, row: int) -> float:
    rows, columns = heights.shape
    row, column = min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
    return heights[np.uint64(row), np.uint64(column)]


@jit(inline=True)
def _unpacked(place: int) -> tuple[int, int, int]:
    return (place & _MOST) - _MOST // 2, (place >> 24 & _MOST) - _MOST // 2, place >> 48


@jit
def _is_clear(relief: Relief, one: int, other: int) -> bool:
    """Whether the line between two places is above the ground at each row or column between."""
    (column, row, altitude), (to_column, to_row, to_altitude) = _unpacked(one), _unpacked(other)
    heights, east, north = relief.heights, to_column - column, to_row - row
    level = _height(heights, column, row) + EYE + altitude
    rise = _height(heights, to_column, to_row) + EYE + to_altitude - level
    bulge = (east * east + north * north) * relief.cell**2 / (2 * EARTH)
    steps, by_column = max(abs(east), abs(north)), abs(east) > abs(north)
    each = 1 / max(steps, 1)
    for turn in range(1, steps):  # from both ends by turns, since most lines are blocked near one
        share = each * ((turn + 1) >> 1 if turn & 1 else steps - (turn >> 1))
        x, y = column + east * share, row + north * share
        c, r = math.floor(x + 1e-6), math.floor(y + 1e-6)
        near, far = _height(heights, c, r), _height(heights, c + 1 - by_column, r + by_column)
        line = level + share * (rise - bulge * (1 - share))
        if near + (x - c + y - r) * (far - near) > line + 1e-6:
            return False
    return True


@jit(inline=True)
def place_of(relief: Relief, x: float, y: float, altitude: float) -> int:
    """One end of a line of sight: the nearest point of the grid, and the altitude, in one word."""
    scale, middle = 1 / relief.cell, _MOST // 2 + 0.5
    column = int(min(max((x - relief.x) * scale + middle, 0.0), _MOST))
    row = int(min(max((y - relief.y) * scale + middle, 0.0), _MOST))
    return column + (row << 24) + (int(min(altitude, 32_000.0)) << 48)


@jit(inline=True)
def ground_level(relief: Relief, x: float, y: float) -> float:
    """The height of the nearest point of the grid, if there is one."""
    if not len(relief.heights):
        return 0.0
    column, row, _ = _unpacked(place_of(relief, x, y, 0.0))
    return float(_height(relief.heights, column, row))


@jit(inline=True)
def in_sight(relief: Relief, one: int, other: int) -> bool:
    """Whether two places on a grid of heights see each other.

    Threads share the remembered answers. Each is one word, and the same whoever works it out.
    """
    first, second = min(one, other), max(one, other)
    key = first * 0x2545F4914F6CDD1D
    key = ((key ^ (key >> 32)) + second) * 0x5851F42D4C957F2D
    at = np.uint64(key >> 40 & (_ANSWERS - 1))
    answer = relief.answers[at]
    if answer >> 1 != ~key >> 1:
        answer = relief.answers[at] = (~key & -2) + _is_clear(relief, first, second)
    return answer & 1 == 1


@jit(inline=True)
def is_open(relief: Relief, one: tuple, other: tuple) -> bool:
    """Whether the ground leaves a line of sight between two points (x, y, altitude)."""
    if len(relief.heights):
        return in_sight(relief, place_of(relief, *one), place_of(relief, *other))
    square = (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2
    return square <= 8 * EARTH * EYE or square <= (horizon(one[2]) + horizon(other[2])) ** 2


@jit(inline=True)
def on_the_map(relief: Relief, x: float, y: float) -> tuple[float, float]:
    """The nearest point that the heights cover, if there are any."""
    rows, columns = relief.heights.shape
    if rows:
        x = min(max(x, relief.x), relief.x + (columns - 1) * relief.cell)
        y = min(max(y, relief.y), relief.y + (rows - 1) * relief.cell)
    return x, y
