"""Areas of cover, concealment and slow going."""

from collections.abc import Sequence

import numpy as np

from mcts_server.engagement.battle.geometry import (
    Polygons,
    anticlockwise,
    contains,
    lowest_bit,
    polygons_of,
    touched,
)
from mcts_server.native import StructArray, StructRow, TypedStruct, jit
from mcts_server.scenario.ground import GroundArea


class Factors(StructRow):
    """What an area does to whoever is inside."""

    exposure: float  # on the chance of being killed
    visibility: float  # on the range of being seen
    going: float  # on speed


class Shelter(StructRow):
    """A circle inside an area of cover or concealment."""

    x: float
    y: float
    radius: float


class Areas(TypedStruct, view=True):
    """All that have such an effect."""

    polygons: Polygons
    factors: StructArray[Factors]  # [polygon]
    shelters: StructArray[Shelter]


def areas_of(given: Sequence[GroundArea]) -> Areas:
    """No going counts as open here: only an entity that starts inside it is ever there."""
    areas = [a for a in given if a.cover or a.concealment or 0 < a.going < 1]
    outlines = [anticlockwise(area.corners) for area in areas]
    return Areas(
        polygons=polygons_of(outlines),
        factors=Factors.array(
            Factors(exposure=1 - a.cover, visibility=1 - a.concealment, going=a.going or 1)
            for a in areas
        ),
        shelters=Shelter.array(
            _middle(outline)
            for area, outline in zip(areas, outlines, strict=True)
            if area.going and (area.cover or area.concealment)
        ),
    )


def _middle(start: np.ndarray) -> Shelter:
    """About the middle of a polygon's longest stretch from west to east."""
    end = np.roll(start, -1)
    y = (start.imag.min() + start.imag.max()) / 2
    cut = (start.imag > y) != (end.imag > y)
    side = (end - start)[cut]
    borders = np.sort(start[cut].real + side.real * (y - start[cut].imag) / side.imag)
    centre = complex(max(borders.reshape(-1, 2), key=np.ptp, default=start.real).mean(), y)
    along = ((centre - start) * (end - start).conj()).real / abs(end - start) ** 2
    radius = abs(start + along.clip(0, 1) * (end - start) - centre).min()
    return Shelter(x=centre.real, y=y, radius=radius)


@jit
def conditions(areas: Areas, x: float, y: float) -> tuple[float, float, float]:
    """The `Factors` at a point. Where areas overlap, the strongest of each counts."""
    exposure = visibility = going = 1.0
    for first in range(0, len(areas.factors), 32):
        bits = touched(areas.polygons, first, x, y, 0.0, 0.0)
        while bits:
            polygon, bits = first + lowest_bit(bits), bits & (bits - 1)
            if contains(areas.polygons, polygon, x, y):
                factors = areas.factors[polygon]
                exposure, going = min(exposure, factors.exposure), min(going, factors.going)
                visibility = min(visibility, factors.visibility)
    return exposure, visibility, going
