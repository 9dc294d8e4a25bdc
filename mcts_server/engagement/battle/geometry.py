"""Circles, and polygons that a step may cross."""

import math
from collections.abc import Sequence

import numpy as np

from mcts_server.native import StructArray, StructRow, TypedStruct, jit

_BITS = np.zeros(37, np.int64)  # n, at 2ⁿ modulo 37, which differs for each n below 36
_BITS[2 ** np.arange(36) % 37] = np.arange(36)


class Edge(StructRow):
    """A side of a polygon, which lies to its left."""

    x: float
    y: float
    to_x: float
    to_y: float


class Polygons(TypedStruct, view=True):
    """Polygon p has the edges from `first[p]` up to `first[p + 1]`."""

    edges: StructArray[Edge]
    first: np.ndarray
    circles: np.ndarray  # [(x, y, radius), polygon] round each, for a quick test


def anticlockwise(corners: Sequence[tuple[float, float]]) -> np.ndarray:
    """A polygon's corners as x + iy, with none repeated."""
    at = np.array(corners, float) @ (1, 1j)
    at = at[at != np.roll(at, -1)]
    return at if ((at - at[0]).conj() * np.roll(at - at[0], -1)).imag.sum() >= 0 else at[::-1]


def polygons_of(outlines: Sequence[np.ndarray]) -> Polygons:
    """From the corners that `anticlockwise` gives."""
    edges, circles = Edge.empty(sum(map(len, outlines))), np.empty((3, len(outlines)))
    first = np.cumsum([0, *map(len, outlines)], dtype=np.int64)
    for polygon, at in enumerate(outlines):
        own, to, centre = edges[first[polygon] : first[polygon + 1]], np.roll(at, -1), at.mean()
        own["x"], own["y"], own["to_x"], own["to_y"] = at.real, at.imag, to.real, to.imag
        circles[:, polygon] = centre.real, centre.imag, abs(at - centre).max() + 1
    return Polygons(edges=edges, first=first, circles=circles)


@jit(inline=True)
def lowest_bit(bits: int) -> int:
    """The place of the lowest 1 among 32 bits."""
    return _BITS[np.uint32(bits & -bits) % np.uint32(37)]


@jit(inline=True)
def length(dx: float, dy: float) -> float:
    """`math.hypot`, in a tenth of the time."""
    return math.sqrt(dx * dx + dy * dy)


@jit(inline=True)
def crossing(x: float, y: float, dx: float, dy: float, radius: float, least: float) -> float:
    """The first multiple above `least` of a step from x, y that ends `radius` from the origin."""
    square, inward = dx * dx + dy * dy, -(x * dx + y * dy)
    room = inward * inward - square * (x * x + y * y - radius * radius)
    if room > 0:
        half = math.sqrt(room)
        if inward - half > least * square:
            return (inward - half) / square
        if inward + half > least * square:
            return (inward + half) / square
    return math.inf


@jit(inline=True)
def nearest_share(x: float, y: float, dx: float, dy: float) -> float:
    """The share of a step from the origin at which it comes nearest to x, y."""
    return min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-300), 0.0), 1.0)


@jit
def overlap(distance: float, radius: float, spread: float) -> float:
    """The share of a circle of radius `spread` that one of `radius`, this far off, covers."""
    if distance + spread <= radius:
        return 1.0
    if distance >= spread + radius:
        return 0.0
    if distance + radius <= spread:
        return (radius / spread) ** 2
    area = 0.0
    for own, other in (radius, spread), (spread, radius):  # a segment of each
        cosine = (distance**2 + own**2 - other**2) / (2 * distance * own)
        angle = math.acos(min(max(cosine, -1.0), 1.0))
        area += own**2 * (angle - math.sin(2 * angle) / 2)
    return area / (math.pi * spread**2)


@jit(inline=True)
def touched(polygons: Polygons, first: int, x: float, y: float, dx: float, dy: float) -> int:
    """A bit for each of up to 32 polygons from `first` that a step may touch. It is vectorised."""
    circles, bits, scale = polygons.circles, 0, 1 / (dx * dx + dy * dy + 1e-300)
    for bit in range(min(32, circles.shape[1] - first)):
        at = np.uint64(first + bit)
        east, north = circles[0, at] - x, circles[1, at] - y
        share = (east * dx + north * dy) * scale
        share = 0.0 if share < 0 else 1.0 if share > 1 else share
        east, north = east - share * dx, north - share * dy
        bits |= (east * east + north * north <= circles[2, at] * circles[2, at]) << bit
    return bits


@jit(inline=True)
def contains(polygons: Polygons, polygon: int, x: float, y: float) -> bool:
    """Whether a point is inside one."""
    inside = False
    for at in range(polygons.first[polygon], polygons.first[polygon + 1]):
        edge = polygons.edges[at]
        if (edge.y > y) != (edge.to_y > y):
            inside ^= x < edge.x + (edge.to_x - edge.x) * (y - edge.y) / (edge.to_y - edge.y)
    return inside


@jit
def containing(polygons: Polygons, x: float, y: float) -> int:
    """The first polygon that a point is inside, or -1."""
    for first in range(0, polygons.circles.shape[1], 32):
        bits = touched(polygons, first, x, y, 0.0, 0.0)
        while bits:
            polygon, bits = first + lowest_bit(bits), bits & (bits - 1)
            if contains(polygons, polygon, x, y):
                return polygon
    return -1


@jit
def first_border(
    polygons: Polygons, x: float, y: float, dx: float, dy: float, least: float
) -> tuple[float, int]:
    """The first share of a step above `least` at which it crosses a border, and whose; or 1, -1."""
    share, found = 1.0, -1
    for first in range(0, polygons.circles.shape[1], 32):
        bits = touched(polygons, first, x, y, dx * share, dy * share)
        while bits:
            polygon, bits = first + lowest_bit(bits), bits & (bits - 1)
            for at in range(polygons.first[polygon], polygons.first[polygon + 1]):
                edge = polygons.edges[at]
                starts_left = (edge.y - y) * dx > (edge.x - x) * dy
                if starts_left != ((edge.to_y - y) * dx > (edge.to_x - x) * dy):
                    east, north = edge.to_x - edge.x, edge.to_y - edge.y
                    along = ((edge.x - x) * north - (edge.y - y) * east) / (dx * north - dy * east)
                    if least < along < share:
                        share, found = along, polygon
    return share, found
