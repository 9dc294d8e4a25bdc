import math

import mgrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcts_adapters.geodesy import Datum, Position, datum_named
from mcts_server import InputError
from mcts_server.scenario import Projection

WGS84 = Datum()
from_geocentric, from_mgrs, from_utm = WGS84.from_geocentric, WGS84.from_mgrs, WGS84.from_utm
PLACE = pytest.approx((58.54382, 15.03888), abs=1e-5)


def flatten(places):
    projection = Projection.around(places)
    return (projection.latitude, projection.longitude), projection.to_metres(places)


def test_a_known_place():
    assert from_mgrs("33V", "WE", "02263", "89259", 5) == PLACE
    assert from_mgrs("33v", "we", "2263", "89259", 0) == PLACE
    assert from_utm("33V", 502263, 6489259) == PLACE


def test_geocentric_axes():
    assert from_geocentric(0, 6378137, 0) == pytest.approx((0, 90))
    assert from_geocentric(0, 0, 6356752.3).latitude == pytest.approx(90)
    assert from_geocentric(0, 0, 0) is None


# Within a metre south of the equator, the library that writes references wraps their northing.
@given(st.floats(-79, -1e-4) | st.floats(0, 83), st.floats(-179, 179))
def test_utm_and_mgrs_agree_anywhere(latitude, longitude):
    text = mgrs.MGRS().toMGRS(latitude, longitude)
    _, _, easting, northing = mgrs.MGRS().MGRSToUTM(text)
    expected = pytest.approx((latitude, longitude), abs=2e-4)
    assert from_mgrs(text[:3], text[3:5], text[5:10], text[10:], 5) == expected
    assert from_utm(text[:3], easting, northing) == expected


def test_s_is_south_where_it_cannot_be_the_band():
    assert from_utm("56S", 334_000, 6_252_000).latitude == pytest.approx(-33.86, abs=0.01)


@pytest.mark.parametrize(
    "reference",
    [
        ("33", "WE", "1", "1", 1),
        ("33V", "AA", "1", "1", 1),
        ("33V", "WE", "1" * 99, "1", 5),
        ("33V", "WE", "1", "1", 10**9),
        ("33V", "WQ", "1", "1", 1),  # a square outside that band
    ],
)
def test_bad_mgrs(reference):
    with pytest.raises(InputError):
        from_mgrs(*reference)


def test_axes_and_outliers():
    origin, points = flatten(
        [
            Position(0, 10),
            Position(0.01, 10),
            Position(0, 10.01),
            Position(-60, -90),
            Position(0, 10),
        ]
    )
    assert origin == (0, 10)
    assert points[1] == pytest.approx((0, 1105.74), abs=0.01)
    assert points[2] == pytest.approx((1113.19, 0), abs=0.01)


def test_the_date_line():
    _, (west, east) = flatten([Position(0, 179.99), Position(0, -179.99)])
    assert math.dist(west, east) == pytest.approx(2226.39, abs=0.01)
    assert west[0] < 0 < east[0]


def test_the_prime_meridian_of_1936_lies_west_of_that_of_wgs_84():
    """The transit circle at Greenwich, as the Ordnance Survey gives it on each datum."""
    place = datum_named("OSGB 36").from_degrees(51 + 28 / 60 + 38.265 / 3600, 0.418 / 3600)
    assert place == pytest.approx((51.477811, -0.001475), abs=5e-5)


@given(st.floats(-80, 80), st.floats(-180, 180), st.floats(-3e5, 3e5), st.floats(-3e5, 3e5))
def test_metres_and_degrees_go_both_ways(latitude, longitude, x, y):
    projection = Projection(latitude, longitude)
    assert projection.to_metres([projection.to_degrees(x, y)])[0] == pytest.approx((x, y), abs=2e-3)
