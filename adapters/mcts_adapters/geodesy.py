"""Turns positions on the WGS 84 ellipsoid into metres on a plane."""

import math
import re
import threading
import warnings
from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import Any, NamedTuple

from mcts_server import InputError

_ZONE = re.compile(r"(0?[1-9]|[1-5]\d|60) ?([C-HJ-NP-X])")
_MGRS_LOCK = threading.Lock()  # the C library keeps its projection in globals


class Position(NamedTuple):
    """Degrees north and east."""

    latitude: float
    longitude: float


@cache
def _pipeline(definition: str) -> Any:
    from pyproj import Transformer

    return Transformer.from_pipeline(f"+inv +ellps=WGS84 {definition}")


def _inverse(definition: str, *coordinates: float) -> Position:
    longitude, latitude, *_ = _pipeline(definition).transform(*coordinates)
    if not math.isfinite(latitude + longitude):
        raise InputError("the coordinates are not on the Earth")
    return Position(latitude, longitude)


def from_geocentric(x: float, y: float, z: float) -> Position | None:
    """The position below a point, or None for the Earth's centre, which stands for "unknown"."""
    if x == y == z == 0:
        return None
    if not 6e6 < math.hypot(x, y, z) < 5e7:
        raise InputError("the geocentric coordinates are not near the Earth's surface, in metres")
    return _inverse("+proj=cart", x, y, z)


def _zone(text: str) -> tuple[int, str]:
    if not (match := _ZONE.fullmatch(text.upper())):
        raise InputError(
            f"a grid zone is a number and a latitude band, like 33V, not {text[:20]!r}"
        )
    return int(match[1]), match[2]


def from_utm(zone: str, easting: float, northing: float) -> Position:
    """The position of a UTM coordinate."""
    number, band = _zone(zone)
    # S is the band from 32 to 40 degrees north, but people also write it for "south".
    south = band < "N" or (band == "S" and not 3.5e6 < northing < 4.5e6)
    return _inverse(f"+proj=utm +zone={number}{' +south' * south}", easting, northing)


def from_mgrs(zone: str, square: str, easting: str, northing: str, precision: int) -> Position:
    """The south-west corner of an MGRS square. The digits may have lost their leading zeros."""
    import mgrs

    number, band = _zone(zone)
    digits = max(precision, len(easting), len(northing))
    rest = square.upper() + easting.zfill(min(digits, 6)) + northing.zfill(min(digits, 6))
    reference = f"{number:02}{band}{rest}"
    problem = InputError(f"{reference[:30]!r} is not an MGRS reference")
    if not re.fullmatch(r"[A-Z]{2}[0-9]{2,10}", rest):
        raise problem
    with _MGRS_LOCK, warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            return Position(*mgrs.MGRS().toLatLon(reference))
        except (mgrs.core.MGRSError, RuntimeWarning):  # the warning: the square is not in the band
            raise problem from None


def flatten(positions: Sequence[Position]) -> tuple[Position, list[tuple[float, float]]]:
    """The median position, and how far east and north of it each one is.

    The projection is azimuthal equidistant, so a far outlier distorts nothing else.
    """
    from pyproj import Geod

    latitudes, longitudes = map(list, zip(*positions, strict=True))
    angles = list(map(math.radians, longitudes))
    middle = math.degrees(math.atan2(sum(map(math.sin, angles)), sum(map(math.cos, angles))))
    unwrapped = [east + 360 * round((middle - east) / 360) for east in longitudes]  # the date line
    origin = Position(median(latitudes), math.remainder(median(unwrapped), 360))
    count = len(positions)
    bearings, _, distances = Geod(ellps="WGS84").inv(
        [origin.longitude] * count, [origin.latitude] * count, longitudes, latitudes
    )
    polar = zip(map(math.radians, bearings), distances, strict=True)
    return origin, [
        (round(d * math.sin(b), 3) + 0, round(d * math.cos(b), 3) + 0) for b, d in polar
    ]
