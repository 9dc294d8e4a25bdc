"""Lays a grid of heights under a scenario, in the scenario's own metres."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from mcts_server import limits
from mcts_server.errors import InputError
from mcts_server.scenario.grids import Grid, gdal, read_grid
from mcts_server.scenario.ground import Terrain
from mcts_server.scenario.orders import Order
from mcts_server.scenario.projection import Pair, Projection
from mcts_server.scenario.types import Scenario
from mcts_server.tasks import Document

_MARGIN = 20_000.0  # metres around the forces, of a grid that is resampled
_STEP = 2_500.0  # by which its edges move, so that it is seldom resampled as the forces move
_HOLE_MARGIN = 1_000.0  # metres around the forces in which no height may be missing
_OUTSIDE = 1e30  # marks the resampled cells that the file does not reach


class _Window(NamedTuple):
    west: float
    east: float
    south: float
    north: float


class _Fit(NamedTuple):
    terrain: Terrain  # with every gap filled from the nearest height
    holes: np.ndarray  # [row, column]: the file has no height there
    outside: np.ndarray  # [row, column]: the file does not reach it
    has_crs: bool  # whether the file has a coordinate system


def with_terrain(
    scenario: Scenario, document: Document, plan: Sequence[Order] = (), area: Pair | None = None
) -> Scenario:
    """The scenario on the heights in a file, in place of any that it had.

    They must cover its forces, their routes and orders, a `plan`, and an `area` to be held.
    """
    living = [entity for entity in scenario.entities if entity.alive]
    places = [(e.name, e.x, e.y) for e in living]
    places += [(f"the route of {e.name}", p.x, p.y) for e in living for p in e.route]
    names = {e.id: e.name for e in living}
    plan = [*plan, *scenario.plan, *(o for course in scenario.courses for o in course.orders)]
    places += [(f"the route of {names.get(o.unit, o.unit)}", *p) for o in plan for p in o.points]
    if area:
        places.append(("the area to be held", *area))
    if objective := scenario.objective:
        places.append(("the objective", objective.x, objective.y))
    points = np.array([place[1:] for place in places] or [(0, 0)], float)
    low = np.floor((points.min(axis=0) - _MARGIN) / _STEP) * _STEP
    high = np.ceil((points.max(axis=0) + _MARGIN) / _STEP) * _STEP
    fit = _fit(document, scenario.projection, _Window(low[0], high[0], low[1], high[1]))

    if places:
        _check_cover(fit, points, [name for name, _, _ in places], scenario.projection)
        _check_holes(fit, points)
    outdated = scenario.terrain.notes if scenario.terrain else ()
    notes = [note for note in scenario.notes if note not in outdated]
    return replace(scenario, terrain=fit.terrain, notes=(*notes, *fit.terrain.notes))


def _check_cover(
    fit: _Fit, points: np.ndarray, names: list[str], projection: Projection | None
) -> None:
    west, east, south, north = fit.terrain.extent
    rows, columns = _cells(fit.terrain, points)
    beyond = ((points < (west, south)) | (points > (east, north))).any(axis=1)
    if (missed := np.flatnonzero(beyond | fit.outside[rows, columns])).size:
        x, y = points[missed[0]]
        place = f"x {x:,.0f}, y {y:,.0f}"
        if projection:
            place += " (latitude {:.4f}, longitude {:.4f})".format(*projection.to_degrees(x, y))
        cause = "" if fit.has_crs else ". It names no coordinate system, so it was not reprojected"
        raise InputError(
            f"the grid does not cover {names[missed[0]][:100]}, at {place}. In the scenario's "
            f"metres, it reaches from x {west:,.0f} to {east:,.0f}, and y {south:,.0f} to "
            f"{north:,.0f}{cause}"
        )


def _check_holes(fit: _Fit, points: np.ndarray) -> None:
    terrain = fit.terrain
    corners = np.array([points.min(axis=0) - _HOLE_MARGIN, points.max(axis=0) + _HOLE_MARGIN])
    (south, north), (west, east) = _cells(terrain, corners)
    near = fit.holes[south : north + 1, west : east + 1]
    if near.any():
        row, column = np.unravel_index(near.argmax(), near.shape)
        x, y = terrain.x + (west + column) * terrain.cell, terrain.y + (south + row) * terrain.cell
        raise InputError(
            f"the grid has holes among the forces: no height at x {x:,.0f}, y {y:,.0f}, the first "
            f"of {np.count_nonzero(near):,}. Fill them, as gdal_fillnodata does. A height of "
            "9,000 or more counts as one, unless the grid states a smaller unit than metres"
        )


def _cells(terrain: Terrain, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column nearest to each point."""
    places = np.rint((points - (terrain.x, terrain.y)) / terrain.cell)[:, ::-1]
    rows, columns = places.clip(0, np.array(terrain.heights.shape) - 1).astype(int).T
    return rows, columns


