"""Places a scenario's x and y on the Earth."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from mcts_server.validation import check_range

Pair = tuple[float, float]

# With this on, as conda sets it, a datum in a request makes PROJ download grids. pyproj and
# rasterio each have a PROJ of their own, and only the environment reaches both.
os.environ["PROJ_NETWORK"] = "OFF"


@cache
def _ellipsoid() -> Any:
    from pyproj import Geod

    return Geod(ellps="WGS84")


@dataclass(frozen=True, slots=True)
class Projection:
    """Metres east and north of one place on WGS 84.

    It is azimuthal equidistant, so a far outlier distorts nothing else.
    """

    latitude: float
    longitude: float

    def __post_init__(self) -> None:
        check_range("the latitude", self.latitude, -90, 90)
        check_range("the longitude", self.longitude, -180, 360)

    @classmethod
    def around(cls, places: Sequence[Pair]) -> Self:
        """The projection about the median of some (latitude, longitude) pairs."""
        from statistics import median

        latitudes, longitudes = zip(*places, strict=True)
        angles = list(map(math.radians, longitudes))
        middle = math.degrees(math.atan2(sum(map(math.sin, angles)), sum(map(math.cos, angles))))
        unwrapped = [east + 360 * round((middle - east) / 360) for east in longitudes]
        return cls(median(latitudes), math.remainder(median(unwrapped), 360))

    @property
    def crs(self) -> str:
        """Its definition for PROJ."""
        return f"+proj=aeqd +lat_0={self.latitude} +lon_0={self.longitude} +datum=WGS84"

    def to_metres(self, places: Sequence[Pair]) -> list[Pair]:
        """The (x, y) of each (latitude, longitude), to the millimetre."""
        bearings, _, distances = _ellipsoid().inv(
            [self.longitude] * len(places),
            [self.latitude] * len(places),
            [longitude for _, longitude in places],
            [latitude for latitude, _ in places],
        )
        polar = zip(map(math.radians, bearings), distances, strict=True)
        return [(round(d * math.sin(b), 3) + 0, round(d * math.cos(b), 3) + 0) for b, d in polar]

    def to_degrees(self, x: float, y: float) -> Pair:
        """The (latitude, longitude) of a point."""
        bearing, distance = math.degrees(math.atan2(x, y)), math.hypot(x, y)
        longitude, latitude, _ = _ellipsoid().fwd(self.longitude, self.latitude, bearing, distance)
        return latitude, longitude
