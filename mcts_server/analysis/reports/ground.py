"""The ground of a playback: shaded relief, contours, and areas."""

import base64
import io
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.colors import LightSource, LinearSegmentedColormap
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator

from mcts_server.scenario.ground import GroundArea, Terrain

_PIXELS = 480  # along the longer edge of the relief
_CONTOUR_STEP = 3  # pixels from one point of a contour to the next
_CONTOURS = 12
_TINTS = LinearSegmentedColormap.from_list("heights", ["#dfe9d3", "#f3efd9", "#e3cdaa"])


def relief(terrain: Terrain, view: np.ndarray) -> dict[str, Any] | None:
    """The terrain in and around `view`, which is a south-west and a north-east corner."""
    from scipy.ndimage import map_coordinates  # few pages need it

    edges, margin = np.reshape(terrain.extent, (2, 2)).T, np.ptp(view, axis=0).max() * 0.75
    low, high = np.maximum(edges[0], view[0] - margin), np.minimum(edges[1], view[1] + margin)
    if (high <= low).any():
        return None
    pixel = (high - low).max() / _PIXELS
    xs, ys = (
        np.linspace(a, b, max(8, round((b - a) / pixel))) for a, b in zip(low, high, strict=True)
    )
    cells = np.meshgrid(
        (ys - terrain.y) / terrain.cell, (xs - terrain.x) / terrain.cell, indexing="ij"
    )
    heights = map_coordinates(terrain.heights, cells, order=2, mode="nearest").astype(float)
    if np.ptp(heights) < 1:
        return None
    # Tints and contours suit the ground that is fought over, whatever mountains lie around it.
    near = np.outer(
        (view[0, 1] <= ys) & (ys <= view[1, 1]), (view[0, 0] <= xs) & (xs <= view[1, 0])
    )
    least, most = np.quantile(heights[near] if near.any() else heights, (0.02, 0.98))
    span = max(most - least, np.ptp(heights) / 4)
    interval = MaxNLocator(_CONTOURS, steps=[1, 2, 5]).tick_values(0, span)[1]
    levels = np.arange(heights.min() // interval, heights.max() / interval) * interval
    coarse = slice(None, None, _CONTOUR_STEP)
    tracer: Any = contour_generator(xs[coarse], ys[coarse], heights[coarse, coarse])
    return {
        "corners": [low.tolist(), high.tolist()],
        "image": _shaded(heights[::-1], (heights[::-1] - least) / span, pixel),
        "contours": [
            np.rint(line).astype(int).tolist() for z in levels for line in tracer.lines(z)
        ],
        "interval": round(interval, 3),
    }


def _shaded(heights: np.ndarray, tint: np.ndarray, pixel: float) -> str:
    """A picture, with a `tint` from 0 to 1 and lit from the north-west, as a data URL."""
    light = LightSource().hillshade(heights, vert_exag=2, dx=pixel, dy=pixel)
    tints = _TINTS(tint)[..., :3]
    picture = io.BytesIO()
    imsave(picture, (tints * (0.8 + 0.24 * light[..., None])).clip(0, 1), format="jpeg")
    return f"data:image/jpeg;base64,{base64.b64encode(picture.getvalue()).decode()}"


def outline(area: GroundArea) -> dict[str, Any]:
    """An area, under the name of its strongest effect."""
    effects = {"concealment": area.concealment, "cover": area.cover, "slow going": 1 - area.going}
    kind = max(effects, key=effects.__getitem__) if area.going else "no going"
    return {"name": area.name, "kind": kind, "outline": [list(point) for point in area.corners]}