@lru_cache(maxsize=2)  # a running simulation sends the same grid with each request
def _fit(document: Document, projection: Projection | None, window: _Window) -> _Fit:
    grid = read_grid(document.data)
    notes, has_crs = grid.notes, bool(grid.crs)
    if grid.crs and not projection and not grid.crs.is_projected:
        raise InputError(
            "the grid is in degrees, and the scenario has no place on the Earth. Give its root a "
            "latitude and a longitude, or use a grid in the scenario's own metres"
        )
    if grid.crs and not projection:  # so the scenario is in the grid's coordinates, as metres
        unit = grid.crs.linear_units_factor[1]
        grid = Grid(grid.heights, tuple(unit * number for number in grid.transform))
    a, b, _, d, e, _ = grid.transform
    if grid.crs or b or d or a <= 0 or not math.isclose(a, -e):
        grid = _resampled(grid, projection, window)
    cell, _, west, _, _, north = grid.transform
    heights = grid.heights[::-1]
    holes, outside = np.isnan(heights), heights == _OUTSIDE
    if (missing := holes | outside).all():
        heights = np.zeros_like(heights)
    elif missing.any():
        from scipy.ndimage import distance_transform_edt

        nearest = distance_transform_edt(missing, return_distances=False, return_indices=True)
        heights = heights[tuple(nearest)]
    south = north - len(heights) * cell
    name = PurePath(document.name).name
    if count := np.count_nonzero(holes):
        notes += (f"{count:,} missing heights, far from the forces, were taken from the nearest.",)
    terrain = Terrain(heights, west + cell / 2, south + cell / 2, cell, name, document, notes)
    return _Fit(terrain, holes, outside, has_crs)


def _resampled(grid: Grid, projection: Projection | None, window: _Window) -> Grid:
    """The part of a grid that is in the window, on square cells in the scenario's metres."""
    with gdal() as rasterio:
        target = projection.crs if projection and grid.crs else "EPSG:3857"  # any, if the same
        source, transform = grid.crs or target, rasterio.Affine(*grid.transform)
        rows, columns = grid.heights.shape
        column, row = np.meshgrid(np.linspace(0, columns, 33), np.linspace(0, rows, 33))
        outline = np.reshape(grid.transform, (2, 3)) @ [column.ravel(), row.ravel(), [1] * 33**2]
        xs, ys = (
            np.reshape(v, (33, 33)) for v in rasterio.warp.transform(source, target, *outline)
        )
        across = np.median(np.hypot(np.diff(xs, axis=1), np.diff(ys, axis=1))) * 32 / columns
        down = np.median(np.hypot(np.diff(xs, axis=0), np.diff(ys, axis=0))) * 32 / rows
        west, east = max(xs.min(), window.west), min(xs.max(), window.east)
        south, north = max(ys.min(), window.south), min(ys.max(), window.north)
        if not (west < east and south < north):
            raise InputError(
                f"the grid does not cover the forces: its middle is "
                f"{math.hypot(xs[16, 16], ys[16, 16]) / 1000:,.0f} km from the scenario's origin"
            )
        coarsest = math.sqrt((east - west) * (north - south) / (limits.TERRAIN_CELLS / 2))
        cell = float(max(min(across, down), coarsest, max(east - west, north - south) / 1e5))
        west, north = west - west % cell, north + -north % cell  # the same cells in any window
        shape = max(2, math.ceil((north - south) / cell)), max(2, math.ceil((east - west) / cell))
        result = Grid(np.full(shape, _OUTSIDE, np.float32), (cell, 0, west, 0, -cell, north))
        rasterio.warp.reproject(
            grid.heights,
            result.heights,
            src_transform=transform,
            src_crs=source,
            dst_transform=rasterio.Affine(*result.transform),
            dst_crs=target,
            resampling=rasterio.warp.Resampling.bilinear,
            init_dest_nodata=False,
        )
        return result
