"""The ground: a grid of heights, and areas of cover, concealment and going."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mcts_server import limits
from mcts_server.errors import InputError
from mcts_server.validation import check_limit, check_point, check_range

if TYPE_CHECKING:
    import numpy as np

    from mcts_server.tasks import Document


@dataclass(frozen=True, slots=True)
class GroundArea:
    """A polygon of ground that is not open. Where areas overlap, the strongest effect counts."""

    name: str
    corners: Sequence[tuple[float, float]]  # (x, y), in either direction, the first not repeated
    cover: float = 0.0  # the share by which a shot's chance of killing an entity inside falls
    concealment: float = 0.0  # the share by which a sensor's range against it falls
    going: float = 1.0  # the share of its speed that it keeps; at 0, routes go round

    def __post_init__(self) -> None:
        if len(set(map(tuple, self.corners))) < 3:
            raise InputError("an area needs at least three different corners")
        for corner in self.corners:
            check_point(*corner)
        for name in ("cover", "concealment", "going"):
            check_range(name, getattr(self, name), 0, 1)


@dataclass(frozen=True, eq=False)
class Terrain:
    """Heights on a square grid: `heights[row, column]` is at `(x + column × cell, y + row × cell)`.

    Row 0 is therefore the southernmost. Beyond the grid, the ground keeps the height of its edge.
    """

    heights: np.ndarray = field(repr=False)  # kept as contiguous float32
    x: float
    y: float
    cell: float
    name: str = ""
    source: Document | None = field(default=None, repr=False)  # the file, if it is from one
    notes: tuple[str, ...] = ()  # whatever was assumed in reading that

    def __post_init__(self) -> None:
        import numpy as np

        heights = np.ascontiguousarray(self.heights, np.float32)
        if heights.ndim != 2 or min(heights.shape) < 2:
            raise InputError("a grid of heights needs at least two rows and two columns")
        check_limit("heights", heights.size, limits.TERRAIN_CELLS)
        if not np.isfinite(heights).all():
            raise InputError("every height must be a finite number")
        check_point(self.x, self.y)
        check_range("the size of a cell", self.cell, 1e-3)
        object.__setattr__(self, "heights", heights)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The west, east, south and north edges of the outermost cells."""
        rows, columns = self.heights.shape
        west, south = self.x - self.cell / 2, self.y - self.cell / 2
        return west, west + columns * self.cell, south, south + rows * self.cell

    def height(self, x: float, y: float) -> float:
        """The height of the ground at a point, by bilinear interpolation."""
        rows, columns = self.heights.shape
        row, north = _between((y - self.y) / self.cell, rows)
        column, east = _between((x - self.x) / self.cell, columns)
        corners = self.heights[row : row + 2, column : column + 2]
        return float((1 - north, north) @ corners @ (1 - east, east))


def _between(place: float, count: int) -> tuple[int, float]:
    """The grid line before a place, and the share of the way to the next."""
    place = min(max(place, 0), count - 1)
    line = min(int(place), count - 2)
    return line, place - line
