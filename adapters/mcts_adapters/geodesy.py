"""Turns the coordinates of MSDL and C2SIM into degrees on WGS 84."""

import math
import re
import threading
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from mcts_server import InputError, unknown
from mcts_server.scenario import Fields

_ZONE = re.compile(r"(0?[1-9]|[1-5]\d|60) ?([C-HJ-NP-X])")
_MGRS_LOCK = threading.Lock()  # the C library keeps its projection in globals
_WGS84 = 4326
_DATUMS = {  # the EPSG code of each
    "wgs84": _WGS84,
    "wgs1984": _WGS84,
    "wge": _WGS84,
    "wgs72": 4322,
    "ed50": 4230,
    "ed79": 4668,
    "ed87": 4231,
    "etrs89": 4258,
    "euref89": 4258,
    "osgb36": 4277,
    "nad27": 4267,
    "nad83": 4269,
    "agd66": 4202,
    "agd84": 4203,
    "gda94": 4283,
    "sad69": 4618,
    "pulkovo": 4284,
    "sk42": 4284,
    "tokyo": 4301,
}


class Position(NamedTuple):
    """Degrees north and east."""

    latitude: float
    longitude: float


@dataclass(frozen=True)
class Datum:
    """A geodetic datum. Its methods take coordinates on it, and give a position on WGS 84."""

    epsg: int = _WGS84

    def position(self, row: Fields) -> Position | None:
        """The position in whichever coordinates an element has, if it has any."""
        east = "Longigude" if "Longigude" in row else "Longitude"  # as one C2SIM server writes MSDL
        if "Latitude" in row or east in row:
            return self.from_degrees(
                row.number("Latitude", low=-90, high=90), row.number(east, low=-180, high=360)
            )
        if "X" in row or "Y" in row:
            return self.from_geocentric(row.number("X"), row.number("Y"), row.number("Z"))
        if "UTMEasting" in row or "UTMNorthing" in row:
            return self.from_utm(
                row.text("UTMGridZone"),
                row.number("UTMEasting", low=0, high=1e6),
                row.number("UTMNorthing", low=0, high=1e7),
            )
        if "MGRSEasting" in row or "MGRSNorthing" in row:
            return self.from_mgrs(
                row.text("MGRSGridZone"),
                row.text("MGRSGridSquare"),
                row.text("MGRSEasting"),
                row.text("MGRSNorthing"),
                row.count("MGRSPrecision", 0),
            )
        return None

    def from_degrees(self, latitude: float, longitude: float) -> Position:
        """The position of a latitude and longitude."""
        if self.epsg != _WGS84:
            latitude, longitude = _shift(self.epsg).transform(latitude, longitude)
        if not math.isfinite(latitude + longitude):
            raise InputError("the coordinates are not on the Earth")
        return Position(latitude, longitude)

    def from_geocentric(self, x: float, y: float, z: float) -> Position | None:
        """The position below a point; None for the Earth's centre, which stands for "unknown"."""
        if x == y == z == 0:
            return None
        if not 6e6 < math.hypot(x, y, z) < 5e7:
            raise InputError("the geocentric coordinates are not metres near the Earth's surface")
        return self._unprojected("+proj=cart", x, y, z)

    def from_utm(self, zone: str, easting: float, northing: float) -> Position:
        """The position of a UTM coordinate."""
        number, band = _zone(zone)
        # S is the band from 32 to 40 degrees north, but people also write it for "south".
        south = band < "N" or (band == "S" and not 3.5e6 < northing < 4.5e6)
        return self._unprojected(f"+proj=utm +zone={number}{' +south' * south}", easting, northing)

    def from_mgrs(
        self, zone: str, square: str, easting: str, northing: str, precision: int
    ) -> Position:
        """The south-west corner of an MGRS square. The digits may have lost their leading zeros."""
        import mgrs

        number, band = _zone(zone)
        digits = min(max(precision, len(easting), len(northing)), 6)
        rest = square.upper() + easting.zfill(digits) + northing.zfill(digits)
        reference = f"{number:02}{band}{rest}"
        problem = InputError(f"{reference[:30]!r} is not an MGRS reference")
        if not re.fullmatch(r"[A-Z]{2}[0-9]{2,10}", rest):
            raise problem
        with _MGRS_LOCK, warnings.catch_warnings(action="error", category=RuntimeWarning):
            try:
                _, _, east, north = mgrs.MGRS().MGRSToUTM(reference)
            except (mgrs.core.MGRSError, RuntimeWarning):  # the square is not in the band
                raise problem from None
        return self._unprojected(f"+proj=utm +zone={number}{' +south' * (band < 'N')}", east, north)

    def _unprojected(self, projection: str, *coordinates: float) -> Position:
        longitude, latitude, *_ = _inverse(projection, self.epsg).transform(*coordinates)
        return self.from_degrees(latitude, longitude)


def datum_named(name: str) -> Datum:
    """The datum with this name, however it is spaced."""
    key = re.sub(r"[\s_-]", "", name).casefold()
    if key not in _DATUMS:
        raise unknown("datum", name[:40], _DATUMS)
    return Datum(_DATUMS[key])


def _zone(text: str) -> tuple[int, str]:
    if not (match := _ZONE.fullmatch(text.upper())):
        raise InputError(
            f"a grid zone is a number and a latitude band, like 33V, not {text[:20]!r}"
        )
    return int(match[1]), match[2]


@cache
def _inverse(projection: str, epsg: int) -> Any:
    from pyproj import CRS, Transformer

    shape = "+ellps=WGS84"
    if epsg != _WGS84 and (ellipsoid := CRS(epsg).ellipsoid):
        shape = f"+a={ellipsoid.semi_major_metre} +b={ellipsoid.semi_minor_metre}"
    return Transformer.from_pipeline(f"+inv {shape} {projection}")


@cache
def _shift(epsg: int) -> Any:
    from pyproj import Transformer

    return Transformer.from_crs(epsg, _WGS84, allow_ballpark=False)
